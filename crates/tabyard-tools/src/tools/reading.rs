//! Looking at a page.

use schemars::JsonSchema;
use serde::Deserialize;
use tabyard_core::action::{self, ElementState, TakeSnapshot};
use tabyard_core::event::Level;
use tabyard_core::{ActionKind, Browser, Output, Result};

use crate::arguments::{Choice, optional_selector, within};
use crate::context::{DEFAULT_LIMIT, HIGHEST_LIMIT};
use crate::effects::with_effects;
use crate::text::Surroundings;
use crate::{Context, Definition, Draft, Impact, Job, Reach, Tool, pdf, text};

/// Outlines the page, frames included: roles, names, text, and a ref for all that can be acted on.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Snapshot {
    /// Only this element.
    selector: Option<String>,
    /// Default 16000. The rest is kept as an artifact.
    max_chars: Option<usize>,
    max_nodes: Option<usize>,
    /// Only refs and alerts.
    interactive_only: Option<bool>,
    /// Default true, unless interactiveOnly.
    include_text: Option<bool>,
    /// Only lines with this text or regular expression, and their rows.
    grep: Option<String>,
    /// Lines around each match.
    context: Option<usize>,
    /// Lines after each match.
    after: Option<usize>,
    /// Only what changed since the last snapshot.
    changes_only: Option<bool>,
    /// Adds each ref's centre.
    boxes: Option<bool>,
    /// Adds links' addresses.
    urls: Option<bool>,
}

impl Tool for Snapshot {
    const NAME: &str = "browser_snapshot";
    const NEEDS: &[ActionKind] = &[ActionKind::TakeSnapshot];
    const REACH: Reach = Reach::ReadsPage;
    const USAGE: Option<&str> = Some("snapshot selector");

    fn plan(self, context: Context) -> Result<Job> {
        let limit = char_limit("maxChars", self.max_chars)?;
        let mut options = TakeSnapshot::new()
            .selector(optional_selector(self.selector.clone())?)
            .interactive_only(self.interactive_only.unwrap_or(false))
            .include_text(self.include_text)
            .boxes(self.boxes.unwrap_or(false))
            .urls(self.urls.unwrap_or(false));
        let enough = if self.grep.is_some() { options.max_nodes } else { nodes_for(limit) };
        options.max_nodes = within("maxNodes", self.max_nodes.unwrap_or(enough), 1, 1_000_000)?;
        Ok(Box::pin(async move { self.take(&context, options, limit).await }))
    }
}

impl Snapshot {
    async fn take(&self, context: &Context, options: TakeSnapshot, limit: usize) -> Result<Draft> {
        let (outcome, whole, previous) = context.snapshot(options).await?;
        let (previous, unfocused) = (previous.as_deref().map(text::without_focus), text::without_focus(&whole));
        let (lead, mut shown) = match previous {
            _ if self.changes_only != Some(true) => (None, Some(whole)),
            None => {
                (Some("There is no earlier snapshot like this one to compare with, so this is all of it."), Some(whole))
            }
            Some(previous) if previous == unfocused && !outcome.value.notes.is_empty() => {
                (Some("Nothing has changed in the part that is shown."), None)
            }
            Some(previous) if previous == unfocused => (Some("Nothing has changed since the last snapshot."), None),
            Some(previous) => match text::changes(&previous, &unfocused) {
                changes if changes.is_empty() || changes.len() >= whole.len() => (Some("The page now:"), Some(whole)),
                changes => (Some("Changes since the last snapshot (- gone, + new):"), Some(changes)),
            },
        };
        let mut draft = lead.into_iter().fold(Draft::new(), Draft::say);
        if let (Some(pattern), Some(lines)) = (&self.grep, &shown) {
            let (before, after) = (self.context.unwrap_or(0), self.after.or(self.context).unwrap_or(0));
            shown = text::grep(lines, pattern, Surroundings { before, after, has_rows: true });
            draft = if shown.is_none() { draft.say("No line matches `grep`.") } else { draft };
        }
        if let Some(shown) = shown {
            draft = draft.with_value(&shown);
            draft = draft.then(context.quote_within(shown, limit).await);
        }
        Ok(with_effects(outcome.value.notes.iter().fold(draft, Draft::say), &outcome))
    }
}

