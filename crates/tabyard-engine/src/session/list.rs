//! The sessions of one browser.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};

use tabyard_core::internal::lock;

/// The sessions of one browser. It keeps none of them alive.
#[derive(Debug)]
pub struct SessionList<S> {
    sessions: Mutex<Vec<Weak<S>>>,
    ever_added: AtomicUsize,
}

impl<S> Default for SessionList<S> {
    fn default() -> Self {
        Self { sessions: Mutex::default(), ever_added: AtomicUsize::new(0) }
    }
}

impl<S> SessionList<S> {
    /// Adds one that has just been opened.
    pub fn add(&self, session: &Arc<S>) {
        self.ever_added.fetch_add(1, Ordering::Relaxed);
        let mut sessions = lock(&self.sessions);
        sessions.retain(|session| session.strong_count() > 0);
        sessions.push(Arc::downgrade(session));
    }

    /// Those that are still there.
    pub fn all(&self) -> Vec<Arc<S>> {
        lock(&self.sessions).iter().filter_map(Weak::upgrade).collect()
    }

    /// Whether the browser has had just one, counting those that have ended.
    pub fn has_had_only_one(&self) -> bool {
        self.ever_added.load(Ordering::Relaxed) == 1
    }
}
