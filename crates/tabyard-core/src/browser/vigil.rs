//! Sessions that must not be released as idle, although no call is running.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::Scope;

/// Keeps a session from being idle, until it is dropped.
#[derive(Debug, Clone)]
#[must_use]
pub struct Vigil {
    _alive: Arc<()>,
}

#[derive(Clone, Default)]
pub(super) struct Vigils(Arc<Mutex<HashMap<Scope, Weak<()>>>>);

impl Vigils {
    pub(super) fn begin(&self, scope: &Scope) -> Vigil {
        let mut all = self.all();
        all.retain(|_, vigil| vigil.strong_count() > 0);
        let alive = all.get(&scope.identity()).and_then(Weak::upgrade).unwrap_or_default();
        all.insert(scope.identity(), Arc::downgrade(&alive));
        Vigil { _alive: alive }
    }

    pub(super) fn cover(&self, scope: &Scope) -> bool {
        self.all().get(&scope.identity()).is_some_and(|vigil| vigil.strong_count() > 0)
    }

    fn all(&self) -> MutexGuard<'_, HashMap<Scope, Weak<()>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
