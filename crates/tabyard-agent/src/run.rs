//! A handle on a run.

use tabyard_core::Browser;
use tokio::sync::watch;

use crate::{Entry, Report};

/// A run that has been started. It is aborted when the last clone is dropped before its end.
#[derive(Debug, Clone)]
pub struct Run {
    pub(crate) id: String,
    pub(crate) browser: Option<Browser>,
    pub(crate) status: watch::Receiver<Status>,
    pub(crate) aborted: watch::Sender<bool>,
}

/// A run at one moment.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Status {
    /// How far it is.
    pub phase: Phase,
    /// Its steps so far. The last may still be running.
    pub history: Vec<Entry>,
    /// Its result, once it has ended.
    pub report: Option<Report>,
}

/// How far a run is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// It has only just been started.
    #[default]
    Starting,
    /// It waits behind this many others.
    Queued(usize),
    /// It is taking steps.
    Running,
    /// A person has control, or is asked for help. Its clock keeps going.
    Paused,
    /// It has ended, and its page stays open for someone who watches.
    Held,
    /// It has ended, and its browser is released.
    Over,
}

impl Run {
    /// Its name, which is also that of its session.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Its session, unless no provider could be resolved.
    pub fn browser(&self) -> Option<&Browser> {
        self.browser.as_ref()
    }

    /// How it stands now.
    pub fn status(&self) -> Status {
        self.status.borrow().clone()
    }

    /// Waits until it has changed since this handle last asked. `None` once it never will again.
    pub async fn changed(&mut self) -> Option<Status> {
        self.status.changed().await.ok().map(|()| self.status.borrow_and_update().clone())
    }

    /// Ends it as soon as can be. A step that is running may or may not have happened.
    pub fn abort(&self) {
        self.aborted.send_replace(true);
    }

    /// Waits for its result. By then its browser is released, unless someone is watching.
    pub async fn finished(&self) -> Report {
        let mut status = self.status.clone();
        let ended = status.wait_for(|status| status.report.is_some()).await;
        ended.ok().and_then(|status| status.report.clone()).expect("a run's task leaves a report however it ends")
    }

    /// Waits until its browser is released.
    pub async fn released(&self) {
        let _ = self.status.clone().wait_for(|status| status.phase == Phase::Over).await;
    }
}
