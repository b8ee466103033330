//! A backend's sessions: when each gets a browser, and what it keeps from one to the next.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::keeper::{Keeper, Life, Phase};
use super::usage::{InUse, KeepOpenGuard, Usage, Usages};
use crate::event::EventLog;
use crate::{
    BrowserBackend, BrowserSession, DialogPolicy, Error, ErrorCode, Kept, Outcome, Policy, RefCounter, Request, Result,
    Scope, SessionSecrets, SessionSpec,
};

/// Past this many sessions, those without a browser are forgotten: first all that keep nothing, then the oldest.
const MOST_REMEMBERED: usize = 4096;
const LONGEST_NAME: usize = 100;
/// A browser on someone else's machine is paid for. At `max_sessions`, any other gives way after as long.
const HOSTED_IDLE_TIMEOUT: Duration = Duration::from_secs(120);
const LOCAL_IDLE_TIMEOUT: Duration = Duration::from_hours(1);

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
    /// By default it depends on where the backend's browsers run.
    pub(crate) idle_timeout: Option<Duration>,
    pub(crate) max_sessions: usize,
    pub(crate) dialogs: DialogPolicy,
    /// The session that these are a part of.
    pub(crate) whole: Option<Whole>,
}

/// What the parts of one session share.
#[derive(Clone, Default)]
pub(crate) struct Whole {
    pub(crate) refs: RefCounter,
    pub(crate) secrets: SessionSecrets,
    pub(crate) events: Arc<EventLog>,
    /// A part is idle only when the whole is, so that work on one does not put another to sleep.
    pub(crate) usage: Arc<Usage>,
}

/// Whether a scope has a browser.
pub(crate) enum Standing {
    Unopened,
    Live,
    Asleep,
    Lost(Error),
}

pub(super) struct Sessions {
    pub(super) backend: Arc<dyn BrowserBackend>,
    pub(super) terms: Terms,
    usages: Usages,
    slots: Mutex<HashMap<Scope, Slot>>,
}

/// A scope's latest browser, and what outlives it.
#[derive(Clone)]
struct Slot {
    life: Life,
    refs: RefCounter,
    /// They outlast even a close, since a profile may show them again.
    secrets: SessionSecrets,
    usage: Arc<Usage>,
    /// With the private addresses that the caller has opened.
    policy: Arc<Policy>,
    kept: Kept,
}

impl Slot {
    /// Whether it has no browser, but state for the next one.
    fn is_sleeping(&self) -> bool {
        matches!(self.life.phase(), Phase::Asleep | Phase::Lost(_) | Phase::FailedToOpen(_)) && !self.kept.is_empty()
    }
}

impl Sessions {
    pub(super) fn new(backend: Arc<dyn BrowserBackend>, terms: Terms) -> Self {
        Self { backend, terms, usages: Usages::default(), slots: Mutex::default() }
    }

    pub(super) fn standing(&self, scope: &Scope) -> Standing {
        match self.slot(scope).map(|slot| (slot.life.phase(), slot.is_sleeping())) {
            Some((Phase::Opening | Phase::Open(_), _)) => Standing::Live,
            Some((Phase::Lost(loss), _)) => Standing::Lost(loss),
            Some((_, true)) => Standing::Asleep,
            Some((_, false)) | None => Standing::Unopened,
        }
    }

    /// The scope's session if that is open. Using it does not count as a call.
    pub(super) fn peek(&self, scope: &Scope) -> Result<Option<Arc<dyn BrowserSession>>> {
        match self.slot(scope).map(|slot| slot.life.phase()) {
            Some(Phase::Open(session)) => Ok(Some(session)),
            Some(Phase::Lost(loss)) => Err(loss),
            _ => Ok(None),
        }
    }

    fn slot(&self, scope: &Scope) -> Option<Slot> {
        self.slots().get(&scope.identity()).cloned()
    }

    pub(super) fn live(&self) -> Vec<Scope> {
        self.slots().iter().filter(|(_, slot)| slot.life.phase().is_live()).map(|(scope, _)| scope.clone()).collect()
    }

    pub(super) fn sleeping(&self) -> Vec<(Scope, Duration)> {
        let slots = self.slots();
        let sleeping = slots.iter().filter(|(_, slot)| slot.is_sleeping());
        sleeping.map(|(scope, slot)| (scope.clone(), slot.usage.idle_time())).collect()
    }

    pub(super) fn policy(&self, scope: &Scope) -> Option<Arc<Policy>> {
        self.slot(scope).filter(|slot| slot.life.phase().is_live() || slot.is_sleeping()).map(|slot| slot.policy)
    }

    /// Empty for a scope that has never had a browser.
    pub(super) fn secrets(&self, scope: &Scope) -> SessionSecrets {
        self.slot(scope).map(|slot| slot.secrets).unwrap_or_default()
    }

    pub(super) fn keep_open(&self, scope: &Scope) -> KeepOpenGuard {
        self.usage(scope).keep_open()
    }

    fn usage(&self, scope: &Scope) -> Arc<Usage> {
        self.terms.whole.as_ref().map_or_else(|| self.usages.of(scope), |whole| whole.usage.clone())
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
        let in_use = self.usage(scope).begin();
        let Slot { life, policy, secrets, .. } = self.join_or_start(caller, if_lost)?;
        match life.reaches(|phase| !matches!(phase, Phase::Opening)).await {
            Phase::Open(session) => Ok(Lease { session, policy, secrets, life, _in_use: in_use }),
            Phase::FailedToOpen(error) | Phase::Lost(error) => Err(error),
            Phase::Opening | Phase::Asleep | Phase::Closed => Err(Error::new(
                ErrorCode::SessionLost,
                "The session was closed meanwhile",
                "Call again to open a new one",
            )),
        }
    }

