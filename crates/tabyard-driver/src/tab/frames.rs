//! Finding a frame's document, whichever process it lives in.
//!
//! There is no copy of the frame tree to keep in step: a child is found through its `<iframe>`.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use tabyard_core::internal::lock;
use tabyard_engine::{Attempt, DocumentId, TabEvent};
use tabyard_page::{Call, ElementId, Reason};

use super::{Attached, CdpTab};
use crate::cdp::Channel;
use crate::realm::Realm;

#[derive(Default)]
pub(super) struct Frames {
    /// By their frames' ids.
    realms: HashMap<String, Arc<Realm>>,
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

impl Frames {
    /// Whether an inner frame may have one of these origins. One without an address of its own takes another's.
    pub(super) fn may_have(&self, origins: &[&str]) -> bool {
        let may_be = |world: &PageWorld| !world.origin.starts_with("http") || origins.contains(&world.origin.as_str());
        self.attached.iter().any(|frame| self.worlds.get(frame).is_none_or(may_be))
    }
}

impl CdpTab {
    pub(crate) fn top_realm(&self) -> Arc<Realm> {
        self.realm_of(self.state.id.as_str(), None)
    }

    /// Fails if the document has ended.
    pub(super) fn realm(&self, id: DocumentId) -> Attempt<Arc<Realm>> {
        let found = lock(&self.frames).realms.values().find(|realm| realm.id == id).cloned();
        Ok(found.filter(|realm| !realm.is_gone()).ok_or(Reason::Gone)?)
    }

    /// The document inside a frame element.
    pub(super) async fn realm_in(&self, around: &Arc<Realm>, frame: ElementId) -> Attempt<Arc<Realm>> {
        #[derive(Deserialize)]
        struct Described {
            node: Owner,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Owner {
            frame_id: Option<String>,
        }

        let is_inside = |realm: &&Arc<Realm>| {
            realm.owner.as_ref().is_some_and(|(outer, element)| outer.id == around.id && *element == frame)
                && !realm.is_gone()
        };
        if let Some(known) = lock(&self.frames).realms.values().find(is_inside) {
            return Ok(known.clone());
        }
        let node = around.node(Call::element(frame)).await?;
        let described: Described = around.ask("DOM.describeNode", json!({ "objectId": node.id })).await?;
        Ok(self.realm_of(&described.node.frame_id.ok_or(Reason::Gone)?, Some((around.clone(), frame))))
    }

    /// A frame's document, if it has been used before.
    pub(super) fn known_realm(&self, frame: &str) -> Option<Arc<Realm>> {
        lock(&self.frames).realms.get(frame).cloned()
    }

    fn realm_of(&self, frame: &str, owner: Option<(Arc<Realm>, ElementId)>) -> Arc<Realm> {
        let element_of = |owner: &Option<(Arc<Realm>, ElementId)>| owner.as_ref().map(|(_, element)| *element);
        let mut frames = lock(&self.frames);
        match frames.realms.get(frame) {
            Some(known) if !known.is_gone() && element_of(&known.owner) == element_of(&owner) => return known.clone(),
            Some(known) => self.end_realm(known),
            None => {}
        }
        let parent = owner.as_ref().map_or(&self.channel, |(around, _)| &around.channel);
        let channel = frames.remote.get(frame).unwrap_or(parent).clone();
        let realm = Arc::new(Realm::new(frame.to_owned(), channel, owner, &self.shared));
        frames.realms.insert(frame.to_owned(), realm.clone());
        realm
    }

    pub(super) fn on_world_created(&self, channel: &Channel, WorldCreated { context }: WorldCreated) {
        let Context { id, origin, aux_data: Placement { frame_id, is_default } } = context;
        let mut frames = lock(&self.frames);
        if is_default && self.is_top_frame(&frame_id) {
            frames.worlds.clear();
        } else if is_default {
            frames.worlds.insert(frame_id, PageWorld { channel: channel.clone(), context: id, origin });
        }
    }

    pub(crate) fn world_of(&self, frame: &str) -> Option<PageWorld> {
        lock(&self.frames).worlds.get(frame).cloned()
    }

    pub(crate) fn has_frame(&self, frame: &str) -> bool {
        self.is_top_frame(frame) || lock(&self.frames).attached.contains(frame)
    }

    /// Whether this frame is the outermost of those that the channel serves.
    pub(super) fn is_root_of(&self, frame: &str, channel: &Channel) -> bool {
        self.is_top_frame(frame) || lock(&self.frames).remote.get(frame) == Some(channel)
    }

    /// The tab's own channel and those of its frames.
    pub(crate) fn channels(&self) -> Vec<Channel> {
        [self.channel.clone()].into_iter().chain(lock(&self.frames).remote.values().cloned()).collect()
    }

    /// Ends these documents and those inside them, which makes their refs stale.
    pub(super) fn end_realms(&self, has_ended: impl Fn(&Realm) -> bool) {
        let mut frames = lock(&self.frames);
        frames
            .realms
            .values()
            .filter(|realm| has_ended(realm) || realm.is_gone())
            .for_each(|realm| self.end_realm(realm));
        frames.realms.retain(|_, realm| !realm.is_gone());
    }

    fn end_realm(&self, realm: &Realm) {
        realm.end();
        self.state.apply(TabEvent::DocumentEnded(realm.id));
    }

    pub(super) fn on_child_attached(&self, parent: &Channel, attached: &Attached) {
        if attached.target_info.kind != "iframe" {
            return attached.release(parent);
        }
        let (frame, channel) = (attached.target_info.target_id.as_str(), parent.child(&attached.session_id));
        lock(&self.frames).remote.insert(frame.to_owned(), channel.clone());
        self.end_realms(|realm| realm.frame == frame);
        self.note_process(&channel, self.is_private(parent));
        self.note_root_document(&channel, &attached.target_info.url);
        self.listen_to(&channel);
    }

    pub(super) fn on_child_detached(&self, child: &Channel) {
        lock(&self.frames).remote.retain(|_, channel| channel != child);
        lock(&self.frames).worlds.retain(|_, world| world.channel != *child);
        self.note_process(child, false);
        self.end_realms(|realm| realm.channel == *child);
        child.retire();
    }
}
