//! A session's tabs: which is active, and opening and closing them.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use tabyard_core::action::{CdpCursor, Navigate, ReadCdpEvents};
use tabyard_core::outcome::{Dialog, Page};
use tabyard_core::policy::displayed_url;
use tabyard_core::{Effect, Error, ErrorCode, Outcome, Output, TabId};
use tokio::time::{Instant, sleep_until, timeout};

use super::Session;
use crate::action::ActionRun;
use crate::fault::{Fault, Step};
use crate::tab::{Detached, Health, Tab, Tenure};
use crate::{Gap, Jar, lock};

/// A busy page must not hold up the reading of events that may explain why it is busy.
const CATCH_UP_TIMEOUT: Duration = Duration::from_millis(250);

impl Session {
    pub(super) fn own_tabs(&self) -> Vec<Arc<Tab>> {
        lock(&self.tabs).open.clone()
    }

    pub(crate) fn has_tab(&self, id: &TabId) -> bool {
        self.own_tab(id).is_some()
    }

    pub(super) fn own_tab(&self, id: &TabId) -> Option<Arc<Tab>> {
        lock(&self.tabs).get(id)
    }

    /// Takes the pages that the browser already has, in the order that `predecessor` knew them.
    pub(super) async fn inherit_pages(&self, predecessor: Option<&Self>) -> Step<()> {
        let (known, mut pages) = (predecessor.map(Self::own_tabs).unwrap_or_default(), self.pages().await?);
        pages.sort_by_key(|page| known.iter().position(|tab| tab.id == page.target_id).unwrap_or(usize::MAX));
        for page in &pages {
            let attach = json!({ "targetId": page.target_id, "flatten": true });
            match self.shared.link.browser.send("Target.attachToTarget", attach).await {
                // It has closed meanwhile.
                Err(Fault::Protocol { .. }) => {}
                attached => attached?,
            }
        }
        let activated = match predecessor {
            Some(predecessor) => lock(&predecessor.tabs).activated.clone(),
            None => self.own_tabs().first().map(|tab| tab.id.clone()).into_iter().collect(),
        };
        lock(&self.tabs).activated = activated;
        Ok(())
    }

    pub(super) fn on_detached(&self, Detached { session_id, reason }: Detached) -> Option<()> {
        let tab = lock(&self.tabs).strike(&self.shared.link.browser.child(&session_id), reason)?;
        lock(&self.shared.memory.viewports).remove(&tab.id);
        tab.end(Health::Closed);
        Some(())
    }

    /// The named tab, or else the active one, which is made if the session has none.
    pub(super) async fn tab(&self, named: Option<&TabId>) -> Step<Arc<Tab>> {
        if let Some(id) = named {
            return match self.own_tab(id) {
                Some(tab) => Ok(tab),
                None => Err(self.explain_missing(id).await),
            };
        }
        let _only_one = self.first_tab.lock().await;
        let last = lock(&self.tabs).activated.last().cloned();
        if let Some((last, successor)) = last.zip(self.replace_closed_active_tab()) {
            return Err(lock(&self.tabs)
                .fate_of(&last, "The active tab", &successor)
                .map_or(Fault::Detached, Fault::Final));
        }
        let active = {
            let tabs = lock(&self.tabs);
            tabs.activated.last().and_then(|id| tabs.get(id)).or_else(|| tabs.opened().next().cloned())
        };
        let tab = match active {
            Some(tab) => tab,
            None => self.create_tab().await?,
        };
        lock(&self.tabs).activate(&tab.id);
        Ok(tab)
    }

    /// Moves on from an active tab that has closed, and says where to. For a reply that tells of it.
    pub(super) fn replace_closed_active_tab(&self) -> Option<String> {
        let tabs = &mut *lock(&self.tabs);
        if tabs.get(tabs.activated.last()?).is_some() {
            return None;
        }
        tabs.activated.retain(|id| tabs.open.iter().any(|tab| tab.id == *id));
        let successor = tabs.activated.last().cloned().or_else(|| tabs.opened().next_back().map(|tab| tab.id.clone()));
        successor.iter().for_each(|id| tabs.activate(id));
        Some(match successor {
            Some(id) => format!("The active tab is now targetId={id}."),
            None => "The next call gets a blank tab.".to_owned(),
        })
    }

    pub(super) fn open_dialog(&self) -> Option<(Dialog, Arc<Tab>)> {
        self.own_tabs().into_iter().find_map(|tab| Some((tab.read(|state| state.dialog.clone())?, tab)))
    }

    /// The tab whose dialog is meant: a popup's need not be in the active one.
    pub(super) async fn tab_with_dialog(&self, id: Option<u64>) -> Step<Arc<Tab>> {
        let has_it = |tab: &Arc<Tab>| {
            tab.read(|state| state.dialog.as_ref().is_some_and(|dialog| id.is_none_or(|id| id == dialog.id)))
        };
        let active = self.tab(None).await?;
        Ok(if has_it(&active) { active } else { self.own_tabs().into_iter().find(has_it).unwrap_or(active) })
    }

