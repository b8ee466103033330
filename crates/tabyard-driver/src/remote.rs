//! A page's objects and exceptions, as the `Runtime` domain gives them.

use serde::Deserialize;
use serde_json::{Value, json};
use tabyard_core::policy::displayed_url;
use tabyard_engine::{Attempt, Document};

use crate::cdp::Channel;

/// A handle on an object in the page, released when dropped.
pub(crate) struct Remote {
    channel: Channel,
    pub(crate) id: String,
}

impl Remote {
    pub(crate) fn new(channel: &Channel, id: String) -> Self {
        Self { channel: channel.clone(), id }
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.channel.post("Runtime.releaseObject", json!({ "objectId": self.id }));
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Evaluated {
    pub(crate) result: RemoteObject,
    pub(crate) exception_details: Option<Exception>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct RemoteObject {
    #[serde(rename = "type")]
    pub(crate) kind: String,
    pub(crate) class_name: String,
    pub(crate) value: Value,
    pub(crate) description: Option<String>,
    pub(crate) object_id: Option<String>,
    pub(crate) deep_serialized_value: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Exception {
    text: String,
    pub(crate) exception: Option<RemoteObject>,
    #[serde(default)]
    stack_trace: StackTrace,
    /// Where it was thrown. A syntax error has this, and no stack.
    #[serde(flatten)]
    place: CallFrame,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StackTrace {
    call_frames: Vec<CallFrame>,
}

/// Its numbers count from 0.
#[derive(Default, Clone, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct CallFrame {
    function_name: String,
    url: String,
    line_number: i64,
    column_number: i64,
}

impl StackTrace {
    /// The words followed by this stack, unless they hold an `Error`'s own.
    pub(crate) fn after(&self, words: String) -> String {
        const MOST_FRAMES: usize = 5;
        let frames = self.call_frames.iter().filter(|frame| !frame.url.is_empty()).take(MOST_FRAMES);
        let lines = frames.map(|CallFrame { function_name, url, line_number, column_number }| {
            let place =
                format!("{}:{}:{}", displayed_url(url), line_number.saturating_add(1), column_number.saturating_add(1));
            if function_name.is_empty() {
                format!("\n    at {place}")
            } else {
                format!("\n    at {function_name} ({place})")
            }
        });
        if words.contains("\n    at ") { words } else { words + &lines.collect::<String>() }
    }
}

impl Evaluated {
    /// The id of the object that a script of ours has given, if it gave one.
    pub(crate) fn into_object(self) -> Attempt<Option<String>> {
        self.exception_details.map_or(Ok(self.result.object_id), |thrown| Err(Document::library_failed(thrown.words())))
    }
}

impl RemoteObject {
    /// As a console would print it.
    pub(crate) fn words(&self) -> String {
        match (&self.value, &self.description) {
            (Value::String(text), _) | (_, Some(text)) => text.clone(),
            _ if self.kind == "undefined" => self.kind.clone(),
            (value, None) => value.to_string(),
        }
    }
}

impl Exception {
    pub(crate) fn words_with_place(&self) -> String {
        let place = StackTrace { call_frames: vec![self.place.clone()] };
        place.after(self.stack_trace.after(self.words()))
    }

    pub(crate) fn words(&self) -> String {
        self.exception.as_ref().map_or_else(|| self.text.clone(), RemoteObject::words)
    }
}
