//! From a selector to an element, in any frame of the page's origin.

use std::sync::Arc;

use tabyard_core::action::{ElementState, WaitFor};
use tabyard_core::{Error, ErrorCode, Ref, Selector};
use tabyard_page::{Call, ElementId, Matches, Reason};

use super::Turn;
use super::retry::Subject;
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

impl Turn<'_> {
    pub(super) async fn locate(&self, selector: &Selector) -> Step<Element> {
        if let Selector::Ref(reference) = selector {
            let element = self.session.refs.element(*reference, &self.tab.id)?.ok_or(Reason::Gone)?;
            self.call(&element.document, Call::confirm_unchanged(element.id)).await?;
            return Ok(element);
        }
        let mut found = self.search(selector).await?;
        let rank = |(_, matches): &(_, Matches)| (matches.shown > 0, matches.total > 0, matches.exact);
        let best = found.iter().map(rank).max().unwrap_or_default();
        found.retain(|each| rank(each) == best);
        let (any_shown, _, _) = best;
        let count: usize = found.iter().map(|(_, matches)| if any_shown { matches.shown } else { matches.total }).sum();

        let mut listed =
            found.iter().flat_map(|(document, matches)| matches.listed.iter().map(move |each| (document, each)));
        if count <= 1 {
            return listed.next().map(|(document, only)| document.element(only.id)).ok_or(Reason::Missing.into());
        }
        let lines: Vec<_> = listed
            .take(10)
            .map(|(document, each)| format!("@{} {}", self.ref_of(document, each.id), each.description))
            .collect();
        let message = format!("`{selector}` matches {count} {} elements", if any_shown { "visible" } else { "hidden" });
        let error = Error::new(ErrorCode::Ambiguous, message, "Use one of their refs, or a narrower selector")
            .with_page_text(lines.join("\n"));
        Err(if any_shown { Fault::Final(error) } else { Fault::NotYet(error) })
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
            let query = match selector {
                Selector::Css(css) => Call::query_css(css),
                Selector::Text(text) => Call::query_text(text),
                _ => return Err(Reason::InvalidSelector.into()),
            };
            let matches = match self.call(&document, query).await {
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

    pub(super) async fn wait_for(&self, WaitFor { selector, state, .. }: &WaitFor) -> Step<()> {
        self.retry(Subject::Element(selector), |_| async move {
            let (attached, visible) = self.presence(selector).await?;
            let present = match (state, attached, visible) {
                (ElementState::Visible, _, true) | (ElementState::Hidden, _, false) => {
                    return Ok(());
                }
                (ElementState::Attached, true, _) | (ElementState::Detached, false, _) => {
                    return Ok(());
                }
                (_, false, _) if matches!(selector, Selector::Ref(_)) => {
                    return Err(Reason::Gone.into());
                }
                (_, false, _) => "nothing matches it",
                (_, true, false) => "it is in the page but hidden",
                (_, true, true) => "it is still visible",
            };
            let message = format!("`{selector}` did not become {state} in time: {present}");
            Err(Fault::NotYet(Error::new(
                ErrorCode::Timeout,
                message,
                "Take a snapshot to see the page, or wait longer",
            )))
        })
        .await
    }

    /// Whether any match is in the page, and whether any is visible.
    async fn presence(&self, selector: &Selector) -> Step<(bool, bool)> {
        let Selector::Ref(reference) = selector else {
            let found = self.search(selector).await?;
            return Ok((
                found.iter().any(|(_, matches)| matches.total > 0),
                found.iter().any(|(_, matches)| matches.shown > 0),
            ));
        };
        let Some(element) = self.session.refs.element(*reference, &self.tab.id)? else {
            return Ok((false, false));
        };
        match self.call(&element.document, Call::is_present(element.id)).await {
            Err(fault) if fault.is_gone() => Ok((false, false)),
            visible => Ok((true, visible?)),
        }
    }
}
