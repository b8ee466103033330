//! The task that owns one browser: it opens it, waits, and releases it.
//!
//! Callers only watch that task's state, so a caller that gives up can neither abort an opening nor cause a
//! second one.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use crate::action::{Emulate, Emulation};
use crate::browser::emulation::blame_settings;
use crate::event::{Delivery, EventFilter, EventLog, Events};
use crate::idle::IdleClock;
use crate::{
    Browser, BrowserBackend, BrowserSession, CallOptions, Error, ErrorCode, Kept, Request, Result, SessionSpec,
};

const CLOSE_TIMEOUT: Duration = Duration::from_secs(60);

/// The state of one browser from its opening to its release, which callers watch and may advance.
#[derive(Clone)]
pub(super) struct Lifecycle(watch::Sender<State>);

struct State {
    phase: Phase,
    /// Set once the backend holds no browser for it.
    released: Option<Result<()>>,
    /// What the next reply must say of the opening.
    notices: Vec<String>,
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

impl Lifecycle {
    pub(super) fn opening(notice: Option<String>) -> Self {
        Self(watch::Sender::new(State { phase: Phase::Opening, released: None, notices: Vec::from_iter(notice) }))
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

    /// Moves a live browser to the next phase. A browser that has ended stays as it is.
    pub(super) fn advance(&self, next: impl FnOnce() -> Option<Phase>) -> bool {
        self.0.send_if_modified(|state| {
            state.phase.is_live().then(next).flatten().map(|next| state.phase = next).is_some()
        })
    }

    /// Ends a browser that has been idle for so long. A caller counts itself before it looks at the phase, so it
    /// either prevents this or sees it.
    pub(super) fn end_if_idle(&self, idle_clock: &IdleClock, limit: Duration, kept: &Kept) -> bool {
        self.advance(|| (idle_clock.idle_time() >= limit).then(|| Phase::after_idleness(kept)))
    }

    pub(super) fn close(&self) {
        self.0.send_modify(|state| state.phase = Phase::Closed);
    }

    pub(super) fn take_notices(&self) -> Vec<String> {
        let mut notices = Vec::new();
        self.0.send_if_modified(|state| {
            notices.append(&mut state.notices);
            false
        });
        notices
    }
}

pub(super) struct OwnerTask {
    pub(super) lifecycle: Lifecycle,
    pub(super) idle_clock: Arc<IdleClock>,
    pub(super) kept: Kept,
    pub(super) idle_timeout: Duration,
    pub(super) emulation: Emulation,
    /// The parent session's log, if this is an inner session.
    pub(super) parent_events: Option<Arc<EventLog>>,
}

impl OwnerTask {
    pub(super) async fn run(self, backend: Arc<dyn BrowserBackend>, spec: SessionSpec, predecessor: Option<Lifecycle>) {
        // The browser before may still be saving its state, or hold a profile or a paid seat.
        if let Some(predecessor) = predecessor {
            let _ = predecessor.released().await;
        }

        let session: Arc<dyn BrowserSession> = match self.open(&*backend, spec).await {
            Ok(session) => session.into(),
            Err(error) => {
                self.lifecycle.advance(|| Some(Phase::FailedToOpen(error)));
                return;
            }
        };
        let relay = self.parent_events.as_deref().map(|log| (session.subscribe(EventFilter::new()), log));
        self.lifecycle.advance(|| Some(Phase::Open(session.clone())));
        tracing::debug!(provider = backend.id(), "session opened");

        tokio::select! {
            _ = self.lifecycle.reaches(|phase| !phase.is_live()) => {}
            () = self.end_when_idle() => {}
            loss = session.lost() => { self.lifecycle.advance(|| Some(Phase::Lost(loss))); }
            () = copy_events(relay) => {}
        }
        let release = if matches!(self.lifecycle.phase(), Phase::Closed) { session.close() } else { session.suspend() };
        let released = timeout(CLOSE_TIMEOUT, release).await.unwrap_or_else(|_| {
            Err(Error::new(ErrorCode::Timeout, "The browser did not close in time", "Check that it has ended"))
        });
        drop(session);
        tracing::debug!(provider = backend.id(), error = ?released.as_ref().err().map(Error::code), "session released");
        self.lifecycle.0.send_modify(|state| state.released = Some(released));
    }

    /// A session that wakes has kept what it emulates. A new one is given the settings' before its first call.
    async fn open(&self, backend: &dyn BrowserBackend, spec: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        if self.emulation == Emulation::default() || !self.kept.is_empty() {
            return backend.open(spec).await;
        }
        let action = Emulate::new(self.emulation.clone()).into();
        backend.capabilities().admit(&action, backend.id()).map_err(blame_settings)?;
        let session = backend.open(spec).await?;
        let deadline = Instant::now() + Browser::DEFAULT_TIMEOUT;
        match session.perform(Request { tab: None, deadline, action, options: CallOptions::new() }).await {
            Ok(outcome) => {
                self.lifecycle.0.send_modify(|state| state.notices.extend(outcome.notices));
                Ok(session)
            }
            Err(error) => {
                let _ = timeout(CLOSE_TIMEOUT, session.close()).await;
                self.kept.forget().await;
                Err(blame_settings(error))
            }
        }
    }

    async fn end_when_idle(&self) {
        while self.lifecycle.phase().is_live() {
            self.idle_clock.idle_for(self.idle_timeout).await;
            self.lifecycle.end_if_idle(&self.idle_clock, self.idle_timeout, &self.kept);
        }
    }
}

/// Copies an inner session's events to its parent's log. It never resolves.
async fn copy_events(relay: Option<(Events, &EventLog)>) {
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
impl Drop for OwnerTask {
    fn drop(&mut self) {
        if self.lifecycle.advance(|| Some(Phase::Lost(Error::lost("was abandoned by its backend")))) {
            // There may be no runtime left to close the session on.
            self.kept.clear();
        }
        self.lifecycle.0.send_modify(|state| _ = state.released.get_or_insert(Ok(())));
    }
}
