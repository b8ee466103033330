//! What is known of one tab: its status and its documents.

mod causes;
mod challenges;
mod dialogs;
mod event;
mod requests;
mod scripts;
mod status;
mod stream;

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, Weak};

pub use causes::{Body, ResponseHead};
pub(crate) use causes::{Cause, InputKind};
pub use challenges::ChallengeAnswer;
pub use dialogs::DialogOpening;
pub use event::{Commit, TabEvent};
pub use requests::{Initiator, PageRequest};
pub(crate) use scripts::Watcher;
use serde::de::DeserializeOwned;
pub use status::{Health, Navigation, ShownPage, Status};
pub(crate) use stream::FrameStream;
use tabyard_core::action::Bytes;
use tabyard_core::event::{Event, EventKind, Level};
use tabyard_core::internal::{REDACTED, lock, now_ms};
use tabyard_core::{Effect, TabId};
use tabyard_page::{Call, SeenScreens};
use tokio::sync::watch;
use url::Url;

use crate::document::Element;
use crate::network::Excerpt;
use crate::{Attempt, Document, DocumentId, Frame, OnDrop, Protocol, SessionContext, Traffic};

/// How a session came by a tab.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TabOwnership {
    /// The session or one of its pages opened it, and it ends with the session.
    Opened,
    /// It is a person's, and is never closed or resized unasked.
    Adopted,
}

/// What the engine knows of one tab. The adapter's tab owns it.
pub struct TabState {
    /// The tab's id.
    pub id: TabId,
    /// How its session came by it.
    pub ownership: TabOwnership,
    /// Held by an action that uses the mouse or the keyboard, or navigates.
    pub exclusive: tokio::sync::Mutex<()>,
    /// Held during a capture, which changes the viewport and restores it, so that two at once would leave it wrong.
    pub(crate) capturing: tokio::sync::Mutex<()>,
    pub(crate) stream: FrameStream,
    pub(crate) seen_screens: Mutex<SeenScreens>,
    pub(crate) protocol: Weak<dyn Protocol>,
    pub(crate) session: Arc<SessionContext>,
    status: watch::Sender<Status>,
    documents: Mutex<HashMap<DocumentId, Arc<Document>>>,
}

impl TabState {
    /// The state of a tab that shows `url`. `protocol` is the adapter's tab that will own it.
    pub fn new(
        id: TabId,
        ownership: TabOwnership,
        url: String,
        protocol: Weak<dyn Protocol>,
        session: Arc<SessionContext>,
    ) -> Self {
        let (exclusive, capturing, stream, seen_screens, documents) = Default::default();
        Self {
            id,
            ownership,
            exclusive,
            capturing,
            stream,
            seen_screens,
            protocol,
            session,
            status: watch::Sender::new(Status::new(url)),
            documents,
        }
    }

    /// Reads the status.
    pub fn read<T>(&self, read: impl FnOnce(&Status) -> T) -> T {
        read(&self.status.borrow())
    }

    /// Resolves once the condition holds. It does not poll.
    pub async fn until(&self, condition: impl FnMut(&Status) -> bool) {
        let _ = self.status.subscribe().wait_for(condition).await;
    }

    /// Takes the effects that no reply has told of.
    pub fn take_effects(&self) -> Vec<Effect> {
        self.update(Status::take_effects)
    }

    /// Takes the refusal of the latest navigation, if no reply has told of it.
    pub fn take_refusal(&self) -> Option<tabyard_core::Error> {
        self.update(|status| status.recent.blocked.take())
    }

    /// Takes a [streamed](Protocol::start_stream) JPEG, drawn at this time on the browser's clock. Says whether more are wanted.
    pub fn add_frame(&self, jpeg: Bytes, time_ms: f64) -> bool {
        self.stream.add(jpeg, time_ms)
    }

    /// Adds to the session's event log.
    pub fn log(&self, kind: EventKind, text: String) {
        self.session.memory.events.record(Event::new(self.known_id(), kind, text).time_ms(now_ms()));
    }

    /// Adds a console message to it.
    pub fn log_console(&self, level: Level, text: String) {
        self.session
            .memory
            .events
            .record(Event::new(self.known_id(), EventKind::Console, text).level(Some(level)).time_ms(now_ms()));
    }

