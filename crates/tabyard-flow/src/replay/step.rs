//! One step in its session: finding its target, calling its tool, and checking what that has led to.

use std::time::Duration;

use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tabyard_core::action::{Description, FindCandidates, ReadElement};
use tabyard_core::internal::now_ms;
use tabyard_core::{ActionKind, Browser, Effect, Error, ErrorCode, Ref, Result, Secret, TabId};
use tabyard_tools::{Context, Draft, Job, Reach, Tool};
use tokio::time::{Instant, sleep};
use url::Url;

use crate::check::{LOOK_EVERY, patience};
use crate::flow::{in_step, is_a_number};
use crate::matching::{self, Candidate, Exact};
use crate::record::Logs;
use crate::{Step, Then};

/// The target as it was may still be drawn, so one with another caption is taken only after this long.
const WAIT_FOR_THE_ORIGINAL: Duration = Duration::from_millis(500);
/// How often a target is looked for again, if its page has changed between the look and the action.
const MOST_STALE_TRIES: usize = 3;

/// Takes one step of a flow, or checks the parameters of all.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct TakeStep {
    #[schemars(with = "Value")]
    request: StepRequest,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum StepRequest {
    /// Nothing is done but to hide the secrets from the session's record.
    Prepare {
        steps: Vec<Step>,
        #[serde(serialize_with = "Secret::serialize_list")]
        secrets: Vec<Secret>,
    },
    Take {
        step: Box<Step>,
        /// For its `target` and its `onto`.
        exact: [Exact; 2],
        tabs: Vec<TabId>,
        origin: Option<String>,
    },
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct StepResult {
    /// The flow's tabs afterwards, by their numbers.
    pub(super) tabs: Vec<TabId>,
    /// How its targets have changed.
    pub(super) changes: Vec<String>,
    /// Those targets as they are now, if they have.
    pub(super) found: [Option<Description>; 2],
    pub(super) failure: Option<Error>,
}

impl Tool for TakeStep {
    const NAME: &str = "browser_flow_step";
    const NEEDS: &[ActionKind] = &[ActionKind::FindCandidates, ActionKind::ReadElement];
    const REACH: Reach = Reach::SavesPage;
    const IS_FOR_PROGRAMS: bool = true;
    const AMOUNTS_TO: Option<&str> = Some("browser_flow");

    fn plan(self, context: Context) -> Result<Job> {
        Ok(Box::pin(async move {
            let result = match self.request {
                StepRequest::Prepare { steps, secrets } => prepare(&context, &steps, &secrets).await,
                StepRequest::Take { step, exact, tabs, origin } => {
                    Ok(take(&context, &step, exact, tabs, origin.as_deref()).await)
                }
            };
            Ok(Draft::new().with_value(
                result.unwrap_or_else(|error| StepResult { failure: Some(error), ..StepResult::default() }),
            ))
        }))
    }
}

/// Also gives the tabs that the session has, for a replay that goes on from a later step.
async fn prepare(context: &Context, steps: &[Step], secrets: &[Secret]) -> Result<StepResult> {
    let any = Some(Ref::new(1));
    for (step, number) in steps.iter().zip(1..) {
        let (tool, arguments) = call_of(
            step,
            [any.filter(|_| step.target.is_some()), any.filter(|_| step.onto.is_some())],
            Some(&"any".into()),
        );
        context.plan_own(&tool, arguments).map(drop).map_err(|error| in_step(number, &error))?;
    }
    let log = Logs::for_call(context)?;
    secrets.iter().for_each(|secret| log.hide(secret));
    let has_tabs = !context.browser().is_unopened() && steps.iter().any(|step| step.tab.is_some());
    let tabs = if has_tabs { context.browser().tabs().await? } else { Vec::new() };
    Ok(StepResult { tabs: tabs.into_iter().map(|tab| tab.id).collect(), ..StepResult::default() })
}

async fn take(context: &Context, step: &Step, exact: [Exact; 2], tabs: Vec<TabId>, origin: Option<&str>) -> StepResult {
    let mut run = StepRun {
        context,
        step,
        exact,
        origin,
        result: StepResult { tabs, ..StepResult::default() },
        is_recorded: false,
    };
    let (started_ms, failure) = (now_ms(), run.take().await.err());
    // The session's record has the tool's own failure, and must have the flow's too.
    if let Some((error, log)) = failure.as_ref().filter(|_| !run.is_recorded).zip(Logs::for_call(context).ok()) {
        let call = ("flow".to_owned(), json!({ "step": step.to_string() }));
        log.add(context.browser(), call, started_ms, &Draft::failure(error)).await;
    }
    StepResult { failure, ..run.result }
}

/// The tool and its arguments, with these refs for the step's targets.
fn call_of(step: &Step, refs: [Option<Ref>; 2], tab: Option<&TabId>) -> (String, Value) {
    let mut arguments = step.arguments.clone();
    for (name, reference) in ["selector", "to"].into_iter().zip(refs) {
        arguments.extend(reference.map(|reference| (name.to_owned(), format!("@{reference}").into())));
    }
    let is_for_a_tab = !["tab_open", "mock", "state", "clear_state"].contains(&step.tool.as_str());
    arguments.extend(tab.filter(|_| is_for_a_tab).map(|tab| ("targetId".to_owned(), tab.as_str().into())));
    if step.tool != "fill" {
        return (format!("browser_{}", step.tool), arguments.into());
    }
    let field = Value::Object(
        ["selector", "value"].into_iter().filter_map(|name| arguments.shift_remove_entry(name)).collect(),
    );
    arguments.insert("fields".to_owned(), json!([field]));
    ("browser_fill_form".to_owned(), arguments.into())
}

struct StepRun<'a> {
    context: &'a Context,
    step: &'a Step,
    exact: [Exact; 2],
    origin: Option<&'a str>,
    result: StepResult,
    /// Whether a failure is the tool's own.
    is_recorded: bool,
}

