//! One of the server's tabs, and the order in which requests reach it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::Value;
use tabyard_core::{Error, TabId};
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

use crate::api::{Api, Command, ListedTab};
use crate::fault::{Fate, Fault, Step};

/// Listing asks every tab for its title, so a busy one holds it up.
pub(crate) const LISTING_PATIENCE: Duration = Duration::from_secs(2);
const PARSE_PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct Tab {
    /// The id that callers know. It stays when the server's tab has to be replaced.
    pub(crate) id: TabId,
    pub(crate) remote: TabId,
    /// Held by an action that uses the mouse or the keyboard, or navigates.
    pub(crate) hands: Mutex<()>,
    api: Api,
    is_popup: bool,
    /// Held until the server has answered, even if the caller is gone. Waiting here rather than in
    /// the server's queue means that a command that was given up on never runs later.
    line: Arc<Mutex<()>>,
    is_abandoned: AtomicBool,
}

impl Tab {
    pub(crate) fn new(api: Api, id: TabId, remote: TabId) -> Self {
        let (hands, line, is_abandoned) = Default::default();
        Self { id, remote, hands, api, is_popup: false, line, is_abandoned }
    }

    pub(crate) fn popup(api: Api, remote: TabId) -> Self {
        Self { is_popup: true, ..Self::new(api, remote.clone(), remote) }
    }

    pub(crate) async fn run(&self, command: Command) -> Step<Value> {
        self.run_noting(command, || {}).await
    }

    /// [`run`](Self::run), which calls `sending` once the command can no longer be called off.
    pub(crate) async fn run_noting(&self, command: Command, sending: impl FnOnce()) -> Step<Value> {
        let line = self.line.clone().lock_owned().await;
        self.require_open().await?;
        sending();
        let (api, remote) = (self.api.clone(), self.remote.clone());
        let request = tokio::spawn(async move {
            let _line = line;
            api.run(&remote, command).await
        });
        request.await.unwrap_or_else(|_| Err(Error::lost("was let go as the program ended").into()))
    }

    /// Notes that the navigation or script now running is no longer wanted.
    pub(crate) fn abandon(&self) {
        self.is_abandoned.store(true, Ordering::Relaxed);
    }

    /// Whether what was abandoned still holds the tab after this long.
    pub(crate) async fn is_held_up(&self, patience: Duration) -> bool {
        let is_held_up =
            self.is_abandoned.load(Ordering::Relaxed) && timeout(patience, self.line.lock()).await.is_err();
        self.is_abandoned.store(is_held_up, Ordering::Relaxed);
        is_held_up
    }

    /// What the server's list says of it. `None` if that is slow to come.
    pub(crate) async fn listed(&self) -> Step<Option<ListedTab>> {
        let Ok(tabs) = timeout(LISTING_PATIENCE, self.api.tabs()).await else { return Ok(None) };
        tabs?.into_iter().find(|tab| tab.tab_id == self.remote).map(Some).ok_or(Fault::TabUnknown)
    }

    /// The server keeps a popup that has closed itself, and answers a command for it by dropping all
    /// of the user's tabs.
    pub(crate) async fn require_open(&self) -> Step<()> {
        let has_closed = self.is_popup
            && match self.listed().await? {
                Some(listed) => self.has_closed(&listed).await?,
                None => false,
            };
        if has_closed { Err(Fault::TabEnded(Fate::ClosedItself)) } else { Ok(()) }
    }

    /// A closed page has no title, and fails the one route that is safe to try without waiting.
    pub(crate) async fn has_closed(&self, listed: &ListedTab) -> Step<bool> {
        let began = Instant::now();
        Ok(self.is_popup
            && listed.title.is_empty()
            && !self.api.wait(&self.remote, PARSE_PATIENCE, false).await?
            && began.elapsed() < PARSE_PATIENCE)
    }
}
