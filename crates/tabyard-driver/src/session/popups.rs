//! Tabs that a page opens: whose each is, and where it is put.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tabyard_core::internal::lock;
use tabyard_core::{Effect, Result};
use tabyard_engine::{Health, Status, TabEvent, TabOwnership};
use tokio::time::timeout;

use super::Session;
use crate::tab::{CdpTab, TargetInfo, Unvetted};

/// How long a popup and its opener each get to answer, before the front is handed back.
const POPUP_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Offered {
    pub(super) target_info: TargetInfo,
}

/// The tab whose popup this page is. What an adopted tab opens between actions is the person's own doing.
pub(super) fn opener_among<'a>(
    tabs: &'a [Arc<CdpTab>],
    page: &TargetInfo,
    is_in_our_context: bool,
) -> Option<&'a Arc<CdpTab>> {
    let mut tabs = tabs.iter().filter(|tab| !tab.state.is_left_to_person());
    // A link that is opened with a modifier key names no opener, and may not have its address yet. Nor does
    // the person's next tab, which must not be taken for a popup that the browser has blocked.
    let awaits_it = |status: &Status| {
        let is_the_links = |url| status.is_opening_link_in_new_tab() && (page.url.is_empty() || page.url == url);
        status.awaited_popup().is_some_and(|url| is_in_our_context || is_the_links(url))
    };
    tabs.find(|tab| page.opener_id.as_ref().map_or_else(|| tab.state.read(awaits_it), |opener| *opener == tab.state.id))
}

/// Puts a popup behind the person's tab, if there is one, and closes it if the session may not have it.
pub(super) fn receive(popup: Arc<CdpTab>, opener: Arc<CdpTab>, is_guarded: bool, admission: Result<()>) {
    let link = popup.shared.link.clone();
    link.active_tabs.iter().for_each(|active_tabs| active_tabs.expect_popup(&popup.state.id, &opener.state.id));
    let unvetted = (!is_guarded).then(Unvetted::default);
    popup.details.send_modify(|details| (details.is_arriving, details.unvetted) = (true, unvetted));
    tokio::spawn(async move {
        let vetted = async {
            let verdict = match admission {
                Ok(()) if !is_guarded => judge_first_page(&popup).await,
                admission => admission,
            };
            if let Err(refusal) = verdict {
                opener.state.apply(TabEvent::Effect(Effect::Blocked(refusal)));
                let _ = popup.leave().await;
            }
        };
        let hand_back = async || {
            if let Some(active_tabs) = &link.active_tabs {
                active_tabs.hand_back(&link.browser).await;
            }
        };
        let placed = async {
            // The browser shows it when the script that opened it goes on, and may again when its page arrives.
            let _ = timeout(POPUP_PATIENCE, opener.ping()).await;
            hand_back().await;
            let _ = timeout(POPUP_PATIENCE, popup.ping()).await;
            hand_back().await;
            link.active_tabs.iter().for_each(|active_tabs| active_tabs.forget_popup(&popup.state.id));
        };
        tokio::join!(vetted, placed);
        popup.details.send_modify(|details| details.is_arriving = false);
    });
}

/// A relay cannot hold a popup back, so its first page has been asked for by the time that we hear of it.
async fn judge_first_page(popup: &CdpTab) -> Result<()> {
    let _ = popup.find_present_page().await;
    popup.state.until(|status| status.page.is_committed || status.health != Health::Alive).await;
    while popup.details.borrow().unvetted.is_some() {
        popup.vet().await?;
    }
    Ok(())
}

impl Session {
    /// Takes a popup that a relay has announced, if it is this session's.
    pub(super) fn on_popup_offered(&self, page: &TargetInfo) -> Option<()> {
        let link = &self.shared.link;
        let mut tabs = lock(&self.tabs);
        let opener =
            opener_among(&tabs.roster.open, page, false).filter(|_| link.has_peer_as_coordinator())?.state.id.clone();
        tabs.expected.insert(page.target_id.clone(), TabOwnership::Opened);
        link.browser
            .post("Target.attachToTarget", json!({ "targetId": page.target_id, "openerId": opener, "url": page.url }));
        Some(())
    }
}
