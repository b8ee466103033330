//! Holds each document request, redirects included, until the policy has judged it.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use tabyard_core::event::EventKind;
use tabyard_core::policy::Route;
use url::Url;

use super::{Navigation, Tab};
use crate::cdp::Channel;

pub(super) fn patterns() -> Vec<Value> {
    vec![json!({ "resourceType": "Document" }), json!({ "urlPattern": "file:*" })]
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
                Ok(url) => tab.shared.policy.check_url(&url, route).await,
                Err(_) => Err(tabyard_core::Error::new(
                    tabyard_core::ErrorCode::Blocked,
                    "The page asked for a malformed URL",
                    "Use another link",
                )),
            };
            let Err(refusal) = verdict else {
                return channel.post("Fetch.continueRequest", json!({ "requestId": paused.request_id }));
            };
            tab.log(EventKind::RequestBlocked, format!("{} {}", refusal.message(), refusal.hint()));
            if is_top {
                tab.update(|state| state.recent.blocked = Some(refusal));
            }
            // Unlike any other reason, this one leaves the present page in place.
            channel.post("Fetch.failRequest", json!({ "requestId": paused.request_id, "errorReason": "Aborted" }));
        });
    }
}
