//! What a view's connections share.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::Serialize;
use tabyard_core::{Browser, Result, Secret};
use tabyard_tools::{Activity, Control, Toolbox};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

use crate::Options;

const MOST_VIEWERS: usize = 8;
/// Nothing announces that a session has opened or closed.
pub(crate) const POLL: Duration = Duration::from_millis(250);

type Toolboxes = Box<dyn Fn() -> Vec<Toolbox> + Send + Sync>;

pub(crate) struct ViewState {
    pub(crate) token: Secret,
    pub(crate) sensitive_input: AtomicBool,
    pub(crate) ending: watch::Sender<Option<Ending>>,
    toolboxes: Toolboxes,
    permits: Arc<Semaphore>,
}

/// Why a viewer's connection ends.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Ending {
    Stopped,
    Replaced,
    Full,
}

/// A session that can be watched.
pub(crate) struct WatchedSession {
    pub(crate) browser: Browser,
    pub(crate) activity: Activity,
    toolbox: Toolbox,
}

impl ViewState {
    pub(crate) fn new(toolboxes: Toolboxes, options: Options) -> Result<Self> {
        let (permits, sensitive_input) = (Arc::new(Semaphore::new(MOST_VIEWERS)), options.sensitive_input.into());
        Ok(Self { token: Secret::random()?, sensitive_input, ending: watch::Sender::new(None), toolboxes, permits })
    }

    pub(crate) fn permit(&self) -> Option<OwnedSemaphorePermit> {
        self.permits.clone().try_acquire_owned().ok()
    }

    pub(crate) fn has_viewers(&self) -> bool {
        self.permits.available_permits() < MOST_VIEWERS
    }

    pub(crate) fn toolboxes(&self) -> Vec<Toolbox> {
        (self.toolboxes)()
    }

    pub(crate) fn open_sessions(&self) -> Vec<WatchedSession> {
        let sessions_of = |toolbox: Toolbox| {
            toolbox.open_sessions().into_iter().map(move |browser| WatchedSession {
                activity: toolbox.activity(&browser),
                browser,
                toolbox: toolbox.clone(),
            })
        };
        self.toolboxes().into_iter().flat_map(sessions_of).collect()
    }

    pub(crate) fn is_asleep(&self, name: &str) -> bool {
        let toolboxes = self.toolboxes();
        let mut sleeping = toolboxes.iter().filter_map(Toolbox::browser).flat_map(Browser::sleeping_sessions);
        sleeping.any(|(scope, _)| scope.session == name)
    }

    /// Either the view's options or the session's settings may forbid it.
    pub(crate) fn allows_sensitive_input(&self, session: &WatchedSession) -> bool {
        self.sensitive_input.load(Ordering::Relaxed)
            && Options::from_config(session.toolbox.config()).is_ok_and(|options| options.sensitive_input)
    }
}

impl WatchedSession {
    pub(crate) fn name(&self) -> &str {
        &self.browser.scope().session
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.activity.subscribe().borrow().control() != Control::Agent
    }

    pub(crate) fn wants_help(&self) -> bool {
        self.activity.subscribe().borrow().help_wanted().is_some()
    }
}
