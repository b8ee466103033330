//! A session's tabs: which is active, and opening and closing them.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use tabyard_core::action::{CdpCursor, Navigate, ReadCdpEvents};
use tabyard_core::internal::lock;
use tabyard_core::outcome::{Dialog, Page};
use tabyard_core::policy::displayed_url;
use tabyard_core::{CallOptions, Effect, Error, ErrorCode, Outcome, Output, TabId};
use tabyard_engine::{ActionRun, Attempt, Fault, Health, TabOwnership};
use tokio::time::{Instant, sleep_until, timeout};

use super::Session;
use crate::Jar;
use crate::tab::{CdpTab, Detached};

/// A busy page must not hold up the reading of events that may explain why it is busy.
const CATCH_UP_TIMEOUT: Duration = Duration::from_millis(250);

impl Session {
    pub(crate) fn own_tabs(&self) -> Vec<Arc<CdpTab>> {
        lock(&self.tabs).roster.open.clone()
    }

    pub(crate) fn has_tab(&self, id: &TabId) -> bool {
        self.own_tab(id).is_some()
    }

    pub(super) fn own_tab(&self, id: &TabId) -> Option<Arc<CdpTab>> {
        lock(&self.tabs).roster.get(id)
    }

    /// Takes the pages that the browser already has, in the order that `predecessor` knew them.
    pub(super) async fn inherit_pages(&self, predecessor: Option<&Self>) -> Attempt<()> {
        let (known, mut pages) = (predecessor.map(Self::own_tabs).unwrap_or_default(), self.pages().await?);
        pages.sort_by_key(|page| known.iter().position(|tab| tab.state.id == page.target_id).unwrap_or(usize::MAX));
        for page in &pages {
            let attach = json!({ "targetId": page.target_id, "flatten": true });
            match self.shared.link.browser.send("Target.attachToTarget", attach).await {
                // It has closed meanwhile.
                Err(Fault::Rejected(_)) => {}
                attached => attached?,
            }
        }
        let activated = match predecessor {
            Some(predecessor) => lock(&predecessor.tabs).roster.activated.clone(),
            None => self.own_tabs().first().map(|tab| tab.state.id.clone()).into_iter().collect(),
        };
        lock(&self.tabs).roster.activated = activated;
        Ok(())
    }

    pub(super) fn on_detached(&self, Detached { session_id, reason }: Detached) -> Option<()> {
        let tab = lock(&self.tabs).remove(&self.shared.link.browser.child(&session_id), reason)?;
        tab.on_detached();
        tab.family_members().iter().for_each(|relative| relative.renew_emulation());
        Some(())
    }

    /// The named tab, or else the active one, which is made if the session has none.
    pub(crate) async fn tab(&self, named: Option<&TabId>) -> Attempt<Arc<CdpTab>> {
        if let Some(id) = named {
            return match self.own_tab(id) {
                Some(tab) => Ok(tab),
                None => Err(self.explain_missing(id).await),
            };
        }
        let _only_one = self.first_tab.lock().await;
        if let Some(active) = lock(&self.tabs).roster.active()? {
            return Ok(active);
        }
        let tab = self.create_tab().await?;
        lock(&self.tabs).roster.activate(&tab.state.id);
        Ok(tab)
    }

    pub(crate) fn replace_closed_active_tab(&self) -> Option<String> {
        lock(&self.tabs).roster.replace_closed_active_tab()
    }

    pub(super) fn open_dialog(&self) -> Option<(Dialog, Arc<CdpTab>)> {
        self.own_tabs().into_iter().find_map(|tab| Some((tab.state.read(|status| status.dialog.clone())?, tab)))
    }

    /// The tab whose dialog is meant: a popup's need not be in the active one.
    pub(super) async fn tab_with_dialog(&self, id: Option<u64>) -> Attempt<Arc<CdpTab>> {
        let has_it = |tab: &Arc<CdpTab>| {
            tab.state.read(|status| status.dialog.as_ref().is_some_and(|dialog| id.is_none_or(|id| id == dialog.id)))
        };
        let active = self.tab(None).await?;
        Ok(if has_it(&active) { active } else { self.own_tabs().into_iter().find(has_it).unwrap_or(active) })
    }

    /// A tab whose page cannot be loaded is closed again, so that a failed call changes nothing.
    pub(super) async fn open_tab(&self, page: Navigate, deadline: Instant, options: CallOptions) -> Attempt<Outcome> {
        let tab = self.create_tab().await?;
        let outcome = ActionRun::new(&*tab, deadline).with_options(options).perform(page.into()).await;
        match outcome {
            Ok(_) => lock(&self.tabs).roster.activate(&tab.state.id),
            Err(_) => drop(self.remove(&tab).await),
        }
        outcome
    }

