//! A tab's requests, from the `Network` domain's events.

use serde::Deserialize;
use serde_json::json;
use tabyard_core::action::header_value;
use tabyard_engine::{Body, Initiator, PageRequest, ResponseHead, TabEvent};
use url::Url;

use super::CdpTab;
use super::traffic::Headers;
use super::volume::Admission;
use crate::cdp::{Channel, Event};

/// The browser keeps this much of each process's responses.
const KEPT_RESPONSE_BYTES: usize = 16 << 20;
/// More than the events of several thousand requests, in the period that [`Volume`](super::volume::Volume) counts.
const MOST_EVENT_BYTES: usize = 64 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WillBeSent {
    request_id: String,
    #[serde(rename = "documentURL", default)]
    document_url: String,
    #[serde(rename = "type", default)]
    kind: String,
    /// Empty for a worker's own script, whose end only the worker hears of.
    #[serde(default)]
    loader_id: String,
    request: Request,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    url: String,
    method: String,
    #[serde(default)]
    has_post_data: bool,
    /// Absent if it is long or holds a file.
    post_data: Option<String>,
}

/// A page is not told of a response that it may not read, but the browser's network service still tells its status.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Answered {
    request_id: String,
    response: Option<Response>,
    status_code: Option<u16>,
    #[serde(rename = "type", default)]
    kind: String,
    #[serde(default)]
    data_length: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    status: u16,
    #[serde(default)]
    url: String,
    #[serde(default)]
    mime_type: String,
    #[serde(default)]
    headers: Headers,
}

impl Response {
    fn head(&self, is_fetched: bool) -> ResponseHead {
        let header = |name| header_value(&self.headers.0, name);
        // The browser reads any other body to its end by itself.
        let is_unstored = header("cache-control").is_some_and(|control| control.contains("no-store"));
        let body = match self.mime_type.as_str() {
            "text/event-stream" => Body::Stream,
            _ if is_unstored => Body::MaybeUnread { has_length: header("content-length").is_some() },
            _ => Body::Whole,
        };
        let length = header("content-length").filter(|_| header("content-encoding").is_none());
        let length = if self.status == 204 { Some(0) } else { length.and_then(|length| length.parse().ok()) };
        ResponseHead { http_status: self.status, body, fetched_length: length.filter(|_| is_fetched) }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LoadingFailed {
    pub(crate) request_id: String,
    #[serde(default)]
    pub(crate) canceled: bool,
}

#[derive(Deserialize)]
struct SocketCreated {
    url: Url,
}

pub(super) fn enable(channel: &Channel) {
    let limits = json!({ "maxTotalBufferSize": KEPT_RESPONSE_BYTES, "maxPostDataSize": PageRequest::MAX_BODY_BYTES });
    channel.post("Network.enable", limits);
    keep_responses(channel);
}

/// Only these copies outlast their page, and hold a body that no script has read. The browser stops making them when
/// any other client leaves the tab.
pub(super) fn keep_responses(channel: &Channel) {
    channel.post("Network.configureDurableMessages", json!({ "maxTotalBufferSize": KEPT_RESPONSE_BYTES }));
}

impl CdpTab {
    pub(super) fn on_network_event(&self, channel: &Channel, event: &Event<'_>) -> Option<()> {
        match self.request_volume.admit(channel, event.size, MOST_EVENT_BYTES) {
            Admission::Admitted => {
                self.log_network_event(event);
                self.follow_request(channel, event)
            }
            Admission::JustExceeded => {
                channel.post("Network.disable", json!({}));
                self.shared.memory.engine.requests.note_gap();
                Some(())
            }
            Admission::Muted => Some(()),
        }
    }

    fn follow_request(&self, channel: &Channel, event: &Event<'_>) -> Option<()> {
        match event.method {
            "Network.requestWillBeSent" => self.on_request(channel, event.read()?)?,
            "Network.responseReceived" | "Network.responseReceivedExtraInfo" => {
                let Answered { request_id, response, status_code, kind, .. } = event.read()?;
                response.iter().for_each(|response| self.note_challenge_in(response, &kind));
                let bare = |http_status| ResponseHead { http_status, body: Body::Whole, fetched_length: None };
                let head = response.map(|response| response.head(kind == "Fetch")).or(status_code.map(bare))?;
                self.state.apply(TabEvent::RequestAnswered(request_id, head));
            }
            "Network.loadingFailed" => {
                let LoadingFailed { request_id, canceled } = event.read()?;
                self.state.apply(if canceled && self.certificate_fault_of(&request_id).is_none() {
                    TabEvent::RequestEnded(request_id)
                } else {
                    TabEvent::RequestFailed(request_id)
                });
            }
            "Network.dataReceived" => {
                let Answered { request_id, data_length, .. } = event.read()?;
                self.state.apply(TabEvent::RequestProgressed(request_id, data_length));
            }
            "Network.loadingFinished" => self.state.apply(TabEvent::RequestEnded(event.read::<Answered>()?.request_id)),
            "Network.webSocketCreated" => {
                let SocketCreated { url } = event.read()?;
                self.judge_certificates_for(url.as_str());
                if self.is_private(channel) {
                    self.shared.guard.allow_private_request(&url);
                }
            }
            _ => {}
        }
        Some(())
    }

    /// A request that is not held, or whose challenge was declined, ends in a 401.
    fn note_challenge_in(&self, Response { status, url, headers, .. }: &Response, kind: &str) {
        let scheme = header_value(&headers.0, "www-authenticate").and_then(|challenge| challenge.split(' ').next());
        let asks_for_login = scheme.is_some_and(|scheme| ["basic", "digest"].contains(&scheme.to_lowercase().as_str()));
        if *status == 401
            && asks_for_login
            && matches!(kind, "Document" | "Fetch" | "XHR")
            && let Ok(origin) = url.parse()
        {
            self.state.report_challenge(origin);
        }
    }

    fn on_request(
        &self,
        channel: &Channel,
        WillBeSent { request_id, document_url, kind, loader_id, request }: WillBeSent,
    ) -> Option<()> {
        self.note_sender(channel, &request_id, &document_url);
        let initiator = match kind.as_str() {
            // The browser's own question about another request.
            "Preflight" => return None,
            "Fetch" | "XHR" => Initiator::Script,
            "Ping" => Initiator::Beacon,
            "Script" | "Stylesheet" if !loader_id.is_empty() => Initiator::Code,
            "Document" => Initiator::Navigation,
            _ => Initiator::Content,
        };
        let body = request.post_data.as_deref().or((!request.has_post_data).then_some(""));
        self.state.apply(TabEvent::RequestSent(
            PageRequest::new(request_id, request.method, request.url, initiator, body)
                .in_other_process(*channel != self.channel),
        ));
        Some(())
    }
}
