//! From a selector to an element, in any frame.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use tabyard_core::action::{ElementState, WaitFor};
use tabyard_core::{Error, ErrorCode, Selector};
use tabyard_page::{Call, ElementId, Matches, Reason};
use tokio::time::timeout;

use super::Turn;
use super::retry::Subject;
use crate::document::{Document, Element};
use crate::fault::{Fault, Step};

/// A frame that hangs, as an advertisement's may, must not hold up the rest of the page.
const FRAME_TIMEOUT: Duration = Duration::from_secs(3);

type Found = Vec<(Arc<Document>, Matches)>;

impl Turn {
    pub(super) async fn locate(&self, selector: &Selector) -> Step<Element> {
        if let Selector::Ref(reference) = selector {
            let element = self.tab.shared.refs.element(*reference, &self.tab.id)?.ok_or(Reason::Gone)?;
            element.document.call(Call::confirm_unchanged(element.id)).await?;
            return Ok(element);
        }
        let mut found = self.search(self.tab.top_document(), selector).await?;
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
            .map(|(document, each)| format!("@{} {}", document.ref_of(each.id), each.description))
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
            timeout(FRAME_TIMEOUT, async { work(self.tab.document_in(frame).await?).await }).await.ok()?.ok()
        };
        let visits: Vec<_> = frames.iter().map(|frame| visit(document.element(*frame))).collect();
        join_all(visits).await
    }

    fn search<'a>(&'a self, document: Arc<Document>, selector: &'a Selector) -> BoxFuture<'a, Step<Found>> {
        Box::pin(async move {
            let query = match selector {
                Selector::Css(css) => Call::query_css(css),
                Selector::Text(text) => Call::query_text(text),
                _ => return Err(Reason::InvalidSelector.into()),
            };
            let matches = document.call(query).await?;
            let inner = self.in_frames(&document, &matches.frames, |frame| self.search(frame, selector)).await;
            Ok([(document, matches)].into_iter().chain(inner.into_iter().flatten().flatten()).collect())
        })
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
            let found = self.search(self.tab.top_document(), selector).await?;
            return Ok((
                found.iter().any(|(_, matches)| matches.total > 0),
                found.iter().any(|(_, matches)| matches.shown > 0),
            ));
        };
        let Some(element) = self.tab.shared.refs.element(*reference, &self.tab.id)? else {
            return Ok((false, false));
        };
        match element.document.call(Call::is_present(element.id)).await {
            Err(fault) if fault.is_gone() => Ok((false, false)),
            visible => Ok((true, visible?)),
        }
    }
}
