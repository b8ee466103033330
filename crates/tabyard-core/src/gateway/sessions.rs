//! A backend's sessions: when each gets a browser, and what it keeps from one to the next.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;

use super::owner_task::{Lifecycle, OwnerTask, Phase};
use crate::action::Emulation;
use crate::action::rules::SessionUse;
use crate::event::EventLog;
use crate::idle::{IdleClock, IdleClocks, InUse, KeepOpenGuard};
use crate::internal::lock;
use crate::{
    BrowserBackend, BrowserSession, DialogPolicy, Error, ErrorCode, Kept, Outcome, Policy, RefCounter, Request, Result,
    Scope, SessionSecrets, SessionSpec,
};

/// Past this many sessions, those without a browser are forgotten: first all that keep nothing, then the oldest.
const MOST_REMEMBERED: usize = 4096;
const LONGEST_NAME: usize = 100;
/// Short, since a hosted browser is paid for. At `max_sessions`, any browser that is idle for this long is released.
const HOSTED_IDLE_TIMEOUT: Duration = Duration::from_secs(120);
const LOCAL_IDLE_TIMEOUT: Duration = Duration::from_hours(1);

/// On whose behalf a call is made, and until when.
#[derive(Clone, Copy)]
pub(crate) struct CallContext<'a> {
    pub(crate) scope: &'a Scope,
    pub(crate) policy: &'a Arc<Policy>,
    pub(crate) deadline: Instant,
    pub(crate) options: crate::CallOptions,
}

/// The settings that hold for every session of a gateway.
#[derive(Clone)]
pub(crate) struct SessionOptions {
    /// By default it depends on where the backend's browsers run.
    pub(crate) idle_timeout: Option<Duration>,
    pub(crate) max_sessions: usize,
    pub(crate) dialogs: DialogPolicy,
    /// What each new session emulates.
    pub(crate) emulation: Emulation,
    /// Set if these are the inner sessions of another session.
    pub(crate) parent: Option<ParentSession>,
}

/// The state of a session that is served by inner sessions: the two sides of the hybrid router, or a lent one.
#[derive(Debug, Clone, Default)]
pub struct ParentSession {
    /// The source of every inner session's refs.
    pub refs: RefCounter,
    pub(crate) secrets: SessionSecrets,
    /// The log that every inner session's events are copied to.
    pub events: Arc<EventLog>,
    /// Shared, so that work in one inner session keeps the others awake.
    pub(crate) idle_clock: Arc<IdleClock>,
}

/// Whether a scope has a browser.
pub(crate) enum SessionStatus {
    Unopened,
    Live,
    Asleep,
    Lost(Error),
}

pub(crate) struct Sessions {
    pub(crate) backend: Arc<dyn BrowserBackend>,
    pub(crate) options: SessionOptions,
    idle_clocks: IdleClocks,
    slots: Mutex<HashMap<Scope, Slot>>,
}

/// A scope's latest browser, and what outlives it.
#[derive(Clone)]
struct Slot {
    lifecycle: Lifecycle,
    refs: RefCounter,
    /// Secrets outlast even a close, since a profile may show them again.
    secrets: SessionSecrets,
    idle_clock: Arc<IdleClock>,
    /// The session's own policy, with the private addresses that its caller has opened.
    policy: Arc<Policy>,
    kept: Kept,
}

impl Slot {
    /// Whether it has no browser, but state for the next one.
    fn is_sleeping(&self) -> bool {
        matches!(self.lifecycle.phase(), Phase::Asleep | Phase::Lost(_) | Phase::FailedToOpen(_))
            && !self.kept.is_empty()
    }
}

impl Sessions {
    pub(super) fn new(backend: Arc<dyn BrowserBackend>, options: SessionOptions) -> Self {
        Self { backend, options, idle_clocks: IdleClocks::default(), slots: Mutex::default() }
    }

    pub(crate) fn status(&self, scope: &Scope) -> SessionStatus {
        match self.slot(scope).map(|slot| (slot.lifecycle.phase(), slot.is_sleeping())) {
            Some((Phase::Opening | Phase::Open(_), _)) => SessionStatus::Live,
            Some((Phase::Lost(loss), _)) => SessionStatus::Lost(loss),
            Some((_, true)) => SessionStatus::Asleep,
            Some((_, false)) | None => SessionStatus::Unopened,
        }
    }

