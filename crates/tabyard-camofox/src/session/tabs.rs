//! Opening and closing tabs, and keeping up with what pages and the server do to them.

use std::sync::Arc;
use std::time::Duration;

use tabyard_core::action::{Glance, Navigate, View};
use tabyard_core::outcome::{self, Page};
use tabyard_core::policy::displayed_url;
use tabyard_core::{Action, Error, ErrorCode, Outcome, Output, TabId};
use tokio::time::{Instant, sleep, timeout_at};

use super::{Session, by};
use crate::action::ActionRun;
use crate::api::ListedTab;
use crate::fault::{Fault, Step};
use crate::lock;
use crate::tab::Tab;

const LISTING_POLL: Duration = Duration::from_millis(100);

impl Session {
    /// How many popups it has had, and whether one is open.
    pub(crate) fn popups(&self) -> (usize, bool) {
        let roster = lock(&self.roster);
        (roster.popups_adopted, roster.open.iter().any(|tab| tab.is_popup))
    }

    pub(crate) fn open_tabs(&self) -> Vec<Arc<Tab>> {
        lock(&self.roster).open.clone()
    }

    /// The named tab, or else the active one, which is made if the session has none.
    async fn tab(&self, named: Option<&TabId>) -> Step<Arc<Tab>> {
        let known = || match named {
            Some(id) => lock(&self.roster).get(id).map(Some),
            None => lock(&self.roster).active(),
        };
        if let Some(tab) = known()? {
            return Ok(tab);
        }
        let _bookkeeping = self.bookkeeping.lock().await;
        if let Some(tab) = known()? {
            return Ok(tab);
        }
        let tab = self.create(None).await?;
        lock(&self.roster).activate(&tab.id);
        Ok(tab)
    }

    /// [`tab`](Self::tab), replaced if it is stuck. Closing a tab is the server's only way to stop a page.
    pub(super) async fn usable_tab(&self, named: Option<&TabId>, action: &Action) -> Step<Arc<Tab>> {
        let tab = self.tab(named).await?;
        if !(tab.is_held_up().await || matches!(action, Action::Navigate(_)) && tab.is_silent().await) {
            return Ok(tab);
        }
        let _bookkeeping = self.bookkeeping.lock().await;
        let present = lock(&self.roster).get(&tab.id)?;
        if present.remote != tab.remote {
            return Ok(present);
        }
        tab.close().await?;
        self.notify(Some("The tab was stuck, and was emptied: its page, refs and history were lost.".to_owned()));
        self.create(Some(&tab.id)).await
    }

    /// Opens a blank tab, perhaps in the place of another. The caller holds `bookkeeping`.
    pub(super) async fn create(&self, replacing: Option<&TabId>) -> Step<Arc<Tab>> {
        let remote = self.api.create_tab().await?;
        let id = replacing.unwrap_or(&remote).clone();
        self.refs.forget(&id);
        Ok(lock(&self.roster).put(Tab::new(self.api.clone(), id, remote)))
    }

    /// A tab whose page cannot be loaded is closed again, so that a failed call changes nothing.
    pub(super) async fn open_tab(&self, page: Option<Navigate>, deadline: Instant) -> Step<Outcome> {
        let tab = by(deadline, self.add_tab()).await?;
        let outcome = match page {
            Some(page) => ActionRun::new(self, &tab, deadline).take(page.into()).await,
            None => Ok(arrived_at(&tab, "about:blank", String::new())),
        };
        if outcome.is_ok() {
            lock(&self.roster).activate(&tab.id);
        } else {
            let _ = timeout_at(deadline, self.remove(&tab)).await;
        }
        outcome
    }

    async fn add_tab(&self) -> Step<Arc<Tab>> {
        self.reconcile().await?;
        let (others, tab) = {
            let _bookkeeping = self.bookkeeping.lock().await;
            let others = self.open_tabs();
            if others.len() >= self.max_tabs {
                let message = format!("This session has {} tabs, the most that the Camofox server keeps", others.len());
                let hint = "Close one, or raise `camofox.max_tabs` along with the server's limit";
                return Err(Error::new(ErrorCode::QuotaExceeded, message, hint).into());
            }
            (others, self.create(None).await?)
        };
        // The server also has a limit for all of its users together.
        self.reconcile().await?;
        for other in others {
            let is_closed = lock(&self.roster).get(&other.id).is_err();
            self.notify(is_closed.then(|| format!("The Camofox server closed targetId={} to make room.", other.id)));
        }
        Ok(tab)
    }

    pub(super) async fn activate_tab(&self, named: Option<&TabId>) -> Step<Outcome> {
        let id = self.tab(named).await?.id.clone();
        let listed = self.listed().await?;
        let mut roster = lock(&self.roster);
        let tab = roster.get(&id)?;
        let page = listed.into_iter().find(|page| page.tab_id == tab.remote).ok_or(Fault::TabUnknown)?;
        roster.activate(&id);
        Ok(arrived_at(&tab, &page.url, page.title))
    }

