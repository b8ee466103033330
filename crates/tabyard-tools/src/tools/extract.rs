//! A table or a list as rows, over all of its pages.

use std::path::Path;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use tabyard_core::action::{Aim, Click, File, NextPage, ReadRows, Rows};
use tabyard_core::{ActionKind, Browser, Effect, Error, ErrorCode, Outcome, Result, Selector};
use tokio::time::{Instant, sleep};

use crate::arguments::{optional_selector, within};
use crate::context::DEFAULT_LIMIT;
use crate::effects::with_effects;
use crate::saving::{Destination, Retention};
use crate::table::{Added, Sheet, Table};
use crate::{Context, Draft, Job, Reach, SavedFile, Tool};

/// Without a `timeoutMs`, no page is begun after this long, since many clients give a call a minute.
const USUAL_TIME: Duration = Duration::from_secs(50);
/// What a page needs at least to be read.
const TIME_FOR_A_PAGE: Duration = Duration::from_secs(3);
/// How long the rows get to change after a click whose work could not be followed.
const TURNING_PATIENCE: Duration = Duration::from_secs(3);
const TURNING_PAUSE: Duration = Duration::from_millis(250);
const ROWS_SHOWN_OF_A_FILE: usize = 3;

/// Gives a table, grid or list of cards as rows, scrolling and paging to its end.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Extract {
    /// Default: the page's largest.
    selector: Option<String>,
    /// The control that turns the page.
    next: Option<String>,
    /// Default 10000.
    max_rows: Option<usize>,
    /// A .csv or .json file in the project folder.
    path: Option<String>,
    overwrite: Option<bool>,
}

#[derive(Clone, Copy)]
enum Format {
    Csv,
    Json,
}

impl Tool for Extract {
    const NAME: &str = "browser_extract";
    const NEEDS: &[ActionKind] = &[ActionKind::ReadRows, ActionKind::Click];
    const REACH: Reach = Reach::QueriesPage;
    const USAGE: Option<&str> = Some("extract selector");

    fn plan(self, context: Context) -> Result<Job> {
        let read = ReadRows::new().selector(optional_selector(self.selector)?).next(optional_selector(self.next)?);
        let most = within("maxRows", self.max_rows.unwrap_or(read.max_rows), 1, ReadRows::MOST)?;
        let file = self.path.filter(|path| !path.is_empty()).map(|path| -> Result<_> {
            let (format, place) =
                (format_of(&path)?, Destination::new(Some(&path), self.overwrite, Retention::Forever));
            place.check(&context).map(|_| (format, place))
        });
        let file = file.transpose()?;
        Ok(Box::pin(async move {
            let (sheet, draft) = Paging::new(context.clone(), read.max_rows(most)).gather().await?;
            let draft = draft.with_value(sheet.to_json());
            match file {
                Some((format, place)) => Ok(draft.then(save(&context, &sheet, format, place).await?)),
                None => Ok(draft.then(context.quote_within(csv_lines(&sheet, usize::MAX), DEFAULT_LIMIT).await)),
            }
        }))
    }
}

fn format_of(path: &str) -> Result<Format> {
    match Path::new(path).extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
        Some("csv") => Ok(Format::Csv),
        Some("json") => Ok(Format::Json),
        _ => Err(Error::invalid(format!("`{path}` does not say how to write the rows"), "End it in .csv or .json")),
    }
}

fn csv_lines(sheet: &Sheet, most_rows: usize) -> String {
    sheet.to_csv(most_rows).trim_end_matches('\n').to_owned()
}

async fn save(context: &Context, sheet: &Sheet, format: Format, place: Destination) -> Result<Draft> {
    let text = match format {
        Format::Csv => sheet.to_csv(usize::MAX),
        Format::Json => format!("{:#}\n", sheet.to_json()),
    };
    let saved = place.save(context, &File::new("rows".to_owned(), text.into_bytes().into())).await?;
    let mut draft = saved.explain(Draft::new().say(format!("Saved {}", saved.path.display()))).say("It starts:");
    draft.files.push(SavedFile { path: saved.path, send_to_channel: false });
    Ok(draft.then(context.quote_within(csv_lines(sheet, ROWS_SHOWN_OF_A_FILE), DEFAULT_LIMIT).await))
}

/// Why no further page was read.
enum Ending {
    LastPage,
    NoPager,
    DidNotTurn,
    MaxRows,
    CutShort,
    OutOfTime,
    Interrupted,
    Failed(Error),
}

struct Paging {
    context: Context,
    read: ReadRows,
    limit: Instant,
    table: Table,
    pages: usize,
    claimed: Option<usize>,
    /// What the pages have reported meanwhile, apart from their own arrivals.
    remarks: Draft,
}

impl Paging {
    fn new(context: Context, read: ReadRows) -> Self {
        let limit = context.deadline.map_or(Instant::now() + USUAL_TIME, |deadline| deadline - TIME_FOR_A_PAGE);
        Self { context, read, limit, table: Table::default(), pages: 0, claimed: None, remarks: Draft::new() }
    }

