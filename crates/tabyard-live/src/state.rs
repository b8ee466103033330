//! What a view's connections share.

use std::sync::Arc;
use std::time::Duration;

use tabyard_core::{Browser, Result, Secret};
use tabyard_tools::{Activity, Toolbox};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

use crate::Options;

pub(crate) const MOST_VIEWERS: usize = 8;
/// Nothing announces that a session has opened or closed.
pub(crate) const POLL: Duration = Duration::from_millis(250);

type Toolboxes = Box<dyn Fn() -> Vec<Toolbox> + Send + Sync>;

pub(crate) struct ViewState {
    pub(crate) token: Secret,
    pub(crate) options: Options,
    pub(crate) has_ended: watch::Sender<bool>,
    toolboxes: Toolboxes,
    permits: Arc<Semaphore>,
}

/// A session that can be watched.
pub(crate) struct WatchedSession {
    pub(crate) browser: Browser,
    pub(crate) activity: Activity,
}

impl ViewState {
    pub(crate) fn new(toolboxes: Toolboxes, options: Options) -> Result<Self> {
        let permits = Arc::new(Semaphore::new(MOST_VIEWERS));
        Ok(Self { token: Secret::random()?, options, has_ended: watch::Sender::new(false), toolboxes, permits })
    }

    pub(crate) fn permit(&self) -> Option<OwnedSemaphorePermit> {
        self.permits.clone().try_acquire_owned().ok()
    }

    pub(crate) fn has_viewers(&self) -> bool {
        self.permits.available_permits() < MOST_VIEWERS
    }

    pub(crate) fn open_sessions(&self) -> Vec<WatchedSession> {
        let sessions_of = |toolbox: Toolbox| {
            toolbox
                .open_sessions()
                .into_iter()
                .map(move |browser| WatchedSession { activity: toolbox.activity(&browser), browser })
        };
        (self.toolboxes)().into_iter().flat_map(sessions_of).collect()
    }
}

impl WatchedSession {
    pub(crate) fn name(&self) -> &str {
        &self.browser.scope().session
    }
}
