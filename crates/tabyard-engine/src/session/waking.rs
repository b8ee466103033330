//! Passing a session's tabs, cookies and storage from one browser to the next.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tabyard_core::TabId;
use tabyard_core::internal::lock;
use tokio::time::{Instant, timeout_at};

use super::{SessionProtocol, SessionRun, site_data};
use crate::{Attempt, Protocol, SavedTab, SavedTabs, TabRestored, words_of_waking};

/// For the cookies and storage, and again for the tabs. Both together leave time of a call's usual 30 seconds.
const RESTORE_TIME: Duration = Duration::from_secs(13);
/// A session has a minute to release its browser, and closing that may take ten seconds.
const SAVE_TIME: Duration = Duration::from_secs(40);

impl<S: SessionProtocol> SessionRun<'_, S> {
    /// Keeps what the next browser needs. It leaves the tabs fit only to be closed.
    pub async fn save(&self) {
        if !self.protocol.is_connected() {
            return;
        }
        let deadline = Instant::now() + SAVE_TIME;
        self.protocol.with_roster(|roster| SavedTabs::save(roster)).await;
        if self.keeps_site_data() {
            self.save_site_data(deadline).await;
        }
    }

    /// Copies what the session's actions change, until it ends.
    pub fn start_copying(session: &Arc<S>) {
        if SessionRun::new(&**session).keeps_site_data() {
            tokio::spawn(site_data::keep_copying(Arc::downgrade(session), session.state().acted.clone()));
        }
    }

    /// Brings back what an earlier browser of this session has left, and has the next reply say so.
    pub async fn restore(&self, has_had_a_browser: bool) {
        let memory = self.memory;
        memory.aliases.clear();
        let site_data = match self.keeps_site_data() {
            true => self.restore_site_data(Instant::now() + RESTORE_TIME).await.filter(|_| has_had_a_browser),
            false => None,
        };
        let saved = lock(&memory.saved_tabs).take();
        let waking = match saved {
            Some(saved) => Some(words_of_waking(&self.restore_tabs(saved).await)),
            None => None,
        };
        let downloads = memory.downloads.take_loss();
        let words: Vec<_> = waking.as_deref().into_iter().chain(site_data).chain(downloads).collect();
        *lock(&self.state.restoration) = Some(words.join(" ")).filter(|words| !words.is_empty());
    }

    async fn restore_tabs(&self, SavedTabs { tabs, active }: SavedTabs) -> Vec<(TabId, TabRestored)> {
        let (aliases, deadline) = (&self.memory.aliases, Instant::now() + RESTORE_TIME);
        // A browser may come with a tab, and restoring storage leaves one.
        let (mut given, mut placed) = (self.own_tabs().into_iter(), Vec::new());
        for saved in tabs {
            let place = async {
                if saved.is_adopted() {
                    return self.tab_or_adopted(Some(&saved.id)).await;
                }
                match given.next() {
                    Some(tab) => Ok(tab),
                    None => self.protocol.create_tab().await,
                }
            };
            let tab = timeout_at(deadline, place).await.ok().and_then(Attempt::ok);
            tab.iter().for_each(|tab| aliases.add(saved.id.clone(), tab.state().id.clone()));
            placed.push((saved, tab));
        }
        if let Some(tab) = active.and_then(|id| self.own_tab(&aliases.actual(id))) {
            self.activate(&tab);
        }
        let restore = async |(saved, tab): (SavedTab, Option<Arc<S::Tab>>)| match tab {
            Some(tab) => (saved.id.clone(), saved.restore(&*tab, deadline).await),
            None => (saved.id, TabRestored::Closed),
        };
        join_all(placed.into_iter().map(restore)).await
    }
}
