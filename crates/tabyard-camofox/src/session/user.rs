//! The server's user that a session is, for as long as the session lasts, asleep or not.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tabyard_core::Result;
use tabyard_engine::SessionMemory;
use tokio::time::timeout;

use super::state::erase;
use crate::api::Api;

const CLOSE_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a dropped session may hold up its thread.
const DROP_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct User {
    pub(crate) api: Api,
    pub(super) memory: Arc<SessionMemory>,
    is_erased: AtomicBool,
}

impl User {
    pub(crate) fn new(api: Api) -> Self {
        Self { api, memory: Arc::default(), is_erased: AtomicBool::new(false) }
    }

    pub(super) async fn erase(&self) -> Result<()> {
        let erased = timeout(CLOSE_TIMEOUT, erase(&self.api)).await;
        self.is_erased.store(true, Ordering::Relaxed);
        Ok(erased.map_err(|_| self.api.server().unreachable("it gave no answer"))??)
    }
}

/// The runtime may be shutting down, so the user is erased on one of its own.
impl Drop for User {
    fn drop(&mut self) {
        if *self.is_erased.get_mut() {
            return;
        }
        let erase = || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
            let api = self.api.reconnected().ok()?;
            let erased = runtime.block_on(async { timeout(DROP_TIMEOUT, erase(&api)).await });
            runtime.shutdown_background();
            erased.ok()
        };
        std::thread::scope(|scope| drop(std::thread::Builder::new().spawn_scoped(scope, erase)));
    }
}
