//! Holds a tab's requests, redirects included, and passes each through the interceptors in their order.

use futures_util::FutureExt;
use futures_util::future::OptionFuture;
use serde::Deserialize;
use serde_json::{Value, json};
use tabyard_core::action::{self, Bytes};
use tabyard_core::internal::lock;
use tabyard_core::policy::Route;
use tabyard_core::{Error, ErrorCode, Result};
use tabyard_engine::{Attempt, Held, MockedRequest, Protocol, StoredPage, TabEvent, Verdict};
use url::Url;

use super::folder_listing::list_folder;
use super::traffic::{Headers, resource_kind};
use super::{CdpTab, bridge};
use crate::cdp::Channel;

const LARGEST_KEPT_PDF: u64 = 32 << 20;

/// A request, or its response, that waits for a [`Verdict`].
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct HeldRequest {
    pub(crate) request_id: String,
    /// For a shared or a service worker, the id of its target.
    pub(crate) frame_id: String,
    /// Absent for the download of an `<a download>`, which looks like a navigation and is none.
    pub(crate) network_id: Option<String>,
    /// The request that was answered with a redirect to this one.
    pub(crate) redirected_request_id: Option<String>,
    /// The address of the worker, or of the tab that no session drives, that has made it.
    #[serde(skip)]
    pub(crate) target_url: Option<String>,
    pub(super) resource_type: String,
    request: Request,
    response_status_code: Option<i64>,
    response_error_reason: Option<String>,
    #[serde(default)]
    response_headers: Vec<Header>,
}

#[derive(Clone, Deserialize)]
struct Request {
    url: String,
    #[serde(default)]
    method: String,
    #[serde(default)]
    headers: Headers,
}

#[derive(Clone, Deserialize)]
struct Header {
    name: String,
    value: String,
}

impl HeldRequest {
    pub(crate) fn url(&self) -> &str {
        &self.request.url
    }

    pub(crate) fn is_document(&self) -> bool {
        self.resource_type == "Document"
    }

    pub(crate) fn is_from_a_script(&self) -> bool {
        matches!(self.resource_type.as_str(), "Fetch" | "XHR" | "EventSource")
    }

    /// The page or worker that has made it, if the request itself tells.
    pub(crate) fn named_sender(&self) -> Option<&str> {
        self.target_url.as_deref().or_else(|| self.described().named_sender())
    }

    pub(super) fn described(&self) -> MockedRequest<'_> {
        let Request { url, method, headers } = &self.request;
        MockedRequest { method, url, kind: resource_kind(&self.resource_type), headers: &headers.0 }
    }

    fn response_header(&self, name: &str) -> Option<&str> {
        self.response_headers.iter().rfind(|header| header.name.eq_ignore_ascii_case(name)).map(|it| it.value.as_str())
    }

    pub(crate) fn conclude(&self, channel: &Channel, verdict: Verdict) {
        let id = &self.request_id;
        match verdict {
            Verdict::Continue => channel.post("Fetch.continueRequest", json!({ "requestId": id })),
            // Unlike any other reason, this one leaves the present page in place.
            Verdict::Fail => channel.post("Fetch.failRequest", json!({ "requestId": id, "errorReason": "Aborted" })),
            Verdict::NetworkError => {
                channel.post("Fetch.failRequest", json!({ "requestId": id, "errorReason": "Failed" }))
            }
            Verdict::Offline => {
                channel.post("Fetch.failRequest", json!({ "requestId": id, "errorReason": "InternetDisconnected" }))
            }
            Verdict::ContinueWith(headers) => {
                channel.post("Fetch.continueRequest", json!({ "requestId": id, "headers": header_entries(&headers) }));
            }
            Verdict::Answer(status, headers, body) => drop(self.answer(channel, status, &headers, &body)),
            Verdict::Kept => {}
        }
    }

    /// The command is sent at once.
    pub(super) fn answer(
        &self,
        channel: &Channel,
        status: u16,
        headers: &[action::Header],
        body: &Bytes,
    ) -> impl Future<Output = Attempt<()>> + use<> {
        let response = json!({
            "requestId": self.request_id, "responseCode": status, "responseHeaders": header_entries(headers), "body": body,
            // The browser refuses a status that it has no phrase for.
            "responsePhrase": if status == 200 { "OK" } else { "Mocked" },
        });
        channel.send("Fetch.fulfillRequest", response)
    }
}

