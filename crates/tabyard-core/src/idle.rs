//! Whether a session is in use, and for how long it has not been.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use crate::Scope;
use crate::internal::lock;

/// Keeps a session from being idle, until it is dropped.
#[derive(Debug, Clone)]
#[must_use]
pub struct KeepOpenGuard {
    _in_use: Arc<InUse>,
}

#[derive(Debug)]
pub(crate) struct IdleClock(watch::Sender<Users>);

#[derive(Debug)]
struct Users {
    count: usize,
    last_left: Instant,
}

#[derive(Debug)]
pub(crate) struct InUse(Arc<IdleClock>);

impl Default for IdleClock {
    fn default() -> Self {
        Self(watch::Sender::new(Users { count: 0, last_left: Instant::now() }))
    }
}

impl IdleClock {
    pub(crate) fn begin(self: &Arc<Self>) -> InUse {
        self.0.send_modify(|users| users.count += 1);
        InUse(self.clone())
    }

    pub(crate) fn keep_open(self: &Arc<Self>) -> KeepOpenGuard {
        KeepOpenGuard { _in_use: Arc::new(self.begin()) }
    }

    /// Zero while it is in use.
    pub(crate) fn idle_time(&self) -> Duration {
        let users = self.0.borrow();
        if users.count == 0 { users.last_left.elapsed() } else { Duration::ZERO }
    }

    pub(crate) async fn idle_for(&self, limit: Duration) {
        let mut changes = self.0.subscribe();
        while self.idle_time() < limit {
            let _ = timeout(limit.saturating_sub(self.idle_time()), changes.changed()).await;
        }
    }
}

impl Drop for InUse {
    fn drop(&mut self) {
        self.0.0.send_modify(|users| (users.count, users.last_left) = (users.count - 1, Instant::now()));
    }
}

/// Each scope's usage, which a guard may hold before the scope has a session.
#[derive(Default)]
pub(crate) struct IdleClocks(Mutex<HashMap<Scope, Weak<IdleClock>>>);

impl IdleClocks {
    pub(crate) fn of(&self, scope: &Scope) -> Arc<IdleClock> {
        let (mut all, scope) = (lock(&self.0), scope.identity());
        all.get(&scope).and_then(Weak::upgrade).unwrap_or_else(|| {
            let idle_clock = Arc::default();
            all.retain(|_, idle_clock| idle_clock.strong_count() > 0);
            all.insert(scope, Arc::downgrade(&idle_clock));
            idle_clock
        })
    }
}
