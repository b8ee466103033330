//! Keeping a session's tabs while it has no browser, and bringing them back.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use tabyard_core::TabId;
use tabyard_core::internal::lock;
use tabyard_engine::{Attempt, SavedTab, SavedTabs, TabRestored, words_of_waking};
use tokio::time::{Instant, timeout_at};

use super::Session;
use crate::tab::CdpTab;

/// For the cookies and storage, and again for the tabs. Both together leave time of a call's usual 30 seconds.
const RESTORE_TIME: Duration = Duration::from_secs(13);
/// A session has a minute to release its browser, and closing that may take ten seconds.
const SAVE_TIME: Duration = Duration::from_secs(40);

impl Session {
    /// Keeps what the next browser needs. It leaves the tabs fit only to be closed.
    pub(crate) fn save(&self) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            if !self.shared.link.browser.is_open() {
                return;
            }
            let deadline = Instant::now() + SAVE_TIME;
            let saving = SavedTabs::save(&lock(&self.tabs).roster);
            saving.await;
            if self.keeps_site_data() {
                self.save_site_data(deadline).await;
            }
        })
    }

    /// Brings back what an earlier browser of this session has left, and has the next reply say so.
    pub(super) async fn restore(&self, has_had_a_browser: bool) {
        let memory = &self.shared.memory.engine;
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
        *lock(&self.restoration) = Some(words.join(" ")).filter(|words| !words.is_empty());
    }

    async fn restore_tabs(&self, SavedTabs { tabs, active }: SavedTabs) -> Vec<(TabId, TabRestored)> {
        let (aliases, deadline) = (&self.shared.memory.engine.aliases, Instant::now() + RESTORE_TIME);
        // A browser may come with a tab, and restoring storage leaves one.
        let (mut given, mut placed) = (self.own_tabs().into_iter(), Vec::new());
        for saved in tabs {
            let place = async {
                if saved.is_adopted() {
                    return self.tab_or_adopted(Some(&saved.id)).await;
                }
                match given.next() {
                    Some(tab) => Ok(tab),
                    None => self.create_tab().await,
                }
            };
            let tab = timeout_at(deadline, place).await.ok().and_then(Attempt::ok);
            tab.iter().for_each(|tab| aliases.add(saved.id.clone(), tab.state.id.clone()));
            placed.push((saved, tab));
        }
        if let Some(tab) = active.and_then(|id| self.own_tab(&aliases.actual(id))) {
            lock(&self.tabs).roster.activate(&tab.state.id);
        }
        let restore = async |(saved, tab): (SavedTab, Option<Arc<CdpTab>>)| match tab {
            Some(tab) => (saved.id.clone(), saved.restore(&*tab, deadline).await),
            None => (saved.id, TabRestored::Closed),
        };
        join_all(placed.into_iter().map(restore)).await
    }
}