    pub(super) async fn close_tab(&self, named: Option<&TabId>) -> Step<()> {
        self.retire(&*self.tab(named).await?).await
    }

    /// Closes a tab, and has the next reply say which is active if that has changed.
    pub(crate) async fn retire(&self, tab: &Tab) -> Step<()> {
        self.remove(tab).await?;
        self.notify(lock(&self.roster).succeed_closed_tab());
        Ok(())
    }

    async fn remove(&self, tab: &Tab) -> Step<()> {
        self.forget(tab);
        let is_put_off = !tab.close().await?;
        self.notify(is_put_off.then(|| "The closed tab was busy, and its page may run on for 30 seconds.".to_owned()));
        Ok(())
    }

    fn forget(&self, tab: &Tab) {
        if lock(&self.roster).remove(tab) {
            self.refs.forget(&tab.id);
        }
    }

    pub(super) async fn list_tabs(&self) -> Step<Vec<outcome::Tab>> {
        let listed = self.listed().await?;
        let mut roster = lock(&self.roster);
        roster.succeed_closed_tab();
        roster.unannounced.clear();
        let line = |tab: &Arc<Tab>| Some(describe(tab, &listed)?.active(roster.is_active(&tab.id)));
        Ok(roster.open.iter().filter_map(line).collect())
    }

    pub(super) async fn glance(&self, named: Option<&TabId>, glance: &Glance, deadline: Instant) -> Step<View> {
        let Some(shown) = lock(&self.roster).shown(named) else { return Ok(View::new(Vec::new())) };
        let listed = self.api.tabs().await?;
        let line = |tab: &Arc<Tab>| Some(describe(tab, &listed)?.active(tab.id == shown.id));
        let view = View::new(self.open_tabs().iter().filter_map(line).collect());
        if !glance.picture {
            return Ok(view);
        }
        match ActionRun::new(self, &shown, deadline).glance().await {
            Err(Fault::Final(error)) => Err(error.into()),
            image => Ok(view.image(image.ok().flatten())),
        }
    }

    /// The tabs that pages have opened since a reply last told of any.
    pub(crate) async fn new_popups(&self) -> Step<Vec<outcome::Tab>> {
        let Some(listed) = self.reconcile().await? else { return Ok(Vec::new()) };
        let mut roster = lock(&self.roster);
        let popups = std::mem::take(&mut roster.unannounced);
        Ok(popups.iter().filter_map(|id| describe(&*roster.get(id).ok()?, &listed)).collect())
    }

    async fn listed(&self) -> Step<Vec<ListedTab>> {
        loop {
            if let Some(listed) = self.reconcile().await? {
                return Ok(listed);
            }
            sleep(LISTING_POLL).await;
        }
    }

    /// Brings the roster in line with the server's list, and gives that. `None` if it is slow to come.
    pub(super) async fn reconcile(&self) -> Step<Option<Vec<ListedTab>>> {
        let _bookkeeping = self.bookkeeping.lock().await;
        let Some(listed) = self.api.tabs_if_prompt().await? else { return Ok(None) };
        if listed.is_empty() && !self.open_tabs().is_empty() {
            return Err(Error::lost("was closed by the Camofox server, which has restarted or collected it").into());
        }
        lock(&self.roster).adopt(&listed, |remote| Tab::popup(self.api.clone(), remote));
        for tab in self.open_tabs() {
            match listed.iter().find(|page| page.tab_id == tab.remote) {
                Some(page) if tab.has_closed(Some(page)).await? => self.remove(&tab).await?,
                Some(_) => {}
                None => self.forget(&tab),
            }
        }
        Ok(Some(listed))
    }

    /// If a fault says that the tab is gone, finds out whether the rest of the session is too.
    pub(super) async fn account_for(&self, fault: Fault, tab: &Tab, deadline: Instant) -> Fault {
        match fault {
            Fault::TabEnded(_) => drop(timeout_at(deadline, self.remove(tab)).await),
            Fault::TabUnknown => match timeout_at(deadline, self.reconcile()).await {
                Ok(Err(loss)) => return loss,
                _ => self.forget(tab),
            },
            fault => return fault,
        }
        let error = Error::from(fault);
        match lock(&self.roster).succeed_closed_tab() {
            Some(successor) => Error::new(error.code(), error.message(), successor).into(),
            None => error.into(),
        }
    }
}

fn describe(tab: &Tab, listed: &[ListedTab]) -> Option<outcome::Tab> {
    let page = listed.iter().find(|page| page.tab_id == tab.remote)?;
    Some(outcome::Tab::new(tab.id.clone(), displayed_url(&page.url), page.title.clone()))
}

fn arrived_at(tab: &Tab, url: &str, title: String) -> Outcome {
    let mut outcome = Outcome::new(Output::Page(Page::new(displayed_url(url), title)));
    outcome.tab = Some(tab.id.clone());
    outcome
}
