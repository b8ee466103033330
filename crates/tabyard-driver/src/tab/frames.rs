//! Finding a frame's document, whichever process it lives in.
//!
//! There is no copy of the frame tree to keep in step: a child is found through its `<iframe>`.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use tabyard_page::{Call, Reason};

use super::{Attached, Tab, shown_url};
use crate::cdp::Channel;
use crate::document::{Document, Element};
use crate::fault::Step;
use crate::lock;

#[derive(Default)]
pub(super) struct Frames {
    documents: HashMap<String, Arc<Document>>,
    /// The frames that have a process, and so a CDP session, of their own.
    remote: HashMap<String, Channel>,
    /// The channels, the tab's own among them, whose process shows a private page.
    pub(super) private: Vec<Channel>,
    pub(super) attached: HashSet<String>,
    /// Where each inner frame's own scripts run.
    pub(super) worlds: HashMap<String, PageWorld>,
}

#[derive(Clone)]
pub(crate) struct PageWorld {
    pub(crate) channel: Channel,
    pub(crate) context: i64,
    pub(crate) origin: String,
}

#[derive(Deserialize)]
pub(super) struct WorldCreated {
    context: Context,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Context {
    id: i64,
    origin: String,
    aux_data: Placement,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Placement {
    frame_id: String,
    is_default: bool,
}

impl Tab {
    pub(crate) fn top_document(&self) -> Arc<Document> {
        self.document_of(self.id.as_str(), None)
    }

    /// The document inside a frame element.
    pub(crate) async fn document_in(&self, frame: Element) -> Step<Arc<Document>> {
        #[derive(Deserialize)]
        struct Described {
            node: Owner,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Owner {
            frame_id: Option<String>,
        }

        let is_inside = |document: &&Arc<Document>| {
            let owner = document.owner.as_ref().filter(|_| !document.is_gone());
            owner.is_some_and(|owner| owner.id == frame.id && Arc::ptr_eq(&owner.document, &frame.document))
        };
        if let Some(known) = lock(&self.frames).documents.values().find(is_inside) {
            return Ok(known.clone());
        }
        let node = frame.document.node(Call::element(frame.id)).await?.ok_or(Reason::Gone)?;
        let described: Described = frame.document.ask("DOM.describeNode", json!({ "objectId": node.id })).await?;
        Ok(self.document_of(&described.node.frame_id.ok_or(Reason::Gone)?, Some(frame)))
    }

    /// A frame's document, if it has been used before.
    pub(crate) fn known_document(&self, frame: &str) -> Option<Arc<Document>> {
        lock(&self.frames).documents.get(frame).cloned()
    }

    fn document_of(&self, frame: &str, owner: Option<Element>) -> Arc<Document> {
        let mut frames = lock(&self.frames);
        let same_owner =
            |known: &Document| known.owner.as_ref().map(|owner| owner.id) == owner.as_ref().map(|owner| owner.id);
        match frames.documents.get(frame) {
            Some(known) if !known.is_gone() && same_owner(known) => return known.clone(),
            Some(known) => known.mark_gone(),
            None => {}
        }
        let parent = owner.as_ref().map_or(&self.channel, |owner| &owner.document.channel);
        let channel = frames.remote.get(frame).unwrap_or(parent).clone();
        let document = Document::new(self.id.clone(), frame.to_owned(), channel, owner, &self.shared);
        frames.documents.insert(frame.to_owned(), document.clone());
        document
    }

    pub(super) fn on_world_created(&self, channel: &Channel, WorldCreated { context }: WorldCreated) {
        let Context { id, origin, aux_data: Placement { frame_id, is_default } } = context;
        let mut frames = lock(&self.frames);
        if is_default && frame_id == self.id.as_str() {
            frames.worlds.clear();
        } else if is_default {
            frames.worlds.insert(frame_id, PageWorld { channel: channel.clone(), context: id, origin });
        }
    }

    pub(crate) fn world_of(&self, frame: &str) -> Option<PageWorld> {
        lock(&self.frames).worlds.get(frame).cloned()
    }

    /// Whether an inner frame may have one of these origins. One without an address of its own takes another's.
    pub(crate) fn may_frame(&self, origins: &[&str]) -> bool {
        let frames = lock(&self.frames);
        let may_be = |world: &PageWorld| !world.origin.starts_with("http") || origins.contains(&world.origin.as_str());
        frames.attached.iter().any(|frame| frames.worlds.get(frame).is_none_or(may_be))
    }

    /// [`may_frame`](Self::may_frame), or whether the top document may have one.
    pub(crate) fn may_show(&self, origins: &[&str]) -> bool {
        let top = self.read(|state| shown_url(&state.url)).map(|url| url.origin().ascii_serialization());
        !origins.is_empty() && (top.is_none_or(|top| origins.contains(&top.as_str())) || self.may_frame(origins))
    }

    pub(crate) fn has_frame(&self, frame: &str) -> bool {
        frame == self.id.as_str() || lock(&self.frames).attached.contains(frame)
    }

    /// Whether this frame is the outermost of those that the channel serves.
    pub(super) fn is_root_of(&self, frame: &str, channel: &Channel) -> bool {
        frame == self.id.as_str() || lock(&self.frames).remote.get(frame) == Some(channel)
    }

    /// The tab's own channel and those of its frames.
    pub(crate) fn channels(&self) -> Vec<Channel> {
        [self.channel.clone()].into_iter().chain(lock(&self.frames).remote.values().cloned()).collect()
    }

    /// Ends these documents and those inside them, which makes their refs stale.
    pub(super) fn forget_documents(&self, has_ended: impl Fn(&Document) -> bool) {
        let mut frames = lock(&self.frames);
        frames.documents.values().filter(|document| has_ended(document)).for_each(|document| document.mark_gone());
        frames.documents.retain(|_, document| !document.is_gone());
    }

    pub(super) fn on_child_attached(self: &Arc<Self>, parent: &Channel, attached: &Attached) {
        if attached.target_info.kind != "iframe" {
            return attached.release(parent);
        }
        let (frame, channel) = (attached.target_info.target_id.as_str(), parent.child(&attached.session_id));
        lock(&self.frames).remote.insert(frame.to_owned(), channel.clone());
        self.forget_documents(|document| document.frame == frame);
        self.note_process(&channel, self.is_private(parent));
        self.note_root_document(&channel, &attached.target_info.url);
        self.watch_over(&channel);
    }

    pub(super) fn on_child_detached(&self, child: &Channel) {
        lock(&self.frames).remote.retain(|_, channel| channel != child);
        lock(&self.frames).worlds.retain(|_, world| world.channel != *child);
        self.note_process(child, false);
        self.forget_documents(|document| document.channel == *child);
        child.retire();
    }
}
