//! Keeping a session's tabs while the server has none of them. Its cookies and storage are the server's to keep.

use std::time::Duration;

use tabyard_core::action::Navigate;
use tabyard_core::policy::Route;
use tabyard_core::{Provenance, TabId};
use tabyard_page::{Drafts, TabRestored, words_of_waking};
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::{Session, by};
use crate::action::ActionRun;
use crate::fault::Step;
use crate::lock;

const SAVE_TIME: Duration = Duration::from_secs(20);
const RESTORE_TIME: Duration = Duration::from_secs(25);
const SITE_DATA: &str = "Its cookies and local storage are back if the Camofox server saves them, as it does by default. \
     Downloads that were not saved are gone.";

pub(super) struct SavedTabs {
    tabs: Vec<SavedTab>,
    active: Option<TabId>,
}

struct SavedTab {
    id: TabId,
    url: Option<Url>,
    drafts: Option<Drafts>,
}

impl Session {
    pub(super) async fn save(&self) -> Step<()> {
        let deadline = Instant::now() + SAVE_TIME;
        let listed = by(deadline, self.list_tabs()).await?;
        let active = listed.iter().find(|tab| tab.active).map(|tab| tab.id.clone());
        let mut tabs = Vec::new();
        for listed in listed {
            let url = Url::parse(&listed.url).ok().filter(Url::has_host);
            let tab = lock(&self.roster).get(&listed.id)?;
            let drafts = by(deadline, ActionRun::new(self, &tab, deadline).save_drafts()).await.ok();
            tabs.push(SavedTab { id: listed.id, url, drafts });
        }
        *lock(&self.user.saved_tabs) = Some(SavedTabs { tabs, active });
        Ok(())
    }

    /// Brings back the tabs that were saved, if any were, and has the next reply say so.
    pub(crate) async fn restore(&self) {
        let Some(SavedTabs { tabs, active }) = lock(&self.user.saved_tabs).take() else { return };
        let (deadline, mut restored) = (Instant::now() + RESTORE_TIME, Vec::new());
        for saved in tabs {
            let id = saved.id.clone();
            let fate = by(deadline, self.restore_tab(saved, deadline)).await;
            let is_open = lock(&self.roster).get(&id).is_ok();
            restored.push((id, fate.unwrap_or(if is_open { TabRestored::Failed } else { TabRestored::Closed })));
        }
        let mut roster = lock(&self.roster);
        active.filter(|id| roster.get(id).is_ok()).into_iter().for_each(|id| roster.activate(&id));
        *lock(&self.restoration) = Some(format!("{} {SITE_DATA}", words_of_waking(&restored)));
    }

    async fn restore_tab(&self, SavedTab { id, url, drafts }: SavedTab, deadline: Instant) -> Step<TabRestored> {
        let tab = {
            let _bookkeeping = self.bookkeeping.lock().await;
            self.create(Some(&id)).await?
        };
        let Some(url) = url else { return Ok(TabRestored::Loaded { fields: 0, missing: 0 }) };
        if self.secrets.are_in(url.as_str(), Provenance::Found) {
            return Ok(TabRestored::SecretAddress);
        }
        self.policy.check_url(&url, Route::Auto).await?;
        ActionRun::new(self, &tab, deadline).take(Navigate::new(url).into()).await?;
        let Some(drafts) = drafts else { return Ok(TabRestored::Unread) };
        let changed = drafts.changed_fields();
        let fields = timeout_at(deadline, ActionRun::new(self, &tab, deadline).restore_drafts(drafts)).await;
        let fields = fields.ok().and_then(Step::ok).unwrap_or_default();
        Ok(TabRestored::Loaded { fields, missing: changed.saturating_sub(fields) })
    }
}
