//! A page's objects and exceptions, as the `Runtime` domain gives them.

use serde::Deserialize;
use serde_json::{Value, json};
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
    pub(crate) fn words(&self) -> String {
        self.exception.as_ref().map_or_else(|| self.text.clone(), RemoteObject::words)
    }
}