    /// Adds to the session's log of requests. `key` is the adapter's name for the request, and `clock_ms` the browser's
    /// time. What a person does in their own tab is not logged.
    pub fn log_traffic(&self, key: &str, clock_ms: Option<f64>, mut traffic: Traffic) {
        if matches!(traffic, Traffic::Sent { .. } | Traffic::Message { .. }) && self.is_left_to_person() {
            return;
        }
        // The settings may have given these, and no name need show that one is a secret.
        if let Traffic::Sent { headers, .. } | Traffic::SentHeaders(headers) = &mut traffic
            && let Some(added) = &lock(&self.session.memory.emulation).headers
        {
            let is_added = |name: &str| added.headers.keys().any(|own| own.eq_ignore_ascii_case(name));
            headers.iter_mut().filter(|(name, _)| is_added(name)).for_each(|(_, value)| REDACTED.clone_into(value));
        }
        self.session.memory.requests.record((self.known_id(), &self.id), key, clock_ms, traffic);
    }

    pub(crate) fn logged_requests(&self, id: Option<u64>, with_contents: bool) -> Vec<Excerpt> {
        self.session.memory.requests.read((self.known_id(), &self.id), id, with_contents)
    }

    /// Its id as callers know it.
    fn known_id(&self) -> TabId {
        self.session.memory.aliases.known(&self.id)
    }

    /// Until the guard is dropped, what happens in the tab counts as an action's doing.
    pub fn count_action(&self) -> impl Drop + Send + '_ {
        self.update(|status| status.actions += 1);
        OnDrop(|| self.update(|status| status.actions -= 1))
    }

    /// Whether an action that does more than look is under way.
    pub fn is_acting(&self) -> bool {
        self.read(|status| status.actions > 0)
    }

    /// Whether what happens in the tab now is a person's own doing: it is theirs, and no action is under way.
    pub fn is_left_to_person(&self) -> bool {
        self.ownership == TabOwnership::Adopted && !self.is_acting()
    }

    /// Whether its page has the origin of this address.
    pub fn shows_origin_of(&self, url: &Url) -> bool {
        self.read(|status| shown_url(&status.url)).is_some_and(|shown| shown.origin() == url.origin())
    }

    /// The top frame's present document.
    pub fn top_document(&self) -> Arc<Document> {
        let id = self.protocol.upgrade().map_or_else(DocumentId::fresh, |protocol| protocol.top_document());
        // A document may have ended between the adapter's naming it and its being listed here.
        self.end_documents(|document| document.owner.is_none() && document.id < id);
        self.document_of(Frame { document: id, has_own_process: false }, None)
    }

    /// Asks the page how an action went. `None` if the action is taking the page away, since the page then answers
    /// late or never.
    pub async fn verify<T: DeserializeOwned>(&self, document: &Document, call: Call<T>) -> Attempt<Option<T>> {
        match self.unless_leaving(document.call(call)).await {
            Err(fault) if fault.is_gone() => Ok(None),
            answer => answer,
        }
    }

    /// The result of work in the page, or `None` once the page is on its way to another document.
    pub async fn unless_leaving<T>(&self, work: impl Future<Output = Attempt<T>>) -> Attempt<Option<T>> {
        // The action may have waited through earlier pages for its element.
        let commits = self.read(|status| status.recent.commits);
        let is_leaving =
            |status: &Status| status.navigation == Navigation::InFlight || status.recent.commits != commits;
        tokio::select! {
            biased;
            result = work => result.map(Some),
            () = self.until(is_leaving) => Ok(None),
        }
    }

    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut Status) -> T) -> T {
        modify(&self.status, change)
    }

    pub(crate) fn report(&self, effects: impl IntoIterator<Item = Effect>) {
        effects.into_iter().for_each(|effect| self.update(|status| status.report(effect)));
    }

    pub(crate) fn document_of(&self, frame: Frame, owner: Option<Element>) -> Arc<Document> {
        lock(&self.documents).entry(frame.document).or_insert_with(|| Document::new(self, frame, owner)).clone()
    }

    pub(crate) fn known_document(&self, id: DocumentId) -> Option<Arc<Document>> {
        lock(&self.documents).get(&id).cloned()
    }

    /// Ends these documents and those inside them, which makes their refs stale.
    fn end_documents(&self, has_ended: impl Fn(&Document) -> bool) {
        let mut documents = lock(&self.documents);
        if documents.values().filter(|document| has_ended(document)).map(|document| document.end()).count() > 0 {
            documents.retain(|_, document| !document.is_gone());
        }
    }
}

impl fmt::Debug for TabState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TabState").field(&self.id).finish()
    }
}

/// Changes a watched value, and gives the closure's result.
pub(crate) fn modify<S, T>(watched: &watch::Sender<S>, change: impl FnOnce(&mut S) -> T) -> T {
    let mut result = None;
    watched.send_modify(|value| result = Some(change(value)));
    result.expect("`send_modify` calls its closure")
}

/// The address to judge a loaded page by. A blob's is that of the site that made it.
pub fn shown_url(address: &str) -> Option<Url> {
    Url::parse(address.trim_start_matches("blob:")).ok().filter(|url| url.scheme() != "about")
}