/// The default snapshot.
pub(crate) async fn fresh_look(context: Context) -> Result<Draft> {
    Snapshot::default().plan(context)?.await
}

/// What has changed since the last default snapshot.
pub(crate) async fn changes_since_snapshot(context: &Context) -> Result<Draft> {
    let look = Snapshot { changes_only: Some(true), ..Snapshot::default() };
    look.take(context, TakeSnapshot::new().max_nodes(nodes_for(DEFAULT_LIMIT)), DEFAULT_LIMIT).await
}

/// The lines of a snapshot that match, and its alerts, which may be the outcome of an action.
pub(crate) async fn matches_and_alerts(context: &Context, pattern: &str) -> Result<Draft> {
    const LIMIT: usize = 1400;

    // Most of this snapshot is never shown, so `changesOnly` must not compare with it.
    let outcome = context.browser.run(TakeSnapshot::new()).await?;
    let outline = &outcome.value.outline;
    let matches = text::grep(outline, pattern, Surroundings { has_rows: true, ..Surroundings::default() });
    let alerts = text::grep(
        outline,
        r"^\s*- alert(dialog)?\b|\[invalid\]",
        Surroundings { before: 1, after: 1, has_rows: false },
    );
    let mut draft = if matches.is_none() { Draft::new().say("No line matches `show`.") } else { Draft::new() };
    let lines = Vec::from_iter(alerts.iter().chain(&matches).map(|lines| text::unindented(lines))).join("\n");
    let shown = text::head(&lines, LIMIT);
    if !shown.is_empty() {
        draft = draft.quote(shown);
    }
    if shown.len() < lines.len() {
        draft = draft.say("More lines match. For those, grep a snapshot.");
    }
    Ok(with_effects(outcome.value.notes.iter().fold(draft, Draft::say), &outcome))
}

/// Several times what fits in so many characters. Reading all of a huge page for its first screens would take seconds.
fn nodes_for(characters: usize) -> usize {
    (characters.max(DEFAULT_LIMIT) / 4).min(1_000_000)
}

pub(super) fn char_limit(name: &str, given: Option<usize>) -> Result<usize> {
    within(name, given.unwrap_or(DEFAULT_LIMIT), 1, HIGHEST_LIMIT)
}

/// Reads the page as Markdown, main content first, or a PDF that it shows or has opened. It has no refs.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct GetContent {
    selector: Option<String>,
    /// Default true.
    include_text: Option<bool>,
    /// Adds sanitized HTML.
    include_html: Option<bool>,
    /// For text and HTML each. Default 16000.
    max_chars: Option<usize>,
    /// For the text alone.
    text_max_chars: Option<usize>,
    /// Gives every link's whole address.
    urls: Option<bool>,
}

impl Tool for GetContent {
    const NAME: &str = "browser_get_content";
    const NEEDS: &[ActionKind] = &[ActionKind::ReadContent];
    const REACH: Reach = Reach::ReadsPage;
    const USAGE: Option<&str> = Some("content selector");

    fn plan(self, context: Context) -> Result<Job> {
        let (html_limit, text_limit) = (
            char_limit("maxChars", self.max_chars)?,
            char_limit("textMaxChars", self.text_max_chars.or(self.max_chars))?,
        );
        let read = action::ReadContent::new()
            .selector(optional_selector(self.selector)?)
            .markdown(self.include_text.unwrap_or(true))
            .html(self.include_html.unwrap_or(false))
            .urls(self.urls.unwrap_or(false));
        let read = read.clone().pdf(pdf::CAN_BE_READ && read.markdown && !read.html);
        Ok(Box::pin(async move {
            let mut outcome = context.browser.run(read).await?;
            let mut lead = Draft::new();
            if let Some(file) = outcome.value.pdf.take() {
                outcome.value.markdown = Some(pdf::text_of(file.bytes.to_vec(), &context.browser).await?);
                lead = lead
                    .say("This is the PDF that the tab has opened. For the tab's own page, give the selector `body`.");
            }
            let (value, content) = (lead.with_value(&outcome.value), &mut outcome.value);
            let text =
                format!("{} | {}\n\n{}", content.title, content.url, content.markdown.take().unwrap_or_default());
            let mut draft = value.then(context.quote_within(text.trim_end().to_owned(), text_limit).await);
            if let Some(html) = content.html.take() {
                draft = draft.say("HTML:").then(context.quote_within(html, html_limit).await);
            }
            Ok(with_effects(draft, &outcome))
        }))
    }
}

