//! When sessions open and when they are released.
//!
//! Each browser has a task of its own that opens it, waits and closes it. Callers only watch that
//! task's state, so a caller that gives up can neither abort an opening nor cause a second one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use super::vigil::Vigils;
use crate::event::{Delivery, EventFilter, EventLog, Events};
use crate::{
    BrowserBackend, BrowserSession, DialogPolicy, Error, ErrorCode, Outcome, Policy, RefCounter, Request, Result,
    Scope, SessionSpec,
};

const CLOSE_TIMEOUT: Duration = Duration::from_secs(60);
/// An ended session keeps its count of refs and the news of its loss, until there are this many sessions.
pub(super) const MOST_REMEMBERED: usize = 4096;
const LONGEST_NAME: usize = 100;

/// What a call does on finding that its session's browser is gone.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum IfLost {
    Fail,
    Restart,
}

/// On whose behalf a call is made, and until when.
#[derive(Clone, Copy)]
pub(crate) struct Caller<'a> {
    pub(crate) scope: &'a Scope,
    pub(crate) policy: &'a Arc<Policy>,
    pub(crate) deadline: Instant,
}

/// How sessions are kept.
#[derive(Clone)]
pub(crate) struct Terms {
    pub(crate) idle_timeout: Duration,
    pub(crate) max_sessions: usize,
    pub(crate) dialogs: DialogPolicy,
    /// The session that these are a part of.
    pub(crate) whole: Option<Whole>,
}

/// What the parts of one session share.
#[derive(Clone, Default)]
pub(crate) struct Whole {
    pub(crate) refs: RefCounter,
    pub(crate) events: Arc<EventLog>,
}

/// Whether a scope has a browser.
pub(crate) enum Standing {
    Unopened,
    Live,
    Lost(Error),
}

pub(super) struct Sessions {
    pub(super) backend: Arc<dyn BrowserBackend>,
    pub(super) terms: Terms,
    pub(super) vigils: Vigils,
    slots: Mutex<HashMap<Scope, Slot>>,
}

/// What a scope keeps from one browser to the next.
struct Slot {
    refs: RefCounter,
    life: Life,
}

/// One browser, from opening to release.
type Life = watch::Sender<State>;

struct State {
    phase: Phase,
    /// What one browser's caller has opened is not open to the next.
    policy: Arc<Policy>,
    running_calls: usize,
    /// Set once the backend holds nothing more for it.
    released: Option<Result<()>>,
    /// Why the browser before this one was lost, until a reply has said so.
    unreported_loss: Option<Error>,
}

#[derive(Clone)]
enum Phase {
    Opening,
    Open(Arc<dyn BrowserSession>),
    FailedToOpen(Error),
    Lost(Error),
    Closed,
}

impl Phase {
    fn is_live(&self) -> bool {
        matches!(self, Self::Opening | Self::Open(_))
    }
}

impl Sessions {
    pub(super) fn new(backend: Arc<dyn BrowserBackend>, terms: Terms) -> Self {
        Self { backend, terms, vigils: Vigils::default(), slots: Mutex::default() }
    }

    pub(super) fn standing(&self, scope: &Scope) -> Standing {
        match self.phase(scope) {
            Some(Phase::Opening | Phase::Open(_)) => Standing::Live,
            Some(Phase::Lost(loss)) => Standing::Lost(loss),
            Some(Phase::FailedToOpen(_) | Phase::Closed) | None => Standing::Unopened,
        }
    }

    /// The scope's session if that is open. Using it does not count as a call.
    pub(super) fn peek(&self, scope: &Scope) -> Result<Option<Arc<dyn BrowserSession>>> {
        match self.phase(scope) {
            Some(Phase::Open(session)) => Ok(Some(session)),
            Some(Phase::Lost(loss)) => Err(loss),
            _ => Ok(None),
        }
    }

    fn phase(&self, scope: &Scope) -> Option<Phase> {
        self.slots().get(&scope.identity()).map(|slot| slot.life.borrow().phase.clone())
    }

    pub(super) fn remembers(&self, scope: &Scope) -> bool {
        self.slots().contains_key(scope)
    }

    pub(super) fn live(&self) -> Vec<Scope> {
        let slots = self.slots();
        slots.iter().filter(|(_, slot)| slot.life.borrow().phase.is_live()).map(|(scope, _)| scope.clone()).collect()
    }

    pub(super) fn policy(&self, scope: &Scope) -> Option<Arc<Policy>> {
        let slots = self.slots();
        let state = slots.get(&scope.identity())?.life.borrow();
        state.phase.is_live().then(|| state.policy.clone())
    }

