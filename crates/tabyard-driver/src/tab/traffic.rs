//! What the `Network` domain says of each request, on its way to the session's log.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::select_ok;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tabyard_core::Named;
use tabyard_core::action::{Bytes, Header, HttpBody, ResourceKind};
use tabyard_engine::{BodyOf, Traffic, readable_body};

use super::CdpTab;
use crate::cdp::Event;

/// A frame's process may hang, and holds the body only if no other does.
const BODY_PATIENCE: Duration = Duration::from_secs(3);
const TEXT_OPCODE: i64 = 1;

/// Headers as CDP gives them, in which a line break parts the values of one name.
#[derive(Default, Clone, Deserialize)]
#[serde(from = "Map<String, Value>")]
pub(super) struct Headers(pub(super) Vec<Header>);

impl From<Map<String, Value>> for Headers {
    fn from(headers: Map<String, Value>) -> Self {
        let lines = headers.iter().flat_map(|(name, values)| {
            values.as_str().unwrap_or_default().split('\n').map(|value| (name.clone(), value.to_owned()))
        });
        Self(lines.collect())
    }
}

/// The fields of the events used here; each event has only some.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Fields {
    request_id: String,
    /// In seconds, on a clock of the browser's.
    timestamp: Option<f64>,
    #[serde(rename = "type")]
    kind: String,
    url: String,
    request: Request,
    response: Response,
    redirect_response: Option<Response>,
    headers: Headers,
    status_code: u16,
    data_length: u64,
    encoded_data_length: f64,
    data: String,
    error_text: String,
    error_message: String,
    canceled: bool,
    blocked_reason: Option<String>,
    cors_error_status: Option<CorsError>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Request {
    url: String,
    method: String,
    headers: Headers,
    has_post_data: bool,
    post_data: Option<String>,
    /// An entry that is a file has no bytes.
    post_data_entries: Vec<PostDataEntry>,
}

#[derive(Deserialize)]
struct PostDataEntry {
    bytes: Option<Bytes>,
}

/// A response's head, or a WebSocket's message.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Response {
    status: u16,
    headers: Headers,
    protocol: String,
    from_disk_cache: bool,
    from_service_worker: bool,
    opcode: i64,
    payload_data: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CorsError {
    cors_error: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Body {
    #[serde(alias = "postData")]
    body: String,
    #[serde(default)]
    base64_encoded: bool,
}

pub(super) fn resource_kind(name: &str) -> ResourceKind {
    ResourceKind::from_name(name).unwrap_or(ResourceKind::Other)
}

impl Request {
    fn payload(&self) -> HttpBody {
        // The text has lost what was not UTF-8, so the bytes come first.
        let parts: Option<Vec<_>> = self.post_data_entries.iter().map(|entry| entry.bytes.as_deref()).collect();
        match (parts.filter(|parts| !parts.is_empty()), &self.post_data) {
            (Some(parts), _) => readable_body(&parts.concat()),
            (None, Some(text)) => readable_body(text.as_bytes()),
            (None, None) if self.has_post_data => HttpBody::Unavailable,
            (None, None) => HttpBody::Empty,
        }
    }
}

impl Response {
    fn into_answer(self) -> Traffic {
        let is_cached = self.from_disk_cache || self.from_service_worker;
        Traffic::Answered { status: self.status, headers: self.headers.0, protocol: self.protocol, is_cached }
    }

    fn into_message(self, is_sent: bool) -> Traffic {
        let is_base64 = self.opcode != TEXT_OPCODE;
        let bytes = Body { body: self.payload_data, base64_encoded: is_base64 }.into_bytes();
        Traffic::Message { is_sent, body: bytes.map_or(HttpBody::Unavailable, |bytes| readable_body(&bytes)) }
    }
}

impl Body {
    fn into_bytes(self) -> Option<Bytes> {
        if self.base64_encoded {
            Bytes::deserialize(Value::from(self.body)).ok()
        } else {
            Some(self.body.into_bytes().into())
        }
    }
}

impl CdpTab {
    pub(super) fn log_network_event(&self, event: &Event<'_>) -> Option<()> {
        let mut fields: Fields = event.read()?;
        let (key, clock_ms) =
            (std::mem::take(&mut fields.request_id), fields.timestamp.map(|seconds| seconds * 1000.0));
        let traffic = match event.method.trim_start_matches("Network.") {
            // These never leave the browser.
            "requestWillBeSent" if !["http", "file:"].iter().any(|scheme| fields.request.url.starts_with(scheme)) => {
                return None;
            }
            "requestWillBeSent" => {
                fields
                    .redirect_response
                    .into_iter()
                    .for_each(|it| self.state.log_traffic(&key, clock_ms, it.into_answer()));
                let (payload, Request { url, method, headers, .. }) = (fields.request.payload(), fields.request);
                Traffic::Sent { method, url, kind: resource_kind(&fields.kind), headers: headers.0, payload }
            }
            "webSocketCreated" => {
                let (method, kind) = ("GET".to_owned(), ResourceKind::WebSocket);
                Traffic::Sent { method, url: fields.url, kind, headers: Vec::new(), payload: HttpBody::Empty }
            }
            "requestWillBeSentExtraInfo" => Traffic::SentHeaders(fields.headers.0),
            "webSocketWillSendHandshakeRequest" => Traffic::SentHeaders(fields.request.headers.0),
            "responseReceived" | "webSocketHandshakeResponseReceived" => fields.response.into_answer(),
            "responseReceivedExtraInfo" => Traffic::ReceivedHeaders(fields.status_code, fields.headers.0),
            "dataReceived" => Traffic::Received(fields.data_length),
            "loadingFinished" => Traffic::Completed(fields.encoded_data_length as u64),
            "webSocketFrameSent" => fields.response.into_message(true),
            "webSocketFrameReceived" => fields.response.into_message(false),
            "eventSourceMessageReceived" => {
                Traffic::Message { is_sent: false, body: readable_body(fields.data.as_bytes()) }
            }
            "webSocketFrameError" => Traffic::Failed(self.cause_of_failure(&key, fields.error_message)),
            "loadingFailed" if fields.canceled => {
                self.certificate_fault_of(&key).map_or(Traffic::Cancelled, Traffic::Failed)
            }
            "loadingFailed" => Traffic::Failed(match (fields.cors_error_status, fields.blocked_reason) {
                (Some(CorsError { cors_error }), _) => format!("refused by CORS: {cors_error}"),
                (None, Some(reason)) => format!("blocked by the browser: {reason}"),
                (None, None) => self.cause_of_failure(&key, fields.error_text),
            }),
            _ => return None,
        };
        self.state.log_traffic(&key, clock_ms, traffic);
        Some(())
    }

    fn cause_of_failure(&self, key: &str, words: String) -> String {
        let url = self.state.read(|status| status.request(key).map(|request| request.url().to_owned()));
        self.shared.explain_failure(&url.unwrap_or_default(), &words).unwrap_or_else(|refusal| refusal.headline())
    }

    pub(super) async fn stored_body(&self, key: &str, part: BodyOf) -> Option<Bytes> {
        let method = if part == BodyOf::Request { "Network.getRequestPostData" } else { "Network.getResponseBody" };
        let asked =
            self.channels().into_iter().map(|each| each.ask::<Body>(method, json!({ "requestId": key })).boxed());
        tokio::time::timeout(BODY_PATIENCE, select_ok(asked)).await.ok()?.ok()?.0.into_bytes()
    }
}
