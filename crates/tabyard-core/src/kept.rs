//! What a backend keeps for a session from one browser to the next.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

type Value = Arc<dyn Any + Send + Sync>;

/// One value of the backend's that outlives the session's browser. It is dropped when the session is closed.
///
/// A session whose backend has put something here sleeps when it is idle, and any call wakes it by opening it
/// again. Any other is lost when it is idle.
#[derive(Clone, Default)]
pub struct Kept(Arc<Mutex<Option<Value>>>);

impl Kept {
    /// What an earlier browser of this session has left.
    pub fn get<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        self.value().clone()?.downcast().ok()
    }

    /// Replaces what is kept.
    pub fn set<T: Any + Send + Sync>(&self, value: Arc<T>) {
        let earlier = self.value().replace(value);
        drop(earlier);
    }

    /// Drops what is kept, once no later browser can use it.
    pub fn clear(&self) {
        let earlier = self.value().take();
        drop(earlier);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.value().is_none()
    }

    /// Dropping the value may block, as when it releases something at a server.
    pub(crate) async fn forget(&self) {
        let value = self.value().take();
        if value.is_some() {
            let _ = tokio::task::spawn_blocking(|| drop(value)).await;
        }
    }

    fn value(&self) -> MutexGuard<'_, Option<Value>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Kept {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kept").finish_non_exhaustive()
    }
}
