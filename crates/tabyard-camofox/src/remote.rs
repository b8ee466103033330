//! One of the server's tabs, and the order in which requests reach it.
//!
//! If a request finds its page closed, the server drops all of the user's tabs. So nothing is sent to
//! a popup that has closed itself, and no tab is closed while a request is under way.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::Value;
use tabyard_core::{Error, ErrorCode, TabId};
use tabyard_engine::{Attempt, Fault};
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

use crate::api::{Api, Command, ListedTab};
use crate::fault::joined;

/// How long a request that nobody waits for may still take before it counts as stuck.
const GRACE: Duration = Duration::from_secs(1);
/// A page that is silent for this long is taken to be in an endless loop.
const UNRESPONSIVE_AFTER: Duration = Duration::from_secs(3);
const PARSE_PATIENCE: Duration = Duration::from_secs(1);

/// How a tab has ended, by itself and without the rest of its session.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ending {
    ClosedItself,
    /// It has crashed or hung.
    Failed,
}

pub(crate) struct RemoteTab {
    /// The server's id for it.
    pub(crate) id: TabId,
    pub(crate) is_popup: bool,
    pub(crate) api: Api,
    ending: OnceLock<Ending>,
    /// Held until the server has answered, even if the caller is gone. Waiting here rather than in
    /// the server's queue means that a command that was given up on never runs later.
    line: Arc<Mutex<()>>,
    /// Whether the last request was a navigation: the one kind that closing the tab ends cleanly.
    is_navigating: AtomicBool,
    is_abandoned: AtomicBool,
}

impl RemoteTab {
    pub(crate) fn new(api: Api, id: TabId, is_popup: bool) -> Self {
        let (ending, line, is_navigating, is_abandoned) = Default::default();
        Self { id, is_popup, api, ending, line, is_navigating, is_abandoned }
    }

    pub(crate) fn ending(&self) -> Option<Ending> {
        self.ending.get().copied()
    }

    pub(crate) async fn run(&self, command: Command) -> Attempt<Value> {
        let navigates = matches!(command, Command::Navigate(_));
        self.in_line(navigates, |api, id| async move { api.run(&id, command).await }).await
    }

    pub(crate) async fn screenshot(&self, full_page: bool) -> Attempt<Vec<u8>> {
        self.in_line(false, |api, id| async move { api.screenshot(&id, full_page).await }).await
    }

    async fn in_line<T, F>(&self, navigates: bool, request: impl FnOnce(Api, TabId) -> F) -> Attempt<T>
    where
        T: Send + 'static,
        F: Future<Output = Attempt<T>> + Send + 'static,
    {
        let line = self.line.clone().lock_owned().await;
        if self.is_popup && self.has_closed(self.listed().await?.as_ref()).await? {
            self.ending.get_or_init(|| Ending::ClosedItself);
            return Err(Error::new(ErrorCode::TabDestroyed, "The tab has closed itself", "Use another tab").into());
        }
        self.is_navigating.store(navigates, Ordering::Relaxed);
        let request = request(self.api.clone(), self.id.clone());
        let answer = joined(tokio::spawn(async move {
            let _line = line;
            request.await
        }))
        .await;
        if matches!(&answer, Err(Fault::Final(error)) if error.code() == ErrorCode::TabDestroyed) {
            self.ending.get_or_init(|| Ending::Failed);
        }
        answer
    }

    /// Closes the tab, even if this future is dropped. False if a stuck request puts that off, for
    /// as long as the server allows a request.
    pub(crate) async fn close(&self) -> Attempt<bool> {
        let (api, id) = (self.api.clone(), self.id.clone());
        let line = (!self.is_navigating.load(Ordering::Relaxed)).then(|| self.line.clone());
        let (begin, begun) = tokio::sync::oneshot::channel();
        let closing = tokio::spawn(async move {
            let _line = match &line {
                Some(line) => Some(line.lock().await),
                None => None,
            };
            let _ = begin.send(());
            api.close_tab(&id).await
        });
        match timeout(GRACE, begun).await {
            Ok(_) => joined(closing).await.map(|()| true),
            Err(_) => Ok(false),
        }
    }

    /// Notes that the navigation or script now running is no longer wanted.
    pub(crate) fn abandon(&self) {
        self.is_abandoned.store(true, Ordering::Relaxed);
    }

    /// Whether what was abandoned still holds the tab.
    pub(crate) async fn is_held_up(&self) -> bool {
        let is_held_up = self.is_abandoned.load(Ordering::Relaxed) && timeout(GRACE, self.line.lock()).await.is_err();
        self.is_abandoned.store(is_held_up, Ordering::Relaxed);
        is_held_up
    }

    /// Whether the page has stopped answering. Asking leaves no request that would put off its closing.
    pub(crate) async fn is_silent(&self) -> bool {
        let Ok(_line) = timeout(UNRESPONSIVE_AFTER, self.line.lock()).await else { return true };
        matches!(self.listed().await, Ok(None))
            && timeout(UNRESPONSIVE_AFTER, self.api.wait(&self.id, PARSE_PATIENCE, false)).await.is_err()
    }

    /// What the server's list says of it. `None` if that is slow to come.
    pub(crate) async fn listed(&self) -> Attempt<Option<ListedTab>> {
        let Some(tabs) = self.api.tabs_if_prompt().await? else { return Ok(None) };
        tabs.into_iter().find(|tab| tab.tab_id == self.id).map(Some).ok_or(Fault::Detached)
    }

    /// The server still lists a closed popup, without a title. Waiting for it is harmless, and fails at once.
    pub(crate) async fn has_closed(&self, listed: Option<&ListedTab>) -> Attempt<bool> {
        let began = Instant::now();
        Ok(self.is_popup
            && listed.is_none_or(|listed| listed.title.is_empty())
            && !self.api.wait(&self.id, PARSE_PATIENCE, false).await?
            && began.elapsed() < PARSE_PATIENCE)
    }
}
