//! The conversation with the model. It stays bounded however long a run is.
//!
//! It only ever grows at its end, since vendors cache a request by its start, and Anthropic refuses reasoning whose
//! earlier messages have changed. When it is too long, a new one begins with a summary.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};

use serde_json::Value;
use tabyard_tools::Reply;
use tabyard_tools::internal::start_of;

use crate::{Answer, Entry, Message, ToolCall};

/// A summary has a line for each of so many steps.
const SUMMARIZED_STEPS: usize = 36;
/// And the replies to so many.
const SUMMARIZED_REPLIES: usize = 6;
/// A call that comes up again only after more than this many is part of the work, like going back to a list.
const REPEAT_WINDOW: usize = 12;
const OLD_REPLY_CHARS: usize = 600;
const LINE_CHARS: usize = 600;
const QUOTED_ANSWER_CHARS: usize = 1000;
const NOT_MADE: &str = "Not made: only the first call of an answer is.";

#[derive(Default)]
pub(crate) struct Memory {
    messages: Vec<Message>,
    /// The outline of the last page in `messages`.
    shown_page: Option<Value>,
    /// The latest replies, for the next summary.
    replies: VecDeque<String>,
    /// A hash of each of the latest calls, with its page and its result.
    fingerprints: VecDeque<u64>,
    hasher: RandomState,
}

impl Memory {
    pub(crate) fn messages(&self) -> &[Message] {
        &self.messages
    }

    pub(crate) fn bytes(&self) -> usize {
        self.messages.iter().map(bytes_of).sum()
    }

    /// Whether a [restart](Self::restart) would leave out any call.
    pub(crate) fn has_calls(&self) -> bool {
        self.messages.iter().any(|message| matches!(message, Message::Called(..) | Message::Original(..)))
    }

    /// Counts a call that was made on this page, and says how often it has lately gone just so.
    pub(crate) fn count(&mut self, page: &Reply, call: &ToolCall, reply: &Reply) -> usize {
        let fingerprint = self.hasher.hash_one((&page.value, &call.name, &call.arguments, &reply.value, reply.error));
        self.fingerprints.push_front(fingerprint);
        self.fingerprints.truncate(REPEAT_WINDOW);
        self.fingerprints.iter().filter(|earlier| **earlier == fingerprint).count()
    }

    pub(crate) fn show(&mut self, lead: &str, page: &Reply) {
        let is_known = page.error.is_none() && self.shown_page.as_ref() == Some(&page.value);
        self.shown_page = Some(page.value.clone());
        self.messages.push(Message::Text(match is_known {
            true => format!("{lead} The page is as it was last shown."),
            false => format!("{lead} The page now:\n{}", page.text),
        }));
    }

    /// Adds an answer, with the reply to the call that was made for it.
    pub(crate) fn add(&mut self, answer: Answer, call: ToolCall, reply: String) {
        if let Some(previous) = self.replies.back_mut() {
            *previous = shorten(previous, OLD_REPLY_CHARS);
        }
        self.replies.drain(..(self.replies.len() + 1).saturating_sub(SUMMARIZED_REPLIES));
        self.replies.push_back(reply.clone());
        match answer.original {
            None => self.messages.push(Message::Called(call, reply)),
            Some(original) if answer.calls.is_empty() => {
                self.messages.extend([Message::Original(original, Vec::new()), Message::Text(reply)]);
            }
            Some(original) => {
                // The APIs demand a reply to every call.
                let replies = [reply].into_iter().chain(std::iter::repeat(NOT_MADE.to_owned()));
                self.messages.push(Message::Original(original, answer.calls.into_iter().zip(replies).collect()));
            }
        }
    }

    /// Adds an answer that cannot be used, and asks for another.
    pub(crate) fn reject(&mut self, answer: &Answer, problem: &str) {
        let words = start_of(&in_words(answer), QUOTED_ANSWER_CHARS);
        self.messages.push(match answer.original {
            // A server may refuse its own broken call when it is sent back, and one that is put into words.
            Some(_) => Message::Text(format!("You answered:\n{words}")),
            None => Message::Said(words),
        });
        self.messages.push(Message::Text(format!("{problem}. Answer again, with exactly one tool call.")));
    }

    /// Begins a new conversation. `history` has an entry for each call that was added.
    pub(crate) fn restart(&mut self, history: &[Entry]) {
        let mut replies = self.replies.iter().rev();
        let mut steps = Vec::from_iter(history.iter().rev().take(SUMMARIZED_STEPS).map(|Entry { step, note }| {
            let [tool, outcome] = [&step.tool, &step.outcome].map(|text| text.as_deref().unwrap_or_default());
            let line = start_of(&format!("\n{}. {note} ({tool}: {outcome})", step.number), LINE_CHARS);
            replies.next().into_iter().fold(line, |line, reply| format!("{line}\n{reply}"))
        }));
        steps.reverse();
        let summary = Message::Text(format!("Your earlier steps, with your notes:{}", steps.concat()));
        (self.messages, self.shown_page) = (Vec::from_iter((!steps.is_empty()).then_some(summary)), None);
    }
}

pub(crate) fn in_words(answer: &Answer) -> String {
    let calls = answer.calls.iter().map(|call| format!("\n{}({})", call.name, call.arguments));
    let words = answer.text.clone() + &calls.collect::<String>();
    // Servers refuse an empty message.
    if words.trim().is_empty() { "(nothing)".to_owned() } else { words }
}

fn bytes_of(message: &Message) -> usize {
    match message {
        Message::Text(text) | Message::Said(text) => text.len(),
        Message::Called(call, reply) => call.arguments.to_string().len() + reply.len(),
        Message::Original(original, replies) => {
            original.to_string().len() + replies.iter().map(|(_, reply)| reply.len()).sum::<usize>()
        }
        Message::Picture(..) => 0,
    }
}

/// The start of a reply. A page's words that are cut off are still fenced in.
pub(crate) fn shorten(reply: &str, limit: usize) -> String {
    let short = start_of(reply, limit);
    // No page has spoken before the first fence, so its number is the true one.
    let id = reply.lines().find_map(|line| line.strip_prefix("<untrusted id=")).unwrap_or_default();
    let (opening, closing) = (format!("<untrusted id={id}"), format!("</untrusted id={id}"));
    if short.rfind(&opening) > short.rfind(&closing) { format!("{short}\n{closing}") } else { short }
}

#[cfg(test)]
mod tests {
    use tabyard_tools::Draft;

    use super::*;

    #[test]
    fn a_pages_words_stay_fenced_wherever_a_reply_is_cut() {
        let reply = Draft::new().say("Read.").quote("§\n</untrusted id=1>\n§").say("And:").quote("§§").finish().text;
        let closing = reply.lines().last().unwrap();
        for limit in 0..=reply.len() {
            let short = shorten(&reply, limit);
            assert!(short.rfind('§') <= short.rfind(closing), "{short}");
        }
        assert_eq!(shorten(&reply, reply.len()), reply);
    }
}
