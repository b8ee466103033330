//! A session's tabs: which is active, and opening and closing them.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tabyard_core::action::{Glance, Navigate, View};
use tabyard_core::outcome::{self, Dialog, Page};
use tabyard_core::{CallOptions, Effect, Outcome, Output, TabId};
use tokio::time::{Instant, timeout};

use super::{SessionProtocol, SessionRun};
use crate::{ActionRun, Attempt, Fault, Health, Protocol, Roster, TabOwnership};

/// A busy page must not hold up the reading of events that may explain why it is busy.
const CATCH_UP_TIMEOUT: Duration = Duration::from_millis(250);
/// Is kept back from a picture that does not come.
const LISTING_TIME: Duration = Duration::from_millis(500);

impl<S: SessionProtocol> SessionRun<'_, S> {
    pub(super) fn own_tabs(&self) -> Vec<Arc<S::Tab>> {
        self.protocol.with_roster(|roster| roster.open.clone())
    }

    pub(super) fn own_tab(&self, id: &TabId) -> Option<Arc<S::Tab>> {
        self.protocol.with_roster(|roster| roster.get(id))
    }

    pub(super) fn activate(&self, tab: &S::Tab) {
        self.protocol.with_roster(|roster| roster.activate(&tab.state().id));
    }

    /// The named tab, or else the active one, which is made if the session has none.
    pub async fn tab(&self, named: Option<&TabId>) -> Attempt<Arc<S::Tab>> {
        if let Some(id) = named {
            return match self.own_tab(id) {
                Some(tab) => Ok(tab),
                None => Err(self.protocol.explain_missing(id).await),
            };
        }
        let _only_one = self.state.first_tab.lock().await;
        if let Some(active) = self.protocol.with_roster(Roster::active)? {
            return Ok(active);
        }
        self.protocol.create_tab().await.inspect(|tab| self.activate(tab))
    }

    /// Like [`tab`](Self::tab), but in a shared browser, naming one of the user's tabs adopts it.
    pub async fn tab_or_adopted(&self, named: Option<&TabId>) -> Attempt<Arc<S::Tab>> {
        let Some(id) = named.filter(|id| self.own_tab(id).is_none()) else { return self.tab(named).await };
        let _only_one = self.state.first_tab.lock().await;
        match self.own_tab(id) {
            Some(tab) => Ok(tab),
            None => self.protocol.adopt(id).await,
        }
    }

    /// Moves on from an active tab that has closed, and gives the words that tell a caller where to.
    pub fn replace_closed_active_tab(&self) -> Option<String> {
        self.protocol.with_roster(Roster::replace_closed_active_tab)
    }

    pub(super) fn open_dialog(&self) -> Option<(Dialog, Arc<S::Tab>)> {
        self.own_tabs().into_iter().find_map(|tab| Some((tab.state().read(|status| status.dialog.clone())?, tab)))
    }

    /// The tab whose dialog is meant: a popup's need not be in the active one.
    pub(super) async fn tab_with_dialog(&self, id: Option<u64>) -> Attempt<Arc<S::Tab>> {
        let has_it = |tab: &Arc<S::Tab>| {
            tab.state().read(|status| status.dialog.as_ref().is_some_and(|dialog| id.is_none_or(|id| id == dialog.id)))
        };
        let active = self.tab(None).await?;
        Ok(if has_it(&active) { active } else { self.own_tabs().into_iter().find(has_it).unwrap_or(active) })
    }

    /// A tab whose page cannot be loaded is closed again, so that a failed call changes nothing.
    pub(super) async fn open_tab(&self, page: Navigate, deadline: Instant, options: CallOptions) -> Attempt<Outcome> {
        let tab = self.protocol.create_tab().await?;
        let outcome = ActionRun::new(&*tab, deadline).with_options(options).perform(page.into()).await;
        match outcome {
            Ok(_) => self.activate(&tab),
            Err(_) => drop(self.remove(&tab).await),
        }
        outcome
    }

    /// Loads a page in a new tab, since a process that hangs cannot load one.
    pub(super) async fn replace_tab(
        &self,
        hung: &S::Tab,
        page: Navigate,
        deadline: Instant,
        options: CallOptions,
    ) -> Attempt<Outcome> {
        let was_active = self.protocol.with_roster(|roster| roster.is_active(&hung.state().id));
        self.remove(hung).await?;
        let tab = self.protocol.create_tab().await?;
        if was_active {
            self.activate(&tab);
        }
        self.state.tell(format!(
            "The tab targetId={} hung and was closed. targetId={} takes its place, without its history or size.",
            hung.state().id,
            tab.state().id
        ));
        ActionRun::new(&*tab, deadline).with_options(options).perform(page.into()).await
    }

    pub(super) async fn activate_tab(&self, named: Option<&TabId>) -> Attempt<Outcome> {
        let tab = self.tab_or_adopted(named).await?;
        self.activate(&tab);
        self.protocol.raise(&tab).await?;
        let shown = self.protocol.describe(std::slice::from_ref(&tab)).await?.pop().ok_or(Fault::Detached)?;
        let mut outcome = Outcome::new(Output::Page(Page::new(shown.url, shown.title)));
        outcome.effects.extend(tab.state().read(|status| status.dialog.clone()).map(Effect::DialogOpened));
        outcome.tab = Some(shown.id);
        Ok(outcome)
    }

    pub(super) async fn close_tab(&self, named: Option<&TabId>) -> Attempt<Outcome> {
        let tab = self.tab(named).await?;
        self.remove(&tab).await?;
        let mut outcome = Outcome::new(Output::None);
        outcome.effects.extend((tab.state().ownership == TabOwnership::Adopted).then_some(Effect::TabReleased));
        outcome.notices.extend(self.replace_closed_active_tab());
        Ok(outcome)
    }

    pub(super) async fn remove(&self, tab: &S::Tab) -> Attempt<()> {
        self.protocol.prepare_to_close(tab).await?;
        self.protocol.give_up(tab).await?;
        tab.state().until(|status| status.health == Health::Closed).await;
        Ok(())
    }

    pub(super) async fn list_own_tabs(&self) -> Attempt<Vec<outcome::Tab>> {
        let tabs = self.protocol.describe(&self.own_tabs()).await?;
        self.replace_closed_active_tab();
        let mark = |tab: outcome::Tab| {
            let is_active = self.protocol.with_roster(|roster| roster.is_active(&tab.id));
            tab.active(is_active).owned(true)
        };
        Ok(tabs.into_iter().map(mark).collect())
    }

    pub(super) async fn glance(&self, named: Option<&TabId>, glance: &Glance, deadline: Instant) -> Attempt<View> {
        let Some(shown) = self.protocol.with_roster(|roster| roster.shown(named)) else {
            return Ok(View::new(Vec::new()));
        };
        let mut view = ActionRun::new(&*shown, deadline - LISTING_TIME).glance(glance).await?;
        view.tabs = self.protocol.describe(&self.own_tabs()).await?;
        view.tabs.iter_mut().for_each(|tab| tab.active = tab.id == shown.state().id);
        Ok(view.dialog(shown.state().read(|status| status.dialog.clone())))
    }

    /// Lets what the pages have already reported arrive.
    pub async fn catch_up(&self, named: Option<&TabId>) -> Attempt<()> {
        let tabs = if named.is_some() { vec![self.tab(named).await?] } else { self.own_tabs() };
        let _ = timeout(CATCH_UP_TIMEOUT, join_all(tabs.iter().map(|tab| tab.catch_up()))).await;
        Ok(())
    }
}