fn header_entries(headers: &[action::Header]) -> Value {
    headers.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect()
}

impl CdpTab {
    /// Holds the requests that the session has a use for now. The command is sent at once.
    pub(super) fn intercept_requests(&self, channel: &Channel) -> impl Future<Output = Attempt<()>> + use<> {
        let memory = &self.shared.memory.engine;
        // A gate sees every connection, but neither files nor which request is a navigation.
        let mut patterns = match self.shared.is_gated() && memory.mocks.is_empty() {
            true => {
                let urls = ["file:*"].iter().chain(self.patterns_of_trusted_servers());
                urls.map(|url| json!({ "urlPattern": url })).chain([json!({ "resourceType": "Document" })]).collect()
            }
            false => vec![json!({ "urlPattern": "*" })],
        };
        let with_headers = lock(&memory.emulation).headers.as_ref().map(|added| added.origin.clone());
        let origins = memory.logins.origins().into_iter().chain(with_headers);
        patterns.extend(origins.map(|origin| json!({ "urlPattern": format!("{origin}/*") })));
        patterns.extend(self.shared.link.traits.bridges_dialogs.then(bridge::pattern));
        patterns.extend(self.shared.link.dialect().response_pattern());
        channel.send(
            "Fetch.enable",
            json!({ "patterns": patterns, "handleAuthRequests": self.abilities().answers_challenges }),
        )
    }

    /// No mock rule hears of a request that a cache or a service worker answers. The commands are sent at once.
    pub(super) fn bypass_caches(&self, channel: &Channel, is_on: bool) -> impl Future<Output = Attempt<()>> + use<> {
        channel.post("Network.setBypassServiceWorker", json!({ "bypass": is_on }));
        channel.send("Network.setCacheDisabled", json!({ "cacheDisabled": is_on }))
    }

    pub(super) fn on_request_held(&self, channel: &Channel, request: HeldRequest) {
        let (Some(tab), channel) = (self.itself.upgrade(), channel.clone()) else { return };
        let mut deciding = Box::pin(async move { request.conclude(&channel, tab.decide(&channel, &request).await) });
        // What an interceptor notes before it first waits must be known before the connection's next message is read.
        if (&mut deciding).now_or_never().is_none() {
            tokio::spawn(deciding);
        }
    }

    /// The chain of interceptors. The first that has a verdict decides.
    async fn decide(&self, channel: &Channel, request: &HeldRequest) -> Verdict {
        if let Some(verdict) = self.note_response(request) {
            self.keep_if_unrepeatable_pdf(channel, request).await;
            return verdict;
        }
        let before_policy =
            self.open_bridged_dialog(channel, request).or_else(|| self.shared.link.dialect().intercept(self, request));
        if let Some(verdict) = before_policy {
            return verdict;
        }
        self.judge_certificates_for(request.url());
        if self.shared.link.traits.sharing.is_some() && self.is_for_top_page(request) {
            super::network::keep_responses(channel);
        }
        let (substitute, rule) = (self.note_page_request(request), self.state.mock_rule_for(self.held(request)));
        // A gate judges the rest, unless a rule keeps it from there.
        let is_left_to_gate =
            self.shared.is_gated() && !request.is_document() && request.url().starts_with("http") && rule.is_none();
        match (substitute, rule) {
            // An empty page runs nothing, so it may stand for a site that has since been closed to the session.
            (Some(page), _) if !page.was_posted => Verdict::Answer(200, page.headers, page.body),
            _ if !is_left_to_gate && let Some(refusal) = self.judge(request).await => refusal,
            (Some(page), _) => Verdict::Answer(200, page.headers, page.body),
            (None, Some(rule)) => {
                let frame = self.world_of(&request.frame_id).map(|world| world.origin);
                self.state.follow_mock_rule(self.held(request), rule, frame).await
            }
            (None, None) => list_folder(&self.shared.policy, request.url())
                .await
                .unwrap_or_else(|| self.state.with_added_headers(self.held(request))),
        }
    }

