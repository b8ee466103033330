//! Tabs that a page opens: telling its opener of one, and waiting until there is something to tell.

use std::sync::Arc;
use std::time::Duration;

use tabyard_core::action::WaitUntil;
use tabyard_core::policy::displayed_url;
use tabyard_core::{Effect, Error, ErrorCode, outcome};
use tokio::time::{Instant, timeout_at};

use super::Session;
use crate::tab::{Health, State, Tab, TargetInfo};

/// How long a reply waits for the popups that it names to show their page.
const POPUP_PATIENCE: Duration = Duration::from_secs(2);

/// Finds the tab that opened this page, and notes the page among that tab's effects.
pub(super) fn tell_opener<'a>(page: &TargetInfo, tabs: &'a [Arc<Tab>]) -> Option<&'a Arc<Tab>> {
    // A link that is opened with a modifier key names no opener.
    let awaits_one = |state: &State| state.recent.popups_announced.len() > state.recent.popups_arrived;
    let named = tabs.iter().find(|tab| page.opener_id.as_ref() == Some(&tab.id));
    let opener = named.or_else(|| tabs.iter().find(|tab| tab.read(awaits_one)))?;
    opener.update(|state| {
        let url = state.recent.popups_announced.get(state.recent.popups_arrived).unwrap_or(&page.url);
        state.report(Effect::TabOpened(outcome::Tab::new(page.target_id.clone(), displayed_url(url), String::new())));
        state.recent.popups_arrived += 1;
    });
    Some(opener)
}

impl Session {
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
            let Some(popup) = self.own_tab(&described.id) else { continue };
            let stays_blank = described.url.is_empty() || described.url == "about:blank";
            let is_worth_telling = |state: &State| {
                let has_page = !state.loaded.loader.is_empty() && state.loaded.stage >= WaitUntil::DomContentLoaded;
                stays_blank || has_page || state.dialog.is_some() || state.health != Health::Alive
            };
            let _ = timeout_at(limit, popup.until(is_worth_telling)).await;
            popup.read(|state| {
                if !state.loaded.loader.is_empty() {
                    described.url = displayed_url(&state.url);
                }
                followed.extend((state.health != Health::Closed).then_some(Effect::TabOpened(described)));
                followed.extend(state.dialog.clone().map(Effect::DialogOpened));
            });
            followed.extend(opener.update(State::take_effects));
        }
        followed
    }

    /// A popup shares its opener's process, so a dialog in either one silences both.
    pub(super) fn blame_dialog(&self, error: Error) -> Error {
        let open = self.own_tabs().into_iter().find_map(|tab| Some((tab.read(|state| state.dialog.clone())?, tab)));
        match open {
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
