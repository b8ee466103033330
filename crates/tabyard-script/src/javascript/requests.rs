//! What a script asks to have done outside the engine.

use std::sync::Mutex;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tabyard_core::action::{CdpCursor, ReadCdpEvents, SendCdp};
use tabyard_core::internal::lock;
use tabyard_core::{Browser, Error, Outcome, Output, Result, TabId};
use tabyard_tools::{Context, Draft, with_effects};

use super::fetch::{self, Fetcher};

/// A script that sends thousands of commands would otherwise bury its output.
const MOST_OUTCOMES: usize = 20;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Request {
    Command {
        tab: Option<TabId>,
        frame: Option<String>,
        method: String,
        params: Map<String, Value>,
    },
    /// Notes how far a tab's events have got.
    Mark {
        tab: Option<TabId>,
    },
    Event {
        tab: Option<TabId>,
        since: Mark,
        method: String,
        timeout_ms: u64,
    },
    Fetch(fetch::Request),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Mark {
    tab: Option<TabId>,
    number: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum ScriptReply {
    Value(Value),
    /// With the browser's number as its code, or one of our names.
    Failure {
        code: Value,
        message: String,
        data: Option<Value>,
    },
}

pub(super) struct RequestHandler<'a> {
    context: &'a Context,
    browser: Browser,
    fetcher: Fetcher,
    /// What the commands have caused, such as a dialog or a new tab.
    effects_so_far: Mutex<Vec<Outcome>>,
}

impl<'a> RequestHandler<'a> {
    pub(super) fn new(context: &'a Context, time: Duration) -> Self {
        // Longer than the script has, so that it is the script's time that is said to have run out.
        let browser = context.browser().with_timeout(time + Duration::from_secs(1));
        Self { context, browser, fetcher: Fetcher::default(), effects_so_far: Mutex::default() }
    }

    /// Gives the answer, and the picture if it is one.
    pub(super) async fn run(&self, request: Request) -> (ScriptReply, Option<Draft>) {
        let plainly = |value| (ScriptReply::Value(value), None);
        let done = match request {
            Request::Command { tab, frame, method, params } => {
                self.send(tab, SendCdp::new(method).params(params).frame(frame)).await
            }
            Request::Mark { tab } => self.mark(tab).await.map(|mark| plainly(json!(mark))),
            Request::Event { tab, since, method, timeout_ms } => {
                self.event(tab, since, method, timeout_ms).await.map(plainly)
            }
            Request::Fetch(request) => self.fetcher.fetch(self.context, request).await.map(plainly),
        };
        let failure =
            |error: Error| ScriptReply::Failure { code: json!(error.code()), message: error.to_string(), data: None };
        done.unwrap_or_else(|error| (failure(error), None))
    }

    async fn send(&self, tab: Option<TabId>, command: SendCdp) -> Result<(ScriptReply, Option<Draft>)> {
        let method = command.method.clone();
        let Outcome { value, effects, notices, .. } = self.on(tab).run(command).await?;
        if !effects.is_empty() || !notices.is_empty() {
            let (mut effects_so_far, mut outcome) = (lock(&self.effects_so_far), Outcome::new(Output::None));
            (outcome.effects, outcome.notices) = (effects, notices);
            let surplus = (effects_so_far.len() + 1).saturating_sub(MOST_OUTCOMES);
            effects_so_far.drain(..surplus);
            effects_so_far.push(outcome);
        }
        if let Some(rejection) = value.rejection {
            let message = format!("{method}: {}", rejection.message);
            return Ok((ScriptReply::Failure { code: rejection.code.into(), message, data: rejection.data }, None));
        }
        let picture = if method == "Page.captureScreenshot" {
            Some(self.context.show_capture(&value.result).await?)
        } else {
            None
        };
        Ok((ScriptReply::Value(value.result), picture))
    }

    async fn mark(&self, tab: Option<TabId>) -> Result<Mark> {
        let outcome = self.on(tab).run(ReadCdpEvents::new(CdpCursor::End)).await?;
        Ok(Mark { tab: outcome.tab, number: outcome.value.latest })
    }

    async fn event(&self, tab: Option<TabId>, since: Mark, method: String, timeout_ms: u64) -> Result<Value> {
        let tab = self.mark(tab).await?.tab;
        // A command may have moved the session on to a new tab.
        let from = CdpCursor::After(if tab == since.tab { since.number } else { 0 });
        let browser = self.on(tab.clone()).with_timeout(Duration::from_millis(timeout_ms));
        let event = browser.run(ReadCdpEvents::new(from).awaited(Some(method))).await?.value.events.pop();
        Ok(event
            .map_or(Value::Null, |event| json!({ "params": event.params, "mark": Mark { tab, number: event.number } })))
    }

    fn on(&self, tab: Option<TabId>) -> Browser {
        tab.map_or_else(|| self.browser.clone(), |tab| self.browser.tab(tab))
    }

    pub(super) fn into_effects(self) -> Draft {
        lock(&self.effects_so_far).iter().fold(Draft::new(), with_effects)
    }
}
