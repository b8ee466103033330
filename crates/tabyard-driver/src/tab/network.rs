//! How a navigation went, for an engine that tells only in the `Network` domain's events.

use serde::Deserialize;

use super::{Navigation, Tab};

/// The top frame's latest request for a document.
#[derive(Default)]
pub(super) struct Fetching {
    /// Also the id of its request.
    pub(super) loader: String,
    pub(super) status: Option<u16>,
    pub(super) has_failed: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Received {
    request_id: String,
    response: Response,
}

#[derive(Deserialize)]
struct Response {
    status: u16,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Failed {
    request_id: String,
    #[serde(default)]
    canceled: bool,
}

impl Tab {
    pub(super) fn on_response(&self, received: &Received) {
        if self.is_fetching(&received.request_id) {
            self.update(|state| state.fetching.status = Some(received.response.status));
        }
    }

    pub(super) fn on_request_failed(&self, failed: &Failed) {
        if self.is_fetching(&failed.request_id) {
            self.update(|state| {
                state.fetching.has_failed = true;
                // After any other failure an error page follows, and ends the navigation.
                if failed.canceled && state.navigation == Navigation::InFlight {
                    state.navigation = Navigation::None;
                }
            });
        }
    }

    fn is_fetching(&self, request: &str) -> bool {
        self.read(|state| state.fetching.loader == request)
    }
}
