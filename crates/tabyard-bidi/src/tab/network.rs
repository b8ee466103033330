//! A tab's requests, on their way to the engine and to the session's log.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Deserializer};
use serde_json::json;
use tabyard_core::Result;
use tabyard_core::action::{Bytes, Header, HttpBody, ResourceKind, WaitUntil, header_value};
use tabyard_core::event::EventKind;
use tabyard_core::internal::lock;
use tabyard_core::policy::Origin;
use tabyard_core::policy::displayed_url;
use tabyard_engine::{
    Body, BodyOf, ChallengeAnswer, Initiator, Login, PageRequest, ResponseHead, StoredPage, TabEvent, Traffic,
};
use tokio::time::{Instant, timeout, timeout_at};

use super::BidiTab;

/// A request that a service worker answers, or that the page's own rules forbid, is announced and never comes.
const ANNOUNCEMENT_PATIENCE: Duration = Duration::from_millis(150);
const IDLE_TIME: Duration = Duration::from_millis(500);
const MOST_FOLLOWED: usize = 1000;
/// The body of a response that is still arriving is given only at its end.
const BODY_PATIENCE: Duration = Duration::from_secs(1);

/// The present page's requests that have yet to end.
#[derive(Default)]
pub(super) struct OpenRequests {
    sent: HashSet<String>,
    /// When the page told of each that Firefox has not, oldest first.
    announced: VecDeque<Instant>,
}

/// One of the `network` module's events.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Exchange {
    pub(crate) context: String,
    pub(crate) is_blocked: bool,
    pub(crate) request: Request,
    pub(super) navigation: Option<String>,
    pub(super) redirect_count: u32,
    timestamp: f64,
    response: Option<Response>,
    #[serde(default)]
    error_text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    #[serde(rename = "request")]
    pub(crate) id: String,
    pub(super) url: String,
    pub(super) method: String,
    #[serde(deserialize_with = "headers")]
    pub(super) headers: Vec<Header>,
    body_size: Option<u64>,
    destination: String,
    initiator_type: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    status: u16,
    #[serde(default)]
    protocol: String,
    from_cache: bool,
    #[serde(deserialize_with = "headers")]
    headers: Vec<Header>,
    content: Content,
    body_size: Option<u64>,
    bytes_received: Option<u64>,
}

#[derive(Deserialize)]
struct Content {
    size: Option<u64>,
}

#[derive(Deserialize)]
#[serde(tag = "type", content = "value", rename_all = "lowercase")]
enum Data {
    String(String),
    Base64(Bytes),
}

impl From<Data> for Bytes {
    fn from(data: Data) -> Self {
        match data {
            Data::String(text) => text.into_bytes().into(),
            Data::Base64(bytes) => bytes,
        }
    }
}

fn headers<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Header>, D::Error> {
    #[derive(Deserialize)]
    struct Entry {
        name: String,
        value: Data,
    }
    let header = |Entry { name, value }| (name, String::from_utf8_lossy(&Bytes::from(value)).into_owned());
    Ok(Vec::deserialize(from)?.into_iter().map(header).collect())
}

impl Request {
    pub(super) fn kind(&self) -> ResourceKind {
        let has = |name| header_value(&self.headers, name).is_some();
        match (self.destination.as_str(), self.initiator_type.as_deref().unwrap_or_default()) {
            _ if has("sec-websocket-key") => ResourceKind::WebSocket,
            _ if self.method == "OPTIONS" && has("access-control-request-method") => ResourceKind::Preflight,
            ("document" | "iframe" | "frame" | "embed" | "object", _) => ResourceKind::Document,
            ("script" | "worker", _) => ResourceKind::Script,
            ("style", _) => ResourceKind::Stylesheet,
            ("image", _) => ResourceKind::Image,
            ("font", _) => ResourceKind::Font,
            ("audio" | "video" | "track", _) => ResourceKind::Media,
            (_, "fetch") => ResourceKind::Fetch,
            (_, "xmlhttprequest") => ResourceKind::Xhr,
            (_, "beacon" | "ping") => ResourceKind::Ping,
            _ if header_value(&self.headers, "accept") == Some("text/event-stream") => ResourceKind::EventSource,
            _ => ResourceKind::Other,
        }
    }

