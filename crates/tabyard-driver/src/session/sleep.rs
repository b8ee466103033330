//! Keeping a session's tabs while it has no browser, and bringing them back.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use tabyard_core::action::{Navigate, Resize};
use tabyard_core::outcome::Size;
use tabyard_core::policy::Route;
use tabyard_core::{Provenance, Secret, TabId};
use tabyard_page::{Call, Drafts, TabRestored, words_of_waking};
use tokio::time::{Instant, timeout, timeout_at};
use url::Url;

use super::Session;
use super::site_data::visit_empty;
use crate::action::ActionRun;
use crate::fault::Step;
use crate::lock;
use crate::tab::{Tab, Tenure};

/// A page that is stuck keeps only its address.
const PAGE_PATIENCE: Duration = Duration::from_secs(15);
/// For the cookies and storage, and again for the tabs. Both together leave time of a call's usual 30 seconds.
const RESTORE_TIME: Duration = Duration::from_secs(13);
/// A session has a minute to release its browser, and closing that may take ten seconds.
const SAVE_TIME: Duration = Duration::from_secs(40);

const DOWNLOAD_TIME: Duration = Duration::from_secs(10);

/// A session's tabs, oldest first.
pub(super) struct SavedTabs {
    tabs: Vec<SavedTab>,
    active: Option<TabId>,
}

struct SavedTab {
    /// As callers know it.
    id: TabId,
    size: Option<Size>,
    page: SavedPage,
}

enum SavedPage {
    Adopted,
    /// The tab comes back blank, and this says why.
    Blank(TabRestored),
    Loaded {
        url: Url,
        session_storage: Option<Secret>,
        drafts: Option<Box<Drafts>>,
    },
}

impl Session {
    /// Keeps what the next browser needs. It leaves the tabs fit only to be closed.
    pub(crate) async fn save(&self) {
        if !self.shared.link.browser.is_open() {
            return;
        }
        let (memory, deadline) = (&self.shared.memory, Instant::now() + SAVE_TIME);
        let active = lock(&self.tabs).activated.last().map(|id| memory.aliases.known(id));
        let tabs = join_all(self.own_tabs().iter().map(save_tab)).await;
        *lock(&memory.saved_tabs) = Some(SavedTabs { tabs, active });
        if let Some(tab) = self.own_tabs().pop() {
            let _ = timeout(DOWNLOAD_TIME, ActionRun::new(tab, deadline).keep_downloads()).await;
        }
        if self.keeps_site_data() {
            self.save_site_data(deadline).await;
        }
    }

    /// Brings back what an earlier browser of this session has left, and has the next reply say so.
    pub(super) async fn restore(&self, has_had_a_browser: bool) {
        let memory = &self.shared.memory;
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
        let downloads = memory.downloads.take_loss().then_some("Some downloads that were not saved are gone.");
        let words: Vec<_> = waking.as_deref().into_iter().chain(site_data).chain(downloads).collect();
        *lock(&self.restoration) = Some(words.join(" ")).filter(|words| !words.is_empty());
    }

    async fn restore_tabs(&self, SavedTabs { tabs, active }: SavedTabs) -> Vec<(TabId, TabRestored)> {
        let (aliases, deadline) = (&self.shared.memory.aliases, Instant::now() + RESTORE_TIME);
        // A browser may come with a tab, and restoring storage leaves one.
        let (mut given, mut placed) = (self.own_tabs().into_iter(), Vec::new());
        for saved in tabs {
            let place = async {
                match &saved.page {
                    SavedPage::Adopted => self.tab_or_adopted(Some(&saved.id)).await,
                    _ if let Some(tab) = given.next() => Ok(tab),
                    _ => self.create_tab().await,
                }
            };
            let tab = timeout_at(deadline, place).await.ok().and_then(Step::ok);
            tab.iter().for_each(|tab| aliases.add(saved.id.clone(), tab.id.clone()));
            placed.push((saved, tab));
        }
        if let Some(tab) = active.and_then(|id| self.own_tab(&aliases.actual(id))) {
            lock(&self.tabs).activate(&tab.id);
        }
        let restore = async |(saved, tab): (SavedTab, Option<Arc<Tab>>)| match tab {
            Some(tab) => (saved.id.clone(), restore_tab(&tab, saved, deadline).await.unwrap_or(TabRestored::Failed)),
            None => (saved.id, TabRestored::Closed),
        };
        join_all(placed.into_iter().map(restore)).await
    }
}

async fn save_tab(tab: &Arc<Tab>) -> SavedTab {
    let (memory, secrets) = (&tab.shared.memory, &tab.shared.secrets);
    let (url, was_posted) = tab.read(|state| (Url::parse(&state.url), state.was_posted()));
    let page = match url {
        _ if tab.tenure == Tenure::Adopted => SavedPage::Adopted,
        _ if was_posted => SavedPage::Blank(TabRestored::NotResent),
        Ok(url) if secrets.are_in(url.as_str(), Provenance::Found) => SavedPage::Blank(TabRestored::SecretAddress),
        Ok(url) if url.scheme() != "about" => {
            let read = async {
                if let Some(dialog) = tab.read(|state| state.dialog.clone()) {
                    let _ = tab.answer_dialog(&dialog, false, None).await;
                }
                let drafts = ActionRun::new(tab.clone(), Instant::now() + PAGE_PATIENCE).save_drafts().await;
                (tab.top_document().call(Call::save_session_storage()).await.ok().flatten(), drafts.ok().map(Box::new))
            };
            let (session_storage, drafts) = timeout(PAGE_PATIENCE, read).await.unwrap_or_default();
            SavedPage::Loaded { url, session_storage, drafts }
        }
        _ => SavedPage::Blank(TabRestored::Loaded { fields: 0, missing: 0 }),
    };
    SavedTab { id: memory.aliases.known(&tab.id), size: lock(&memory.viewports).get(&tab.id).copied(), page }
}

async fn restore_tab(tab: &Arc<Tab>, SavedTab { size, page, .. }: SavedTab, deadline: Instant) -> Step<TabRestored> {
    let run = || ActionRun::new(tab.clone(), deadline);
    if let Some(size) = size {
        let _ = run().take(Resize::new(size).into()).await;
    }
    let (url, session_storage, drafts) = match page {
        SavedPage::Blank(fate) => return Ok(fate),
        SavedPage::Adopted => return Ok(TabRestored::Adopted),

        SavedPage::Loaded { url, session_storage, drafts } => (url, session_storage, drafts),
    };
    tab.shared.policy.check_url(&url, Route::Auto).await?;
    if let Some(saved) = session_storage.filter(|_| url.has_host()) {
        visit_empty(tab, &url, deadline).await?;
        tab.top_document().call(Call::restore_session_storage(&saved)).await?;
    }
    run().take(Navigate::new(url).into()).await?;
    let _ = tab.channel.send("Page.resetNavigationHistory", json!({})).await;
    let Some(drafts) = drafts else { return Ok(TabRestored::Unread) };
    let changed = drafts.changed_fields();
    let fields = timeout_at(deadline, run().restore_drafts(*drafts)).await.unwrap_or_default();
    Ok(TabRestored::Loaded { fields, missing: changed.saturating_sub(fields) })
}
