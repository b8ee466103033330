//! One list of tabs for two browsers.

use super::Side;
use crate::TabId;
use crate::outcome::Tab;

#[derive(Default)]
pub(super) struct TabList {
    /// Oldest first.
    known: Vec<KnownTab>,
    /// The tabs that have been active, the present one last.
    activated: Vec<TabId>,
}

struct KnownTab {
    id: TabId,
    side: Side,
    /// The other side's tab that this one's navigations across go to, so that going back and forth
    /// neither piles up tabs nor replaces a page that was opened apart.
    counterpart: Option<TabId>,
    /// A person's tab becomes the active one only by name, or a call that names none would replace their page.
    is_users: bool,
}

impl TabList {
    pub(super) fn active(&self) -> Option<&TabId> {
        self.activated.last()
    }

    pub(super) fn side_of(&self, id: &TabId) -> Option<Side> {
        self.entry(id).map(|entry| entry.side)
    }

    pub(super) fn counterpart_of(&self, id: &TabId) -> Option<TabId> {
        self.entry(id)?.counterpart.clone().filter(|counterpart| self.is_own(counterpart))
    }

    /// The side's tab that was active last, or else its newest.
    pub(super) fn latest_on(&self, side: Side) -> Option<TabId> {
        let ids = self.known.iter().map(|entry| &entry.id).chain(&self.activated);
        ids.rev().find(|id| self.side_of(id) == Some(side) && (self.is_own(id) || self.active() == Some(id))).cloned()
    }

    pub(super) fn has_any_on(&self, side: Side) -> bool {
        self.known.iter().any(|entry| entry.side == side)
    }

    pub(super) fn note(&mut self, id: &TabId, side: Side) {
        if self.entry(id).is_none() {
            self.known.push(KnownTab { id: id.clone(), side, counterpart: None, is_users: false });
        }
    }

    pub(super) fn note_users(&mut self, id: &TabId) {
        self.known.push(KnownTab { id: id.clone(), side: Side::Local, counterpart: None, is_users: true });
    }

    /// Activates the tab if none is active and it is the session's own.
    pub(super) fn default_to(&mut self, id: &TabId) {
        if self.activated.is_empty() && self.is_own(id) {
            self.activate(id);
        }
    }

    pub(super) fn activate(&mut self, id: &TabId) {
        self.activated.retain(|known| known != id);
        self.activated.push(id.clone());
    }

    pub(super) fn pair(&mut self, one: &TabId, other: &TabId) {
        for entry in &mut self.known {
            if entry.id == *one {
                entry.counterpart = Some(other.clone());
            } else if entry.id == *other {
                entry.counterpart = Some(one.clone());
            }
        }
    }

    /// Forgets a closed tab. If it was the active one, says which is now.
    pub(super) fn close(&mut self, id: &TabId) -> Option<String> {
        let was_active = self.active() == Some(id);
        self.retain(|entry| entry.id != *id);
        if self.activated.is_empty() {
            self.activated.extend(self.known.iter().rfind(|entry| !entry.is_users).map(|entry| entry.id.clone()));
        }
        was_active.then(|| match self.active() {
            Some(next) => format!("The active tab is now targetId={next}."),
            None => "The next call gets a blank tab.".to_owned(),
        })
    }

    pub(super) fn forget_side(&mut self, side: Side) {
        self.retain(|entry| entry.side != side);
    }

    /// Puts both sides' lists in the order in which their tabs appeared, with one of them active.
    pub(super) fn merge(&mut self, listed: Vec<(Side, Vec<Tab>)>) -> Vec<Tab> {
        for (side, tabs) in &listed {
            let is_closed = |entry: &&KnownTab| entry.side == *side && tabs.iter().all(|tab| tab.id != entry.id);
            let closed: Vec<_> = self.known.iter().filter(is_closed).map(|entry| entry.id.clone()).collect();
            tabs.iter().filter(|tab| tab.owned).for_each(|tab| self.note(&tab.id, *side));
            closed.iter().for_each(|id| drop(self.close(id)));
        }
        let mut tabs: Vec<_> = listed.into_iter().flat_map(|(_, tabs)| tabs).collect();
        tabs.sort_by_cached_key(|tab| self.known.iter().position(|entry| entry.id == tab.id).unwrap_or(usize::MAX));
        tabs.iter_mut().for_each(|tab| tab.active = self.active() == Some(&tab.id));
        tabs
    }

    fn is_own(&self, id: &TabId) -> bool {
        self.entry(id).is_some_and(|entry| !entry.is_users)
    }

    fn entry(&self, id: &TabId) -> Option<&KnownTab> {
        self.known.iter().find(|entry| entry.id == *id)
    }

    fn retain(&mut self, keep: impl Fn(&KnownTab) -> bool) {
        self.known.retain(keep);
        self.activated.retain(|id| self.known.iter().any(|entry| entry.id == *id));
    }
}
