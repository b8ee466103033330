//! The task that owns one browser: it opens it, waits, and releases it.
//!
//! Callers only watch that task's state, so a caller that gives up can neither abort an opening nor cause a
//! second one.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::timeout;

use super::usage::Usage;
use crate::event::{Delivery, EventFilter, EventLog, Events};
use crate::{BrowserBackend, BrowserSession, Error, ErrorCode, Kept, Result, SessionSpec};

const CLOSE_TIMEOUT: Duration = Duration::from_secs(60);

/// One browser, from opening to release.
#[derive(Clone)]
pub(super) struct Life(watch::Sender<State>);

struct State {
    phase: Phase,
    /// Set once the backend holds no browser for it.
    released: Option<Result<()>>,
    /// What the next reply must say of the browser before this one.
    notice: Option<String>,
}

#[derive(Clone)]
pub(super) enum Phase {
    Opening,
    Open(Arc<dyn BrowserSession>),
    FailedToOpen(Error),
    /// It was idle, and the backend has kept what the next browser needs to carry on.
    Asleep,
    Lost(Error),
    Closed,
}

impl Phase {
    pub(super) fn after_idleness(kept: &Kept) -> Self {
        if kept.is_empty() {
            Self::Lost(Error::lost("was released after `idle_timeout` without a call"))
        } else {
            Self::Asleep
        }
    }

    pub(super) fn is_live(&self) -> bool {
        matches!(self, Self::Opening | Self::Open(_))
    }
}

impl Life {
    pub(super) fn opening(notice: Option<String>) -> Self {
        Self(watch::Sender::new(State { phase: Phase::Opening, released: None, notice }))
    }

    pub(super) fn phase(&self) -> Phase {
        self.0.borrow().phase.clone()
    }

    pub(super) fn is_released(&self) -> bool {
        self.0.borrow().released.is_some()
    }

    pub(super) async fn reaches(&self, is_reached: impl Fn(&Phase) -> bool) -> Phase {
        let mut changes = self.0.subscribe();
        changes.wait_for(|state| is_reached(&state.phase)).await.map_or(Phase::Closed, |state| state.phase.clone())
    }

    pub(super) async fn released(&self) -> Result<()> {
        let mut changes = self.0.subscribe();
        let state = changes.wait_for(|state| state.released.is_some()).await;
        state.ok().and_then(|state| state.released.clone()).unwrap_or(Ok(()))
    }

    /// Moves a live browser to the next phase. One that has already ended stays as it is.
    pub(super) fn advance(&self, next: impl FnOnce() -> Option<Phase>) -> bool {
        self.0.send_if_modified(|state| {
            state.phase.is_live().then(next).flatten().map(|next| state.phase = next).is_some()
        })
    }

    /// Ends a browser that has been idle for so long. A caller counts itself before it looks at the phase, so it
    /// either prevents this or sees it.
    pub(super) fn end_if_idle(&self, usage: &Usage, limit: Duration, kept: &Kept) -> bool {
        self.advance(|| (usage.idle_time() >= limit).then(|| Phase::after_idleness(kept)))
    }

    pub(super) fn close(&self) {
        self.0.send_modify(|state| state.phase = Phase::Closed);
    }

    pub(super) fn take_notice(&self) -> Option<String> {
        let mut notice = None;
        self.0.send_if_modified(|state| {
            notice = state.notice.take();
            false
        });
        notice
    }
}

pub(super) struct Keeper {
    pub(super) life: Life,
    pub(super) usage: Arc<Usage>,
    pub(super) kept: Kept,
    pub(super) idle_timeout: Duration,
    /// The log of the session that this one is a part of.
    pub(super) whole_events: Option<Arc<EventLog>>,
}

impl Keeper {
    pub(super) async fn keep(self, backend: Arc<dyn BrowserBackend>, spec: SessionSpec, predecessor: Option<Life>) {
        // The browser before may still be saving its state, or hold a profile or a paid seat.
        if let Some(predecessor) = predecessor {
            let _ = predecessor.released().await;
        }

        let session: Arc<dyn BrowserSession> = match backend.open(spec).await {
            Ok(session) => session.into(),
            Err(error) => {
                self.life.advance(|| Some(Phase::FailedToOpen(error)));
                return;
            }
        };
        let relay = self.whole_events.as_deref().map(|log| (session.subscribe(EventFilter::new()), log));
        self.life.advance(|| Some(Phase::Open(session.clone())));
        tracing::debug!(provider = backend.id(), "session opened");

        tokio::select! {
            _ = self.life.reaches(|phase| !phase.is_live()) => {}
            () = self.end_when_idle() => {}
            loss = session.lost() => { self.life.advance(|| Some(Phase::Lost(loss))); }
            () = relay_events(relay) => {}
        }
        let release = if matches!(self.life.phase(), Phase::Closed) { session.close() } else { session.suspend() };
        let released = timeout(CLOSE_TIMEOUT, release).await.unwrap_or_else(|_| {
            Err(Error::new(ErrorCode::Timeout, "The browser did not close in time", "Check that it has ended"))
        });
        drop(session);
        tracing::debug!(provider = backend.id(), error = ?released.as_ref().err().map(Error::code), "session released");
        self.life.0.send_modify(|state| state.released = Some(released));
    }

    async fn end_when_idle(&self) {
        while self.life.phase().is_live() {
            self.usage.idle_for(self.idle_timeout).await;
            self.life.end_if_idle(&self.usage, self.idle_timeout, &self.kept);
        }
    }
}

/// Passes a part's events on to the whole. It never resolves.
async fn relay_events(relay: Option<(Events, &EventLog)>) {
    if let Some((mut events, log)) = relay {
        while let Some(delivery) = events.next().await {
            match delivery {
                Delivery::Item(event) => log.record(event),
                Delivery::Missed(count) => log.skip(count),
            }
        }
    }
    std::future::pending().await
}

/// Leaves nobody waiting if the task ends early: a failed opening, a panic, or runtime shutdown.
impl Drop for Keeper {
    fn drop(&mut self) {
        if self.life.advance(|| Some(Phase::Lost(Error::lost("was abandoned by its backend")))) {
            // There may be no runtime left to close the session on.
            self.kept.clear();
        }
        self.life.0.send_modify(|state| _ = state.released.get_or_insert(Ok(())));
    }
}
