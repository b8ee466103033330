//! Finding a session's tabs, and keeping its list in step with the browser.

use std::sync::Arc;

use serde_json::json;
use tabyard_core::action::{CdpCursor, ReadCdpEvents};
use tabyard_core::internal::lock;
use tabyard_core::{Error, ErrorCode, Outcome, Output, TabId};
use tabyard_engine::{Attempt, Fault, Health};
use tokio::time::{Instant, sleep_until};

use super::Session;
use crate::Jar;
use crate::tab::{CdpTab, Detached};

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
        self.run().tab(named).await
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

    pub(super) async fn cdp_events(
        &self,
        named: Option<&TabId>,
        read: &ReadCdpEvents,
        deadline: Instant,
    ) -> Attempt<Outcome> {
        let tab = self.run().tab_or_adopted(named).await?;
        if read.from == CdpCursor::Unread {
            self.run().catch_up(Some(&tab.state.id)).await?;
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