    /// The scope's session if that is open. Using it does not count as a call.
    pub(super) fn peek(&self, scope: &Scope) -> Result<Option<Arc<dyn BrowserSession>>> {
        match self.slot(scope).map(|slot| slot.lifecycle.phase()) {
            Some(Phase::Open(session)) => Ok(Some(session)),
            Some(Phase::Lost(loss)) => Err(loss),
            _ => Ok(None),
        }
    }

    fn slot(&self, scope: &Scope) -> Option<Slot> {
        lock(&self.slots).get(&scope.identity()).cloned()
    }

    pub(crate) fn live(&self) -> Vec<Scope> {
        lock(&self.slots)
            .iter()
            .filter(|(_, slot)| slot.lifecycle.phase().is_live())
            .map(|(scope, _)| scope.clone())
            .collect()
    }

    pub(crate) fn sleeping(&self) -> Vec<(Scope, Duration)> {
        let slots = lock(&self.slots);
        let sleeping = slots.iter().filter(|(_, slot)| slot.is_sleeping());
        sleeping.map(|(scope, slot)| (scope.clone(), slot.idle_clock.idle_time())).collect()
    }

    pub(crate) fn policy(&self, scope: &Scope) -> Option<Arc<Policy>> {
        self.slot(scope).filter(|slot| slot.lifecycle.phase().is_live() || slot.is_sleeping()).map(|slot| slot.policy)
    }

    /// Empty for a scope that has never had a browser.
    pub(crate) fn secrets(&self, scope: &Scope) -> SessionSecrets {
        self.slot(scope).map(|slot| slot.secrets).unwrap_or_default()
    }

    pub(crate) fn keep_open(&self, scope: &Scope) -> KeepOpenGuard {
        self.idle_clock(scope).keep_open()
    }

    fn idle_clock(&self, scope: &Scope) -> Arc<IdleClock> {
        self.options.parent.as_ref().map_or_else(|| self.idle_clocks.of(scope), |parent| parent.idle_clock.clone())
    }

    /// The scope's session, which is opened or woken if need be.
    pub(super) async fn acquire(&self, context: CallContext<'_>, session_use: SessionUse) -> Result<SessionInUse> {
        let scope = context.scope;
        if scope.session.is_empty() || scope.session.len() > LONGEST_NAME || scope.session.contains(char::is_control) {
            return Err(Error::invalid(
                format!("{:?} is not a session name", scope.session),
                format!("Give 1 to {LONGEST_NAME} bytes of text without control characters"),
            ));
        }
        let in_use = self.idle_clock(scope).begin();
        let Slot { lifecycle, policy, secrets, .. } = self.join_or_start(context, session_use)?;
        match lifecycle.reaches(|phase| !matches!(phase, Phase::Opening)).await {
            Phase::Open(session) => Ok(SessionInUse { session, policy, secrets, lifecycle, _in_use: in_use }),
            Phase::FailedToOpen(error) | Phase::Lost(error) => Err(error),
            Phase::Opening | Phase::Asleep | Phase::Closed => Err(Error::new(
                ErrorCode::SessionLost,
                "The session was closed meanwhile",
                "Call again to open a new one",
            )),
        }
    }

    fn join_or_start(
        &self,
        CallContext { scope, policy, deadline, .. }: CallContext<'_>,
        session_use: SessionUse,
    ) -> Result<Slot> {
        let mut slots = lock(&self.slots);
        let previous = slots.get(&scope.identity()).cloned();
        let notice = match previous.as_ref().map(|slot| (slot, slot.lifecycle.phase())) {
            Some((slot, Phase::Opening | Phase::Open(_))) => return Ok(slot.clone()),
            Some((_, Phase::Lost(loss))) if session_use != SessionUse::Restarts => return Err(loss),
            Some((slot, Phase::Lost(loss))) => {
                let empty = if slot.kept.is_empty() { ", without its cookies and storage" } else { "" };
                Some(format!("{} A new one was started{empty}.", loss.message()))
            }
            _ => None,
        };
        self.make_room(&mut slots)?;

        let (lifecycle, parent) = (Lifecycle::opening(notice), self.options.parent.clone().unwrap_or_default());
        let fresh = |refs, secrets| {
            let (idle_clock, policy) = (self.idle_clock(scope), Arc::new(policy.for_new_session()));
            Slot { lifecycle: lifecycle.clone(), refs, secrets, idle_clock, policy, kept: Kept::default() }
        };
        let slot = match previous.clone() {
            Some(slot) if slot.is_sleeping() => Slot { lifecycle: lifecycle.clone(), ..slot },
            Some(slot) => fresh(slot.refs, slot.secrets),
            None => fresh(parent.refs, parent.secrets),
        };
        let spec = SessionSpec {
            scope: scope.clone(),
            policy: slot.policy.clone(),
            dialogs: self.options.dialogs,
            refs: slot.refs.clone(),
            secrets: slot.secrets.clone(),
            kept: slot.kept.clone(),
            deadline,
            idle_clock: slot.idle_clock.clone(),
            idle_timeout: self.options.idle_timeout,
        };
        let usual = if self.backend.capabilities().hosted { HOSTED_IDLE_TIMEOUT } else { LOCAL_IDLE_TIMEOUT };
        let owner = OwnerTask {
            lifecycle,
            idle_clock: slot.idle_clock.clone(),
            kept: slot.kept.clone(),
            idle_timeout: self.options.idle_timeout.unwrap_or(usual),
            emulation: self.options.emulation.clone(),
            parent_events: self.options.parent.as_ref().map(|parent| parent.events.clone()),
        };
        tokio::spawn(owner.run(self.backend.clone(), spec, previous.map(|slot| slot.lifecycle)));
        slots.insert(scope.identity(), slot.clone());
        Ok(slot)
    }

