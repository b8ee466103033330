//! Scrolling.

use tabyard_core::Selector;
use tabyard_core::action::{Aim, Scroll, ScrollMotion};
use tabyard_core::outcome::{Point, Scrolled};
use tabyard_page::{Call, ScrollResult};

use super::{ActionRun, unknown};
use crate::progress::Subject;
use crate::{Attempt, Fault};

impl ActionRun<'_> {
    pub(super) async fn scroll(&self, scroll: &Scroll) -> Attempt<Scrolled> {
        let (selector, point) = match &scroll.aim {
            Some(Aim::Element(selector)) => (Some(selector), None),
            Some(Aim::Point(point)) => self.require_in_viewport(&[*point]).await.map(|()| (None, Some(*point)))?,
            Some(_) => return Err(unknown("this aim")),
            None => (None, None),
        };
        self.progress.retry(Subject::or_page(selector), |_| self.scroll_pane(selector, point, scroll.motion)).await
    }

    async fn scroll_pane(
        &self,
        selector: Option<&Selector>,
        mut point: Option<Point>,
        motion: ScrollMotion,
    ) -> Attempt<Scrolled> {
        let (mut document, mut element) = self.scope(selector).await?;
        loop {
            self.progress.deliver();
            let result = document.call(Call::scroll(element.take(), point.take(), motion)).await;
            // The library refuses before it scrolls, and scrolling in a document that has gone has no effect.
            if result.as_ref().is_err_and(|fault| fault.refusal().is_some()) {
                self.progress.retract();
            }
            let frame = match result? {
                ScrollResult::Scrolled(scrolled) => return Ok(scrolled),
                ScrollResult::Frame(frame) => document.element(frame),
            };
            document = self.enter_frame(frame).await?.ok_or_else(|| {
                Fault::unsupported("scroll inside a frame of another origin", "Navigate to the frame's own address")
            })?;
        }
    }
}