    /// Once there are rows, a failure only ends the reading.
    async fn gather(mut self) -> Result<(Sheet, Draft)> {
        let ending = match self.read_pages().await {
            Err(error) if self.pages == 0 => return Err(error),
            ending => ending.unwrap_or_else(Ending::Failed),
        };
        let sheet = self.table.finish(self.claimed, self.read.max_rows);
        let pages = if self.pages > 1 { format!(" from {} pages", self.pages) } else { String::new() };
        let claim =
            self.claimed.map_or("The page gives no count.".to_owned(), |count| format!("The page claims {count}."));
        let mut draft = Draft::new().say(format!("Got {} rows{pages}. {claim}", sheet.rows.len()));
        if sheet.repeats > 0 {
            draft = draft.say(format!("{} that stood on two pages are counted once.", sheet.repeats));
        }
        let is_short = self.claimed > Some(sheet.rows.len());
        let draft = match ending {
            Ending::LastPage if is_short && self.read.next.is_none() => draft.say("For its other pages, give `next`."),
            Ending::LastPage => draft,
            Ending::NoPager => draft.say("`next` matches nothing, or is switched off, so only this page was read."),
            Ending::DidNotTurn => draft.say("The last click on `next` brought no new rows."),
            Ending::MaxRows => draft.say("It stopped at `maxRows`, and there are more."),
            Ending::CutShort => {
                draft.say("It stopped within a page, at its limit of time or size, so rows are missing.")
            }
            Ending::OutOfTime => {
                draft.say("Time ran out. The tab shows the first page that was not read: go on from there.")
            }
            Ending::Interrupted => draft.say("The page interrupted the reading, so rows may be missing."),
            Ending::Failed(error) => {
                draft.say("The next page could not be read, so rows may be missing:").mention(&error)
            }
        };
        Ok((sheet, draft.then(self.remarks)))
    }

    async fn read_pages(&mut self) -> Result<Ending> {
        loop {
            let Some(Rows { place, is_whole, next, .. }) = self.read_new_page().await? else {
                return Ok(Ending::DidNotTurn);
            };
            let (count, most) = (self.table.len(), self.read.max_rows);
            let NextPage { control, name, .. } = match next {
                _ if count > most || (count == most && (next.is_some() || !is_whole)) => return Ok(Ending::MaxRows),
                _ if !is_whole => return Ok(Ending::CutShort),
                None if self.pages == 1 && self.read.next.is_some() => return Ok(Ending::NoPager),
                None => return Ok(Ending::LastPage),
                Some(next) => next,
            };
            // A ref ends with its page.
            if matches!(self.read.selector, Some(Selector::Ref(_)) | None) {
                self.read.selector = Some(Selector::Css(place));
            }
            if matches!(self.read.next, Some(Selector::Ref(_))) && !name.is_empty() {
                self.read.next = Some(Selector::Text(name));
            }
            let turned = self.browser().run(Click::new(Aim::Element(Selector::Ref(control)))).await?;
            if self.note(turned).is_none() {
                return Ok(Ending::Interrupted);
            }
            if Instant::now() >= self.limit {
                return Ok(Ending::OutOfTime);
            }
        }
    }

    /// `None` if the page keeps showing rows that have been read.
    async fn read_new_page(&mut self) -> Result<Option<Rows>> {
        let limit = Instant::now() + TURNING_PATIENCE;
        loop {
            let outcome = self.browser_for_reading().run(self.read.clone()).await?;
            let interrupted = || Error::new(ErrorCode::DialogOpen, "The page has interrupted the reading", "Try again");
            let mut page = self.note(outcome).ok_or_else(interrupted)?;
            let is_blank = page.rows.is_empty() && self.pages > 0;
            let added = if is_blank {
                Added::SamePage
            } else {
                self.table.add_page(&page.columns, std::mem::take(&mut page.rows))
            };
            match added {
                Added::NewRows => {
                    (self.pages, self.claimed) = (self.pages + 1, self.claimed.max(page.claimed));
                    return Ok(Some(page));
                }
                Added::SamePage if Instant::now() < limit => sleep(TURNING_PAUSE).await,
                Added::SamePage | Added::EarlierPage => return Ok(None),
            }
        }
    }

    fn browser(&self) -> Browser {
        self.context.clone().with_time_left().browser
    }

    /// Scrolling through one large grid may take all the time that there is.
    fn browser_for_reading(&self) -> Browser {
        let (browser, left) = (self.browser(), self.limit.saturating_duration_since(Instant::now()) + TIME_FOR_A_PAGE);
        browser.with_timeout(browser.timeout().max(left)).with_options(browser.options())
    }

    /// Keeps to the outcome's tab, and gives its value unless the tab can no longer be read.
    fn note<T>(&mut self, mut outcome: Outcome<T>) -> Option<T> {
        if let Some(tab) = &outcome.tab {
            self.context = self.context.clone().on_tab(tab.as_str());
        }
        let is_cut_off =
            outcome.effects.iter().any(|effect| matches!(effect, Effect::DialogOpened(_) | Effect::TabClosed));
        outcome.effects.retain(|effect| !matches!(effect, Effect::Navigated(page) if page.status < Some(400)));
        self.remarks = with_effects(std::mem::take(&mut self.remarks), &outcome);
        (!is_cut_off).then_some(outcome.value)
    }
}
