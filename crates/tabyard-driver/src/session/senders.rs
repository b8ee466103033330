//! Keeping public pages from the private addresses that the caller has opened for its own pages.
//!
//! This costs a pause for each request, so it begins only when a session has both a public page and an opening.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tabyard_core::internal::ResolvedHost;
use tabyard_core::{Policy, Result};
use tokio::sync::{OnceCell, watch};
use tokio::time::timeout;
use url::Url;

use super::Shared;
use crate::tab::{CdpTab, HeldRequest};

const MOST_REMEMBERED: usize = 2048;
/// A page tells of a request by another way than the request itself takes, so either may come first.
const ANNOUNCEMENT_PATIENCE: Duration = Duration::from_secs(1);
#[derive(Default)]
pub(crate) struct Senders {
    has_public_page: AtomicBool,
    are_judged: AtomicBool,
    interception: OnceCell<()>,
    /// By a request's id: who has sent it, or who sends the next one if this is answered with a redirect.
    known: watch::Sender<VecDeque<(String, Sender)>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sender {
    /// The caller, one of the session's private pages, or a private server's redirect.
    Private,
    /// A public server that redirects what a private page has begun, as a silent sign-in in a frame does.
    Returning,
    Public,
}

impl Sender {
    pub(crate) fn private_if(is_private: bool) -> Self {
        if is_private { Self::Private } else { Self::Public }
    }
}

impl Senders {
    pub(crate) fn are_judged(&self) -> bool {
        self.are_judged.load(Ordering::Acquire)
    }

    pub(crate) fn note(&self, request: String, sender: Sender) {
        self.known.send_modify(|known| {
            known.truncate(MOST_REMEMBERED);
            known.push_front((request, sender));
        });
    }

    fn of(&self, request: &str) -> Option<Sender> {
        self.known.borrow().iter().find(|(id, _)| id == request).map(|(_, sender)| *sender)
    }

    async fn once_announced(&self, request: &str) -> Option<Sender> {
        let mut changes = self.known.subscribe();
        let _ =
            timeout(ANNOUNCEMENT_PATIENCE, changes.wait_for(|known| known.iter().any(|(id, _)| id == request))).await;
        self.of(request)
    }
}

impl Shared {
    /// To be called before a public page can run, and whenever the caller may have opened an address.
    pub(crate) async fn separate_senders(&self, expects_public_page: bool) {
        let Senders { has_public_page, are_judged, interception, .. } = &self.senders;
        if !(has_public_page.fetch_or(expects_public_page, Ordering::AcqRel) || expects_public_page) {
            return;
        }
        let begin = async || {
            are_judged.store(true, Ordering::Release);
            if self.is_gated() {
                self.link.hold_all_requests().await;
            }
        };
        if self.policy.has_openings() {
            interception.get_or_init(begin).await;
        }
        self.passage.iter().for_each(|passage| passage.expect_public_pages());
    }

    /// Refuses a request to a private place unless a private page has made it, or it takes a tab back.
    pub(crate) async fn check_sender(
        &self,
        tab: Option<&CdpTab>,
        request: &HeldRequest,
        url: &Url,
        place: &ResolvedHost,
    ) -> Result<()> {
        let (is_private, is_page) = (self.policy.is_for_private_pages(place), request.is_document());
        let top = tab.filter(|tab| is_page && tab.is_top_frame(&request.frame_id));
        let sender = match is_private || is_page {
            _ if !self.senders.has_public_page.load(Ordering::Acquire) => Sender::Private,
            true => self.sender_of(tab, request, url).await,
            false => Sender::Public,
        };
        if !is_private {
            if sender != Sender::Public && is_page {
                self.senders.note(request.request_id.clone(), Sender::Returning);
            }
            return Ok(());
        }
        let may_return = is_page && (sender == Sender::Returning || top.is_some_and(CdpTab::is_from_private_side));
        match sender {
            Sender::Private if top.is_some() => self.policy.note_return_address(url),
            Sender::Private => {}
            _ if may_return && self.policy.is_return_address(url) => {}
            _ => return Err(Policy::refuse_public_sender(place.host())),
        }
        self.senders.note(request.request_id.clone(), Sender::Private);
        self.allow_private_request(url);
        Ok(())
    }

    pub(crate) fn allow_private_request(&self, url: &Url) {
        self.passage.iter().for_each(|passage| passage.announce_private_request(url));
    }

    async fn sender_of(&self, tab: Option<&CdpTab>, request: &HeldRequest, url: &Url) -> Sender {
        if let Some(previous) = &request.redirected_request_id {
            return self.senders.of(previous).unwrap_or(Sender::Public);
        }
        // A page can withhold these headers, but cannot put another's address in them.
        if let Some(named) = request.named_sender() {
            return Sender::private_if(self.policy.is_private_page(named));
        }
        let Some(tab) = tab else { return Sender::Public };
        // A page that has just been left may still send requests, but can no longer navigate.
        if tab.has_only_private_pages() && (request.is_document() || tab.shows_origin_of(url)) {
            return Sender::Private;
        }
        // A public frame can navigate the top one, but none of the page's other frames, and has workers of its own.
        let is_own = match request.is_document() {
            true => !tab.is_top_frame(&request.frame_id),
            false => tab.shows_origin_of(url),
        };
        if is_own && tab.is_in_private_page(&request.frame_id).await {
            return Sender::Private;
        }
        match request.network_id.as_ref().filter(|_| !request.is_document()) {
            Some(id) => self.senders.once_announced(id).await.unwrap_or(Sender::Public),
            None => Sender::Public,
        }
    }
}
