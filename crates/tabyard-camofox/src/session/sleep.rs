//! Keeping a session's tabs while the server has none of them. Its cookies and storage are the server's to keep.

use std::time::Duration;

use tabyard_core::internal::lock;
use tabyard_engine::{Attempt, SavedTabs, TabRestored, words_of_waking};
use tokio::time::Instant;

use super::{Session, by};

const LISTING_TIME: Duration = Duration::from_secs(10);
const RESTORE_TIME: Duration = Duration::from_secs(25);
const SITE_DATA: &str =
    "Its cookies and local storage are back if the Camofox server saves them, as it does by default.";

impl Session {
    pub(super) async fn save(&self) -> Attempt<()> {
        by(Instant::now() + LISTING_TIME, self.list_tabs()).await?;
        let saving = SavedTabs::save(&lock(&self.roster));
        saving.await;
        Ok(())
    }

    /// Brings back the tabs that were saved, if any were, and has the next reply say so.
    pub(super) async fn restore(&self) {
        let memory = &self.engine.memory;
        memory.downloads.abandon();
        let Some(SavedTabs { tabs, active }) = lock(&memory.saved_tabs).take() else { return };
        let (deadline, mut restored) = (Instant::now() + RESTORE_TIME, Vec::new());
        for saved in tabs {
            let id = saved.id.clone();
            let created = {
                let _bookkeeping = self.bookkeeping.lock().await;
                by(deadline, self.create(Some(&id))).await
            };
            restored.push(match created {
                Ok(tab) => (id, saved.restore(&*tab, deadline).await),
                Err(_) => (id, TabRestored::Closed),
            });
        }
        let mut roster = lock(&self.roster);
        active.filter(|id| roster.get(id).is_some()).into_iter().for_each(|id| roster.activate(&id));
        let words = [Some(&*words_of_waking(&restored)), Some(SITE_DATA), memory.downloads.take_loss()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ");
        *lock(&self.restoration) = Some(words);
    }
}
