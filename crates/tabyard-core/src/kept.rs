//! What a backend keeps for a session from one browser to the next.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex};

use crate::internal::lock;

type Erased = Arc<dyn Any + Send + Sync>;

/// One value of the backend's that outlives the session's browser. It is dropped when the session is closed.
///
/// A session whose backend has put something here sleeps when it is idle, and any call wakes it by opening it
/// again. Any other is lost when it is idle.
#[derive(Clone, Default)]
pub struct Kept(Arc<Mutex<Option<Erased>>>);

impl Kept {
    /// What an earlier browser of this session has left.
    pub fn get<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        lock(&self.0).clone()?.downcast().ok()
    }

    /// Replaces what is kept.
    pub fn set<T: Any + Send + Sync>(&self, value: Arc<T>) {
        let earlier = lock(&self.0).replace(value);
        drop(earlier);
    }

    /// Drops what is kept, once no later browser can use it.
    pub fn clear(&self) {
        let earlier = lock(&self.0).take();
        drop(earlier);
    }

    pub(crate) fn is_empty(&self) -> bool {
        lock(&self.0).is_none()
    }

    /// Dropping the value may block, as when it releases something at a server.
    pub(crate) async fn forget(&self) {
        let value = lock(&self.0).take();
        if value.is_some() {
            let _ = tokio::task::spawn_blocking(|| drop(value)).await;
        }
    }
}

impl fmt::Debug for Kept {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kept").finish_non_exhaustive()
    }
}
