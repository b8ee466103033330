//! Pages and tabs.

use schemars::JsonSchema;
use serde::Deserialize;
use tabyard_core::action::{self, TabScope, WaitUntil};
use tabyard_core::outcome::Tab;
use tabyard_core::policy::{Route, parse_url};
use tabyard_core::{ActionKind, Browser, Effect, Outcome, Output, Result};

use super::files::save_download;
use crate::arguments::Choice;
use crate::context::DEFAULT_LIMIT;
use crate::effects::{arrival, with_effects};
use crate::saving::{Destination, Retention};
use crate::{Context, Definition, Draft, Impact, Job, Reach, Tool, ToolSet};

/// Opens a URL, waits until the page is usable, and shows its first screen.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Navigate {
    /// A bare example.com or localhost:3000 works.
    url: String,
    /// public refuses private addresses and local refuses public ones, redirects included.
    route: Option<Choice<Route>>,
    wait_until: Option<Choice<WaitUntil>>,
    /// Uses the browser on this machine that has the user's logins.
    local: Option<bool>,
}

impl Tool for Navigate {
    const NAME: &str = "browser_navigate";
    const NEEDS: &[ActionKind] = &[ActionKind::Navigate];
    const REACH: Reach = Reach::ActsOnPage;
    const USAGE: Option<&str> = Some("open url");

    fn adapt(definition: &mut Definition, browser: Option<&Browser>) {
        definition.description.extend(browser.map(|browser| format!(" Provider: {}.", browser.provider())));
        super::hide_local(definition, browser);
    }

    fn plan(self, context: Context) -> Result<Job> {
        let navigate = destination(&self.url, self.route)?.wait_until(self.wait_until.map(|choice| choice.0));
        let navigate = navigate.local(self.local == Some(true));
        Ok(Box::pin(async move {
            let outcome = context.perform(navigate.into()).await?;
            report_arrival(&context, "Opened this page", outcome).await
        }))
    }
}

fn destination(url: &str, route: Option<Choice<Route>>) -> Result<action::Navigate> {
    Ok(action::Navigate::new(parse_url(url)?).route(Choice::or(route, Route::Auto)))
}

/// An address that turns out to be a download is answered with the finished file.
async fn report_arrival(context: &Context, lead: &str, mut outcome: Outcome) -> Result<Draft> {
    let is_download = |effect: &Effect| matches!(effect, Effect::DownloadStarted(_));
    let mut draft = page_or_nothing(lead, &outcome.value);
    let last = outcome.effects.iter().rposition(|effect| !matches!(effect, Effect::Changed(_)));
    if let Some(at) = last.filter(|at| is_download(&outcome.effects[*at])) {
        outcome.effects.truncate(at);
        let destination = Destination::Folder(Retention::Forever);
        destination.check(context)?;
        draft = page_or_nothing("A download began, and the tab shows this page", &outcome.value)
            .then(save_download(context, action::Download::new(), destination).await?);
        draft.needs_no_look = true;
    }
    Ok(with_effects(draft.with_output(&outcome.value), &outcome))
}

/// A dialog can interrupt a navigation before there is a page to tell of.
fn page_or_nothing(lead: &str, output: &Output) -> Draft {
    match output {
        Output::Page(page) => {
            let mut draft = arrival(lead, page);
            draft.effects.push(Effect::Navigated(page.clone()));
            draft
        }
        _ => Draft::new().say("The navigation began."),
    }
}

/// Goes back one page in the tab's history, or forward.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Back {
    forward: Option<bool>,
}

impl Tool for Back {
    const NAME: &str = "browser_back";
    const NEEDS: &[ActionKind] = &[ActionKind::Traverse];
    const REACH: Reach = Reach::ActsOnPage;

    fn plan(self, context: Context) -> Result<Job> {
        let forward = self.forward.unwrap_or(false);
        let lead = if forward { "Went forward to this page" } else { "Went back to this page" };
        context.act(action::Traverse::new().forward(forward), |output| page_or_nothing(lead, output))
    }
}

/// Loads the page again.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Reload {
    /// Goes past the cache and any service worker.
    ignore_cache: Option<bool>,
    /// Allows it although the page has answered a POST, whose form is then sent again.
    resend: Option<bool>,
}

impl Tool for Reload {
    const NAME: &str = "browser_reload";
    const NEEDS: &[ActionKind] = &[ActionKind::Reload];
    const REACH: Reach = Reach::ActsOnPage;
    const SET: Option<ToolSet> = Some(ToolSet::Devtools);

    fn plan(self, context: Context) -> Result<Job> {
        let reload = action::Reload::new().ignore_cache(self.ignore_cache == Some(true));
        context.act(reload.resend(self.resend == Some(true)), |output| page_or_nothing("Reloaded this page", output))
    }
}

