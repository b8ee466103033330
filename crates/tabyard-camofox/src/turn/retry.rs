//! The one loop that waits until a page is ready for an action.

use std::time::Duration;

use tabyard_core::{Error, ErrorCode, Selector};
use tokio::time::{Instant, sleep};

use super::Turn;
use crate::fault::{Fault, Step};
use crate::host::{Element, State};

/// The pause before each further try. The last one repeats.
const BACKOFF_MS: [u64; 5] = [0, 20, 50, 100, 200];

/// The pause between two questions about something that the server does not announce.
pub(super) const POLL: Duration = Duration::from_millis(50);

/// What a retry is about, for its error.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Element(&'a Selector),
    Focus,
    Page,
}

impl<'a> Subject<'a> {
    pub(super) fn or_page(selector: Option<&'a Selector>) -> Self {
        selector.map_or(Self::Page, Self::Element)
    }

    fn name(self) -> String {
        match self {
            Self::Element(selector @ Selector::Ref(_)) => selector.to_string(),
            Self::Element(selector) => format!("`{selector}`"),
            Self::Focus => "The focused element".to_owned(),
            Self::Page => "The page".to_owned(),
        }
    }

    pub(super) fn explain(self, fault: Fault) -> Fault {
        match fault {
            Fault::Refused(refusal) => refusal.explain(&self.name(), None).into(),
            fault => fault,
        }
    }
}

impl Turn<'_> {
    /// Tries until it works, fails for good, or has delivered something. At the deadline, the latest
    /// obstacle becomes the call's error. `attempt` gets the number of tries before it.
    pub(super) async fn retry<T, F: Future<Output = Step<T>>>(
        &self,
        subject: Subject<'_>,
        attempt: impl Fn(u32) -> F,
    ) -> Step<T> {
        let began = Instant::now();
        self.retract();
        let mut tries = 0;
        loop {
            let fault = match attempt(tries).await {
                Ok(value) => return Ok(value),
                Err(fault) => fault,
            };
            tries += 1;
            let effort = format!("{tries} tries in {:.1} s", began.elapsed().as_secs_f32());
            // A ref names one element, so no later try can find another.
            let is_stale = fault.is_gone() && matches!(subject, Subject::Element(Selector::Ref(_)));
            self.if_overdue(match fault {
                _ if self.has_delivered() || is_stale => return Err(subject.explain(fault)),
                _ if fault.is_gone() => Error::new(
                    ErrorCode::Timeout,
                    format!("{} keeps being replaced ({effort})", subject.name()),
                    "Wait until the page rests",
                ),
                Fault::Refused(refusal) if refusal.is_passing() => refusal.explain(&subject.name(), Some(&effort)),
                Fault::NotYet(error) => error,
                fault => return Err(subject.explain(fault)),
            });
            sleep(Duration::from_millis(BACKOFF_MS[(tries as usize).min(BACKOFF_MS.len()) - 1])).await;
        }
    }

    /// [`retry`](Self::retry), finding the selector's element afresh for each try.
    pub(super) async fn on_element<T, F: Future<Output = Step<T>>>(
        &self,
        selector: &Selector,
        attempt: impl Fn(Element, u32) -> F,
    ) -> Step<T> {
        let attempt = &attempt;
        self.retry(
            Subject::Element(selector),
            |tries| async move { attempt(self.locate(selector).await?, tries).await },
        )
        .await
    }

    /// [`look`](Self::look), tried again while one document gives way to the next.
    pub(super) async fn steady_look(&self) -> Step<State> {
        loop {
            match self.look().await {
                Err(fault) if fault.is_gone() => sleep(POLL).await,
                state => return state,
            }
        }
    }
}
