//! Opening and closing tabs.

use std::sync::Arc;

use tabyard_core::action::Navigate;
use tabyard_core::internal::lock;
use tabyard_core::outcome::Page;
use tabyard_core::policy::displayed_url;
use tabyard_core::{Action, CallOptions, Error, ErrorCode, Outcome, Output, Result, TabId};
use tabyard_engine::{Attempt, Fault, TabEvent};
use tokio::time::{Instant, timeout_at};

use super::{Session, by};
use crate::remote::RemoteTab;
use crate::tab::CamofoxTab;

const BLANK: &str = "about:blank";

impl Session {
    pub(crate) fn open_tabs(&self) -> Vec<Arc<CamofoxTab>> {
        lock(&self.roster).open.clone()
    }

    fn named_tab(&self, id: &TabId) -> Result<Arc<CamofoxTab>> {
        let roster = lock(&self.roster);
        roster.get(id).ok_or_else(|| roster.explain_missing(id))
    }

    /// The named tab, or else the active one, which is made if the session has none.
    async fn tab(&self, named: Option<&TabId>) -> Attempt<Arc<CamofoxTab>> {
        let known = || named.map_or_else(|| lock(&self.roster).active(), |id| self.named_tab(id).map(Some));
        if let Some(tab) = known()? {
            return Ok(tab);
        }
        let _bookkeeping = self.bookkeeping.lock().await;
        if let Some(tab) = known()? {
            return Ok(tab);
        }
        let tab = self.create(None).await?;
        lock(&self.roster).activate(&tab.state.id);
        Ok(tab)
    }

    /// [`tab`](Self::tab), replaced if it is stuck. Closing a tab is the server's only way to stop a page.
    pub(super) async fn usable_tab(&self, named: Option<&TabId>, action: &Action) -> Attempt<Arc<CamofoxTab>> {
        let tab = self.tab(named).await?;
        let is_silent = async || {
            let _exclusive = tab.state.exclusive.lock().await;
            tab.remote.is_silent().await
        };
        if !(tab.remote.is_held_up().await || matches!(action, Action::Navigate(_)) && is_silent().await) {
            return Ok(tab);
        }
        let _bookkeeping = self.bookkeeping.lock().await;
        let present = self.named_tab(&tab.state.id)?;
        if !Arc::ptr_eq(&present, &tab) {
            return Ok(present);
        }
        tab.remote.close().await?;
        self.notify(Some("The tab was stuck, and was emptied: its page, refs and history were lost.".to_owned()));
        self.create(Some(&tab.state.id)).await
    }

    /// Opens a blank tab, perhaps under the id and in the place of another. The caller holds `bookkeeping`.
    pub(super) async fn create(&self, id: Option<&TabId>) -> Attempt<Arc<CamofoxTab>> {
        let remote = RemoteTab::new(self.api.clone(), self.api.create_tab().await?, false);
        let tab = CamofoxTab::new(self, id.unwrap_or(&remote.id).clone(), BLANK.to_owned(), remote);
        let mut roster = lock(&self.roster);
        match roster.open.iter_mut().find(|known| known.state.id == tab.state.id) {
            Some(known) => {
                let replaced = std::mem::replace(known, tab.clone());
                self.note_closed(&replaced);
            }
            None => roster.open.push(tab.clone()),
        }
        Ok(tab)
    }

    /// A tab whose page cannot be loaded is closed again, so that a failed call changes nothing.
    pub(super) async fn open_tab(
        &self,
        page: Option<Navigate>,
        deadline: Instant,
        options: CallOptions,
    ) -> Attempt<Outcome> {
        let tab = by(deadline, self.add_tab()).await?;
        let outcome = match page {
            Some(page) => self.act_in(&tab, page.into(), deadline, options).await,
            None => Ok(arrived_at(&tab, BLANK, String::new())),
        };
        if outcome.is_ok() {
            lock(&self.roster).activate(&tab.state.id);
        } else {
            let _ = timeout_at(deadline, self.remove(&tab)).await;
        }
        outcome
    }

    async fn add_tab(&self) -> Attempt<Arc<CamofoxTab>> {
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
        for id in others.iter().map(|other| &other.state.id) {
            let is_closed = self.named_tab(id).is_err();
            self.notify(is_closed.then(|| format!("The Camofox server closed targetId={id} to make room.")));
        }
        Ok(tab)
    }

    pub(super) async fn activate_tab(&self, named: Option<&TabId>) -> Attempt<Outcome> {
        let id = self.tab(named).await?.state.id.clone();
        let listed = self.listed().await?;
        let tab = self.named_tab(&id)?;
        let page = listed.into_iter().find(|page| page.tab_id == tab.remote.id).ok_or(Fault::Detached)?;
        lock(&self.roster).activate(&id);
        Ok(arrived_at(&tab, &page.url, page.title))
    }

    pub(super) async fn close_tab(&self, named: Option<&TabId>) -> Attempt<()> {
        self.retire(&*self.tab(named).await?).await
    }

    /// Closes a tab, and has the next reply say which is active if that has changed.
    pub(super) async fn retire(&self, tab: &CamofoxTab) -> Attempt<()> {
        self.remove(tab).await?;
        self.notify(lock(&self.roster).replace_closed_active_tab());
        Ok(())
    }

    pub(super) async fn remove(&self, tab: &CamofoxTab) -> Attempt<()> {
        self.forget(tab);
        let is_put_off = !tab.remote.close().await?;
        self.notify(is_put_off.then(|| "The closed tab was busy, and its page may run on for 30 seconds.".to_owned()));
        Ok(())
    }

    /// Takes a tab off the roster, unless another has taken its place.
    pub(super) fn forget(&self, tab: &CamofoxTab) {
        if lock(&self.roster).remove(|known| known.remote.id == tab.remote.id, None).is_some() {
            self.note_closed(tab);
        }
    }

    fn note_closed(&self, tab: &CamofoxTab) {
        lock(&self.listing).ignore(tab.remote.id.clone());
        tab.state.apply(TabEvent::Closed);
    }

    /// If an error says that the tab is gone, finds out whether the rest of the session is too.
    pub(super) async fn account_for(&self, error: Error, tab: &CamofoxTab, deadline: Instant) -> Error {
        if error.code() != ErrorCode::TabDestroyed {
            return error;
        }
        if tab.remote.ending().is_some() {
            let _ = timeout_at(deadline, self.remove(tab)).await;
        } else if let Ok(Err(loss)) = timeout_at(deadline, self.reconcile()).await {
            return loss.into();
        }
        self.forget(tab);
        match lock(&self.roster).replace_closed_active_tab() {
            Some(successor) => Error::new(error.code(), error.message(), successor),
            None => error,
        }
    }
}

fn arrived_at(tab: &CamofoxTab, url: &str, title: String) -> Outcome {
    let mut outcome = Outcome::new(Output::Page(Page::new(displayed_url(url), title)));
    outcome.tab = Some(tab.state.id.clone());
    outcome
}
