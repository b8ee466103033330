//! One of the server's tabs, and the order in which requests reach it.
//!
//! If a request finds its page closed, the server drops all of the user's tabs. So nothing is sent to
//! a popup that has closed itself, and no tab is closed while a request is under way.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::Value;
use tabyard_core::TabId;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

use crate::api::{Api, Command, ListedTab};
use crate::fault::{Fate, Fault, Step, joined};

/// How long a request that nobody waits for may still take before it counts as stuck.
const GRACE: Duration = Duration::from_secs(1);
/// A page that is silent for this long is taken to be in an endless loop.
const UNRESPONSIVE_AFTER: Duration = Duration::from_secs(3);
const PARSE_PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct Tab {
    /// The id that callers know. It stays when the server's tab has to be replaced.
    pub(crate) id: TabId,
    pub(crate) remote: TabId,
    /// Held by an action that uses the mouse or the keyboard, or navigates.
    pub(crate) hands: Mutex<()>,
    api: Api,
    pub(crate) is_popup: bool,
    /// Held until the server has answered, even if the caller is gone. Waiting here rather than in
    /// the server's queue means that a command that was given up on never runs later.
    line: Arc<Mutex<()>>,
    /// Whether the last request was a navigation: the one kind that closing the tab ends cleanly.
    is_navigating: AtomicBool,
    is_abandoned: AtomicBool,
}

impl Tab {
    pub(crate) fn new(api: Api, id: TabId, remote: TabId) -> Self {
        let (hands, line, is_navigating, is_abandoned) = Default::default();
        Self { id, remote, hands, api, is_popup: false, line, is_navigating, is_abandoned }
    }

    pub(crate) fn popup(api: Api, remote: TabId) -> Self {
        Self { is_popup: true, ..Self::new(api, remote.clone(), remote) }
    }

    /// Calls `sending` once the command can no longer be called off.
    pub(crate) async fn run(&self, command: Command, sending: impl FnOnce()) -> Step<Value> {
        let navigates = matches!(command, Command::Navigate(_));
        self.in_line(navigates, |api, remote| {
            sending();
            async move { api.run(&remote, command).await }
        })
        .await
    }

    pub(crate) async fn screenshot(&self, full_page: bool) -> Step<Vec<u8>> {
        self.in_line(false, |api, remote| async move { api.screenshot(&remote, full_page).await }).await
    }

    async fn in_line<T, F>(&self, navigates: bool, request: impl FnOnce(Api, TabId) -> F) -> Step<T>
    where
        T: Send + 'static,
        F: Future<Output = Step<T>> + Send + 'static,
    {
        let line = self.line.clone().lock_owned().await;
        if self.is_popup && self.has_closed(self.listed().await?.as_ref()).await? {
            return Err(Fault::TabEnded(Fate::ClosedItself));
        }
        self.is_navigating.store(navigates, Ordering::Relaxed);
        let request = request(self.api.clone(), self.remote.clone());
        joined(tokio::spawn(async move {
            let _line = line;
            request.await
        }))
        .await
    }

    /// Closes the tab, even if this future is dropped. False if a stuck request puts that off, for
    /// as long as the server allows a request.
    pub(crate) async fn close(&self) -> Step<bool> {
        let (api, remote) = (self.api.clone(), self.remote.clone());
        let line = (!self.is_navigating.load(Ordering::Relaxed)).then(|| self.line.clone());
        let (begin, begun) = tokio::sync::oneshot::channel();
        let closing = tokio::spawn(async move {
            let _line = match &line {
                Some(line) => Some(line.lock().await),
                None => None,
            };
            let _ = begin.send(());
            api.close_tab(&remote).await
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
        let _hands = self.hands.lock().await;
        let Ok(_line) = timeout(UNRESPONSIVE_AFTER, self.line.lock()).await else { return true };
        matches!(self.listed().await, Ok(None))
            && timeout(UNRESPONSIVE_AFTER, self.api.wait(&self.remote, PARSE_PATIENCE, false)).await.is_err()
    }

    /// What the server's list says of it. `None` if that is slow to come.
    pub(crate) async fn listed(&self) -> Step<Option<ListedTab>> {
        let Some(tabs) = self.api.tabs_if_prompt().await? else { return Ok(None) };
        tabs.into_iter().find(|tab| tab.tab_id == self.remote).map(Some).ok_or(Fault::TabUnknown)
    }

    /// The server still lists a closed popup, without a title. Waiting for it is harmless, and fails at once.
    pub(crate) async fn has_closed(&self, listed: Option<&ListedTab>) -> Step<bool> {
        let began = Instant::now();
        Ok(self.is_popup
            && listed.is_none_or(|listed| listed.title.is_empty())
            && !self.api.wait(&self.remote, PARSE_PATIENCE, false).await?
            && began.elapsed() < PARSE_PATIENCE)
    }
}
