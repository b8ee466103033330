//! Who has made a request, as far as CDP tells.

use tabyard_core::Result;
use tabyard_engine::{GuardedRequest, Purpose, Sender};
use url::Url;

use super::Shared;
use crate::tab::{CdpTab, HeldRequest};

impl HeldRequest {
    pub(crate) fn guarded<'a>(&'a self, tab: Option<&CdpTab>, url: &'a Url) -> GuardedRequest<'a> {
        let purpose = match tab.filter(|tab| tab.is_top_frame(&self.frame_id)) {
            _ if !self.is_document() => Purpose::Resource,
            Some(tab) => Purpose::Page { is_from_private_side: tab.is_from_private_side() },
            None => Purpose::Frame,
        };
        GuardedRequest { id: &self.request_id, url, purpose }
    }
}

impl Shared {
    /// As [`Guard::separate_senders`](tabyard_engine::Guard::separate_senders). Without a gate, every request is held
    /// already.
    pub(crate) async fn separate_senders(&self, expects_public_page: bool) {
        let hold_all_requests = async {
            if self.is_gated() {
                self.link.hold_all_requests().await;
            }
        };
        self.guard.separate_senders(expects_public_page, hold_all_requests).await;
    }

    pub(crate) async fn check_resource(&self, tab: Option<&CdpTab>, request: &HeldRequest, url: &Url) -> Result<()> {
        self.guard.check_resource(request.guarded(tab, url), self.sender_of(tab, request, url)).await
    }

    pub(crate) async fn sender_of(&self, tab: Option<&CdpTab>, request: &HeldRequest, url: &Url) -> Sender {
        if let Some(previous) = &request.redirected_request_id {
            return self.guard.sender_of(previous);
        }
        if let Some(named) = request.named_sender() {
            return Sender::private_if(self.policy.is_private_page(named));
        }
        let Some(tab) = tab else { return Sender::Public };
        // A page that has just been left may still send requests, but can no longer navigate.
        if tab.has_only_private_pages() && (request.is_document() || tab.state.shows_origin_of(url)) {
            return Sender::Private;
        }
        // A public frame can navigate the top one, but none of the page's other frames, and has workers of its own.
        let is_own = match request.is_document() {
            true => !tab.is_top_frame(&request.frame_id),
            false => tab.state.shows_origin_of(url),
        };
        if is_own && tab.is_in_private_page(&request.frame_id).await {
            return Sender::Private;
        }
        match request.network_id.as_ref().filter(|_| !request.is_document()) {
            Some(id) => self.guard.sender_once_noted(id).await,
            None => Sender::Public,
        }
    }
}
