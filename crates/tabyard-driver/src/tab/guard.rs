//! Holds a tab's requests, redirects included, until the policy has judged them.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use tabyard_core::action::Bytes;
use tabyard_core::event::EventKind;
use tabyard_core::policy::{Route, displayed_url};
use tabyard_core::{Effect, Error, ErrorCode, Result};
use url::Url;

use super::{Navigation, Tab};
use crate::Gap;
use crate::cdp::Channel;
use crate::session::words_of_block;

/// A gate sees every connection, but neither files nor which request is a navigation.
pub(super) fn patterns(is_gated: bool) -> Vec<Value> {
    if is_gated {
        vec![json!({ "resourceType": "Document" }), json!({ "urlPattern": "file:*" })]
    } else {
        vec![json!({ "urlPattern": "*" })]
    }
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Paused {
    pub(crate) request_id: String,
    pub(super) resource_type: String,
    pub(crate) request: Request,
    /// For a shared or a service worker, the id of its target.
    pub(crate) frame_id: String,
    /// Absent for the download of an `<a download>`, which looks like a navigation and is none.
    pub(crate) network_id: Option<String>,
    /// The request that was answered with a redirect to this one.
    pub(crate) redirected_request_id: Option<String>,
    /// The address of the worker, or of the tab that no session drives, that has made it.
    #[serde(skip)]
    pub(crate) target_url: Option<String>,
}

#[derive(Clone, Deserialize)]
pub(crate) struct Request {
    pub(crate) url: String,
    #[serde(default)]
    method: String,
    #[serde(default)]
    headers: HashMap<String, String>,
}

impl Paused {
    pub(crate) fn is_document(&self) -> bool {
        self.resource_type == "Document"
    }

    /// The page or worker that has made it, if the request itself tells.
    pub(crate) fn named_sender(&self) -> Option<&str> {
        let header = |name: &str| {
            let mut headers = self.request.headers.iter();
            headers.find(|(given, value)| given.eq_ignore_ascii_case(name) && *value != "null").map(|(_, value)| value)
        };
        self.target_url.as_ref().or_else(|| header("origin")).or_else(|| header("referer")).map(String::as_str)
    }

    fn answer_with_empty_page(&self, channel: &Channel) {
        // Without an icon of its own, the browser would ask the server for one.
        let body = Bytes::from(b"<!doctype html><link rel=icon href=data:,>".to_vec());
        let headers = [
            json!({ "name": "content-type", "value": "text/html" }),
            json!({ "name": "cache-control", "value": "no-store" }),
        ];
        let response =
            json!({ "requestId": self.request_id, "responseCode": 200, "responseHeaders": headers, "body": body });
        channel.post("Fetch.fulfillRequest", response);
    }

    pub(crate) fn release(&self, channel: &Channel, is_allowed: bool) {
        if is_allowed {
            return channel.post("Fetch.continueRequest", json!({ "requestId": self.request_id }));
        }
        // Unlike any other reason, this one leaves the present page in place.
        channel.post("Fetch.failRequest", json!({ "requestId": self.request_id, "errorReason": "Aborted" }));
    }
}

impl Tab {
    pub(super) fn judge_request(self: &Arc<Self>, channel: &Channel, paused: Paused) {
        if self.shared.lacks(Gap::SecondPage) && paused.is_document() && !self.has_frame(&paused.frame_id) {
            return self.refuse_window(channel, &paused);
        }
        let mut route = Route::Auto;
        if self.is_for_top_page(&paused) {
            self.update(|state| {
                if paused.network_id.is_some() {
                    state.navigation = Navigation::InFlight;
                }
                state.recent.requested = true;
                route = state.route;
                if paused.request.method == "POST" {
                    state.posted = Some(paused.request.url.clone());
                } else {
                    state.posted.take_if(|posted| *posted == paused.request.url);
                }
            });
            if self.read(|state| state.gets_empty_pages) {
                return paused.answer_with_empty_page(channel);
            }
        }
        let (tab, channel) = (self.clone(), channel.clone());
        tokio::spawn(async move {
            let verdict = match Url::parse(&paused.request.url) {
                // The browser's own viewers are documents too, and pages cannot reach them.
                Ok(url) if matches!(url.scheme(), "chrome-extension" | "chrome") => Ok(()),
                Ok(url) if !paused.is_document() && url.scheme() != "file" => {
                    tab.shared.check_resource(Some(&tab), &paused, &url).await
                }
                Ok(url) => tab.check_document(&paused, &url, route).await,
                Err(_) => Err(Error::new(ErrorCode::Blocked, "The page asked for a malformed URL", "Use another link")),
            };
            paused.release(&channel, verdict.inspect_err(|refusal| tab.note_block(&paused, refusal)).is_ok());
        });
    }

    fn is_for_top_page(&self, paused: &Paused) -> bool {
        paused.frame_id == self.id.as_str() && paused.is_document()
    }

    async fn check_document(&self, paused: &Paused, url: &Url, route: Route) -> Result<()> {
        let (shared, policy) = (&self.shared, &self.shared.policy);
        let Some(place) = policy.check_page(url, route).await? else { return Ok(()) };
        shared.check_sender(Some(self), paused, url, &place).await?;
        policy.note_page(&place);
        let is_public = !policy.is_private_page(url.as_str());
        if is_public && self.is_for_top_page(paused) {
            // The page may run before its arrival is reported.
            self.note_process(&self.channel, false);
        }
        shared.separate_senders(is_public).await;
        Ok(())
    }

    pub(crate) fn note_block(&self, paused: &Paused, refusal: &Error) {
        self.log(EventKind::RequestBlocked, words_of_block(refusal));
        if self.is_for_top_page(paused) {
            self.update(|state| state.recent.blocked = Some(refusal.clone()));
        }
    }

    /// Loading it out of reach could use up a link that works only once.
    fn refuse_window(&self, channel: &Channel, paused: &Paused) {
        let (message, url) =
            ("The page asked for a new tab, and this browser has only one", displayed_url(&paused.request.url));
        self.log(EventKind::RequestBlocked, format!("{message}: {url}"));
        let refusal =
            Error::new(ErrorCode::Unsupported, message, "Navigate to the address instead").with_page_text(url);
        self.update(|state| {
            state.report(Effect::Blocked(refusal));
            state.recent.loading_frames.remove(&paused.frame_id);
        });
        paused.release(channel, false);
    }
}
