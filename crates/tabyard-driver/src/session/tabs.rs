//! A session's tabs: which are its own, which is active, and opening and closing them.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;
use tabyard_core::action::{Navigate, TabScope};
use tabyard_core::outcome::{self, Page};
use tabyard_core::policy::displayed_url;
use tabyard_core::{Effect, Error, ErrorCode, Outcome, Output, Role, TabId};
use tokio::time::{Instant, timeout};

use super::Session;
use super::popups::tell_opener;
use crate::cdp::Channel;
use crate::fault::{Fault, Step};
use crate::tab::{Attached, Health, Tab, TargetInfo};
use crate::turn::Turn;
use crate::{Gap, Jar, lock};

const REMEMBERED_CLOSED_TABS: usize = 100;
/// A busy page must not hold up the reading of events that may explain why it is busy.
const CATCH_UP_TIMEOUT: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Tabs {
    /// Oldest first.
    open: Vec<Arc<Tab>>,
    /// The tabs that have been active, the present one last. It stays last after closing by itself,
    /// until a reply has said so.
    activated: Vec<TabId>,
    closed: VecDeque<TabId>,
    /// Tabs that we made and are attaching to.
    expected: HashSet<TabId>,
}

impl Tabs {
    fn get(&self, id: &TabId) -> Option<Arc<Tab>> {
        self.open.iter().find(|tab| tab.id == *id).cloned()
    }

    fn activate(&mut self, id: &TabId) {
        self.activated.retain(|known| known != id);
        self.activated.push(id.clone());
    }
}

impl Session {
    pub(super) fn own_tabs(&self) -> Vec<Arc<Tab>> {
        lock(&self.tabs).open.clone()
    }

    pub(super) fn own_tab(&self, id: &TabId) -> Option<Arc<Tab>> {
        lock(&self.tabs).get(id)
    }

    /// Takes a newly attached page if it is this session's.
    pub(crate) fn claim(&self, attached: &Attached) -> bool {
        let info = &attached.target_info;
        let mut tabs = lock(&self.tabs);
        let from_our_tab = info.opener_id.as_ref().is_some_and(|opener| tabs.get(opener).is_some());
        let in_our_context = match &self.shared.context {
            Some(context) => info.browser_context_id.as_ref() == Some(context),
            None => self.shared.link.traits.jar == Jar::Whole,
        };
        if !(tabs.expected.remove(&info.target_id) || in_our_context || from_our_tab)
            || tabs.get(&info.target_id).is_some()
        {
            return false;
        }
        let opener = tell_opener(info, &tabs.open).map(|opener| opener.id.clone());
        tabs.open.push(Tab::start(self.shared.clone(), attached, opener));
        true
    }

