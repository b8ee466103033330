//! Which tab each of a person's windows shows, so that a popup does not keep the front from them.
//!
//! Chromium tells this of "tab" targets, whose ids are not those of their pages.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use futures_util::future::join_all;
use serde_json::json;
use tabyard_core::TabId;
use tabyard_core::internal::lock;

use crate::cdp::Channel;
use crate::tab::{Attached, Detached, targets};

#[derive(Default)]
pub(crate) struct ActiveTabs(Mutex<Seen>);

#[derive(Default)]
struct Seen {
    /// The page of each front tab, by the tab's own id.
    pages: HashMap<TabId, TabId>,
    /// The pages that were in front when nothing of ours had pushed in.
    chosen: Vec<TabId>,
    /// Popups that may still be in front, and their openers, to which the front falls if they close.
    popups: Vec<[TabId; 2]>,
}

impl ActiveTabs {
    /// The pages that are in front now. None on a browser that does not tell.
    pub(crate) async fn look(&self, browser: &Channel) -> Vec<TabId> {
        let tabs = targets(browser, "tab").await.unwrap_or_default();
        let page = async |tab: TabId| {
            let known = lock(&self.0).pages.get(&tab).cloned();
            let page = if known.is_some() { known } else { page_in(browser, &tab).await };
            Some((tab, page?))
        };
        let active_tabs = tabs.into_iter().filter(|tab| tab.embedder_data.tab_active).map(|tab| page(tab.target_id));
        let pages: HashMap<_, _> = join_all(active_tabs).await.into_iter().flatten().collect();
        lock(&self.0).pages.clone_from(&pages);
        pages.into_values().collect()
    }

    /// To be called before anything that may open a popup.
    pub(crate) async fn remember(&self, browser: &Channel) {
        let had_no_popup = lock(&self.0).popups.is_empty();
        let pages = self.look(browser).await;
        let mut seen = lock(&self.0);
        if had_no_popup && seen.popups.is_empty() {
            seen.chosen = pages;
        }
    }

    pub(crate) fn expect_popup(&self, popup: &TabId, opener: &TabId) {
        lock(&self.0).popups.push([popup.clone(), opener.clone()]);
    }

    pub(crate) fn forget_popup(&self, popup: &TabId) {
        lock(&self.0).popups.retain(|[known, _]| known != popup);
    }

    /// Shows again what a popup has displaced. If the person has moved on by themselves, it does nothing.
    pub(crate) async fn hand_back(&self, browser: &Channel) {
        let now: HashSet<_> = self.look(browser).await.into_iter().collect();
        let displaced: Vec<_> = {
            let seen = lock(&self.0);
            let is_displaced =
                seen.popups.iter().flatten().any(|page| now.contains(page) && !seen.chosen.contains(page));
            seen.chosen.iter().filter(|page| is_displaced && !now.contains(page)).cloned().collect()
        };
        join_all(displaced.iter().map(|page| browser.send("Target.activateTarget", json!({ "targetId": page })))).await;
    }
}

/// Attaching to a tab names its page without waking it.
async fn page_in(browser: &Channel, tab: &TabId) -> Option<TabId> {
    let Detached { session_id, .. } =
        browser.ask("Target.attachToTarget", json!({ "targetId": tab, "flatten": true })).await.ok()?;
    let (channel, page) = (browser.child(&session_id), Arc::new(Mutex::new(None)));
    let _leave = tabyard_engine::OnDrop(|| {
        channel.retire();
        browser.post("Target.detachFromTarget", json!({ "sessionId": session_id }));
    });
    let found = page.clone();
    channel.listen(move |_, event| {
        let attached = (event.method == "Target.attachedToTarget").then(|| event.read::<Attached>())??;
        lock(&found).get_or_insert(attached.target_info.target_id);
        Some(())
    });
    let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": false, "flatten": true });
    channel.send("Target.setAutoAttach", attach).await.ok()?;
    lock(&page).take()
}