    fn make_room(&self, slots: &mut HashMap<Scope, Slot>) -> Result<()> {
        if slots.len() >= MOST_REMEMBERED {
            let sleepers = slots.values().filter(|slot| slot.is_sleeping());
            let longest = sleepers.map(|slot| slot.idle_clock.idle_time()).max().unwrap_or_default();
            slots.retain(|_, slot| !slot.lifecycle.is_released() || slot.is_sleeping());
            if slots.len() >= MOST_REMEMBERED {
                slots.retain(|_, slot| !slot.lifecycle.is_released() || slot.idle_clock.idle_time() < longest);
            }
        }
        let live: Vec<_> = slots.values().filter(|slot| slot.lifecycle.phase().is_live()).collect();
        let makes_room = |slot: &&Slot| slot.lifecycle.end_if_idle(&slot.idle_clock, HOSTED_IDLE_TIMEOUT, &slot.kept);
        let most = self.options.max_sessions;
        if live.len() < most || live.iter().max_by_key(|slot| slot.idle_clock.idle_time()).is_some_and(makes_room) {
            return Ok(());
        }
        let hint = "Use one of them, wait until one is idle, or raise `max_sessions`";
        Err(Error::new(ErrorCode::QuotaExceeded, format!("{most} sessions are open, which is the limit"), hint))
    }

    /// Closes one scope's session or all, and waits for their release.
    pub(crate) async fn close(&self, only: Option<&Scope>) -> Result<()> {
        let mut result = Ok(());
        for slot in self.mark_closed(only) {
            result = result.and(slot.lifecycle.released().await);
            slot.kept.forget().await;
        }
        result
    }

    /// Releases the inner browsers of a parent that has gone to sleep, even if a call is already waiting to wake it.
    pub(crate) async fn suspend(&self) -> Result<()> {
        let slots: Vec<_> = lock(&self.slots).values().cloned().collect();
        let mut result = Ok(());
        for slot in slots {
            slot.lifecycle.advance(|| Some(Phase::after_idleness(&slot.kept)));
            result = result.and(slot.lifecycle.released().await);
        }
        result
    }

    fn mark_closed(&self, only: Option<&Scope>) -> Vec<Slot> {
        let only = only.map(Scope::identity);
        let slots = lock(&self.slots);
        let chosen = slots.iter().filter(|(scope, _)| only.as_ref().is_none_or(|only| only == *scope));
        chosen.map(|(_, slot)| slot.clone()).inspect(|slot| slot.lifecycle.close()).collect()
    }
}

impl Drop for Sessions {
    fn drop(&mut self) {
        self.mark_closed(None);
    }
}

/// An open session, which is not idle while this lives.
pub(super) struct SessionInUse {
    pub(super) session: Arc<dyn BrowserSession>,
    pub(super) policy: Arc<Policy>,
    pub(super) secrets: SessionSecrets,
    lifecycle: Lifecycle,
    _in_use: InUse,
}

impl SessionInUse {
    pub(super) async fn perform(&self, request: Request) -> Result<Outcome> {
        let mut outcome = self.session.perform(request).await.inspect_err(|error| {
            self.lifecycle.advance(|| error.ends_session().then(|| Phase::Lost(error.for_later_calls())));
        })?;
        outcome.notices.splice(0..0, self.lifecycle.take_notices());
        Ok(outcome)
    }
}
