//! From a selector to an element, in any frame.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use tabyard_core::Selector;
use tabyard_core::action::WaitFor;
use tabyard_core::internal::lock;
use tabyard_page::{Call, ElementId, Reason};

use super::ActionRun;
use crate::document::Element;
use crate::matches::{Found, Presence, sole_match};
use crate::progress::Subject;
use crate::{Attempt, Document};

/// A frame that hangs, as an advertisement's may, must not hold up the rest of the page.
const FRAME_TIMEOUT: Duration = Duration::from_secs(3);

impl ActionRun<'_> {
    pub(super) async fn locate(&self, selector: &Selector) -> Attempt<Element> {
        let element = self.find(selector).await?;
        if matches!(selector, Selector::Ref(_)) {
            element.document.call(Call::confirm_unchanged(element.id)).await?;
        }
        Ok(element)
    }

    /// [`locate`](Self::locate) for a caller whose first call aims or acts, and so checks a ref itself.
    pub(super) async fn find(&self, selector: &Selector) -> Attempt<Element> {
        let element = match selector {
            Selector::Ref(reference) => self.tab.session.refs.element(*reference, &self.tab.id)?.ok_or(Reason::Gone)?,
            _ => {
                let found = sole_match(selector, &self.search(self.tab.top_document(), selector).await?);
                *lock(&self.unmatched) = found.is_err().then(|| selector.clone());
                found?
            }
        };
        self.watch_work_in(&element.document).await;
        self.note_target(Some(selector), &element).await;
        Ok(element)
    }

    /// Retries, finding the selector's element afresh for each try.
    pub(super) async fn on_element<T, F: Future<Output = Attempt<T>>>(
        &self,
        selector: &Selector,
        attempt: impl Fn(Element, u32) -> F,
    ) -> Attempt<T> {
        let attempt = &attempt;
        let afresh = |tries| async move { attempt(self.locate(selector).await?, tries).await };
        self.progress.retry(Subject::Element(selector), afresh).await
    }

    /// The selector's element, or without one the top document.
    pub(super) async fn scope(&self, selector: Option<&Selector>) -> Attempt<(Arc<Document>, Option<ElementId>)> {
        match selector {
            Some(selector) => self.locate(selector).await.map(|element| (element.document, Some(element.id))),
            None => Ok((self.tab.top_document(), None)),
        }
    }

    /// The element that keys would go to, or the frame around it if that is out of reach.
    pub(super) async fn focused(&self) -> Attempt<Element> {
        let mut document = self.tab.top_document();
        loop {
            let focused = document.call(Call::focused()).await?.ok_or(Reason::Unfocused)?;
            let element = document.element(focused.id);
            match if focused.is_frame { self.enter_frame(element.clone()).await? } else { None } {
                Some(inner) => document = inner,
                None => {
                    self.watch_work_in(&document).await;
                    if !self.progress.has_delivered() {
                        self.note_target(None, &element).await;
                    }
                    return Ok(element);
                }
            }
        }
    }

    /// The document inside a frame element. `None` if the protocol cannot reach it.
    pub(super) async fn enter_frame(&self, frame: Element) -> Attempt<Option<Arc<Document>>> {
        let entered = self.protocol.enter_frame(frame.document.id, frame.id).await?;
        Ok(entered.map(|inner| self.tab.document_of(inner, Some(frame))))
    }

    /// Has the protocol tell the page library what a script cannot see. Says whether the library has learnt something.
    pub(super) async fn reveal(&self, document: &Document) -> Attempt<bool> {
        let has_learnt = self.protocol.reveal(document.id).await?;
        document.was_revealed.store(true, Ordering::Relaxed);
        Ok(has_learnt)
    }

    /// Reads a document with all that [`reveal`](Self::reveal) finds. After the first time there is seldom anything
    /// new, so the reading does not wait to hear.
    pub(super) async fn once_revealed<T, F: Future<Output = Attempt<T>>>(
        &self,
        document: &Document,
        read: impl Fn() -> F,
    ) -> Attempt<T> {
        if !document.was_revealed.load(Ordering::Relaxed) {
            self.reveal(document).await?;
        } else if let (false, reading) = tokio::try_join!(biased; self.reveal(document), read())? {
            return Ok(reading);
        }
        read().await
    }

    /// Does the same in each of these frames at once. `None` for one that has gone, hangs or is out of reach.
    pub(super) async fn in_frames<'a, T>(
        &'a self,
        document: &Arc<Document>,
        frames: &[ElementId],
        work: impl Fn(Arc<Document>) -> BoxFuture<'a, Attempt<T>>,
    ) -> Vec<Option<T>> {
        let work = &work;
        let visit = |frame: Element| async move {
            let inner = self.enter_frame(frame).await.ok()??;
            inner.unless_hung(FRAME_TIMEOUT, work(inner.clone())).await.ok()
        };
        let visits: Vec<_> = frames.iter().map(|frame| visit(document.element(*frame))).collect();
        join_all(visits).await
    }

    pub(super) fn search<'a>(
        &'a self,
        document: Arc<Document>,
        selector: &'a Selector,
    ) -> BoxFuture<'a, Attempt<Vec<Found>>> {
        Box::pin(async move {
            let matches = document.call(Call::query(selector)?).await?;
            let inner = self.in_frames(&document, &matches.frames, |frame| self.search(frame, selector)).await;
            Ok([(document, matches)].into_iter().chain(inner.into_iter().flatten().flatten()).collect())
        })
    }

    pub(super) async fn wait_for(&self, wait: &WaitFor) -> Attempt<()> {
        let selector = &wait.selector;
        self.progress
            .retry(Subject::Element(selector), |_| async move { self.presence(selector).await?.satisfy(wait) })
            .await
    }

    pub(super) async fn presence(&self, selector: &Selector) -> Attempt<Presence> {
        let Selector::Ref(reference) = selector else {
            return Ok(Presence::among(&self.search(self.tab.top_document(), selector).await?));
        };
        match self.tab.session.refs.element(*reference, &self.tab.id)? {
            Some(Element { document, id }) => Presence::of_element(document.call(Call::is_present(id)).await),
            None => Ok(Presence::Absent),
        }
    }
}
