//! A session's list of tabs: which are open, which is active, and what became of the others.

use std::collections::VecDeque;
use std::sync::Arc;

use tabyard_core::{Error, ErrorCode, Result, TabId};

use crate::{Protocol, TabOwnership};

const REMEMBERED_ENDED_TABS: usize = 100;
const LIST_THEM: &str = "List the tabs and use one of this session's";

/// A session's tabs.
#[derive(Debug)]
pub struct Roster<T> {
    /// Oldest first.
    pub open: Vec<Arc<T>>,
    /// The tabs that have been active, the present one last. It stays last after closing by itself, until a reply
    /// has said so.
    pub activated: Vec<TabId>,
    /// Newest first, each with the cause if it was not closed.
    ended: VecDeque<(TabId, Option<String>)>,
}

impl<T> Default for Roster<T> {
    fn default() -> Self {
        Self { open: Vec::new(), activated: Vec::new(), ended: VecDeque::new() }
    }
}

impl<T: Protocol> Roster<T> {
    /// The open tab of this id.
    pub fn get(&self, id: &TabId) -> Option<Arc<T>> {
        self.open.iter().find(|tab| tab.state().id == *id).cloned()
    }

    /// The error for a call that names a tab which is not open.
    pub fn explain_missing(&self, id: &TabId) -> Error {
        let unknown = || Error::new(ErrorCode::TargetNotFound, format!("No tab has the targetId `{id}`"), LIST_THEM);
        self.fate_of(id, &format!("The tab {id}"), LIST_THEM).unwrap_or_else(unknown)
    }

    /// The tab for a call that names none, which becomes the active one. It is an error, once, if the active tab has
    /// closed unnoticed.
    pub fn active(&mut self) -> Result<Option<Arc<T>>> {
        if let Some((closed, successor)) = self.activated.last().cloned().zip(self.replace_closed_active_tab()) {
            let unexplained = || Error::new(ErrorCode::TabDestroyed, "The active tab has been closed", &successor);
            return Err(self.fate_of(&closed, "The active tab", &successor).unwrap_or_else(unexplained));
        }
        let active = self.activated.last().and_then(|id| self.get(id)).or_else(|| self.opened().next().cloned());
        active.iter().for_each(|tab| self.activate(&tab.state().id));
        Ok(active)
    }

    /// The named tab or else the one that a call would go to, without making that the active one.
    pub fn shown(&self, named: Option<&TabId>) -> Option<Arc<T>> {
        let mut candidates = named.into_iter().chain(self.activated.iter().rev());
        candidates.find_map(|id| self.get(id)).or_else(|| self.opened().next_back().cloned())
    }

    /// Whether this is the active tab.
    pub fn is_active(&self, id: &TabId) -> bool {
        self.activated.last() == Some(id)
    }

    /// Makes this the active tab.
    pub fn activate(&mut self, id: &TabId) {
        self.activated.retain(|known| known != id);
        self.activated.push(id.clone());
    }

    /// Takes the first such tab off the list. `cause` says why it can no longer be driven, if it was not closed.
    pub fn remove(&mut self, is_it: impl Fn(&T) -> bool, cause: Option<String>) -> Option<Arc<T>> {
        let tab = self.open.remove(self.open.iter().position(|tab| is_it(tab))?);
        self.ended.truncate(REMEMBERED_ENDED_TABS);
        self.ended.push_front((tab.state().id.clone(), cause));
        Some(tab)
    }

    /// Moves on from an active tab that has closed, and gives the words that tell a caller where to.
    pub fn replace_closed_active_tab(&mut self) -> Option<String> {
        if self.get(self.activated.last()?).is_some() {
            return None;
        }
        self.activated.retain(|id| self.open.iter().any(|tab| tab.state().id == *id));
        let Some(successor) = self.shown(None).map(|tab| tab.state().id.clone()) else {
            return Some("The next call gets a blank tab.".to_owned());
        };
        self.activate(&successor);
        Some(format!("The active tab is now targetId={successor}."))
    }

    /// A person's tab never becomes the active one by default, or a call that names none would replace their page.
    fn opened(&self) -> impl DoubleEndedIterator<Item = &Arc<T>> {
        self.open.iter().filter(|tab| tab.state().ownership == TabOwnership::Opened)
    }

    fn fate_of(&self, id: &TabId, subject: &str, hint: &str) -> Option<Error> {
        let message = match self.ended.iter().find(|(ended, _)| ended == id)? {
            (_, None) => format!("{subject} has been closed"),
            (_, Some(cause)) => format!("{subject} can no longer be driven: {cause}"),
        };
        Some(Error::new(ErrorCode::TabDestroyed, message, hint))
    }
}