    fn initiator(&self) -> Option<Initiator> {
        Some(match self.kind() {
            ResourceKind::Preflight | ResourceKind::WebSocket => return None,
            ResourceKind::Fetch | ResourceKind::Xhr => Initiator::Script,
            ResourceKind::Ping => Initiator::Beacon,
            ResourceKind::Script | ResourceKind::Stylesheet if self.destination != "worker" => Initiator::Code,
            ResourceKind::Document => Initiator::Navigation,
            _ => Initiator::Content,
        })
    }

    /// Others never leave the browser.
    fn is_for_a_server(&self) -> bool {
        self.url.starts_with("http")
    }
}

impl BidiTab {
    pub(crate) fn on_request(self: Arc<Self>, exchange: Exchange) {
        let Exchange { request, timestamp, .. } = &exchange;
        let has_body = request.body_size.is_some_and(|size| size > 0);
        if request.is_for_a_server() {
            let (method, url, kind, headers) =
                (request.method.clone(), request.url.clone(), request.kind(), request.headers.clone());
            let url = if kind == ResourceKind::WebSocket { url.replacen("http", "ws", 1) } else { url };
            let payload = if has_body { HttpBody::Unavailable } else { HttpBody::Empty };
            self.state.log_traffic(
                &request.id,
                Some(*timestamp),
                Traffic::Sent { method, url, kind, headers, payload },
            );
        }
        if let Some(initiator) = request.initiator().filter(|_| request.is_for_a_server()) {
            let sent = PageRequest::new(
                request.id.clone(),
                request.method.clone(),
                request.url.clone(),
                initiator,
                (!has_body).then_some(""),
            );
            let is_foreign = self.origin_around(&exchange.context) != self.origin_around(self.context());
            self.state.apply(TabEvent::RequestSent(sent.in_other_process(is_foreign)));
            self.details.send_modify(|details| {
                let OpenRequests { sent, announced } = &mut details.traffic;
                sent.extend((sent.len() < MOST_FOLLOWED).then(|| request.id.clone()));
                announced.pop_front_if(|_| initiator == Initiator::Script && exchange.redirect_count == 0);
            });
        }
        if exchange.is_blocked {
            self.on_request_held(exchange);
        }
    }

    pub(super) fn on_response(self: Arc<Self>, method: &str, exchange: Exchange) -> Option<()> {
        if method == "network.authRequired" {
            self.on_challenge(&exchange);
            return Some(());
        }
        let Exchange { context, request, navigation, timestamp, response, error_text, .. } = exchange;
        request.is_for_a_server().then_some(())?;
        let (id, log) = (request.id.clone(), |traffic| self.state.log_traffic(&request.id, Some(timestamp), traffic));
        let ending = match (method, response) {
            ("network.responseStarted", Some(Response { status, protocol, from_cache, headers, .. })) => {
                let media_type = header_value(&headers, "content-type");
                // Nothing tells of a body's progress, so a script's stream is waited for like any long answer.
                let is_endless =
                    request.method == "GET" && media_type.is_some_and(|it| it.starts_with("text/event-stream"));
                let body = if is_endless { Body::Stream } else { Body::Whole };
                if navigation.is_some() {
                    lock(&self.shared.media_types).record(&request.url, media_type);
                }
                if navigation.is_some() && context == self.context() {
                    self.details
                        .send_modify(|details| details.loading.response = Some((id.clone(), status, headers.clone())));
                }
                if status >= 400 && !request.url.ends_with("/favicon.ico") {
                    self.state.log(
                        EventKind::RequestFailed,
                        format!("{} Failed to load: the status is {status}", displayed_url(&request.url)),
                    );
                }
                log(Traffic::Answered { status, headers, protocol, is_cached: from_cache });
                self.state.apply(TabEvent::RequestAnswered(
                    id,
                    ResponseHead { http_status: status, body, fetched_length: None },
                ));
                return Some(());
            }
            ("network.responseCompleted", Some(Response { content, body_size, bytes_received, .. })) => {
                // The decoded size is known only once a page has had the body.
                log(Traffic::Received(content.size.max(body_size).unwrap_or_default()));
                bytes_received.map(Traffic::Completed).into_iter().for_each(log);
                TabEvent::RequestEnded(id)
            }
            _ if error_text == "NS_BINDING_ABORTED" => {
                log(Traffic::Cancelled);
                TabEvent::RequestEnded(id)
            }
            _ => {
                self.log_failure(&request, timestamp, &error_text);
                TabEvent::RequestFailed(id)
            }
        };
        self.state.apply(ending);
        self.details.send_if_modified(|details| details.traffic.sent.remove(&request.id));
        if let Some(navigation) = navigation.filter(|_| method == "network.fetchError") {
            self.on_page_failed(context, navigation, &error_text);
        }
        Some(())
    }