    /// Lets a response through, since its request has been judged. It may turn out to be a download.
    fn note_response(&self, held: &HeldRequest) -> Option<Verdict> {
        (held.response_status_code.is_some() || held.response_error_reason.is_some()).then_some(())?;
        self.shared.note_media_type(held.url(), held.response_header("content-type"));
        if self.is_for_top_page(held) && held.request.method == "POST" {
            let headers = held.response_headers.iter().map(|header| (header.name.clone(), header.value.clone()));
            self.details.send_modify(|details| details.posted_headers = Some(headers.collect()));
        }
        Some(Verdict::Continue)
    }

    /// The browser's viewer does not give up its file, and no cache holds one that answers a POST or has `no-store`.
    async fn keep_if_unrepeatable_pdf(&self, channel: &Channel, held: &HeldRequest) {
        #[derive(Deserialize)]
        struct Body {
            body: Bytes,
        }
        let has = |name, words| held.response_header(name).is_some_and(|value| value.to_lowercase().contains(words));
        if !(self.is_for_top_page(held) && has("content-type", "application/pdf")) {
            return;
        }
        let length = held.response_header("content-length").and_then(|length| length.parse().ok());
        let is_wanted = (held.request.method == "POST" || has("cache-control", "no-store"))
            && !has("content-disposition", "attachment")
            && length <= Some(LARGEST_KEPT_PDF);
        let asking = is_wanted.then(|| channel.ask("Fetch.getResponseBody", json!({ "requestId": held.request_id })));
        let body: Option<Body> = OptionFuture::from(asking).await.and_then(Result::ok);
        // Not every response declares its length.
        let body = body.filter(|Body { body }| body.len() as u64 <= LARGEST_KEPT_PDF);
        self.details.send_modify(|details| details.pdf = body.map(|Body { body }| (held.url().to_owned(), body)));
    }

    /// Reports the top frame's request for a page, and gives the engine's substitute for it.
    fn note_page_request(&self, request: &HeldRequest) -> Option<StoredPage> {
        self.is_for_top_page(request).then_some(())?;
        let mut substitute = None;
        self.details.send_modify(|details| {
            substitute = details.substitute.take();
            substitute.iter().for_each(|page| details.posted_headers = Some(page.headers.clone()));
        });
        if request.network_id.is_some() {
            self.state.apply(TabEvent::NavigationStarted);
        }
        let is_post = substitute.as_ref().map_or(request.request.method == "POST", |page| page.was_posted);
        self.state.apply(TabEvent::PageRequested { url: request.url().to_owned(), is_post });
        substitute
    }

    /// Fails a request that the policy forbids.
    async fn judge(&self, request: &HeldRequest) -> Option<Verdict> {
        let checked = match Url::parse(request.url()) {
            // The browser's own viewers are documents too, and pages cannot reach them.
            Ok(url) if matches!(url.scheme(), "chrome-extension" | "chrome") => Ok(()),
            Ok(url) if !request.is_document() && url.scheme() != "file" => {
                self.shared.check_resource(Some(self), request, &url).await
            }
            Ok(url) => self.check_document(request, &url).await,
            Err(_) => Err(Error::new(ErrorCode::Blocked, "The page asked for a malformed URL", "Use another link")),
        };
        self.note_block(request, &checked.err()?);
        Some(Verdict::Fail)
    }

    async fn check_document(&self, request: &HeldRequest, url: &Url) -> Result<()> {
        let (shared, is_top) = (&self.shared, self.is_for_top_page(request));
        let route = if is_top { self.state.read(|status| status.route) } else { Route::Auto };
        let sender = shared.sender_of(Some(self), request, url);
        let is_public = shared.guard.check_document(request.guarded(Some(self), url), route, sender).await?;
        if is_public && is_top {
            // The page may run before its arrival is reported.
            self.note_process(&self.channel, false);
        }
        shared.separate_senders(is_public).await;
        Ok(())
    }

    pub(crate) fn note_block(&self, request: &HeldRequest, refusal: &Error) {
        self.state.note_block(self.held(request), refusal);
    }

    fn held<'a>(&self, request: &'a HeldRequest) -> Held<'a> {
        Held {
            request: request.described(),
            key: request.network_id.as_deref(),
            is_for_top_page: self.is_for_top_page(request),
        }
    }

    pub(super) fn is_for_top_page(&self, request: &HeldRequest) -> bool {
        self.is_top_frame(&request.frame_id) && request.is_document()
    }
}
