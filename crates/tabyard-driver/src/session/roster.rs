//! The record of a session's tabs: those it has, had and is about to have.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use tabyard_core::{Error, ErrorCode, TabId};

use crate::cdp::Channel;
use crate::claims::Claim;
use crate::tab::{Tab, Tenure};

const REMEMBERED_CLOSED_TABS: usize = 100;

#[derive(Default)]
pub(super) struct Roster {
    /// Oldest first.
    pub(super) open: Vec<Arc<Tab>>,
    /// The tabs that have been active, the present one last. It stays last after closing by itself,
    /// until a reply has said so.
    pub(super) activated: Vec<TabId>,
    /// Tabs that we are attaching to.
    pub(super) expected: HashMap<TabId, Tenure>,
    /// Tabs that are being made or adopted, which already count against the quota.
    pub(super) coming: usize,
    pub(super) claims: HashMap<TabId, Claim>,
    /// Whether the session is over, so that a tab which still arrives is given up at once.
    pub(super) has_ended: bool,
    /// Newest first, each with the cause if it was not closed.
    ended: VecDeque<(TabId, Option<String>)>,
}

impl Roster {
    pub(super) fn get(&self, id: &TabId) -> Option<Arc<Tab>> {
        self.open.iter().find(|tab| tab.id == *id).cloned()
    }

    /// A person's tab never becomes the active one by default, or a call that names none would replace their page.
    pub(super) fn opened(&self) -> impl DoubleEndedIterator<Item = &Arc<Tab>> {
        self.open.iter().filter(|tab| tab.tenure == Tenure::Opened)
    }

    pub(super) fn activate(&mut self, id: &TabId) {
        self.activated.retain(|known| known != id);
        self.activated.push(id.clone());
    }

    pub(super) fn strike(&mut self, channel: &Channel, cause: Option<String>) -> Option<Arc<Tab>> {
        let tab = self.open.remove(self.open.iter().position(|tab| tab.channel == *channel)?);
        self.claims.remove(&tab.id);
        self.ended.truncate(REMEMBERED_CLOSED_TABS);
        self.ended.push_front((tab.id.clone(), cause));
        Some(tab)
    }

    /// What became of a tab that the session had, as the error for a call on `subject`.
    pub(super) fn fate_of(&self, id: &TabId, subject: &str, hint: &str) -> Option<Error> {
        let message = match self.ended.iter().find(|(ended, _)| ended == id)? {
            (_, None) => format!("{subject} has been closed"),
            (_, Some(cause)) => format!("{subject} can no longer be driven: {cause}"),
        };
        Some(Error::new(ErrorCode::TabDestroyed, message, hint))
    }

    /// Gives the tabs that are left to give up.
    pub(super) fn end(&mut self) -> Vec<Arc<Tab>> {
        self.has_ended = true;
        self.open.clone()
    }

    pub(super) fn abandon_claims(&mut self) {
        self.claims.drain().for_each(|(_, claim)| claim.abandon());
    }
}