impl StepRun<'_> {
    async fn take(&mut self) -> Result<()> {
        let (step, tab) = (self.step, self.tab().await?);
        let browser = tab.iter().fold(self.context.browser().clone(), |browser, tab| browser.tab(tab.clone()));
        let mut tries = 0;
        let (found, draft) = loop {
            let found = [
                self.find(&browser, step.target.as_ref(), self.exact[0]).await?,
                self.find(&browser, step.onto.as_ref(), self.exact[1]).await?,
            ];
            let (tool, arguments) =
                call_of(step, found.each_ref().map(|each| each.as_ref().map(|it| it.0)), tab.as_ref());
            let draft = self.context.plan_own(&tool, arguments)?.await.unwrap_or_else(|error| Draft::failure(&error));
            tries += 1;
            // Nothing was done with a ref that had gone stale.
            let is_stale =
                draft.error().is_some_and(|error| error.code() == ErrorCode::StaleRef) && draft.effects().is_empty();
            if !(is_stale && step.target.is_some() && tries < MOST_STALE_TRIES) {
                break (found, draft);
            }
        };
        self.note(&found, &draft);
        if let Some(error) = draft.error() {
            self.is_recorded = true;
            return Err(error.clone());
        }
        let browser = draft.tab().map_or(browser.clone(), |tab| browser.tab(tab.clone()));
        self.require(&step.then, draft.effects(), &browser).await
    }

    /// `None` while the flow has one tab, which is then the active one.
    async fn tab(&mut self) -> Result<Option<TabId>> {
        let (number, limit) = (self.step.tab.unwrap_or(1), patience(self.context));
        if self.step.tool == "tab_open" || (number == 1 && self.result.tabs.len() <= 1 && self.step.tool != "tab_close")
        {
            return Ok(None);
        }
        while self.result.tabs.len() < number {
            if !self.take_in_new_tabs().await? && Instant::now() >= limit {
                return Err(unmet(format!("The flow has no tab {number}")));
            }
            sleep(LOOK_EVERY).await;
        }
        Ok(self.result.tabs.get(number - 1).cloned())
    }

    /// Says whether there were any.
    async fn take_in_new_tabs(&mut self) -> Result<bool> {
        let (tabs, count) = (self.context.browser().tabs().await?, self.result.tabs.len());
        let new = Vec::from_iter(tabs.into_iter().map(|tab| tab.id).filter(|id| !self.result.tabs.contains(id)));
        self.result.tabs.extend(new);
        Ok(self.result.tabs.len() > count)
    }

    async fn find(&self, browser: &Browser, target: Option<&Description>, exact: Exact) -> Result<Option<Candidate>> {
        let Some(target) = target else { return Ok(None) };
        let (began, limit) = (Instant::now(), patience(self.context));
        let mut find = FindCandidates::new(target.clone());
        loop {
            let candidates = browser.run(find.clone()).await?.value.elements;
            let is_over = Instant::now() >= limit;
            match matching::choose(target, exact, &candidates) {
                Ok(found) if !matching::is_reworded(target, &found.1) => return Ok(Some(found.clone())),
                Ok(found) if find.is_wide && (is_over || began.elapsed() >= WAIT_FOR_THE_ORIGINAL) => {
                    return Ok(Some(found.clone()));
                }
                Err(error) if find.is_wide && is_over => return Err(error),
                _ if find.is_wide => sleep(2 * LOOK_EVERY).await,
                _ => find.is_wide = true,
            }
        }
    }

    fn note(&mut self, found: &[Option<Candidate>; 2], draft: &Draft) {
        let StepResult { tabs, changes, found: now, .. } = &mut self.result;
        for ((target, found), now) in [&self.step.target, &self.step.onto].into_iter().zip(found).zip(now) {
            let (Some(target), Some((reference, found))) = (target, found) else { continue };
            let (differences, selector) =
                (matching::changes(target, found), Some(tabyard_core::Selector::Ref(*reference)));
            // Unlike the candidate, this has its look-alikes.
            *now = draft.effects().iter().filter(|_| !differences.is_empty()).find_map(|effect| match effect {
                Effect::Targeted(described) if described.selector == selector => Some(described.description.clone()),
                _ => None,
            });
            changes.extend(differences);
        }
        if let Some(tab) = draft.tab() {
            match tabs.get_mut(self.step.tab.unwrap_or(1) - 1) {
                Some(known) => known.clone_from(tab),
                None => tabs.push(tab.clone()),
            }
        }
        for effect in draft.effects() {
            if let Effect::TabOpened(opened) = effect {
                tabs.push(opened.id.clone());
            }
        }
    }

    async fn require(&mut self, then: &Then, effects: &[Effect], browser: &Browser) -> Result<()> {
        let is_ours = |url: &str| self.origin.is_none_or(|origin| url.starts_with(origin));
        let refusal =
            effects.iter().filter_map(refusal_in).find(|(_, url)| !then.may_be_refused && url.is_none_or(is_ours));
        if let Some((error, _)) = refusal {
            return Err(error);
        }
        let (mut dialog, mut has_new_tab, mut has_download, mut pages) = (None, false, false, Vec::new());
        for effect in effects {
            match effect {
                Effect::DialogOpened(opened) => dialog = Some(opened),
                Effect::TabOpened(_) => has_new_tab = true,
                Effect::DownloadStarted(_) => has_download = true,
                Effect::Navigated(page) => pages.push(page.url.as_str()),
                Effect::Checked(is) | Effect::StillChecked(is) if then.checked == Some(!is) => {
                    return Err(unmet(format!("The box is {}checked now", if *is { "" } else { "un" })));
                }
                _ => {}
            }
        }
        let tells_of_a_box = |effect: &Effect| matches!(effect, Effect::Checked(_) | Effect::StillChecked(_));
        if then.checked.is_some() && pages.is_empty() && !effects.iter().any(tells_of_a_box) {
            return Err(unmet("What it has clicked is no box".to_owned()));
        }
        match (dialog, then.dialog) {
            (Some(dialog), false) => {
                return Err(unmet("It has raised a dialog".to_owned()).with_page_text(dialog.to_string()));
            }
            (Some(_), true) => return Ok(()),
            (None, true) => return Err(unmet("It has raised no dialog".to_owned())),
            (None, false) if then.download && !has_download => {
                return Err(unmet("It has started no download".to_owned()));
            }
            (None, false) => {}
        }
        let (limit, mut address) = (patience(self.context), pages.last().map(|url| (*url).to_owned()));
        loop {
            let missing = match &then.page {
                Some(pattern) if !address.as_ref().is_some_and(|url| is_at(pattern, url)) => {
                    address = Some(browser.run(ReadElement::new()).await?.value.url);
                    address.clone().filter(|url| !is_at(pattern, url)).map(|url| {
                        unmet("It has not led to the page that it did".to_owned())
                            .with_page_text(format!("wanted: {pattern}\nshown: {url}"))
                    })
                }
                _ => None,
            };
            has_new_tab = has_new_tab || (then.new_tab && self.take_in_new_tabs().await?);
            let lacks_modal =
                then.modal && !browser.run(FindCandidates::new(Description::default())).await?.value.has_modal;
            let missing = missing
                .or((then.new_tab && !has_new_tab).then(|| unmet("It has opened no tab".to_owned())))
                .or(lacks_modal.then(|| unmet("It has opened no modal".to_owned())));
            match missing {
                None => return Ok(()),
                Some(error) if Instant::now() >= limit => return Err(error),
                Some(_) => sleep(LOOK_EVERY).await,
            }
        }
    }
}

