//! Stands between `Browser` and the backend, to tell the backend's doing from `Browser`'s.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tabyard_core::event::{EventFilter, Events};
use tabyard_core::internal::lock;
use tabyard_core::{
    BrowserBackend, BrowserSession, Capabilities, Error, Outcome, Readiness, Request, Result, SessionSpec, async_trait,
};
use tokio::time::Instant;

/// The time that a hurried request is given.
pub(crate) const HURRIED: Duration = Duration::from_secs(2);

pub(crate) struct Spy {
    backend: Box<dyn BrowserBackend>,
    counts: Arc<CallCounts>,
}

#[derive(Default)]
struct CallCounts {
    asked: AtomicUsize,
    answered: AtomicUsize,
    next_time: Mutex<Option<Duration>>,
}

impl Spy {
    pub(crate) fn on(backend: impl BrowserBackend) -> Self {
        Self { backend: Box::new(backend), counts: Arc::default() }
    }

    /// How many openings and requests have reached the backend.
    pub(crate) fn asked(&self) -> usize {
        self.counts.asked.load(Ordering::SeqCst)
    }

    /// How many requests the backend has ended by itself, rather than being cut off.
    pub(crate) fn answered(&self) -> usize {
        self.counts.answered.load(Ordering::SeqCst)
    }

    /// Gives the next request a deadline well before `Browser` would cut it off.
    pub(crate) fn hurry_next(&self, time: Duration) {
        *lock(&self.counts.next_time) = Some(time);
    }
}

#[async_trait]
impl BrowserBackend for Spy {
    fn id(&self) -> &str {
        self.backend.id()
    }

    fn capabilities(&self) -> Capabilities {
        self.backend.capabilities()
    }

    async fn probe(&self) -> Readiness {
        self.backend.probe().await
    }

    async fn open(&self, spec: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        self.counts.asked.fetch_add(1, Ordering::SeqCst);
        Ok(Box::new(Watched { session: self.backend.open(spec).await?, counts: self.counts.clone() }))
    }
}

struct Watched {
    session: Box<dyn BrowserSession>,
    counts: Arc<CallCounts>,
}

#[async_trait]
impl BrowserSession for Watched {
    async fn perform(&self, mut request: Request) -> Result<Outcome> {
        self.counts.asked.fetch_add(1, Ordering::SeqCst);
        if let Some(time) = lock(&self.counts.next_time).take() {
            request.deadline = Instant::now() + time;
        }
        let result = self.session.perform(request).await;
        self.counts.answered.fetch_add(1, Ordering::SeqCst);
        result
    }

    fn subscribe(&self, filter: EventFilter) -> Events {
        self.session.subscribe(filter)
    }

    async fn lost(&self) -> Error {
        self.session.lost().await
    }

    async fn close(&self) -> Result<()> {
        self.session.close().await
    }
}
