//! The one loop that waits until a page is ready for an action.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tabyard_core::{Error, ErrorCode, Selector};
use tokio::time::{Instant, sleep};

use crate::{Reason, Refusal};

/// The pause before each further try. The last one repeats.
const BACKOFF_MS: [u64; 6] = [0, 10, 20, 40, 70, 100];

/// A backend's failure, before it is known whether that ends the call. One made of an [`Error`] does.
pub trait Setback: From<Error> + From<Reason> {
    /// One that becomes the call's error unless trying again works.
    fn not_yet(error: Error) -> Self;

    /// The error that [`not_yet`](Self::not_yet) was given.
    fn as_not_yet(&self) -> Option<&Error>;

    /// The page's refusal, if it is one.
    fn as_refusal(&self) -> Option<&Refusal>;
}

/// What a retry is about, for its error.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Subject<'a> {
    /// The element that a selector names.
    Element(&'a Selector),
    /// The element that has the focus.
    Focus,
    /// The page as a whole.
    Page,
}

impl<'a> Subject<'a> {
    /// The selector's element, or without one the page.
    pub fn or_page(selector: Option<&'a Selector>) -> Self {
        selector.map_or(Self::Page, Self::Element)
    }

    /// Makes a refusal the call's error, with this as what was refused.
    pub fn explain<S: Setback>(self, setback: S) -> S {
        setback.as_refusal().map(|refusal| refusal.explain(&self.name(), None).into()).unwrap_or(setback)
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
    fn obstacle(self, setback: &impl Setback, tried: &str) -> Option<Error> {
        match setback.as_refusal() {
            // A ref names one element, so no later try can find another.
            Some(Refusal { reason: Reason::Gone, .. }) if matches!(self, Self::Element(Selector::Ref(_))) => None,
            Some(Refusal { reason: Reason::Gone, .. }) => {
                Some(Refusal::from(Reason::Replaced).explain(&self.name(), Some(tried)))
            }
            Some(refusal) => refusal.is_passing().then(|| refusal.explain(&self.name(), Some(tried))),
            None => setback.as_not_yet().cloned(),
        }
    }
}

/// How far one action has got: whether it may be tried again, and what to say if its deadline comes.
#[derive(Debug, Default)]
pub struct ActionProgress {
    delivered: AtomicBool,
    overdue: Mutex<Option<Error>>,
}

impl ActionProgress {
    /// To be called just before sending what must never be sent twice.
    pub fn deliver(&self) {
        self.delivered.store(true, Ordering::Relaxed);
        *self.overdue() = None;
    }

    /// To be called once it is certain that the page got nothing after all.
    pub fn retract(&self) {
        self.delivered.store(false, Ordering::Relaxed);
    }

    /// Whether something that cannot be taken back may have reached the page.
    pub fn has_delivered(&self) -> bool {
        self.delivered.load(Ordering::Relaxed)
    }

    /// Sets the error to give if the deadline comes now.
    pub fn if_overdue(&self, error: Error) {
        *self.overdue() = Some(error);
    }

    /// The error for a deadline that has come. `cause` serves if none was set.
    pub fn give_up(&self, cause: &str) -> Error {
        self.overdue().take().unwrap_or_else(|| {
            let result = if self.has_delivered() { "the action may have happened" } else { "nothing was done" };
            let hint = "Look at the page with a longer timeout, or navigate";
            Error::new(ErrorCode::Timeout, format!("{cause}, and {result}"), hint)
        })
    }

    /// Tries until it works, fails for good, or has delivered something. The caller bounds the wait,
    /// and [`give_up`](Self::give_up) then has the latest obstacle. `attempt` gets the number of tries before it.
    pub async fn retry<T, S: Setback, F: Future<Output = Result<T, S>>>(
        &self,
        subject: Subject<'_>,
        attempt: impl Fn(u32) -> F,
    ) -> Result<T, S> {
        let began = Instant::now();
        self.retract();
        let mut tries = 0;
        loop {
            let setback = match attempt(tries).await {
                Ok(value) => return Ok(value),
                Err(setback) => setback,
            };
            tries += 1;
            let tried = format!("{tries} tries in {:.1} s", began.elapsed().as_secs_f32());
            match subject.obstacle(&setback, &tried) {
                Some(obstacle) if !self.has_delivered() => self.if_overdue(obstacle),
                _ => return Err(subject.explain(setback)),
            }
            sleep(Duration::from_millis(BACKOFF_MS[(tries as usize).min(BACKOFF_MS.len()) - 1])).await;
        }
    }

    fn overdue(&self) -> MutexGuard<'_, Option<Error>> {
        self.overdue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
