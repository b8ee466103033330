//! A call as a viewer sees it, and its wait while a viewer has control.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value;
use tabyard_core::policy::{displayed_url, parse_url};
use tabyard_core::{Effect, Error, ErrorCode, Result, Selector};
use tokio::time::{Instant, timeout_at};

use crate::text::start_of;
use crate::{Context, Draft, Job, Reply};

const LONGEST_SUBJECT: usize = 200;
const LONGEST_OUTCOME: usize = 1000;
const PERSON_HAD_CONTROL: &str = "A person has had control of this session";

/// One call, or a remark between two. It holds nothing that was typed. In an [`Activity`](crate::Activity), an element's name
/// stands in place of its ref, and is a page's text.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// Its place in the session's feed.
    pub number: u64,
    /// The tool's name. A remark has none.
    pub tool: Option<String>,
    /// The address without its query, the selector, the `action` or the `tool` that the call names.
    pub subject: Option<String>,
    /// The remark, or the first line of tabyard's own words in the reply. `None` while the call runs.
    pub outcome: Option<String>,
    /// The kind of failure, if the call failed.
    pub error: Option<ErrorCode>,
}

impl Step {
    /// A call that is about to be made.
    pub fn of(tool: &str, arguments: &Value) -> Self {
        let address = arguments["url"].as_str().and_then(|url| parse_url(url).ok()).map(|url| match url.scheme() {
            "data" => "data:".to_owned(),
            _ => displayed_url(&url[..url::Position::AfterPath]),
        });
        let subject =
            address.as_deref().or(["selector", "action", "tool"].into_iter().find_map(|name| arguments[name].as_str()));
        let subject = subject.map(|subject| start_of(subject, LONGEST_SUBJECT));
        Self { number: 0, tool: Some(tool.to_owned()), subject, outcome: None, error: None }
    }

    /// The same with this number.
    #[must_use]
    pub fn numbered(self, number: u64) -> Self {
        Self { number, ..self }
    }

    /// Notes how the call went.
    pub fn end(&mut self, reply: &Reply) {
        let own_words = reply.text.lines().next().filter(|line| !line.starts_with("<untrusted id="));
        // A colon leads to a page's words, which are left out.
        let line = own_words.map_or("Done", |line| line.trim_end_matches([':', '.']));
        let stop = if line.ends_with('?') { "" } else { "." };
        (self.outcome, self.error) = (Some(start_of(line, LONGEST_OUTCOME) + stop), reply.error);
    }

    pub(crate) fn remark(words: &str) -> Self {
        Self { number: 0, tool: None, subject: None, outcome: Some(start_of(words, LONGEST_OUTCOME)), error: None }
    }

    /// Runs the call once no person has control. After a person has had it, a call that would change the page is refused.
    pub(crate) async fn take(self, job: Job, only_reads: bool, context: Context) -> Reply {
        let deadline = Instant::now() + context.browser.timeout();
        let Ok(running) =
            timeout_at(deadline, context.toolbox.activity(&context.browser).begin(self, only_reads)).await
        else {
            let message = "A person has control of this session, so nothing was done";
            let hint = "Call again: a call waits for them to hand back";
            return Draft::failure(&Error::new(ErrorCode::Timeout, message, hint)).finish();
        };
        let done = match (running.follows_a_person, only_reads) {
            (false, _) => job.await.unwrap_or_else(|error| Draft::failure(&error)),
            (true, true) => match by(deadline, job).await {
                Ok(read) if read.error().is_none() => Draft::new().say(format!("{PERSON_HAD_CONTROL}.")).then(read),
                failed => failed.unwrap_or_else(|error| Draft::failure(&error)).say(format!("{PERSON_HAD_CONTROL}.")),
            },
            (true, false) => {
                let hint = "Look at the page as it is now, and call again if that is still right";
                let refusal =
                    Error::new(ErrorCode::StaleRef, format!("{PERSON_HAD_CONTROL}, so nothing was done"), hint);
                Draft::failure(&refusal)
                    .then(by(deadline, context.look_afresh()).await.unwrap_or_default().with_value(()))
            }
        };
        let names = names_of_targets(done.effects());
        let reply = done.finish();
        running.update(|step| {
            step.end(&reply);
            step.subject.iter_mut().chain(&mut step.outcome).for_each(|text| *text = with_names(text, &names));
        });
        reply
    }
}

/// Each ref that the call has used, with its element in words.
fn names_of_targets(effects: &[Effect]) -> HashMap<String, String> {
    let name = |effect: &Effect| match effect {
        Effect::Targeted(target) if let Some(reference @ Selector::Ref(_)) = &target.selector => {
            let mut element = target.description.clone();
            element.section.clear();
            Some((reference.to_string(), start_of(&element.to_string(), LONGEST_SUBJECT)))
        }
        _ => None,
    };
    effects.iter().filter_map(name).collect()
}

fn with_names(text: &str, names: &HashMap<String, String>) -> String {
    let named = |word: &str| {
        let bare = word.trim_end_matches(|character: char| !character.is_alphanumeric());
        let name = names.get(bare).or_else(|| names.get(&format!("@{bare}")));
        name.map_or(word.to_owned(), |name| format!("{name}{}", &word[bare.len()..]))
    };
    text.split_inclusive(' ').map(named).collect()
}

/// The wait for the person has used up some of the call's time.
async fn by(deadline: Instant, job: impl Future<Output = Result<Draft>>) -> Result<Draft> {
    let late = |_| Error::new(ErrorCode::Timeout, format!("{PERSON_HAD_CONTROL}, and the time ran out"), "Call again");
    timeout_at(deadline, job).await.map_err(late)?
}
