//! The one loop that waits until a page is ready for an action.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tabyard_core::internal::lock;
use tabyard_core::{Error, ErrorCode, Selector};
use tabyard_page::{Reason, Refusal};
use tokio::time::{Instant, sleep};

use crate::{Attempt, Fault};

/// The pause before each further try. The last one repeats.
const BACKOFF_MS: [u64; 6] = [0, 10, 20, 40, 70, 100];

/// What a retry is about, for its error.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Subject<'a> {
    /// The element that a selector names.
    Element(&'a Selector),
    /// The element that has the focus.
    Focus,
    /// The page as a whole.
    Page,
}

impl<'a> Subject<'a> {
    /// The selector's element, or without one the page.
    pub(crate) fn or_page(selector: Option<&'a Selector>) -> Self {
        selector.map_or(Self::Page, Self::Element)
    }

    /// Makes a refusal the call's error, with this as what was refused.
    pub(crate) fn explain(self, fault: Fault) -> Fault {
        fault.refusal().map_or(fault, |refusal| refusal.explain(&self.name(), None).into())
    }

    fn name(self) -> String {
        match self {
            Self::Element(selector @ Selector::Ref(_)) => selector.to_string(),
            Self::Element(selector) => format!("`{selector}`"),
            Self::Focus => "The focused element".to_owned(),
            Self::Page => "The page".to_owned(),
        }
    }

    /// The error for the deadline, if another try may get past this.
    fn obstacle(self, fault: &Fault, tried: &str) -> Option<Error> {
        match fault.refusal() {
            // A ref names one element, so no later try can find another.
            Some(Refusal { reason: Reason::Gone, .. }) if matches!(self, Self::Element(Selector::Ref(_))) => None,
            Some(Refusal { reason: Reason::Gone, .. }) => {
                Some(Refusal::from(Reason::Replaced).explain(&self.name(), Some(tried)))
            }
            Some(refusal) => refusal.is_passing().then(|| refusal.explain(&self.name(), Some(tried))),
            None if let Fault::NotYet(error) = fault => Some(error.clone()),
            None => None,
        }
    }
}

/// How far one action has got: whether it may be tried again, and what to say if its deadline comes.
#[derive(Debug, Default)]
pub(crate) struct ActionProgress {
    delivered: AtomicBool,
    overdue: Mutex<Option<Error>>,
    /// Since when the present loop has met nothing but obstacles.
    obstructed_since: Mutex<Option<Instant>>,
    /// When the latest try that followed an obstacle began.
    retried_at: Mutex<Option<Instant>>,
}

impl ActionProgress {
    /// To be called just before sending what must never be sent twice.
    pub(crate) fn deliver(&self) {
        self.delivered.store(true, Ordering::Relaxed);
        *lock(&self.overdue) = None;
    }

    /// To be called once it is certain that the page got nothing after all.
    pub(crate) fn retract(&self) {
        self.delivered.store(false, Ordering::Relaxed);
    }

    /// Whether something that cannot be taken back may have reached the page.
    pub(crate) fn has_delivered(&self) -> bool {
        self.delivered.load(Ordering::Relaxed)
    }

    /// Since when the page has not been ready, if it still is not.
    pub(crate) fn obstructed_since(&self) -> Option<Instant> {
        lock(&self.obstructed_since).filter(|_| !self.has_delivered() && lock(&self.overdue).is_some())
    }

    /// What the page did before this time is not the action's doing, which had to wait for it.
    pub(crate) fn retried_at(&self) -> Option<Instant> {
        *lock(&self.retried_at)
    }

    /// Sets the error to give if the deadline comes now.
    pub(crate) fn if_overdue(&self, error: Error) {
        *lock(&self.overdue) = Some(error);
    }

    /// The error for a deadline that has come. `cause` serves if none was set.
    pub(crate) fn give_up(&self, cause: &str) -> Error {
        lock(&self.overdue).take().unwrap_or_else(|| {
            let result = if self.has_delivered() { "the action may have happened" } else { "nothing was done" };
            let hint = "Look at the page with a longer timeout, or navigate";
            Error::new(ErrorCode::Timeout, format!("{cause}, and {result}"), hint)
        })
    }

    /// Tries until it works, fails for good, or has delivered something. The caller bounds the wait,
    /// and [`give_up`](Self::give_up) then has the latest obstacle. `attempt` gets the number of tries before it.
    pub(crate) async fn retry<T, F: Future<Output = Attempt<T>>>(
        &self,
        subject: Subject<'_>,
        attempt: impl Fn(u32) -> F,
    ) -> Attempt<T> {
        let began = Instant::now();
        self.retract();
        let mut tries = 0;
        let _cleared = crate::OnDrop(|| *lock(&self.obstructed_since) = None);
        loop {
            let fault = match attempt(tries).await {
                Ok(value) => return Ok(value),
                Err(fault) => fault,
            };
            tries += 1;
            let tried = format!("{tries} tries in {:.1} s", began.elapsed().as_secs_f32());
            match subject.obstacle(&fault, &tried) {
                Some(obstacle) if !self.has_delivered() => self.if_overdue(obstacle),
                _ => return Err(subject.explain(fault)),
            }
            *lock(&self.obstructed_since) = Some(began);
            sleep(Duration::from_millis(BACKOFF_MS[(tries as usize).min(BACKOFF_MS.len()) - 1])).await;
            *lock(&self.retried_at) = Some(Instant::now());
        }
    }
}
