//! What a session knows of its tabs: which are open, which is active, and which have closed.

use std::collections::VecDeque;
use std::sync::Arc;

use tabyard_core::{Error, ErrorCode, Result, TabId};

use crate::api::ListedTab;
use crate::tab::Tab;

const REMEMBERED_CLOSED_TABS: usize = 100;

#[derive(Default)]
pub(super) struct Roster {
    /// Oldest first.
    pub(super) open: Vec<Arc<Tab>>,
    /// The popups that no reply has told of.
    pub(super) unannounced: Vec<TabId>,
    pub(super) popups_adopted: usize,
    /// The tabs that have been active, the present one last. It stays last after closing, until a
    /// reply has said so.
    activated: Vec<TabId>,
    /// Newest first. The server may list one for a while yet.
    closed: VecDeque<Arc<Tab>>,
}

impl Roster {
    pub(super) fn get(&self, id: &TabId) -> Result<Arc<Tab>> {
        const HINT: &str = "List the tabs and use one of this session's";
        match self.open.iter().find(|tab| tab.id == *id) {
            Some(tab) => Ok(tab.clone()),
            None if self.closed.iter().any(|tab| tab.id == *id) => {
                Err(Error::new(ErrorCode::TabDestroyed, format!("The tab {id} has been closed"), HINT))
            }
            None => Err(Error::new(ErrorCode::TargetNotFound, format!("No tab has the targetId `{id}`"), HINT)),
        }
    }

    /// The active tab, or `None` if there is no tab.
    pub(super) fn active(&mut self) -> Result<Option<Arc<Tab>>> {
        if let Some(successor) = self.succeed_closed_tab() {
            return Err(Error::new(ErrorCode::TabDestroyed, "The active tab has been closed", successor));
        }
        let active = self.activated.last().and_then(|id| self.get(id).ok()).or_else(|| self.open.first().cloned());
        active.iter().for_each(|tab| self.activate(&tab.id));
        Ok(active)
    }

    /// The named tab or else the one that a call would go to, without making that the active one.
    pub(super) fn shown(&self, named: Option<&TabId>) -> Option<Arc<Tab>> {
        let mut candidates = named.into_iter().chain(self.activated.iter().rev());
        candidates.find_map(|id| self.get(id).ok()).or_else(|| self.open.last().cloned())
    }

    pub(super) fn is_active(&self, id: &TabId) -> bool {
        self.activated.last() == Some(id)
    }

    pub(super) fn activate(&mut self, id: &TabId) {
        self.activated.retain(|known| known != id);
        self.activated.push(id.clone());
    }

    /// Adds a tab, in the place of the one with its id if there is one.
    pub(super) fn put(&mut self, tab: Tab) -> Arc<Tab> {
        let tab = Arc::new(tab);
        match self.open.iter_mut().find(|known| known.id == tab.id) {
            Some(known) => {
                let replaced = std::mem::replace(known, tab.clone());
                self.remember(replaced);
            }
            None => self.open.push(tab.clone()),
        }
        tab
    }

    /// Adds the listed tabs that are new, which only a page can have opened.
    pub(super) fn adopt(&mut self, listed: &[ListedTab], popup: impl Fn(TabId) -> Tab) {
        for ListedTab { tab_id, .. } in listed {
            if self.open.iter().chain(&self.closed).all(|tab| tab.remote != *tab_id) {
                self.put(popup(tab_id.clone()));
                self.unannounced.push(tab_id.clone());
                self.popups_adopted += 1;
            }
        }
    }

    /// Takes a tab off the list, unless another has taken its place. Says whether it did.
    pub(super) fn remove(&mut self, tab: &Tab) -> bool {
        let Some(at) = self.open.iter().position(|known| known.remote == tab.remote) else { return false };
        let removed = self.open.remove(at);
        self.remember(removed);
        true
    }

    fn remember(&mut self, closed: Arc<Tab>) {
        self.closed.truncate(REMEMBERED_CLOSED_TABS);
        self.closed.push_front(closed);
    }

    /// Moves on from an active tab that has closed, and says where to. For a reply that tells of it.
    pub(super) fn succeed_closed_tab(&mut self) -> Option<String> {
        self.get(self.activated.last()?).err()?;
        self.activated.retain(|id| self.open.iter().any(|tab| tab.id == *id));
        let Some(successor) = self.activated.last().or(self.open.last().map(|tab| &tab.id)).cloned() else {
            return Some("The next call gets a blank tab.".to_owned());
        };
        self.activate(&successor);
        Some(format!("The active tab is now targetId={successor}."))
    }
}
