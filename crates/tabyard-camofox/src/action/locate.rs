//! From a selector to an element, in any frame of the page's origin.

use std::sync::Arc;

use tabyard_core::action::WaitFor;
use tabyard_core::{Ref, Selector};
use tabyard_page::{Call, ElementId, Matches, Presence, Reason, Subject, sole_match};

use super::ActionRun;
use crate::fault::{Fault, Step};
use crate::host::{Document, Element, Operation};

const DEEPEST_FRAME: usize = 10;

/// `None` for a frame that has gone or in which the script fails, since the rest of the page is still of use.
pub(super) fn readable<T>(step: Step<T>) -> Step<Option<T>> {
    match step {
        Err(fault) if fault.is_gone() => Ok(None),
        Err(Fault::Disturbed(_)) => Ok(None),
        step => step.map(Some),
    }
}

impl ActionRun<'_> {
    pub(super) async fn locate(&self, selector: &Selector) -> Step<Element> {
        if let Selector::Ref(reference) = selector {
            let element = self.session.refs.element(*reference, &self.tab.id)?.ok_or(Reason::Gone)?;
            self.call(&element.document, Call::confirm_unchanged(element.id)).await?;
            return Ok(element);
        }
        let found = self.search(selector).await?;
        sole_match(selector, &found, |document, id| self.ref_of(document, id))
            .map(|(document, id)| document.element(id))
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
            None => Ok((self.top().await?, None)),
        }
    }

    /// The element that keys would go to. Inside a frame of another origin, that frame.
    pub(super) async fn focused(&self) -> Step<Element> {
        let mut document = self.top().await?;
        loop {
            let focused = self.call(&document, Call::focused()).await?.ok_or(Reason::Unfocused)?;
            let element = document.element(focused.id);
            match if focused.is_frame { self.enter(&element).await? } else { None } {
                Some(inner) => document = inner,
                None => return Ok(element),
            }
        }
    }

    /// A frame's document. `None` if no script can reach it.
    pub(super) async fn enter(&self, frame: &Element) -> Step<Option<Arc<Document>>> {
        if frame.document.frames().len() >= DEEPEST_FRAME {
            return Ok(None);
        }
        let id = readable(self.call(&frame.document, Operation::enter(frame.id)).await)?.flatten();
        Ok(id.map(|id| Arc::new(Document { id, owner: Some(frame.clone()) })))
    }

    pub(super) fn ref_of(&self, document: &Arc<Document>, id: ElementId) -> Ref {
        self.session.refs.name(&self.tab.id, document.element(id))
    }

    /// The matches in the top document and in each frame, in reading order.
    async fn search(&self, selector: &Selector) -> Step<Vec<(Arc<Document>, Matches)>> {
        let (mut found, mut unsearched) = (Vec::new(), vec![self.top().await?]);
        while let Some(document) = unsearched.pop() {
            let matches = match self.call(&document, Call::query(selector)?).await {
                Err(fault) if fault.is_gone() && document.owner.is_some() => continue,
                matches => matches?,
            };
            for frame in matches.frames.iter().rev() {
                unsearched.extend(self.enter(&document.element(*frame)).await?);
            }
            found.push((document, matches));
        }
        Ok(found)
    }

    pub(super) async fn wait_for(&self, wait: &WaitFor) -> Step<()> {
        let selector = &wait.selector;
        self.progress
            .retry(Subject::Element(selector), |_| async move { self.presence(selector).await?.satisfy(wait) })
            .await
    }

    async fn presence(&self, selector: &Selector) -> Step<Presence> {
        let Selector::Ref(reference) = selector else {
            return Ok(Presence::among(&self.search(selector).await?));
        };
        match self.session.refs.element(*reference, &self.tab.id)? {
            Some(Element { document, id }) => Presence::of_element(self.call(&document, Call::is_present(id)).await),
            None => Ok(Presence::Absent),
        }
    }
}
