//! Scrolling.

use tabyard_core::action::{Aim, Scroll};
use tabyard_core::outcome::Scrolled;
use tabyard_page::{Call, ScrollResult, Subject};

use super::{ActionRun, unknown};
use crate::fault::{Fault, Step};

impl ActionRun {
    pub(super) async fn scroll(&self, scroll: &Scroll) -> Step<Scrolled> {
        let (selector, point) = match &scroll.aim {
            Some(Aim::Element(selector)) => (Some(selector), None),
            Some(Aim::Point(point)) => (None, Some(*point)),
            Some(_) => return Err(unknown("this aim")),
            None => (None, None),
        };
        if let Some(point) = point {
            self.require_in_viewport(point).await?;
        }
        self.progress
            .retry(Subject::or_page(selector), |_| async move {
                let (mut document, mut element) = self.scope(selector).await?;
                let mut point = point;
                loop {
                    self.progress.deliver();
                    match document.call(Call::scroll(element.take(), point.take(), scroll.motion)).await {
                        Ok(ScrollResult::Scrolled(scrolled)) => return Ok(scrolled),
                        Ok(ScrollResult::Frame(frame)) => {
                            document = self.tab.document_in(document.element(frame)).await?
                        }
                        Err(fault) => {
                            // The library refuses before it scrolls.
                            if matches!(fault, Fault::Refused(_)) {
                                self.progress.retract();
                            }
                            return Err(fault);
                        }
                    }
                }
            })
            .await
    }
}
