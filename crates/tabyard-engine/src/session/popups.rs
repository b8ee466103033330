//! What a reply says of the tabs that its action has opened.

use std::time::Duration;

use tabyard_core::action::WaitUntil;
use tabyard_core::policy::displayed_url;
use tabyard_core::{Effect, Error, ErrorCode};
use tokio::time::{Instant, timeout_at};

use super::{SessionProtocol, SessionRun};
use crate::{Health, Protocol, Status, TabState};

/// How long a reply waits for the popups that it names to show their page.
const POPUP_PATIENCE: Duration = Duration::from_secs(2);

impl<S: SessionProtocol> SessionRun<'_, S> {
    /// Brings what a reply says of popups up to date. One that has already closed, as a download's
    /// does, is left out.
    pub(super) async fn follow_popups(
        &self,
        effects: Vec<Effect>,
        opener: &TabState,
        deadline: Instant,
    ) -> Vec<Effect> {
        let limit = deadline.min(Instant::now() + POPUP_PATIENCE);
        let mut followed = Vec::new();
        for effect in effects {
            let Effect::TabOpened(mut described) = effect else {
                followed.push(effect);
                continue;
            };
            let Some(popup) = self.own_tab(&described.id) else {
                followed.extend(opener.take_effects());
                continue;
            };
            let stays_blank = described.url.is_empty() || described.url == "about:blank";
            let _ = timeout_at(limit, self.until_worth_telling(&popup, stays_blank)).await;
            let refusal = popup.state().take_refusal();
            popup.state().read(|status| {
                if status.page.is_committed {
                    described.url = displayed_url(&status.url);
                }
                followed.extend((status.health != Health::Closed).then_some(Effect::TabOpened(described)));
                followed.extend(refusal.map(Effect::Blocked));
                followed.extend(status.dialog.clone().map(Effect::DialogOpened));
            });
            followed.extend(opener.take_effects());
        }
        followed
    }

    /// Resolves once a popup has a dialog, or is in its place and has a page or will get none.
    async fn until_worth_telling(&self, popup: &S::Tab, stays_blank: bool) {
        let has_arrived = |status: &Status| {
            let has_page = status.page.is_committed && status.page.stage >= WaitUntil::DomContentLoaded;
            stays_blank || has_page || status.health != Health::Alive || status.is_blocked()
        };
        let arrival = async {
            self.protocol.placed(popup).await;
            popup.state().until(has_arrived).await;
        };
        tokio::select! {
            () = popup.state().until(|status| status.dialog.is_some()) => {}
            () = arrival => {}
        }
    }

    /// A popup shares its opener's process, so a dialog in either one silences both.
    pub(super) fn blame_dialog(&self, error: Error) -> Error {
        match self.open_dialog() {
            Some((dialog, tab)) if error.code() == ErrorCode::Timeout => {
                let hint = format!(
                    "Answer dialog {} first: it is open in targetId={} and may block this tab too",
                    dialog.id,
                    tab.state().id
                );
                Error::new(error.code(), error.message(), hint).with_page_text(dialog.to_string())
            }
            _ => error,
        }
    }
}