/// Lists tabs with their targetId, title and URL.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Tabs {
    /// all adds the user's tabs in a shared browser; naming one adopts it. Default mine.
    scope: Option<Choice<TabScope>>,
}

impl Tool for Tabs {
    const NAME: &str = "browser_tabs";
    const NEEDS: &[ActionKind] = &[ActionKind::ListTabs];
    const REACH: Reach = Reach::ReadsSession;

    fn plan(self, context: Context) -> Result<Job> {
        Ok(Box::pin(async move {
            let outcome =
                context.browser.run(action::ListTabs::new().scope(Choice::or(self.scope, TabScope::Mine))).await?;
            let lines = tab_lines(&outcome.value);
            let draft = if lines.is_empty() {
                Draft::new().say("No tab is open.")
            } else {
                context.quote_within(lines.join("\n"), DEFAULT_LIMIT).await
            };
            Ok(with_effects(draft.with_value(&outcome.value), &outcome))
        }))
    }
}

/// A line a tab, under a line for each shared browser that they are in.
fn tab_lines(tabs: &[Tab]) -> Vec<String> {
    let mut lines = Vec::new();
    for run in tabs.chunk_by(|one, next| one.browser == next.browser) {
        let heading = run[0].browser.as_deref().or((!lines.is_empty()).then_some("this session's own browser"));
        lines.extend(heading.map(|browser| format!("In {}:", one_line(browser))));
        lines.extend(run.iter().map(tab_line));
    }
    lines
}

fn tab_line(tab: &Tab) -> String {
    let marks =
        [(tab.active, " [active]"), (tab.adopted, " [adopted]"), (!tab.owned, " [user's]"), (tab.front, " [front]")];
    let marks: String = marks.into_iter().filter_map(|(holds, mark)| holds.then_some(mark)).collect();
    format!("targetId={}{marks} {} | {}", tab.id, one_line(&tab.title), tab.url)
}

fn one_line(text: &str) -> String {
    text.chars().take(200).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// Opens a new tab and makes it the active one.
#[derive(Deserialize, JsonSchema)]
pub(super) struct TabOpen {
    /// Default about:blank.
    url: Option<String>,
    route: Option<Choice<Route>>,
    /// Uses the browser on this machine that has the user's logins.
    local: Option<bool>,
}

impl Tool for TabOpen {
    const NAME: &str = "browser_tab_open";
    const NEEDS: &[ActionKind] = &[ActionKind::OpenTab];
    const REACH: Reach = Reach::OpensPage;
    const USAGE: Option<&str> = Some("tab-open url");

    fn adapt(definition: &mut Definition, browser: Option<&Browser>) {
        super::hide_local(definition, browser);
    }

    fn plan(self, context: Context) -> Result<Job> {
        let page = self.url.filter(|url| !url.is_empty()).map(|url| destination(&url, self.route)).transpose()?;
        let open = action::OpenTab::new().page(page).local(self.local == Some(true));
        Ok(Box::pin(async move {
            let outcome = context.perform(open.into()).await?;
            let id = outcome.tab.as_ref().map(ToString::to_string).unwrap_or_default();
            Ok(Draft::new()
                .say(format!("The active tab is now targetId={id}"))
                .then(report_arrival(&context, "Opened this page", outcome).await?))
        }))
    }
}

/// Makes a tab the one that later calls go to.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct TabActivate {
    target_id: String,
}

impl Tool for TabActivate {
    const NAME: &str = "browser_tab_activate";
    const NEEDS: &[ActionKind] = &[ActionKind::ActivateTab];
    const REACH: Reach = Reach::ChangesSession;
    const IMPACT: Impact = Impact::Harmless;

    fn plan(self, context: Context) -> Result<Job> {
        context
            .on_tab(&self.target_id)
            .act(action::ActivateTab::new(), |output| page_or_nothing("The active tab is now this one", output))
    }
}

/// Closes a tab.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct TabClose {
    target_id: String,
}

impl Tool for TabClose {
    const NAME: &str = "browser_tab_close";
    const NEEDS: &[ActionKind] = &[ActionKind::CloseTab];
    const REACH: Reach = Reach::ChangesSession;
    const IMPACT: Impact = Impact::Destroys;

    fn plan(self, context: Context) -> Result<Job> {
        Ok(Box::pin(async move {
            let outcome = context.on_tab(&self.target_id).browser.run(action::CloseTab::new()).await?;
            let stays_open = outcome.effects.contains(&Effect::TabReleased);
            Ok(with_effects(if stays_open { Draft::new() } else { Draft::new().say("Closed the tab.") }, &outcome))
        }))
    }
}
