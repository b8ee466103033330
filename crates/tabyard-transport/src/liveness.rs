//! Notices a browser that has frozen, or a socket that stays open with nobody behind it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::time::sleep;

const TICK: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(super) struct Liveness {
    is_watched: AtomicBool,
    was_heard: AtomicBool,
    has_stopped: AtomicBool,
}

impl Liveness {
    pub(super) fn watch(&self) {
        self.is_watched.store(true, Ordering::Relaxed);
    }

    pub(super) fn note_traffic(&self) {
        self.was_heard.store(true, Ordering::Relaxed);
    }

    pub(super) fn has_stopped(&self) -> bool {
        self.has_stopped.load(Ordering::Relaxed)
    }

    /// Pings whenever an answer is awaited in silence, and resolves if `patience` then passes in silence too.
    pub(super) async fn stopped(&self, patience: Duration, is_awaited: impl Fn() -> bool, ping: impl Fn()) {
        // Ticks are counted rather than the clock read, since it may be this process that was stopped.
        let mut unanswered_for = None;
        while unanswered_for.is_none_or(|time| time < patience) {
            sleep(TICK).await;
            unanswered_for = match unanswered_for {
                _ if self.was_heard.swap(false, Ordering::Relaxed) => None,
                Some(time) => Some(time + TICK),
                None => (self.is_watched.load(Ordering::Relaxed) && is_awaited()).then(&ping).map(|()| Duration::ZERO),
            };
        }
        self.has_stopped.store(true, Ordering::Relaxed);
    }
}
