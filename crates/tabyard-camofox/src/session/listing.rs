//! The server's list of tabs, and keeping up with what pages and the server do to them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use tabyard_core::action::{Glance, View};
use tabyard_core::internal::lock;
use tabyard_core::policy::displayed_url;
use tabyard_core::{Effect, Error, TabId, outcome};
use tabyard_engine::{ActionRun, Attempt};
use tokio::time::{Instant, sleep};

use super::Session;
use crate::api::ListedTab;
use crate::remote::RemoteTab;
use crate::tab::{CamofoxTab, POLL_PAUSE};

/// The server lists a popup only once its page has answered.
const POPUP_PATIENCE: Duration = Duration::from_secs(5);
const REMEMBERED_CLOSED_TABS: usize = 100;

#[derive(Default)]
pub(super) struct Listing {
    /// The popups that no reply has told of.
    unannounced: Vec<TabId>,
    /// The server's ids of closed tabs, which it may list for a while yet. Newest first.
    closed: VecDeque<TabId>,
}

impl Listing {
    pub(super) fn ignore(&mut self, closed: TabId) {
        self.closed.truncate(REMEMBERED_CLOSED_TABS);
        self.closed.push_front(closed);
    }
}

impl Session {
    pub(super) async fn list_tabs(&self) -> Attempt<Vec<outcome::Tab>> {
        let listed = self.listed().await?;
        lock(&self.listing).unannounced.clear();
        let mut roster = lock(&self.roster);
        roster.replace_closed_active_tab();
        let line = |tab: &Arc<CamofoxTab>| Some(describe(tab, &listed)?.active(roster.is_active(&tab.state.id)));
        Ok(roster.open.iter().filter_map(line).collect())
    }

    pub(super) async fn glance(&self, named: Option<&TabId>, glance: &Glance, deadline: Instant) -> Attempt<View> {
        let Some(shown) = lock(&self.roster).shown(named) else { return Ok(View::new(Vec::new())) };
        let listed = self.api.tabs().await?;
        let line = |tab: &Arc<CamofoxTab>| Some(describe(tab, &listed)?.active(Arc::ptr_eq(tab, &shown)));
        let mut view = ActionRun::new(&*shown, deadline).glance(glance).await?;
        view.tabs = self.open_tabs().iter().filter_map(line).collect();
        Ok(view)
    }

    /// The popups and downloads since a reply last told of any. It waits for what a link to a new tab has led to.
    pub(super) async fn new_tabs_and_files(&self, acting: &CamofoxTab) -> Attempt<Vec<Effect>> {
        let announced = lock(&acting.popup_announced).take();
        loop {
            let mut effects = Vec::from_iter(self.new_popups().await?.into_iter().map(Effect::TabOpened));
            self.poll_downloads(acting).await?;
            effects.extend(acting.state.take_effects());
            if !effects.is_empty() || announced.is_none_or(|announced| announced.elapsed() > POPUP_PATIENCE) {
                return Ok(effects);
            }
            sleep(POLL_PAUSE).await;
        }
    }

    async fn new_popups(&self) -> Attempt<Vec<outcome::Tab>> {
        let Some(listed) = self.reconcile().await? else { return Ok(Vec::new()) };
        let popups = std::mem::take(&mut lock(&self.listing).unannounced);
        Ok(popups.iter().filter_map(|id| describe(&*lock(&self.roster).get(id)?, &listed)).collect())
    }

    pub(super) async fn listed(&self) -> Attempt<Vec<ListedTab>> {
        loop {
            if let Some(listed) = self.reconcile().await? {
                return Ok(listed);
            }
            sleep(POLL_PAUSE).await;
        }
    }

    /// Brings the roster in line with the server's list, and gives that. `None` if it is slow to come.
    pub(super) async fn reconcile(&self) -> Attempt<Option<Vec<ListedTab>>> {
        let _bookkeeping = self.bookkeeping.lock().await;
        let Some(listed) = self.api.tabs_if_prompt().await? else { return Ok(None) };
        if listed.is_empty() && !self.open_tabs().is_empty() {
            return Err(Error::lost("was closed by the Camofox server, which has restarted or collected it").into());
        }
        listed.iter().for_each(|page| self.adopt_if_new(page));
        for tab in self.open_tabs() {
            match listed.iter().find(|page| page.tab_id == tab.remote.id) {
                Some(page) if tab.remote.has_closed(Some(page)).await? => self.remove(&tab).await?,
                Some(_) => {}
                None => self.forget(&tab),
            }
        }
        Ok(Some(listed))
    }

    /// Only a page can have opened a tab that the session does not know.
    fn adopt_if_new(&self, ListedTab { tab_id: id, url, .. }: &ListedTab) {
        if lock(&self.listing).closed.contains(id) || self.open_tabs().iter().any(|tab| tab.remote.id == *id) {
            return;
        }
        let popup = CamofoxTab::new(self, id.clone(), url.clone(), RemoteTab::new(self.api.clone(), id.clone(), true));
        popup.state.inherit_scripts(true);
        lock(&self.roster).open.push(popup);
        lock(&self.listing).unannounced.push(id.clone());
    }
}

fn describe(tab: &CamofoxTab, listed: &[ListedTab]) -> Option<outcome::Tab> {
    let page = listed.iter().find(|page| page.tab_id == tab.remote.id)?;
    Some(outcome::Tab::new(tab.state.id.clone(), displayed_url(&page.url), page.title.clone()))
}