    /// Loads a page in a new tab, since a process that hangs cannot load one.
    pub(super) async fn replace_tab(
        &self,
        hung: &CdpTab,
        page: Navigate,
        deadline: Instant,
        options: CallOptions,
    ) -> Attempt<Outcome> {
        let was_active = lock(&self.tabs).roster.is_active(&hung.state.id);
        self.remove(hung).await?;
        let tab = self.create_tab().await?;
        if was_active {
            lock(&self.tabs).roster.activate(&tab.state.id);
        }
        let notice = format!(
            "The tab targetId={} hung and was closed. targetId={} takes its place, without its history or size.",
            hung.state.id, tab.state.id
        );
        lock(&self.notices).push(notice);
        ActionRun::new(&*tab, deadline).with_options(options).perform(page.into()).await
    }

    pub(super) async fn activate_tab(&self, named: Option<&TabId>) -> Attempt<Outcome> {
        let tab = self.tab_or_adopted(named).await?;
        lock(&self.tabs).roster.activate(&tab.state.id);
        if self.shared.link.traits.may_raise_tabs {
            self.shared.link.browser.send("Target.activateTarget", json!({ "targetId": tab.state.id })).await?;
        }
        let page =
            self.pages().await?.into_iter().find(|page| page.target_id == tab.state.id).ok_or(Fault::Detached)?;
        let mut outcome = Outcome::new(Output::Page(Page::new(displayed_url(&page.url), page.title)));
        outcome.effects.extend(tab.state.read(|status| status.dialog.clone()).map(Effect::DialogOpened));
        outcome.tab = Some(page.target_id);
        Ok(outcome)
    }

    pub(super) async fn close_tab(&self, named: Option<&TabId>) -> Attempt<Outcome> {
        let tab = self.tab(named).await?;
        self.remove(&tab).await?;
        let mut outcome = Outcome::new(Output::None);
        outcome.effects.extend((tab.state.ownership == TabOwnership::Adopted).then_some(Effect::TabReleased));
        outcome.notices.extend(self.replace_closed_active_tab());
        Ok(outcome)
    }

    async fn remove(&self, tab: &CdpTab) -> Attempt<()> {
        if tab.state.ownership == TabOwnership::Opened {
            self.keep_browser_open(std::slice::from_ref(&tab.state.id)).await?;
        }
        tab.leave().await
    }

    /// A browser that we did not launch may quit with its last tab.
    pub(super) async fn keep_browser_open(&self, closing: &[TabId]) -> Attempt<()> {
        let link = &self.shared.link;
        if matches!(link.traits.jar, Jar::Borrowed | Jar::Whole)
            && link.has_tabs()
            && !link.has_peer_as_coordinator()
            && !closing.is_empty()
            && self.pages().await?.iter().all(|page| closing.contains(&page.target_id))
        {
            link.browser.send("Target.createTarget", json!({ "url": "about:blank", "background": true })).await?;
        }
        Ok(())
    }

    /// Lets what the pages have already reported arrive.
    pub(super) async fn catch_up(&self, named: Option<&TabId>) -> Attempt<()> {
        let tabs = if named.is_some() { vec![self.tab(named).await?] } else { self.own_tabs() };
        let _ = timeout(CATCH_UP_TIMEOUT, join_all(tabs.iter().map(|tab| tab.ping()))).await;
        Ok(())
    }

    pub(super) async fn cdp_events(
        &self,
        named: Option<&TabId>,
        read: &ReadCdpEvents,
        deadline: Instant,
    ) -> Attempt<Outcome> {
        let tab = self.tab_or_adopted(named).await?;
        if read.from == CdpCursor::Unread {
            self.catch_up(Some(&tab.state.id)).await?;
        }
        let events = tokio::select! {
            biased;
            events = tab.journal.read(read) => events,
            () = tab.state.until(|status| status.health == Health::Closed) => return Err(Fault::Detached),
            () = tab.channel.closed() => return Err(tab.channel.silence()),
            () = sleep_until(deadline) => {
                let message = format!("No {} event came in time", read.awaited.as_deref().unwrap_or_default());
                return Err(Error::new(ErrorCode::Timeout, message, "Check its name, and enable its domain first").into());
            }
        };
        tab.vet_if_adopted().await?;
        let mut outcome = Outcome::new(Output::CdpEvents(events));
        outcome.tab = Some(tab.state.id.clone());
        Ok(outcome)
    }

    /// The tab that a frame is in.
    pub(crate) fn tab_of_frame(&self, frame: &str) -> Option<Arc<CdpTab>> {
        lock(&self.tabs).roster.open.iter().find(|tab| tab.has_frame(frame)).cloned()
    }
}