    /// Resolves if the browser that the scope has now is lost.
    pub(super) async fn lost(&self, scope: &Scope) -> Error {
        let changes = self.slots().get(&scope.identity()).map(|slot| slot.life.subscribe());
        if let Some(mut changes) = changes
            && let Ok(Phase::Lost(loss)) =
                changes.wait_for(|state| !state.phase.is_live()).await.map(|state| state.phase.clone())
        {
            return loss;
        }
        std::future::pending().await
    }

    /// The scope's open session, which is not idle while the lease lives.
    pub(super) async fn lease(&self, caller: Caller<'_>, if_lost: IfLost) -> Result<Lease> {
        let scope = caller.scope;
        if scope.session.is_empty() || scope.session.len() > LONGEST_NAME || scope.session.contains(char::is_control) {
            return Err(Error::invalid(
                format!("{:?} is not a session name", scope.session),
                format!("Give 1 to {LONGEST_NAME} bytes of text without control characters"),
            ));
        }
        let activity = self.join_or_start(caller, if_lost)?;
        let mut changes = activity.0.subscribe();
        let policy = changes.borrow().policy.clone();
        let opened = changes.wait_for(|state| !matches!(state.phase, Phase::Opening)).await;
        match opened.map_or(Phase::Closed, |state| state.phase.clone()) {
            Phase::Open(session) => Ok(Lease { session, policy, activity }),
            Phase::FailedToOpen(error) | Phase::Lost(error) => Err(error),
            Phase::Opening | Phase::Closed => Err(Error::new(
                ErrorCode::SessionLost,
                "The session was closed meanwhile",
                "Call again to open a new one",
            )),
        }
    }

    fn join_or_start(&self, Caller { scope, policy, deadline }: Caller<'_>, if_lost: IfLost) -> Result<Activity> {
        let mut slots = self.slots();
        if slots.len() >= MOST_REMEMBERED && !slots.contains_key(&scope.identity()) {
            slots.retain(|_, slot| slot.life.borrow().released.is_none());
        }
        let previous = slots.get(&scope.identity());
        let mut unreported_loss = None;
        if let Some(Slot { life, .. }) = previous {
            // Counted first, so that a session found live below cannot be released as idle after all.
            let activity = Activity::begin(life);
            let phase = life.borrow().phase.clone();
            match phase {
                Phase::Opening | Phase::Open(_) => return Ok(activity),
                Phase::Lost(loss) if if_lost == IfLost::Fail => return Err(loss),
                Phase::Lost(loss) => unreported_loss = Some(loss),
                Phase::FailedToOpen(_) | Phase::Closed => {}
            }
        }
        let most = self.terms.max_sessions;
        if slots.values().filter(|slot| slot.life.borrow().phase.is_live()).count() >= most {
            let hint = "Use one of them, wait until one is idle, or raise `max_sessions`";
            return Err(Error::new(
                ErrorCode::QuotaExceeded,
                format!("{most} sessions are open, which is the limit"),
                hint,
            ));
        }
        let shared_refs = self.terms.whole.as_ref().map(|whole| &whole.refs);
        let refs = previous.map(|slot| &slot.refs).or(shared_refs).cloned().unwrap_or_default();
        let policy = Arc::new(policy.for_new_session());
        let life = Life::new(State {
            phase: Phase::Opening,
            policy: policy.clone(),
            running_calls: 0,
            released: None,
            unreported_loss,
        });
        let activity = Activity::begin(&life);
        let spec =
            SessionSpec { scope: scope.clone(), policy, dialogs: self.terms.dialogs, refs: refs.clone(), deadline };
        let keeper =
            Keeper { life: life.clone(), terms: self.terms.clone(), scope: scope.clone(), vigils: self.vigils.clone() };
        tokio::spawn(keeper.keep(self.backend.clone(), spec, previous.map(|slot| slot.life.clone())));
        slots.insert(scope.identity(), Slot { refs, life });
        Ok(activity)
    }

    /// Closes one scope's session or all, and waits for their release.
    pub(super) async fn close(&self, only: Option<&Scope>) -> Result<()> {
        let mut result = Ok(());
        for life in self.mark_closed(only) {
            result = result.and(released(&life).await);
        }
        result
    }