    /// A tab whose page cannot be loaded is closed again, so that a failed call changes nothing.
    pub(super) async fn open_tab(&self, page: Navigate, deadline: Instant) -> Step<Outcome> {
        let tab = self.create_tab().await?;
        let outcome = ActionRun::new(tab.clone(), deadline).take(page.into()).await;
        match outcome {
            Ok(_) => lock(&self.tabs).activate(&tab.id),
            Err(_) => drop(self.remove(&tab).await),
        }
        outcome
    }

    /// Loads a page in a new tab, since a process that hangs cannot load one.
    pub(super) async fn replace_tab(&self, hung: &Tab, page: Navigate, deadline: Instant) -> Step<Outcome> {
        let was_active = lock(&self.tabs).activated.last() == Some(&hung.id);
        self.remove(hung).await?;
        let tab = self.create_tab().await?;
        if was_active {
            lock(&self.tabs).activate(&tab.id);
        }
        let notice = format!(
            "The tab targetId={} hung and was closed. targetId={} takes its place, without its history or size.",
            hung.id, tab.id
        );
        lock(&self.notices).push(notice);
        ActionRun::new(tab, deadline).take(page.into()).await
    }

    pub(super) async fn activate_tab(&self, named: Option<&TabId>) -> Step<Outcome> {
        let tab = self.tab_or_adopted(named).await?;
        lock(&self.tabs).activate(&tab.id);
        if self.shared.link.traits.may_raise_tabs {
            self.shared.link.browser.send("Target.activateTarget", json!({ "targetId": tab.id })).await?;
        }
        let page = self.pages().await?.into_iter().find(|page| page.target_id == tab.id).ok_or(Fault::Detached)?;
        let mut outcome = Outcome::new(Output::Page(Page::new(displayed_url(&page.url), page.title)));
        outcome.effects.extend(tab.read(|state| state.dialog.clone()).map(Effect::DialogOpened));
        outcome.tab = Some(page.target_id);
        Ok(outcome)
    }

    pub(super) async fn close_tab(&self, named: Option<&TabId>) -> Step<Outcome> {
        let tab = self.tab(named).await?;
        self.remove(&tab).await?;
        let mut outcome = Outcome::new(Output::None);
        outcome.effects.extend((tab.tenure == Tenure::Adopted).then_some(Effect::TabReleased));
        outcome.notices.extend(self.replace_closed_active_tab());
        Ok(outcome)
    }

    async fn remove(&self, tab: &Tab) -> Step<()> {
        if tab.tenure == Tenure::Opened {
            self.keep_browser_open(std::slice::from_ref(&tab.id)).await?;
        }
        tab.leave().await
    }

    /// A browser that we did not launch may quit with its last tab.
    pub(super) async fn keep_browser_open(&self, closing: &[TabId]) -> Step<()> {
        let link = &self.shared.link;
        if matches!(link.traits.jar, Jar::Borrowed | Jar::Whole)
            && !self.shared.lacks(Gap::SecondPage)
            && !link.has_peer_as_warden()
            && !closing.is_empty()
            && self.pages().await?.iter().all(|page| closing.contains(&page.target_id))
        {
            link.browser.send("Target.createTarget", json!({ "url": "about:blank", "background": true })).await?;
        }
        Ok(())
    }

    /// Lets what the pages have already reported arrive.
    pub(super) async fn catch_up(&self, named: Option<&TabId>) -> Step<()> {
        let tabs = if named.is_some() { vec![self.tab(named).await?] } else { self.own_tabs() };
        let _ = timeout(CATCH_UP_TIMEOUT, join_all(tabs.iter().map(|tab| tab.ping()))).await;
        Ok(())
    }

    pub(super) async fn cdp_events(
        &self,
        named: Option<&TabId>,
        read: &ReadCdpEvents,
        deadline: Instant,
    ) -> Step<Outcome> {
        let tab = self.tab_or_adopted(named).await?;
        if read.from == CdpCursor::Unread {
            self.catch_up(Some(&tab.id)).await?;
        }
        let events = tokio::select! {
            biased;
            events = tab.journal.read(read) => events,
            () = tab.until(|state| state.health == Health::Closed) => return Err(Fault::Detached),
            () = tab.channel.closed() => return Err(tab.channel.silence()),
            () = sleep_until(deadline) => {
                let message = format!("No {} event came in time", read.awaited.as_deref().unwrap_or_default());
                return Err(Error::new(ErrorCode::Timeout, message, "Check its name, and enable its domain first").into());
            }
        };
        tab.vet_if_adopted().await?;
        let mut outcome = Outcome::new(Output::CdpEvents(events));
        outcome.tab = Some(tab.id.clone());
        Ok(outcome)
    }

    /// The tab that a frame is in.
    pub(crate) fn tab_of_frame(&self, frame: &str) -> Option<Arc<Tab>> {
        lock(&self.tabs).open.iter().find(|tab| tab.has_frame(frame)).cloned()
    }
}
