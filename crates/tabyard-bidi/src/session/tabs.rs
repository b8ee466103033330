//! How a tab comes to be a session's, and stops being one.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use tabyard_core::internal::lock;
use tabyard_core::{Effect, Error, ErrorCode, Result, TabId};
use tabyard_engine::{Attempt, Fault, OnDrop, Roster, TabEvent};

use super::Session;
use crate::connection::Context;
use crate::tab::BidiTab;

const MOST_TABS: usize = 50;

#[derive(Default)]
pub(super) struct TabList {
    pub(super) roster: Roster<BidiTab>,
    /// How many tabs are being made, which already count against the quota.
    coming: usize,
    /// Whether the session is over, so that a tab which still arrives is closed at once.
    pub(super) has_ended: bool,
}

impl TabList {
    fn require_room(&self) -> Result<()> {
        if self.roster.open.len() + self.coming < MOST_TABS {
            return Ok(());
        }
        let message = format!("A session may have {MOST_TABS} tabs in this browser, and this would be one more");
        Err(Error::new(ErrorCode::QuotaExceeded, message, "Close one first"))
    }

    /// A link that is opened with a modifier key names no opener.
    fn opener_of(&self, created: &Context) -> Option<Arc<BidiTab>> {
        let is_it = |tab: &&Arc<BidiTab>| match &created.original_opener {
            Some(opener) => tab.has_frame(opener),
            None => self.coming == 0 && tab.state.read(|status| status.awaited_popup().is_some()),
        };
        self.roster.open.iter().find(is_it).cloned()
    }
}

impl Session {
    pub(crate) fn own_tabs(&self) -> Vec<Arc<BidiTab>> {
        lock(&self.tabs).roster.open.clone()
    }

    /// Takes a new tab if it is in the session's user context, or one of its pages has opened it.
    pub(crate) fn claim(&self, created: &Context) -> Option<()> {
        (created.user_context == self.shared.user_context).then_some(())?;
        let mut tabs = lock(&self.tabs);
        let opener = tabs.opener_of(created);
        (opener.is_some() || !self.shared.link.traits.shares_profile).then_some(())?;

        let id = TabId::from(created.context.as_str());
        let room = if opener.is_none() && tabs.coming > 0 { Ok(()) } else { tabs.require_room() };
        if let Some(opener) = &opener {
            opener.state.apply(TabEvent::PopupOpened { id: id.clone(), url: String::new() });
            room.clone()
                .err()
                .into_iter()
                .for_each(|refusal| opener.state.apply(TabEvent::Effect(Effect::Blocked(refusal))));
        }
        let tab = BidiTab::start(
            self.shared.clone(),
            id,
            opener.as_ref().map(|tab| (tab, created.original_opener.as_deref())),
        );
        if tabs.has_ended || room.is_err() {
            drop(tab.close());
        }
        tabs.roster.open.push(tab);
        Some(())
    }

    pub(crate) fn forget(&self, closed: &BidiTab) {
        let removed = lock(&self.tabs).roster.remove(|tab| tab.state.id == closed.state.id, None);
        removed.iter().for_each(|tab| tab.on_closed());
    }

    /// Each session has a window of its own, so that another's tab never hides its page.
    pub(super) async fn open_blank_tab(&self) -> Attempt<Arc<BidiTab>> {
        #[derive(Deserialize)]
        struct Created {
            context: TabId,
        }
        let mut params = json!({ "type": "window", "userContext": self.shared.user_context });
        {
            let mut tabs = lock(&self.tabs);
            tabs.require_room()?;
            tabs.coming += 1;
            if let Some(neighbour) = tabs.roster.open.last() {
                (params["type"], params["referenceContext"]) = ("tab".into(), json!(neighbour.state.id));
            }
        }
        let _place = OnDrop(|| lock(&self.tabs).coming -= 1);
        let Created { context: id } = self.client().ask("browsingContext.create", params).await?;

        // On a shared profile, only its id tells whose a tab is.
        let tab = {
            let mut tabs = lock(&self.tabs);
            if self.shared.link.traits.shares_profile && tabs.roster.get(&id).is_none() {
                tabs.roster.open.push(BidiTab::start(self.shared.clone(), id.clone(), None));
            }
            tabs.roster.get(&id).ok_or(Fault::Detached)?
        };
        tab.prepared().await;
        Ok(tab)
    }
}
