//! A session's tabs with its claims on them, and those that it is about to have.

use std::collections::HashMap;
use std::sync::Arc;

use tabyard_core::TabId;
use tabyard_engine::{Roster, TabOwnership};

use crate::cdp::Channel;
use crate::claims::Claim;
use crate::tab::CdpTab;

#[derive(Default)]
pub(super) struct TabList {
    pub(super) roster: Roster<CdpTab>,
    /// Tabs that we are attaching to.
    pub(super) expected: HashMap<TabId, TabOwnership>,
    /// How many tabs are being made or adopted, which already count against the quota.
    pub(super) coming: usize,
    pub(super) claims: HashMap<TabId, Claim>,
    /// Whether the session is over, so that a tab which still arrives is given up at once.
    pub(super) has_ended: bool,
}

impl TabList {
    pub(super) fn remove(&mut self, channel: &Channel, cause: Option<String>) -> Option<Arc<CdpTab>> {
        let tab = self.roster.remove(|tab| tab.channel == *channel, cause)?;
        self.claims.remove(&tab.state.id);
        Some(tab)
    }

    /// Gives the tabs that are left to give up.
    pub(super) fn end(&mut self) -> Vec<Arc<CdpTab>> {
        self.has_ended = true;
        self.roster.open.clone()
    }

    pub(super) fn abandon_claims(&mut self) {
        self.claims.drain().for_each(|(_, claim)| claim.abandon());
    }
}
