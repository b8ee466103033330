//! Tabs that a page opens: telling its opener of one, and waiting until there is something to tell.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tabyard_core::action::WaitUntil;
use tabyard_core::internal::lock;
use tabyard_core::policy::displayed_url;
use tabyard_core::{ActionKind, Effect, Error, ErrorCode, Feature, Result};
use tabyard_engine::{Health, Status, TabEvent, TabOwnership};
use tokio::time::{Instant, timeout, timeout_at};

use super::Session;
use crate::tab::{CdpTab, TargetInfo, Unvetted};

/// How long a reply waits for the popups that it names to show their page.
const POPUP_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Offered {
    pub(super) target_info: TargetInfo,
}

/// Prepares for the popups that an action may open, until dropped.
pub(super) async fn anticipate(tab: &CdpTab, action: ActionKind) -> Option<impl Drop + Send + '_> {
    if matches!(action.feature(), Feature::Inspect | Feature::Screenshot | Feature::Network) {
        return None;
    }
    let link = &tab.shared.link;
    if let Some(active_tabs) = &link.active_tabs {
        active_tabs.remember(&link.browser).await;
    }
    Some(tab.state.count_action())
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

/// Resolves once a popup has a dialog, or is in its place and has a page or will get none.
async fn until_worth_telling(popup: &CdpTab, stays_blank: bool) {
    let has_arrived = |status: &Status| {
        let has_page = status.page.is_committed && status.page.stage >= WaitUntil::DomContentLoaded;
        stays_blank || has_page || status.health != Health::Alive || status.is_blocked()
    };
    let arrival = async {
        let _ = popup.details.subscribe().wait_for(|details| !details.is_arriving).await;
        popup.state.until(has_arrived).await;
    };
    tokio::select! {
        () = popup.state.until(|status| status.dialog.is_some()) => {}
        () = arrival => {}
    }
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

    /// Brings what a reply says of popups up to date. One that has already closed, as a download's
    /// does, is left out.
    pub(super) async fn follow_popups(&self, effects: Vec<Effect>, opener: &CdpTab, deadline: Instant) -> Vec<Effect> {
        let limit = deadline.min(Instant::now() + POPUP_PATIENCE);
        let mut followed = Vec::new();
        for effect in effects {
            let Effect::TabOpened(mut described) = effect else {
                followed.push(effect);
                continue;
            };
            let Some(popup) = self.own_tab(&described.id) else {
                followed.extend(opener.state.take_effects());
                continue;
            };
            let stays_blank = described.url.is_empty() || described.url == "about:blank";
            let _ = timeout_at(limit, until_worth_telling(&popup, stays_blank)).await;
            let refusal = popup.state.take_refusal();
            popup.state.read(|status| {
                if status.page.is_committed {
                    described.url = displayed_url(&status.url);
                }
                followed.extend((status.health != Health::Closed).then_some(Effect::TabOpened(described)));
                followed.extend(refusal.map(Effect::Blocked));
                followed.extend(status.dialog.clone().map(Effect::DialogOpened));
            });
            followed.extend(opener.state.take_effects());
        }
        followed
    }

    /// A popup shares its opener's process, so a dialog in either one silences both.
    pub(super) fn blame_dialog(&self, error: Error) -> Error {
        match self.open_dialog() {
            Some((dialog, tab)) if error.code() == ErrorCode::Timeout => {
                let hint = format!(
                    "Answer dialog {} first: it is open in targetId={} and may block this tab too",
                    dialog.id, tab.state.id
                );
                Error::new(error.code(), error.message(), hint).with_page_text(dialog.to_string())
            }
            _ => error,
        }
    }
}
