//! Which of a tab's processes show only the session's private pages, and the requests that each announces.
//!
//! A browser gives each site a process of its own, and each process has its own channel.

use std::time::Duration;

use serde_json::{Value, json};
use tabyard_core::internal::lock;
use tabyard_engine::Sender;
use tokio::time::timeout;

use super::CdpTab;
use crate::cdp::Channel;

const TREE_PATIENCE: Duration = Duration::from_secs(2);

impl CdpTab {
    pub(super) fn note_process(&self, channel: &Channel, is_private: bool) {
        let private = &mut lock(&self.frames).private;
        private.retain(|known| known != channel);
        private.extend(is_private.then(|| channel.clone()));
    }

    /// Notes the document that a process now begins with: the top one, or that of a frame from another site.
    pub(super) fn note_root_document(&self, channel: &Channel, address: &str) {
        let is_top = *channel == self.channel;
        let is_private = match address {
            // Only the caller can send a tab there.
            _ if address.starts_with("data:") => is_top,
            // It has the origin of whoever sent the tab there, and a tab that knows this one can write to it.
            "about:blank" | "" => is_top && self.family_members().is_empty(),
            // Its text is its parent's, so it stays as it was when it was attached.
            "about:srcdoc" => return,
            _ => self.shared.policy.is_private_page(address),
        };
        self.note_process(channel, is_private);
    }

    /// A popup's first, empty document is that of the frame that has opened it.
    pub(super) fn note_opener(&self, opener: &Self, frame: Option<&str>) {
        let is_private = match frame {
            Some(frame) if opener.is_top_frame(frame) => opener.is_private(&opener.channel),
            Some(frame) if let Some(world) = opener.world_of(frame) => opener.is_private(&world.channel),
            _ => opener.are_processes_private(),
        };
        self.note_process(&self.channel, is_private);
        self.details.send_modify(|details| details.is_public_popup = !is_private);
    }

    fn are_processes_private(&self) -> bool {
        self.channels().iter().all(|channel| self.is_private(channel))
    }

    pub(super) fn is_private(&self, channel: &Channel) -> bool {
        lock(&self.frames).private.contains(channel)
    }

    /// Whether nothing that can make this tab or its frames navigate is public.
    pub(crate) fn has_only_private_pages(&self) -> bool {
        self.are_processes_private() && self.family_members().iter().all(|tab| tab.are_processes_private())
    }

    /// Whether the top page is private, and its process has this frame. A new frame may not have been announced yet.
    pub(crate) async fn is_in_private_page(&self, frame: &str) -> bool {
        if !self.is_private(&self.channel) || self.is_top_frame(frame) {
            return self.is_private(&self.channel);
        }
        let Ok(Ok(tree)) = timeout(TREE_PATIENCE, self.channel.ask::<Value>("Page.getFrameTree", json!({}))).await
        else {
            return false;
        };
        let mut unvisited = vec![&tree["frameTree"]];
        while let Some(tree) = unvisited.pop() {
            if tree["frame"]["id"] == frame {
                return true;
            }
            unvisited.extend(tree["childFrames"].as_array().into_iter().flatten());
        }
        false
    }

    /// Whether the caller or a private page has opened this tab.
    pub(crate) fn is_from_private_side(&self) -> bool {
        !self.details.borrow().is_public_popup
    }

    /// Notes whether the document that a request is for is a private one.
    pub(super) fn note_sender(&self, channel: &Channel, request: &str, document_url: &str) {
        if self.shared.guard.judges_senders() {
            let is_private = match document_url.split(':').next() {
                Some("about" | "data" | "") => self.is_private(channel),
                _ => self.shared.policy.is_private_page(document_url),
            };
            self.shared.guard.note_sender(request.to_owned(), Sender::private_if(is_private));
        }
    }
}