/// Waits for an element to appear or go. Actions wait by themselves.
#[derive(Deserialize, JsonSchema)]
pub(super) struct WaitForSelector {
    selector: String,
    /// Default visible.
    state: Option<Choice<ElementState>>,
}

impl Tool for WaitForSelector {
    const NAME: &str = "browser_wait_for_selector";
    const NEEDS: &[ActionKind] = &[ActionKind::WaitFor];
    const REACH: Reach = Reach::WaitsOnPage;
    const USAGE: Option<&str> = Some("wait selector");

    fn plan(self, context: Context) -> Result<Job> {
        let wait = action::WaitFor::new(self.selector.parse()?).state(Choice::or(self.state, ElementState::Visible));
        let line = format!("{} is {}.", wait.selector, wait.state);
        context.act_and_say(wait, line)
    }
}

/// Runs JavaScript in the page and gives its value.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Evaluate {
    /// Promises are awaited, and a top-level return works.
    expression: String,
    /// Uses the browser on this machine that has the user's logins.
    local: Option<bool>,
}

impl Tool for Evaluate {
    const NAME: &str = "browser_evaluate";
    const NEEDS: &[ActionKind] = &[ActionKind::Evaluate];
    const REACH: Reach = Reach::QueriesPage;
    const USAGE: Option<&str> = Some("eval expression");

    fn adapt(definition: &mut Definition, browser: Option<&Browser>) {
        super::hide_local(definition, browser);
    }

    fn plan(self, context: Context) -> Result<Job> {
        let evaluate =
            tabyard_core::Action::from(action::Evaluate::new(self.expression).local(self.local == Some(true)));
        evaluate.validate()?;
        Ok(Box::pin(async move {
            let mut outcome = context.perform(evaluate).await?;
            let draft = match std::mem::replace(&mut outcome.value, Output::None) {
                Output::Value(value) => {
                    let text =
                        value.as_str().filter(|text| !text.is_empty()).map_or_else(|| value.to_string(), str::to_owned);
                    context.quote_within(text, DEFAULT_LIMIT).await.with_value(value)
                }
                _ => Draft::new().say("The script was interrupted before it had a value."),
            };
            // The page's lines must not pass for more of the value.
            let draft = if context.observe.ends() { draft.say("That is the script's value.") } else { draft };
            Ok(with_effects(draft, &outcome))
        }))
    }
}

/// Lists recent console messages, page errors, dialogs, and failed or blocked requests.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Events {
    /// The newest so many. Default 50.
    limit: Option<usize>,
    /// Only this and above.
    level: Option<Choice<Level>>,
    /// Forgets them afterwards.
    clear: Option<bool>,
}

impl Tool for Events {
    const NAME: &str = "browser_events";
    const NEEDS: &[ActionKind] = &[ActionKind::ReadEvents];
    const REACH: Reach = Reach::ReadsPage;
    const IMPACT: Impact = Impact::Harmless;

    fn plan(self, context: Context) -> Result<Job> {
        let read = action::ReadEvents::new().limit(self.limit.unwrap_or(50)).clear(self.clear.unwrap_or(false));
        let read = read.level(Choice::or(self.level, Level::Debug));
        Ok(Box::pin(async move {
            let outcome = context.browser.run(read).await?;
            let recent = &outcome.value;
            let names_tabs = recent.events.windows(2).any(|pair| pair[0].tab != pair[1].tab);
            let lines = recent.events.iter().map(|event| {
                let tab = if names_tabs { format!(" targetId={}", event.tab) } else { String::new() };
                format!("[{}{tab}] {}", event.kind, event.text.replace('\n', "\n  "))
            });
            let mut draft = match lines.collect::<Vec<_>>().join("\n") {
                lines if lines.is_empty() => Draft::new().say("No events."),
                lines => context.quote_within(lines, DEFAULT_LIMIT).await,
            };
            if recent.omitted > 0 {
                draft = draft.say(format!("{} earlier events are left out.", recent.omitted));
            }
            Ok(with_effects(draft.with_value(recent), &outcome))
        }))
    }
}