    fn join_or_start(&self, Caller { scope, policy, deadline }: Caller<'_>, if_lost: IfLost) -> Result<Slot> {
        let mut slots = self.slots();
        let previous = slots.get(&scope.identity()).cloned();
        let notice = match previous.as_ref().map(|slot| (slot, slot.life.phase())) {
            Some((slot, Phase::Opening | Phase::Open(_))) => return Ok(slot.clone()),
            Some((_, Phase::Lost(loss))) if if_lost == IfLost::Fail => return Err(loss),
            Some((slot, Phase::Lost(loss))) => {
                let empty = if slot.kept.is_empty() { ", without its cookies and storage" } else { "" };
                Some(format!("{} A new one was started{empty}.", loss.message()))
            }
            _ => None,
        };
        self.make_room(&mut slots)?;

        let (life, whole) = (Life::opening(notice), self.terms.whole.clone().unwrap_or_default());
        let fresh = |refs, secrets| {
            let (usage, policy) = (self.usage(scope), Arc::new(policy.for_new_session()));
            Slot { life: life.clone(), refs, secrets, usage, policy, kept: Kept::default() }
        };
        let slot = match previous.clone() {
            Some(slot) if slot.is_sleeping() => Slot { life: life.clone(), ..slot },
            Some(slot) => fresh(slot.refs, slot.secrets),
            None => fresh(whole.refs, whole.secrets),
        };
        let spec = SessionSpec {
            scope: scope.clone(),
            policy: slot.policy.clone(),
            dialogs: self.terms.dialogs,
            refs: slot.refs.clone(),
            secrets: slot.secrets.clone(),
            kept: slot.kept.clone(),
            deadline,
            usage: slot.usage.clone(),
            idle_timeout: self.terms.idle_timeout,
        };
        let usual = if self.backend.capabilities().hosted { HOSTED_IDLE_TIMEOUT } else { LOCAL_IDLE_TIMEOUT };
        let keeper = Keeper {
            life,
            usage: slot.usage.clone(),
            kept: slot.kept.clone(),
            idle_timeout: self.terms.idle_timeout.unwrap_or(usual),
            whole_events: self.terms.whole.as_ref().map(|whole| whole.events.clone()),
        };
        tokio::spawn(keeper.keep(self.backend.clone(), spec, previous.map(|slot| slot.life)));
        slots.insert(scope.identity(), slot.clone());
        Ok(slot)
    }

    fn make_room(&self, slots: &mut HashMap<Scope, Slot>) -> Result<()> {
        if slots.len() >= MOST_REMEMBERED {
            let sleepers = slots.values().filter(|slot| slot.is_sleeping());
            let longest = sleepers.map(|slot| slot.usage.idle_time()).max().unwrap_or_default();
            slots.retain(|_, slot| !slot.life.is_released() || slot.is_sleeping());
            if slots.len() >= MOST_REMEMBERED {
                slots.retain(|_, slot| !slot.life.is_released() || slot.usage.idle_time() < longest);
            }
        }
        let live: Vec<_> = slots.values().filter(|slot| slot.life.phase().is_live()).collect();
        let gives_way = |slot: &&Slot| slot.life.end_if_idle(&slot.usage, HOSTED_IDLE_TIMEOUT, &slot.kept);
        let most = self.terms.max_sessions;
        if live.len() < most || live.iter().max_by_key(|slot| slot.usage.idle_time()).is_some_and(gives_way) {
            return Ok(());
        }
        let hint = "Use one of them, wait until one is idle, or raise `max_sessions`";
        Err(Error::new(ErrorCode::QuotaExceeded, format!("{most} sessions are open, which is the limit"), hint))
    }

    /// Closes one scope's session or all, and waits for their release.
    pub(super) async fn close(&self, only: Option<&Scope>) -> Result<()> {
        let mut result = Ok(());
        for slot in self.mark_closed(only) {
            result = result.and(slot.life.released().await);
            slot.kept.forget().await;
        }
        result
    }

    /// Releases the browsers of a whole that has gone to sleep, although a call may already be waiting to wake it.
    pub(super) async fn suspend(&self) -> Result<()> {
        let slots: Vec<_> = self.slots().values().cloned().collect();
        let mut result = Ok(());
        for slot in slots {
            slot.life.advance(|| Some(Phase::after_idleness(&slot.kept)));
            result = result.and(slot.life.released().await);
        }
        result
    }

    fn mark_closed(&self, only: Option<&Scope>) -> Vec<Slot> {
        let only = only.map(Scope::identity);
        let slots = self.slots();
        let chosen = slots.iter().filter(|(scope, _)| only.as_ref().is_none_or(|only| only == *scope));
        chosen.map(|(_, slot)| slot.clone()).inspect(|slot| slot.life.close()).collect()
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

pub(super) struct Lease {
    pub(super) session: Arc<dyn BrowserSession>,
    pub(super) policy: Arc<Policy>,
    pub(super) secrets: SessionSecrets,
    life: Life,
    _in_use: InUse,
}

impl Lease {
    pub(super) async fn perform(&self, request: Request) -> Result<Outcome> {
        let mut outcome = self.session.perform(request).await.inspect_err(|error| {
            self.life.advance(|| error.ends_session().then(|| Phase::Lost(error.for_later_calls())));
        })?;
        outcome.notices.splice(0..0, self.life.take_notice());
        Ok(outcome)
    }
}
