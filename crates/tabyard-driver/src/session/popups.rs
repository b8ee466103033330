//! Tabs that a page opens: telling its opener of one, and waiting until there is something to tell.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tabyard_core::action::WaitUntil;
use tabyard_core::policy::displayed_url;
use tabyard_core::{ActionKind, Effect, Error, ErrorCode, Feature, Result, outcome};
use tokio::time::{Instant, timeout, timeout_at};

use super::Session;
use crate::tab::{Health, State, Tab, TargetInfo, Tenure};
use crate::{Undo, lock};

/// How long a reply waits for the popups that it names to show their page.
const POPUP_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Offered {
    pub(super) target_info: TargetInfo,
}

/// Prepares for the popups that an action may open, until dropped.
pub(super) async fn anticipate(tab: &Tab, action: ActionKind) -> Option<impl Drop + Send + '_> {
    if matches!(action.feature(), Feature::Inspect | Feature::Screenshot) {
        return None;
    }
    let link = &tab.shared.link;
    if let Some(fronts) = &link.fronts {
        fronts.remember(&link.browser).await;
    }
    tab.update(|state| state.actions += 1);
    Some(Undo(|| tab.update(|state| state.actions -= 1)))
}

/// The tab whose popup this page is. What an adopted tab opens between actions is the person's own doing.
pub(super) fn opener_among<'a>(
    tabs: &'a [Arc<Tab>],
    page: &TargetInfo,
    is_in_our_context: bool,
) -> Option<&'a Arc<Tab>> {
    let mut tabs = tabs.iter().filter(|tab| !tab.is_left_to_person());
    // A link that is opened with a modifier key names no opener, and may not have its address yet. Nor does
    // the person's next tab, which must not be taken for a popup that the browser has blocked.
    let awaits_it = |state: &State| {
        let announced = state.recent.popups_announced.get(state.recent.popups_arrived);
        let is_our_doing = state.actions > 0 && state.recent.has_link_for_new_tab;
        announced.is_some_and(|url| is_in_our_context || (is_our_doing && (page.url.is_empty() || page.url == *url)))
    };
    tabs.find(|tab| page.opener_id.as_ref().map_or_else(|| tab.read(awaits_it), |opener| *opener == tab.id))
}

/// Notes the page among its opener's effects.
pub(super) fn tell_opener(opener: &Tab, page: &TargetInfo) {
    opener.update(|state| {
        let url = state.recent.popups_announced.get(state.recent.popups_arrived).unwrap_or(&page.url);
        state.report(Effect::TabOpened(outcome::Tab::new(page.target_id.clone(), displayed_url(url), String::new())));
        state.recent.popups_arrived += 1;
    });
}

/// Puts a popup behind the person's tab, if there is one, and closes it if the session may not have it.
pub(super) fn receive(popup: Arc<Tab>, opener: Arc<Tab>, is_guarded: bool, admission: Result<()>) {
    let link = popup.shared.link.clone();
    link.fronts.iter().for_each(|fronts| fronts.expect_intrusion(&popup.id, &opener.id));
    popup.update(|state| (state.is_arriving, state.unvetted) = (true, (!is_guarded).then(String::new)));
    tokio::spawn(async move {
        let vetted = async {
            let verdict = match admission {
                Ok(()) if !is_guarded => judge_first_page(&popup).await,
                admission => admission,
            };
            if let Err(refusal) = verdict {
                opener.update(|state| state.report(Effect::Blocked(refusal)));
                let _ = popup.leave().await;
            }
        };
        let hand_back = async || {
            if let Some(fronts) = &link.fronts {
                fronts.hand_back(&link.browser).await;
            }
        };
        let placed = async {
            // The browser shows it when the script that opened it goes on, and may again when its page arrives.
            let _ = timeout(POPUP_PATIENCE, opener.ping()).await;
            hand_back().await;
            let _ = timeout(POPUP_PATIENCE, popup.ping()).await;
            hand_back().await;
            link.fronts.iter().for_each(|fronts| fronts.end_intrusion(&popup.id));
        };
        tokio::join!(vetted, placed);
        popup.update(|state| state.is_arriving = false);
    });
}

/// A relay cannot hold a popup back, so its first page has been asked for by the time that we hear of it.
async fn judge_first_page(popup: &Tab) -> Result<()> {
    let _ = popup.take_stock().await;
    popup.until(|state| !state.loaded.loader.is_empty() || state.health != Health::Alive).await;
    while popup.read(|state| state.unvetted.is_some()) {
        popup.vet().await?;
    }
    Ok(())
}

impl Session {
    /// Takes a popup that a relay has announced, if it is this session's.
    pub(super) fn on_popup_offered(&self, page: &TargetInfo) -> Option<()> {
        let link = &self.shared.link;
        let mut tabs = lock(&self.tabs);
        let opener = opener_among(&tabs.open, page, false).filter(|_| link.has_peer_as_warden())?.id.clone();
        tabs.expected.insert(page.target_id.clone(), Tenure::Opened);
        link.browser
            .post("Target.attachToTarget", json!({ "targetId": page.target_id, "openerId": opener, "url": page.url }));
        Some(())
    }

    /// Brings what a reply says of popups up to date. One that has already closed, as a download's
    /// does, is left out.
    pub(super) async fn follow_popups(&self, effects: Vec<Effect>, opener: &Tab, deadline: Instant) -> Vec<Effect> {
        let limit = deadline.min(Instant::now() + POPUP_PATIENCE);
        let mut followed = Vec::new();
        for effect in effects {
            let Effect::TabOpened(mut described) = effect else {
                followed.push(effect);
                continue;
            };
            let Some(popup) = self.own_tab(&described.id) else {
                followed.extend(opener.update(State::take_effects));
                continue;
            };
            let stays_blank = described.url.is_empty() || described.url == "about:blank";
            let is_worth_telling = |state: &State| {
                let has_page = !state.loaded.loader.is_empty() && state.loaded.stage >= WaitUntil::DomContentLoaded;
                let has_ended = state.health != Health::Alive || state.recent.blocked.is_some();
                state.dialog.is_some() || (!state.is_arriving && (stays_blank || has_page || has_ended))
            };
            let _ = timeout_at(limit, popup.until(is_worth_telling)).await;
            popup.update(|state| {
                if !state.loaded.loader.is_empty() {
                    described.url = displayed_url(&state.url);
                }
                followed.extend((state.health != Health::Closed).then_some(Effect::TabOpened(described)));
                followed.extend(state.recent.blocked.take().map(Effect::Blocked));
                followed.extend(state.dialog.clone().map(Effect::DialogOpened));
            });
            followed.extend(opener.update(State::take_effects));
        }
        followed
    }

    /// A popup shares its opener's process, so a dialog in either one silences both.
    pub(super) fn blame_dialog(&self, error: Error) -> Error {
        match self.open_dialog() {
            Some((dialog, tab)) if error.code() == ErrorCode::Timeout => {
                let hint = format!(
                    "Answer dialog {} first: it is open in targetId={} and may block this tab too",
                    dialog.id, tab.id
                );
                Error::new(error.code(), error.message(), hint).with_page_text(dialog.to_string())
            }
            _ => error,
        }
    }
}
