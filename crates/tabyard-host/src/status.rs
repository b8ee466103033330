//! What the host has done and holds, without anything that could be a secret.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde::Serialize;
use serde_json::json;
use tabyard_core::internal::lock;
use tabyard_core::outcome::Tab;
use tabyard_core::{Browser, ErrorCode};
use tabyard_tools::{Control, Draft, Reply, Toolbox};

use crate::toolset::Toolset;

/// A browser that hangs must not hold up the report that would show it.
const LISTING_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(crate) struct Counters {
    started: Instant,
    counts: Mutex<Counts>,
}

#[derive(Debug, Default, Clone)]
struct Counts {
    calls: u64,
    failures: u64,
    last_error: Option<(Instant, LastError)>,
}

#[derive(Debug, Clone, Serialize)]
struct LastError {
    session: String,
    tool: String,
    code: ErrorCode,
    /// Our own first line, which quotes neither the page nor typed text.
    message: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SessionReport {
    name: String,
    provider: String,
    /// `None` if its browser does not answer.
    tabs: Option<Vec<Tab>>,
    is_paused: bool,
    wants_help: bool,
}

impl Counters {
    pub(crate) fn new() -> Self {
        Self { started: Instant::now(), counts: Mutex::default() }
    }

    pub(crate) fn count(&self, session: &str, tool: &str, reply: &Reply) {
        let mut counts = lock(&self.counts);
        counts.calls += 1;
        if let Some(code) = reply.error {
            let short = |name: &str| name.chars().take(100).collect();
            let message = reply.text.lines().next().unwrap_or_default().to_owned();
            counts.failures += 1;
            counts.last_error =
                Some((Instant::now(), LastError { session: short(session), tool: short(tool), code, message }));
        }
    }

    pub(crate) async fn report(&self, toolsets: &[Arc<Toolset>]) -> Draft {
        let mut listings = Vec::new();
        for toolbox in toolsets.iter().filter_map(|toolset| toolset.ready_toolbox()) {
            listings.extend(toolbox.open_sessions().into_iter().map(|browser| describe(toolbox, browser)));
        }
        let mut sessions = join_all(listings).await;
        sessions.sort_by(|one, other| one.name.cmp(&other.name));
        let Counts { calls, failures, last_error } = lock(&self.counts).clone();
        let (process, uptime) = (std::process::id(), self.started.elapsed().as_secs());

        let mut draft = Draft::new()
            .say(format!("The host is process {process}, up for {uptime} s: {calls} calls, {failures} failed."));
        if let Some((at, LastError { session, tool, message, .. })) = &last_error {
            draft = draft
                .say(format!("Last error, {} s ago, from {tool} in `{session}`: {message}", at.elapsed().as_secs()));
        }
        if sessions.is_empty() {
            draft = draft.say("No session is open.");
        }
        let sleeping: Vec<_> =
            toolsets.iter().flat_map(|toolset| toolset.sleeping_sessions()).map(|(scope, _)| scope.session).collect();
        draft = sleeping.iter().fold(draft, |draft, name| draft.say(format!("Session `{name}` is asleep.")));
        sessions.iter().fold(draft, tell).with_value(json!({
            "running": true,
            "process": process,
            "uptimeSeconds": uptime,
            "calls": calls,
            "failures": failures,
            "lastError": last_error.map(|(_, failure)| failure),
            "sessions": sessions,
        "sleeping": sleeping,
        }))
    }
}

async fn describe(toolbox: &Toolbox, browser: Browser) -> SessionReport {
    let activity = toolbox.activity(&browser).subscribe().borrow().clone();
    let (is_paused, wants_help) = (activity.control() != Control::Agent, activity.help_wanted().is_some());
    let mut tabs = browser.with_timeout(LISTING_PATIENCE).tabs().await.ok();
    for tab in tabs.iter_mut().flatten() {
        // A query may be a signed link's key, and a page without a title is titled by its address.
        let bare =
            tab.url.split(['?', '#']).next().filter(|url| !url.starts_with("data:")).unwrap_or("data:").to_owned();
        let title = tab.title.split(['?', '#']).next().filter(|title| !title.starts_with("data:")).unwrap_or_default();
        (tab.title, tab.url) = (browser.redact(&title.replace(char::is_control, " ")), browser.redact(&bare));
    }
    SessionReport {
        name: browser.scope().session.clone(),
        provider: browser.provider().to_owned(),
        tabs,
        is_paused,
        wants_help,
    }
}

fn tell(draft: Draft, SessionReport { name, provider, tabs, is_paused, wants_help }: &SessionReport) -> Draft {
    let draft = match (is_paused, wants_help) {
        (true, _) => draft.say(format!("Session `{name}` is paused until a person hands back in `tabyard watch`.")),
        (_, true) => draft.say(format!("Session `{name}` waits for a person's help in `tabyard watch`.")),
        _ => draft,
    };
    let lead = format!("Session `{name}`, on the provider `{provider}`");
    let line = |tab: &Tab| {
        format!("targetId={}{} {} | {}", tab.id, if tab.active { " [active]" } else { "" }, tab.title, tab.url)
    };
    match tabs.as_deref() {
        None => draft.say(format!("{lead}, does not answer.")),
        Some([]) => draft.say(format!("{lead}, has no tab.")),
        Some(tabs) => draft.say(format!("{lead}:")).quote(tabs.iter().map(line).collect::<Vec<_>>().join("\n")),
    }
}
