//! One document of one frame, and calls to the page library in it.

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use serde::de::DeserializeOwned;
use tabyard_core::internal::lock;
use tabyard_core::{Error, ErrorCode, Ref, TabId};
use tabyard_page::{Call, ElementId, News, Reason};
use tokio::time::timeout;

use crate::{Attempt, Fault, Protocol, SessionContext, TabState};

/// An adapter's name for one document. A later document has a greater one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DocumentId(u64);

impl DocumentId {
    /// One that no other document has.
    pub fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// What a frame element shows.
#[derive(Debug, Clone, Copy)]
pub struct Frame {
    /// The same for as long as the frame shows that document.
    pub document: DocumentId,
    /// Whether it runs in another process than the document around it.
    pub has_own_process: bool,
}

#[derive(Clone)]
pub(crate) struct Element {
    pub(crate) document: Arc<Document>,
    pub(crate) id: ElementId,
}

/// One document of one frame.
pub struct Document {
    pub(crate) id: DocumentId,
    pub(crate) tab: TabId,
    /// The frame element that it fills. `None` for a tab's top document.
    pub(crate) owner: Option<Element>,
    /// Whether [`Protocol::reveal`] has run on it.
    pub(crate) was_revealed: AtomicBool,
    /// Whether it has been observed, and had no frame on the screen then.
    pub(crate) was_observed_alone: AtomicBool,
    has_own_process: bool,
    has_ended: AtomicBool,
    itself: Weak<Self>,
    protocol: Weak<dyn Protocol>,
    session: Arc<SessionContext>,
    refs: Mutex<HashMap<ElementId, Ref>>,
}

impl Document {
    pub(crate) fn new(tab: &TabState, frame: Frame, owner: Option<Element>) -> Arc<Self> {
        Arc::new_cyclic(|itself| Self {
            id: frame.document,
            tab: tab.id.clone(),
            owner,
            was_revealed: AtomicBool::new(false),
            was_observed_alone: AtomicBool::new(false),
            has_own_process: frame.has_own_process,
            has_ended: AtomicBool::new(false),
            itself: itself.clone(),
            protocol: tab.protocol.clone(),
            session: tab.session.clone(),
            refs: Mutex::default(),
        })
    }

    /// The adapter's name for it.
    pub fn id(&self) -> DocumentId {
        self.id
    }

    /// Calls a method of the page library.
    pub async fn call<T: DeserializeOwned>(&self, call: Call<T>) -> Attempt<T> {
        let protocol = self.protocol.upgrade().filter(|_| !self.is_gone()).ok_or(Reason::Gone)?;
        let answer = protocol.answer(self.id, call.to_json()).await?;
        self.session.take_news(News::in_answer(&answer));
        let result = call.decode(answer).map_err(|error| Self::library_failed(error.to_string()))?;
        result.map_err(|refusal| Fault::Refused(refusal.with_new_ref(|id| self.ref_of(id))))
    }

    /// Calls a method without waiting, as a cancelled call must.
    pub fn post<T>(&self, call: Call<T>) {
        if let Some(protocol) = self.protocol.upgrade().filter(|_| !self.is_gone()) {
            protocol.post(self.id, call.to_json());
        }
    }

    /// The failure for an exception in the page library.
    pub fn library_failed(words: String) -> Fault {
        let hint = "Try again, or name a smaller part of the page with a selector";
        let error = Error::new(ErrorCode::ScriptError, "tabyard's own script failed in this page", hint);
        error.with_page_text(words).into()
    }

    pub(crate) fn end(&self) {
        self.has_ended.store(true, Ordering::Release);
    }

    pub(crate) fn is_gone(&self) -> bool {
        self.has_ended.load(Ordering::Acquire) || self.owner.as_ref().is_some_and(|frame| frame.document.is_gone())
    }

    /// The frame elements that it lies in, innermost first.
    pub(crate) fn frames(&self) -> impl Iterator<Item = &Element> {
        std::iter::successors(self.owner.as_ref(), |frame| frame.document.owner.as_ref())
    }

    pub(crate) fn is_in_top_process(&self) -> bool {
        !self.has_own_process && self.frames().all(|frame| !frame.document.has_own_process)
    }

    /// Gives up on work in a frame that has a process of its own. Any other is as quick as the document around it.
    pub(crate) async fn unless_hung<T>(
        &self,
        patience: Duration,
        work: impl Future<Output = Attempt<T>>,
    ) -> Attempt<T> {
        if self.has_own_process { timeout(patience, work).await.or(Err(Reason::Hidden))? } else { work.await }
    }

    pub(crate) fn element(self: &Arc<Self>, id: ElementId) -> Element {
        Element { document: self.clone(), id }
    }

    /// The element's ref, which is the same every time.
    pub(crate) fn ref_of(&self, id: ElementId) -> Ref {
        *lock(&self.refs).entry(id).or_insert_with(|| self.session.refs.issue(self.itself.clone(), id))
    }
}

impl Drop for Document {
    fn drop(&mut self) {
        self.session.refs.forget(lock(&self.refs).values().copied());
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Document").field(&self.id).finish()
    }
}
