//! Holds a tab's requests, redirects included, until the policy has judged them.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use tabyard_core::event::EventKind;
use tabyard_core::policy::{Route, displayed_url};
use tabyard_core::{Effect, Error, ErrorCode};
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

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Paused {
    pub(super) request_id: String,
    pub(super) resource_type: String,
    pub(super) request: Request,
    frame_id: String,
    /// Absent for the download of an `<a download>`, which looks like a navigation and is none.
    network_id: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Request {
    pub(super) url: String,
}

impl Tab {
    pub(super) fn judge_request(self: &Arc<Self>, channel: &Channel, paused: Paused) {
        if self.shared.lacks(Gap::SecondPage) && paused.resource_type == "Document" && !self.has_frame(&paused.frame_id)
        {
            return self.refuse_window(channel, &paused);
        }
        let is_top = paused.frame_id == self.id.as_str() && paused.resource_type == "Document";
        let mut route = Route::Auto;
        if is_top {
            self.update(|state| {
                if paused.network_id.is_some() {
                    state.navigation = Navigation::InFlight;
                }
                state.recent.requested = true;
                route = state.route;
            });
        }
        let (tab, channel) = (self.clone(), channel.clone());
        tokio::spawn(async move {
            let verdict = match Url::parse(&paused.request.url) {
                // The browser's own viewers are documents too, and pages cannot reach them.
                Ok(url) if matches!(url.scheme(), "chrome-extension" | "chrome") => Ok(()),
                Ok(url) if paused.resource_type != "Document" && url.scheme() != "file" => {
                    tab.shared.check_resource(&url).await
                }
                Ok(url) => tab.shared.policy.check_url(&url, route).await,
                Err(_) => Err(Error::new(ErrorCode::Blocked, "The page asked for a malformed URL", "Use another link")),
            };
            let Err(refusal) = verdict else {
                return channel.post("Fetch.continueRequest", json!({ "requestId": paused.request_id }));
            };
            tab.log(EventKind::RequestBlocked, words_of_block(&refusal));
            if is_top {
                tab.update(|state| state.recent.blocked = Some(refusal));
            }
            abort(&channel, &paused);
        });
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
        abort(channel, paused);
    }
}

/// Unlike any other reason, this one leaves the present page in place.
fn abort(channel: &Channel, paused: &Paused) {
    channel.post("Fetch.failRequest", json!({ "requestId": paused.request_id, "errorReason": "Aborted" }));
}