    fn mark_closed(&self, only: Option<&Scope>) -> Vec<Life> {
        let only = only.map(Scope::identity);
        let slots = self.slots();
        let chosen = slots.iter().filter(|(scope, _)| only.as_ref().is_none_or(|only| only == *scope));
        let lives: Vec<_> = chosen.map(|(_, slot)| slot.life.clone()).collect();
        lives.iter().for_each(|life| life.send_modify(|state| state.phase = Phase::Closed));
        lives
    }

    fn slots(&self) -> MutexGuard<'_, HashMap<Scope, Slot>> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Sessions {
    fn drop(&mut self) {
        self.mark_closed(None);
    }
}

async fn released(life: &Life) -> Result<()> {
    let mut changes = life.subscribe();
    let state = changes.wait_for(|state| state.released.is_some()).await;
    state.ok().and_then(|state| state.released.clone()).unwrap_or(Ok(()))
}

/// Moves a live browser to the next phase. One that has already ended stays as it is.
fn advance(life: &Life, next: impl FnOnce(&State) -> Option<Phase>) {
    life.send_if_modified(|state| {
        let next = state.phase.is_live().then(|| next(state)).flatten();
        next.map(|next| state.phase = next).is_some()
    });
}

/// The task that owns one browser.
struct Keeper {
    life: Life,
    terms: Terms,
    scope: Scope,
    vigils: Vigils,
}

impl Keeper {
    async fn keep(self, backend: Arc<dyn BrowserBackend>, spec: SessionSpec, predecessor: Option<Life>) {
        // The browser before may still hold a profile or a paid seat.
        if let Some(predecessor) = predecessor {
            let _ = released(&predecessor).await;
        }
        let session: Arc<dyn BrowserSession> = match backend.open(spec).await {
            Ok(session) => session.into(),
            Err(error) => return advance(&self.life, |_| Some(Phase::FailedToOpen(error))),
        };
        let relay = self.terms.whole.as_ref().map(|whole| (session.subscribe(EventFilter::new()), &*whole.events));
        advance(&self.life, |_| Some(Phase::Open(session.clone())));
        tracing::debug!(provider = backend.id(), "session opened");

        tokio::select! {
            () = self.until_closed_or_idle() => {}
            loss = session.lost() => advance(&self.life, |_| Some(Phase::Lost(loss))),
            () = relay_events(relay) => {}
        }
        let closed = timeout(CLOSE_TIMEOUT, session.close()).await.unwrap_or_else(|_| {
            Err(Error::new(ErrorCode::Timeout, "The browser did not close in time", "Check that it has ended"))
        });
        drop(session);
        tracing::debug!(provider = backend.id(), error = ?closed.as_ref().err().map(Error::code), "session released");
        self.life.send_modify(|state| state.released = Some(closed));
    }

    async fn until_closed_or_idle(&self) {
        let mut changes = self.life.subscribe();
        while changes.borrow_and_update().phase.is_live() {
            // Every call's start and end is a change, so silence means idleness or one long call.
            if timeout(self.terms.idle_timeout, changes.changed()).await.is_err() && !self.vigils.cover(&self.scope) {
                let fate = format!("was released after {} s without a call", self.terms.idle_timeout.as_secs_f32());
                advance(&self.life, |state| (state.running_calls == 0).then(|| Phase::Lost(Error::lost(fate))));
            }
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
        advance(&self.life, |_| Some(Phase::Lost(Error::lost("was abandoned by its backend"))));
        self.life.send_modify(|state| {
            state.released.get_or_insert(Ok(()));
        });
    }
}

/// Counts as a running call while it lives.
struct Activity(Life);

impl Activity {
    fn begin(life: &Life) -> Self {
        life.send_modify(|state| state.running_calls += 1);
        Self(life.clone())
    }
}

impl Drop for Activity {
    fn drop(&mut self) {
        self.0.send_modify(|state| state.running_calls -= 1);
    }
}

pub(super) struct Lease {
    pub(super) session: Arc<dyn BrowserSession>,
    pub(super) policy: Arc<Policy>,
    activity: Activity,
}

impl Lease {
    pub(super) async fn perform(&self, request: Request) -> Result<Outcome> {
        let life = &self.activity.0;
        let mut outcome = self.session.perform(request).await.inspect_err(|error| {
            advance(life, |_| error.ends_session().then(|| Phase::Lost(error.for_later_calls())));
        })?;
        life.send_modify(|state| {
            let notice = state.unreported_loss.take().map(|loss| format!("{} A new one was started.", loss.message()));
            outcome.notices.splice(0..0, notice);
        });
        Ok(outcome)
    }
}