    fn on_challenge(&self, exchange @ Exchange { request, response, .. }: &Exchange) {
        let challenge = response.as_ref().and_then(|response| header_value(&response.headers, "www-authenticate"));
        let (Some(scheme), Ok(origin)) =
            (challenge.and_then(|challenge| challenge.split(' ').next()), request.url.parse::<Origin>())
        else {
            return self.shared.link.cancel_challenge(exchange);
        };
        match self.state.answer_challenge(&request.id, origin.clone(), scheme) {
            ChallengeAnswer::Login(Login { username, password }) => {
                let credentials =
                    json!({ "type": "password", "username": username.expose(), "password": password.expose() });
                let answer =
                    json!({ "request": request.id, "action": "provideCredentials", "credentials": credentials });
                self.client().post("network.continueWithAuth", answer);
            }
            ChallengeAnswer::Cancel | ChallengeAnswer::Unknown => {
                self.state.report_challenge(origin);
                self.shared.link.cancel_challenge(exchange);
            }
        }
    }

    /// The page's word of a `fetch` comes before the answer to any later call, and Firefox's may not.
    pub(super) fn expect_request(&self) {
        self.details.send_modify(|details| {
            let announced = &mut details.traffic.announced;
            while announced.pop_front_if(|since| since.elapsed() > ANNOUNCEMENT_PATIENCE).is_some() {}
            announced.push_back(Instant::now());
        });
    }

    /// Resolves once Firefox has told of the requests that the page has.
    pub(super) async fn requests_heard(&self) {
        let Some(latest) = self.details.borrow().traffic.announced.back().copied() else { return };
        let mut details = self.details.subscribe();
        let heard = details.wait_for(|details| details.traffic.announced.front().is_none_or(|oldest| *oldest > latest));
        let _ = timeout_at(latest + ANNOUNCEMENT_PATIENCE, heard).await;
    }

    /// BiDi has no event for a page whose requests have ended.
    pub(super) fn watch_for_idleness(&self) {
        let (tab, mut details) = (self.itself.clone(), self.details.subscribe());
        let since = self.state.read(|status| status.page.since);
        tokio::spawn(async move {
            loop {
                details.wait_for(|details| details.traffic.sent.is_empty()).await.ok()?;
                let is_idle =
                    timeout(IDLE_TIME, details.wait_for(|details| !details.traffic.sent.is_empty())).await.is_err();
                let tab = tab.upgrade().filter(|tab| tab.state.read(|status| status.page.since == since))?;
                if is_idle {
                    tab.state.apply(TabEvent::Reached(WaitUntil::NetworkIdle));
                    return Some(());
                }
            }
        });
    }

    pub(super) async fn stored_body(&self, request: &str, part: BodyOf) -> Option<Bytes> {
        #[derive(Deserialize)]
        struct Collected {
            bytes: Data,
        }
        let wanted =
            json!({ "request": request, "dataType": if part == BodyOf::Request { "request" } else { "response" } });
        Some(
            timeout(BODY_PATIENCE, self.client().ask::<Collected>("network.getData", wanted))
                .await
                .ok()?
                .ok()?
                .bytes
                .into(),
        )
    }

    pub(super) async fn posted_page(&self) -> Option<StoredPage> {
        let (request, _, headers) = self.details.borrow().loading.response.clone()?;
        let encoding = self.glimpse("document.characterSet").await.ok()?.value;
        StoredPage::posted(headers, self.stored_body(&request, BodyOf::Response).await?, encoding.as_str()?)
    }
}
