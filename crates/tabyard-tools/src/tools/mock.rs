//! Answering requests in place of their servers.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tabyard_core::action::{self, ActiveMock, MockAnswer, MockChange, MockReply, MockRule, UrlGlob};
use tabyard_core::{ActionKind, Error, Output, Result};

use super::reading::Evaluate;
use crate::{Context, Draft, Job, Reach, Tool, ToolSet};

/// Answers, fails or delays the session's requests that match `url`. The newest rule that matches wins. Without
/// parameters, lists the rules.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Mock {
    /// A glob in which * is any text, such as /api/orders/* or https://example.com/*.png. Without a ?, any query matches.
    url: Option<String>,
    /// Only requests with this method.
    method: Option<String>,
    /// Default 200.
    status: Option<u16>,
    headers: Option<BTreeMap<String, String>>,
    /// Text or JSON.
    #[schemars(with = "Option<String>")]
    body: Option<Value>,
    /// Gives a network error.
    fail: Option<bool>,
    /// Holds each request first. Alone, it leaves the answer to the server.
    delay_ms: Option<u64>,
    /// Removes the rules for `url`, or all.
    clear: Option<bool>,
}

impl Tool for Mock {
    const NAME: &str = "browser_mock";
    const NEEDS: &[ActionKind] = &[ActionKind::Mock];
    const REACH: Reach = Reach::ChangesSession;
    const SET: Option<ToolSet> = Some(ToolSet::Devtools);
    // An answer may be a script.
    const AMOUNTS_TO: Option<&str> = Some(Evaluate::NAME);
    const USAGE: Option<&str> = Some("mock url");

    fn plan(self, context: Context) -> Result<Job> {
        context.act(action::Mock::new(self.change()?), |output| match output {
            Output::Mocks(rules) if !rules.is_empty() => {
                rules.iter().map(rule_line).fold(Draft::new().say("The session's rules, newest first:"), Draft::say)
            }
            _ => Draft::new().say("The session has no mock rule."),
        })
    }
}

impl Mock {
    fn change(self) -> Result<MockChange> {
        let url = self.url.as_deref().filter(|url| !url.trim().is_empty()).map(UrlGlob::from);
        let (method, clear) = (self.method.clone().filter(|method| !method.is_empty()), self.clear == Some(true));
        let delay = Duration::from_millis(self.delay_ms.unwrap_or(0));
        let reply = self.reply()?.or((!delay.is_zero()).then_some(MockReply::Pass));
        match (url, reply) {
            (Some(url), Some(reply)) if !clear => {
                Ok(MockChange::Add(MockRule::new(url, reply).method(method).delay(delay)))
            }
            (url, None) if clear && method.is_none() => Ok(url.map_or(MockChange::Clear, MockChange::Remove)),
            _ if clear => Err(Error::invalid("`clear` takes only a `url`", "Leave out the rest")),
            (None, None) => Ok(MockChange::None),
            (None, Some(_)) => Err(Error::invalid("The rule has no `url`", "Give a glob such as /api/*")),
            (Some(_), _) => Err(Error::invalid("The rule does nothing", "Give `status`, `body`, `fail` or `delayMs`")),
        }
    }

    fn reply(self) -> Result<Option<MockReply>> {
        let headers = Vec::from_iter(self.headers.into_iter().flatten());
        let body = self.body.map(|body| body.as_str().map_or_else(|| body.to_string(), str::to_owned));
        match (self.status.is_some() || body.is_some() || !headers.is_empty(), self.fail == Some(true)) {
            (true, true) => {
                Err(Error::invalid("A request that fails gets no answer", "Leave out `fail`, or the answer"))
            }
            (true, false) => {
                let answer = MockAnswer::new().status(self.status.unwrap_or(200)).headers(headers);
                Ok(Some(MockReply::Answer(answer.body(body.unwrap_or_default()))))
            }
            (false, fails) => Ok(fails.then_some(MockReply::Fail)),
        }
    }
}

fn rule_line(ActiveMock { rule, hits, .. }: &ActiveMock) -> String {
    let reply = match &rule.reply {
        MockReply::Answer(answer) => format!("status {} with {} bytes", answer.status, answer.body.len()),
        MockReply::Fail => "a network error".to_owned(),
        _ => "the server's answer".to_owned(),
    };
    let method = rule.method.as_ref().map(|method| method.to_uppercase() + " ").unwrap_or_default();
    let delay = if rule.delay.is_zero() { String::new() } else { format!(" after {} ms", rule.delay.as_millis()) };
    format!("{method}{} gets {reply}{delay}; used {hits} time(s)", rule.url)
}
