//! From a selector to an element, in any frame.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use tabyard_core::Selector;
use tabyard_core::action::WaitFor;
use tabyard_page::{Call, ElementId, Matches, Presence, Reason, Subject, sole_match};

use super::ActionRun;
use crate::document::{Document, Element};
use crate::fault::Step;

/// A frame that hangs, as an advertisement's may, must not hold up the rest of the page.
const FRAME_TIMEOUT: Duration = Duration::from_secs(3);

type Found = Vec<(Arc<Document>, Matches)>;

impl ActionRun {
    pub(super) async fn locate(&self, selector: &Selector) -> Step<Element> {
        let element = self.find(selector).await?;
        if matches!(selector, Selector::Ref(_)) {
            element.document.call(Call::confirm_unchanged(element.id)).await?;
        }
        Ok(element)
    }

    /// [`locate`](Self::locate) for a caller whose first call aims or acts, and so checks a ref itself.
    pub(super) async fn find(&self, selector: &Selector) -> Step<Element> {
        if let Selector::Ref(reference) = selector {
            return Ok(self.tab.shared.refs.element(*reference, &self.tab.id)?.ok_or(Reason::Gone)?);
        }
        let found = self.search(self.tab.top_document(), selector).await?;
        sole_match(selector, &found, |document, id| document.ref_of(id)).map(|(document, id)| document.element(id))
    }

    /// Retries, finding the selector's element afresh for each try.
    pub(super) async fn on_element<T, F: Future<Output = Step<T>>>(
        &self,
        selector: &Selector,
        attempt: impl Fn(Element, u32) -> F,
    ) -> Step<T> {
        let attempt = &attempt;
        let afresh = |tries| async move { attempt(self.locate(selector).await?, tries).await };
        self.progress.retry(Subject::Element(selector), afresh).await
    }

    /// The selector's element, or without one the top document.
    pub(super) async fn scope(&self, selector: Option<&Selector>) -> Step<(Arc<Document>, Option<ElementId>)> {
        match selector {
            Some(selector) => self.locate(selector).await.map(|element| (element.document, Some(element.id))),
            None => Ok((self.tab.top_document(), None)),
        }
    }

    /// The element that keys would go to.
    pub(super) async fn focused(&self) -> Step<Element> {
        let mut document = self.tab.top_document();
        loop {
            let focused = document.call(Call::focused()).await?.ok_or(Reason::Unfocused)?;
            let element = document.element(focused.id);
            if !focused.is_frame {
                return Ok(element);
            }
            document = self.tab.document_in(element).await?;
        }
    }

    /// Does the same in each of these frames at once. `None` for one that has gone or hangs.
    pub(super) async fn in_frames<'a, T>(
        &'a self,
        document: &Arc<Document>,
        frames: &[ElementId],
        work: impl Fn(Arc<Document>) -> BoxFuture<'a, Step<T>>,
    ) -> Vec<Option<T>> {
        let work = &work;
        let visit = |frame: Element| async move {
            let inner = self.tab.document_in(frame).await.ok()?;
            inner.unless_hung(FRAME_TIMEOUT, work(inner.clone())).await.ok()
        };
        let visits: Vec<_> = frames.iter().map(|frame| visit(document.element(*frame))).collect();
        join_all(visits).await
    }

    fn search<'a>(&'a self, document: Arc<Document>, selector: &'a Selector) -> BoxFuture<'a, Step<Found>> {
        Box::pin(async move {
            let matches = document.call(Call::query(selector)?).await?;
            let inner = self.in_frames(&document, &matches.frames, |frame| self.search(frame, selector)).await;
            Ok([(document, matches)].into_iter().chain(inner.into_iter().flatten().flatten()).collect())
        })
    }

    pub(super) async fn wait_for(&self, wait: &WaitFor) -> Step<()> {
        let selector = &wait.selector;
        self.progress
            .retry(Subject::Element(selector), |_| async move { self.presence(selector).await?.satisfy(wait) })
            .await
    }

    async fn presence(&self, selector: &Selector) -> Step<Presence> {
        let Selector::Ref(reference) = selector else {
            return Ok(Presence::among(&self.search(self.tab.top_document(), selector).await?));
        };
        match self.tab.shared.refs.element(*reference, &self.tab.id)? {
            Some(Element { document, id }) => Presence::of_element(document.call(Call::is_present(id)).await),
            None => Ok(Presence::Absent),
        }
    }
}
