//! A tab's frames, and the document in each.

use std::collections::HashMap;
use std::sync::Arc;

use tabyard_core::internal::lock;
use tabyard_core::outcome::Point;
use tabyard_engine::{Attempt, DocumentId, TabEvent, shown_url};
use tabyard_page::{Call, ElementId, Reason, Transform};

use super::BidiTab;
use crate::realm::Realm;

#[derive(Default)]
pub(super) struct Frames {
    /// The documents that have been used, by their frames' ids.
    realms: HashMap<String, Arc<Realm>>,
    inner: HashMap<String, InnerFrame>,
}

struct InnerFrame {
    parent: String,
    /// `None` while it has no address of its own, and so takes another document's origin.
    origin: Option<String>,
    /// The latest that it has had. A page can send its frame to a `data:` address, and go on there.
    latest_origin: Option<String>,
}

impl BidiTab {
    pub(crate) fn top_realm(&self) -> Arc<Realm> {
        self.realm_of(self.context(), None)
    }

    /// Fails if the document has ended.
    pub(super) fn realm(&self, id: DocumentId) -> Attempt<Arc<Realm>> {
        let found = lock(&self.frames).realms.values().find(|realm| realm.id == id && !realm.is_gone()).cloned();
        Ok(found.ok_or(Reason::Gone)?)
    }

    /// A frame's document, if it has been used before.
    pub(super) fn known_realm(&self, context: &str) -> Option<Arc<Realm>> {
        lock(&self.frames).realms.get(context).cloned()
    }

    /// The document inside a frame element, and whether that is of another origin.
    pub(super) async fn realm_in(&self, around: Arc<Realm>, element: ElementId) -> Attempt<Option<(Arc<Realm>, bool)>> {
        let frame = around.frame_in(element).await?;
        Ok(frame.map(|(context, is_foreign)| (self.realm_of(&context, Some((around, element))), is_foreign)))
    }

    fn realm_of(&self, context: &str, owner: Option<(Arc<Realm>, ElementId)>) -> Arc<Realm> {
        let place =
            |owner: &Option<(Arc<Realm>, ElementId)>| owner.as_ref().map(|(around, element)| (around.id, *element));
        self.end_realms(|realm| realm.context == context && place(&realm.owner) != place(&owner));
        let make = || Realm::new(self.shared.link.clone(), context.to_owned(), owner);
        lock(&self.frames).realms.entry(context.to_owned()).or_insert_with(make).clone()
    }

    /// Ends these documents and those inside them, which makes their refs stale.
    pub(super) fn end_realms(&self, has_ended: impl Fn(&Realm) -> bool) {
        let realms = &mut lock(&self.frames).realms;
        realms.values().filter(|realm| has_ended(realm)).for_each(|realm| realm.end());
        realms
            .extract_if(|_, realm| realm.is_gone())
            .for_each(|(_, realm)| self.state.apply(TabEvent::DocumentEnded(realm.id)));
    }

    /// The frame that keys go to. No event finds its own way into another site's.
    pub(super) async fn focused_frame(&self) -> String {
        let mut realm = self.top_realm();
        while self.has_inner_frames(&realm.context)
            && let Ok(Some(focused)) = realm.call(Call::focused(), &[]).await
            && focused.is_frame
            && let Ok(Some((inner, _))) = self.realm_in(realm.clone(), focused.id).await
        {
            realm = inner;
        }
        realm.context.clone()
    }

    /// The frame that the pointer is over at this point of the tab, and the way from the tab's points to that frame's.
    pub(super) async fn frame_at(&self, mut at: Point) -> (String, Vec<Transform>) {
        let (mut realm, mut way) = (self.top_realm(), Vec::new());
        while self.has_inner_frames(&realm.context)
            && let Ok(Some(frame)) = realm.call(Call::frame_at(at), &[]).await
            && let Ok((transform, Some((inner, _)))) =
                tokio::try_join!(realm.call(Call::frame_transform(frame), &[]), self.realm_in(realm.clone(), frame))
        {
            (at, realm) = (transform.undo(at), inner);
            way.push(transform);
        }
        (realm.context.clone(), way)
    }

    fn has_inner_frames(&self, context: &str) -> bool {
        lock(&self.frames).inner.values().any(|frame| frame.parent == context)
    }

    pub(crate) fn on_frame_created(&self, context: &str, parent: &str) {
        lock(&self.frames)
            .inner
            .insert(context.to_owned(), InnerFrame { parent: parent.to_owned(), origin: None, latest_origin: None });
        self.shared.link.tabs.send_modify(|tabs| drop(tabs.insert(context.to_owned(), self.itself.clone())));
    }

    pub(super) fn on_frame_committed(&self, context: &str, origin: Option<String>) {
        self.end_realms(|realm| realm.context == context);
        if let Some(frame) = lock(&self.frames).inner.get_mut(context) {
            frame.latest_origin = origin.clone().or(frame.latest_origin.take());
            frame.origin = origin;
        }
    }

    /// Forgets a frame and those inside it, of which Firefox does not tell.
    pub(crate) fn forget_frame(&self, context: &str) {
        let mut gone = vec![context.to_owned()];
        while let Some(context) = gone.pop() {
            {
                let inner = &mut lock(&self.frames).inner;
                inner.remove(&context);
                gone.extend(inner.iter().filter(|(_, frame)| frame.parent == context).map(|(id, _)| id.clone()));
            }
            self.end_realms(|realm| realm.context == context);
            self.shared.link.tabs.send_modify(|tabs| drop(tabs.remove(&context)));
            self.state.apply(TabEvent::FrameLoaded(context));
        }
    }

    pub(crate) fn has_frame(&self, context: &str) -> bool {
        context == self.context() || lock(&self.frames).inner.contains_key(context)
    }

    /// The top frame's id, and those of the others.
    pub(super) fn contexts(&self) -> Vec<String> {
        [self.context().to_owned()].into_iter().chain(lock(&self.frames).inner.keys().cloned()).collect()
    }

    /// Whether an inner frame may have one of these origins.
    pub(super) fn may_have_frame_of(&self, origins: &[&str]) -> bool {
        lock(&self.frames)
            .inner
            .values()
            .any(|frame| frame.origin.as_deref().is_none_or(|origin| origins.contains(&origin)))
    }

    /// The origin of a frame, or of the nearest one around it that has had an address of its own.
    pub(super) fn origin_around(&self, context: &str) -> Option<String> {
        let frames = lock(&self.frames);
        let around = std::iter::successors(frames.inner.get(context), |frame| frames.inner.get(&frame.parent));
        let inner = around.take(frames.inner.len()).find_map(|frame| frame.latest_origin.clone());
        inner.or_else(|| self.state.read(|status| origin_of(&status.url)))
    }

    /// Whether a frame shows one of the session's private pages. A top page without an origin is the caller's own, unless
    /// a public page has opened its tab.
    pub(super) fn is_private(&self, context: &str) -> bool {
        self.origin_around(context)
            .map_or(self.is_from_private_side, |origin| self.shared.engine.policy.is_private_page(&origin))
    }

    pub(super) fn is_all_private(&self) -> bool {
        self.contexts().iter().all(|context| self.is_private(context))
    }
}

pub(super) fn origin_of(address: &str) -> Option<String> {
    shown_url(address).filter(|url| url.has_host()).map(|url| url.origin().ascii_serialization())
}