fn unmet(message: String) -> Error {
    Error::new(ErrorCode::CheckFailed, message, "Look at the page, and correct the step or its `then`")
}

/// The error for a form or a site that has refused a step, with the address that has.
pub(crate) fn refusal_in(effect: &Effect) -> Option<(Error, Option<&str>)> {
    let (message, words, url) = match effect {
        Effect::SubmitStopped(why) => ("The form is invalid, and was not sent".to_owned(), why, None),
        Effect::RequestFailed(status, url) => (format!("A request has got HTTP status {status}"), url, Some(url)),
        Effect::RequestUnanswered(url) | Effect::NavigationFailed(url) => {
            ("A request has got no answer".to_owned(), url, Some(url))
        }
        Effect::Navigated(page) => {
            (format!("The page has HTTP status {}", page.status.filter(|status| *status >= 400)?), &page.url, None)
        }
        _ => return None,
    };
    Some((unmet(message).with_page_text(words), url.map(String::as_str)))
}

fn is_at(pattern: &str, address: &str) -> bool {
    let Ok(url) = Url::parse(address) else { return false };
    let mut own = url.path().rsplit('/').filter(|segment| !segment.is_empty());
    let wanted = Vec::from_iter(pattern.rsplit('/').filter(|segment| !segment.is_empty()));
    let fits = |(wanted, own): (&&str, Option<&str>)| {
        own.is_some_and(|own| match *wanted {
            "*" => true,
            Then::ANY_NUMBER => is_a_number(own),
            wanted => wanted == percent_decode_str(own).decode_utf8_lossy(),
        })
    };
    wanted.iter().map(|segment| (segment, own.next())).all(fits) && own.next().is_none()
}
