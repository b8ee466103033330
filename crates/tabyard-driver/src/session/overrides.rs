//! What holds for all of a session's tabs, later ones included: emulation and mock rules.

use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use serde_json::json;
use tabyard_core::action::Emulation;
use tabyard_core::internal::lock;
use tabyard_engine::{Attempt, TabOwnership, permissions_of};
use tokio::time::timeout;

use super::{Session, Shared};

/// A page that is stuck gets the commands once it goes on.
const TAB_PATIENCE: Duration = Duration::from_secs(3);

impl Shared {
    /// Has every tab hold the requests that the session now has a use for.
    pub(crate) async fn renew_interception(&self) {
        let mut tabs = self.tabs_on_profile();
        tabs.retain(|tab| std::ptr::eq(&*tab.shared, self));
        let _ = timeout(TAB_PATIENCE, join_all(tabs.iter().map(|tab| tab.renew_interception()))).await;
    }

    /// Whether the requests of its shared and service workers must fail.
    pub(crate) fn has_offline_workers(&self) -> bool {
        self.can_hold_own_workers() && lock(&self.memory.engine.emulation).offline == Some(true)
    }

    fn can_hold_own_workers(&self) -> bool {
        self.is_gated() && self.browser_context.is_some()
    }
}

impl Session {
    /// What the browser keeps for the whole session rather than for each tab.
    pub(super) async fn emulate_in_context(&self, before: &Emulation) -> Attempt<()> {
        let (browser, now) = (&self.shared.link.browser, permissions_of(&lock(&self.shared.memory.engine.emulation)));
        if now != permissions_of(before) && self.state.has_own_permissions() {
            browser.send("Browser.resetPermissions", self.shared.in_context(json!({}))).await?;
            let set = |(name, setting)| {
                browser.send(
                    "Browser.setPermission",
                    self.shared.in_context(json!({ "permission": { "name": name }, "setting": setting })),
                )
            };
            try_join_all(now.into_iter().map(set)).await?;
        }
        if self.shared.has_offline_workers() {
            self.shared.link.hold_all_requests().await;
        }
        Ok(())
    }

    /// What a reply must say where this browser cannot follow the changes in full.
    pub(super) fn emulation_limits(&self, changes: &Emulation) -> Vec<String> {
        let has_adopted = self.own_tabs().iter().any(|tab| tab.state.ownership == TabOwnership::Adopted);
        let limits = [
            (has_adopted, "The user's own tabs emulate nothing. Open one of yours."),
            (
                changes.offline == Some(true) && !self.shared.can_hold_own_workers(),
                "In this browser, service workers stay online.",
            ),
        ];
        limits.into_iter().filter(|(holds, _)| *holds).map(|(_, words)| words.to_owned()).collect()
    }
}
