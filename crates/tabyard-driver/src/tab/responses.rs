//! Reads the `Content-Type` of each document's response, which may turn out to be a download.

use serde::Deserialize;
use serde_json::{Value, json};

use super::Tab;
use super::guard::Request;
use crate::cdp::{Channel, Event};

/// The download of an `<a download>` counts as a document too, but Chromium intercepts only one of those at a time.
pub(super) fn pattern() -> Value {
    json!({ "resourceType": "Document", "requestStage": "Response" })
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Paused {
    request_id: String,
    request: Request,
    response_status_code: Option<i64>,
    response_error_reason: Option<String>,
    #[serde(default)]
    response_headers: Vec<Header>,
}

#[derive(Deserialize)]
struct Header {
    name: String,
    value: String,
}

impl Tab {
    /// Whether the `Fetch.requestPaused` is of a response. If so, it is let through: its request has been judged.
    pub(super) fn take_response(&self, channel: &Channel, event: &Event<'_>) -> bool {
        let is_response =
            |paused: &Paused| paused.response_status_code.is_some() || paused.response_error_reason.is_some();
        let Some(paused) = event.read().filter(is_response) else { return false };
        let header = paused.response_headers.iter().rfind(|header| header.name.eq_ignore_ascii_case("content-type"));
        self.shared.note_media_type(&paused.request.url, header.map(|header| header.value.as_str()));
        channel.post("Fetch.continueRequest", json!({ "requestId": paused.request_id }));
        true
    }
}
