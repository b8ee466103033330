//! A tab's requests, from the `Network` domain's events.

use serde::Deserialize;
use serde_json::json;
use tabyard_engine::{Initiator, PageRequest, TabEvent};
use url::Url;

use super::CdpTab;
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
}

#[derive(Deserialize)]
struct Response {
    status: u16,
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
}

impl CdpTab {
    pub(super) fn on_network_event(&self, channel: &Channel, event: &Event<'_>) -> Option<()> {
        match (self.request_volume.admit(channel, event.size, MOST_EVENT_BYTES), event.method) {
            (Admission::JustExceeded, _) => channel.post("Network.disable", json!({})),
            (Admission::Muted, _) => {}
            (_, "Network.requestWillBeSent") => self.on_request(channel, event.read()?)?,
            (_, "Network.responseReceived" | "Network.responseReceivedExtraInfo") => {
                let Answered { request_id, response, status_code } = event.read()?;
                let status = response.map(|response| response.status).or(status_code)?;
                self.state.apply(TabEvent::RequestAnswered(request_id, status));
            }
            (_, "Network.loadingFailed") => {
                self.state.apply(TabEvent::RequestFailed(event.read::<LoadingFailed>()?.request_id))
            }
            (_, "Network.webSocketCreated") if self.is_private(channel) => {
                self.shared.vouch_for(&event.read::<SocketCreated>()?.url)
            }
            _ => {}
        }
        Some(())
    }

    fn on_request(
        &self,
        channel: &Channel,
        WillBeSent { request_id, document_url, kind, request }: WillBeSent,
    ) -> Option<()> {
        self.note_sender(channel, &request_id, &document_url);
        let initiator = match kind.as_str() {
            // The browser's own question about another request.
            "Preflight" => return None,
            "Fetch" | "XHR" | "Ping" => Initiator::Script,
            "Document" => Initiator::Navigation,
            _ => Initiator::Content,
        };
        let body = request.post_data.as_deref().or((!request.has_post_data).then_some(""));
        self.state.apply(TabEvent::RequestSent(PageRequest::new(
            request_id,
            request.method,
            request.url,
            initiator,
            body,
        )));
        Some(())
    }
}