    /// Takes the pages that the browser already has, in the order that `predecessor` knew them.
    pub(super) async fn adopt_pages(&self, predecessor: Option<&Self>) -> Step<()> {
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

    pub(super) fn on_detached(&self, channel: &Channel) -> Option<()> {
        let mut tabs = lock(&self.tabs);
        let at = tabs.open.iter().position(|tab| tab.channel == *channel)?;
        let tab = tabs.open.remove(at);
        tabs.closed.truncate(REMEMBERED_CLOSED_TABS);
        tabs.closed.push_front(tab.id.clone());
        lock(&self.shared.memory.viewports).remove(&tab.id);
        tab.end(Health::Closed);
        Some(())
    }

    /// The named tab, or else the active one, which is made if the session has none.
    pub(super) async fn tab(&self, named: Option<&TabId>) -> Step<Arc<Tab>> {
        if let Some(id) = named {
            return match self.own_tab(id) {
                Some(tab) => Ok(tab),
                None => Err(self.explain_missing(id).await?.into()),
            };
        }
        let _only_one = self.first_tab.lock().await;
        if let Some(successor) = self.replace_closed_active_tab() {
            return Err(Error::new(ErrorCode::TabDestroyed, "The active tab has been closed", successor).into());
        }
        let active = {
            let tabs = lock(&self.tabs);
            tabs.activated.last().and_then(|id| tabs.get(id)).or_else(|| tabs.open.first().cloned())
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
        let successor = tabs.activated.last().cloned().or_else(|| tabs.open.last().map(|tab| tab.id.clone()));
        successor.iter().for_each(|id| tabs.activate(id));
        Some(match successor {
            Some(id) => format!("The active tab is now targetId={id}."),
            None => "The next call gets a blank tab.".to_owned(),
        })
    }

    /// The tab whose dialog is meant: a popup's need not be in the active one.
    pub(super) async fn tab_with_dialog(&self, id: Option<u64>) -> Step<Arc<Tab>> {
        let has_it = |tab: &Arc<Tab>| {
            tab.read(|state| state.dialog.as_ref().is_some_and(|dialog| id.is_none_or(|id| id == dialog.id)))
        };
        let active = self.tab(None).await?;
        Ok(if has_it(&active) { active } else { self.own_tabs().into_iter().find(has_it).unwrap_or(active) })
    }

    async fn explain_missing(&self, id: &TabId) -> Step<Error> {
        const HINT: &str = "List the tabs and use one of this session's";
        if lock(&self.tabs).closed.contains(id) {
            return Ok(Error::new(ErrorCode::TabDestroyed, format!("The tab {id} has been closed"), HINT));
        }
        Ok(if self.pages().await?.iter().any(|page| page.target_id == *id) {
            Error::new(ErrorCode::NotOwner, format!("The tab {id} does not belong to this session"), HINT)
        } else {
            Error::new(ErrorCode::TargetNotFound, format!("No tab has the targetId `{id}`"), HINT)
        })
    }

    async fn create_tab(&self) -> Step<Arc<Tab>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Created {
            target_id: TabId,
        }

        let link = &self.shared.link;
        let blank = self.shared.in_context(json!({ "url": "about:blank", "background": !link.traits.may_raise_tabs }));
        let Created { target_id: id } = link.browser.ask("Target.createTarget", blank).await?;
        // A page in our own context was claimed as it appeared. In a shared one, only its id tells.
        let unclaimed = {
            let mut tabs = lock(&self.tabs);
            tabs.get(&id).is_none() && tabs.expected.insert(id.clone())
        };
        if unclaimed {
            link.browser.send("Target.attachToTarget", json!({ "targetId": id, "flatten": true })).await?;
        }
        if self.shared.lacks(Gap::SecondPage) {
            // The page may have brought a new context with it.
            self.shared.direct_downloads().await?;
        }
        self.own_tab(&id).ok_or(Fault::Detached)
    }

    /// A tab whose page cannot be loaded is closed again, so that a failed call changes nothing.
    pub(super) async fn open_tab(&self, page: Navigate, deadline: Instant) -> Step<Outcome> {
        let tab = self.create_tab().await?;
        let outcome = Turn::new(tab.clone(), deadline).take(page.into()).await;
        match outcome {
            Ok(_) => lock(&self.tabs).activate(&tab.id),
            Err(_) => self.remove(&tab).await?,
        }
        outcome
    }

    pub(super) async fn activate_tab(&self, named: Option<&TabId>) -> Step<Outcome> {
        let tab = self.tab(named).await?;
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
        self.remove(&*self.tab(named).await?).await?;
        let mut outcome = Outcome::new(Output::None);
        outcome.notices.extend(self.replace_closed_active_tab());
        Ok(outcome)
    }

    async fn remove(&self, tab: &Tab) -> Step<()> {
        self.keep_browser_open(std::slice::from_ref(&tab.id)).await?;
        self.shared.link.browser.send("Target.closeTarget", json!({ "targetId": tab.id })).await?;
        tab.until(|state| state.health == Health::Closed).await;
        Ok(())
    }

    /// A browser that we did not launch may quit with its last tab.
    pub(super) async fn keep_browser_open(&self, closing: &[TabId]) -> Step<()> {
        let link = &self.shared.link;
        if matches!(link.traits.jar, Jar::Borrowed | Jar::Whole)
            && !self.shared.lacks(Gap::SecondPage)
            && !closing.is_empty()
            && self.pages().await?.iter().all(|page| closing.contains(&page.target_id))
        {
            link.browser.send("Target.createTarget", json!({ "url": "about:blank", "background": true })).await?;
        }
        Ok(())
    }

    pub(super) async fn list_tabs(&self, scope: TabScope) -> Step<Vec<outcome::Tab>> {
        let pages = self.pages().await?;
        self.replace_closed_active_tab();
        let tabs = lock(&self.tabs);
        let describe = |page: &TargetInfo| {
            outcome::Tab::new(page.target_id.clone(), displayed_url(&page.url), page.title.clone())
                .active(tabs.activated.last() == Some(&page.target_id))
                .owned(tabs.get(&page.target_id).is_some())
        };
        let own = tabs.open.iter().filter_map(|tab| pages.iter().find(|page| page.target_id == tab.id));
        let sees_others = scope == TabScope::All && self.role == Role::Main && self.shared.context.is_none();
        let others = pages.iter().filter(|page| sees_others && tabs.get(&page.target_id).is_none());
        Ok(own.chain(others).map(describe).collect())
    }

    /// Every page in the browser. Listing them wakes none.
    pub(super) async fn pages(&self) -> Step<Vec<TargetInfo>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Listed {
            target_infos: Vec<TargetInfo>,
        }

        let listed: Listed = self.shared.link.browser.ask("Target.getTargets", json!({})).await?;
        Ok(listed.target_infos.into_iter().filter(|target| target.kind == "page").collect())
    }

    /// Lets what the pages have already reported arrive.
    pub(super) async fn catch_up(&self, named: Option<&TabId>) -> Step<()> {
        let tabs = if named.is_some() { vec![self.tab(named).await?] } else { self.own_tabs() };
        let _ = timeout(CATCH_UP_TIMEOUT, join_all(tabs.iter().map(|tab| tab.ping()))).await;
        Ok(())
    }

    /// The tab that a frame is in.
    pub(super) fn tab_of_frame(&self, frame: &str) -> Option<Arc<Tab>> {
        lock(&self.tabs).open.iter().find(|tab| tab.has_frame(frame)).cloned()
    }
}
