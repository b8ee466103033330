//! What holds for all of a session's tabs, later ones included: emulation and mock rules.

use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use serde_json::json;
use tabyard_core::action::{ActiveMock, Emulate, Emulation, Grant, MockChange, Permission};
use tabyard_core::internal::lock;
use tabyard_core::{Error, ErrorCode, Outcome, Output};
use tabyard_engine::{ActionRun, Attempt, Health, Reach, TabOwnership};
use tokio::time::{Instant, timeout, timeout_at};

use super::{Session, Shared};
use crate::Jar;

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

    /// A permission is the profile's, so it would reach every session and person that shares that.
    fn has_own_permissions(&self) -> bool {
        matches!(self.link.traits.jar, Jar::PerSession | Jar::Whole)
    }

    /// What the browser keeps for the whole session rather than for each tab.
    pub(super) async fn emulate_instead_of(&self, before: &Emulation) -> Attempt<()> {
        let (browser, now) = (&self.link.browser, permissions_of(&lock(&self.memory.engine.emulation)));
        if now != permissions_of(before) && self.has_own_permissions() {
            browser.send("Browser.resetPermissions", self.in_context(json!({}))).await?;
            let set = |(name, setting)| {
                browser.send(
                    "Browser.setPermission",
                    self.in_context(json!({ "permission": { "name": name }, "setting": setting })),
                )
            };
            try_join_all(now.into_iter().map(set)).await?;
        }
        if self.has_offline_workers() {
            self.link.hold_all_requests().await;
        }
        Ok(())
    }
}

fn permissions_of(emulation: &Emulation) -> Vec<(Permission, Grant)> {
    let mut permissions = emulation.permissions.clone();
    if emulation.geolocation.is_some() {
        permissions.entry(Permission::Geolocation).or_insert(Grant::Granted);
    }
    permissions.into_iter().collect()
}

impl Session {
    pub(super) async fn emulate(&self, Emulate { changes, reset, .. }: Emulate) -> Attempt<Outcome> {
        let (_one_at_a_time, shared) = (self.overriding.lock().await, &self.shared);
        if !(changes.permissions.is_empty() || shared.has_own_permissions()) {
            let message = "This browser's permissions are shared with others, so none can be set for one session";
            return Err(Error::new(
                ErrorCode::Unsupported,
                message,
                "Use a provider whose sessions have their own cookies",
            )
            .into());
        }
        if changes.timezone.is_some() && self.own_tabs().iter().all(|tab| tab.state.ownership == TabOwnership::Adopted)
        {
            // Only a page can tell whether the browser knows it.
            self.tab(None).await?;
        }
        let notices = self.limits_of(&changes);
        let before = lock(&shared.memory.engine.emulation).clone();
        let wanted = if reset { Emulation::default() } else { before.clone() }.merged(changes);
        if let Err(fault) = self.replace_emulation(wanted.clone()).await {
            let _ = self.replace_emulation(before).await;
            return Err(fault);
        }
        let mut outcome = Outcome::new(Output::Emulation(wanted));
        outcome.notices = notices;
        Ok(outcome)
    }

    async fn replace_emulation(&self, emulation: Emulation) -> Attempt<()> {
        let (memory, (device, headers)) = (&self.shared.memory.engine, (emulation.device, emulation.headers.clone()));
        let before = std::mem::replace(&mut *lock(&memory.emulation), emulation);
        let mut tabs = self.own_tabs();
        tabs.retain(|tab| {
            tab.state.ownership == TabOwnership::Opened && tab.state.read(|it| it.health == Health::Alive)
        });
        if device != before.device {
            tabs.iter().for_each(|tab| _ = lock(&memory.viewports).remove(&tab.state.id));
        }
        let answers = join_all(tabs.iter().map(|tab| timeout(TAB_PATIENCE, tab.emulate_instead_of(&before))));
        answers.await.into_iter().flatten().collect::<Attempt<()>>()?;
        if headers != before.headers {
            self.shared.renew_interception().await;
        }
        self.shared.emulate_instead_of(&before).await
    }

    /// What a reply must say where this browser cannot follow the changes in full.
    fn limits_of(&self, changes: &Emulation) -> Vec<String> {
        let has_adopted = self.own_tabs().iter().any(|tab| tab.state.ownership == TabOwnership::Adopted);
        let limits = [
            (has_adopted, "The user's own tabs emulate nothing. Open one of yours."),
            (
                changes.geolocation.is_some() && !self.shared.has_own_permissions(),
                "Only sites that already have the permission get the position.",
            ),
            (
                changes.offline == Some(true) && !self.shared.can_hold_own_workers(),
                "In this browser, service workers stay online.",
            ),
        ];
        limits.into_iter().filter(|(holds, _)| *holds).map(|(_, words)| words.to_owned()).collect()
    }

    pub(super) async fn mock(&self, change: MockChange, deadline: Instant) -> Attempt<Vec<ActiveMock>> {
        let (_one_at_a_time, mocks) = (self.overriding.lock().await, &self.shared.memory.engine.mocks);
        let had_none = mocks.is_empty();
        let rules = if matches!(change, MockChange::Add(_)) {
            let _no_fill_meanwhile = mocks.expect_rule();
            self.require_no_secret(deadline).await?;
            mocks.change(change)?
        } else {
            mocks.change(change)?
        };
        if had_none != rules.is_empty() {
            self.shared.renew_interception().await;
        }
        Ok(rules)
    }

    /// A mocked answer may be a script in any of the session's pages.
    async fn require_no_secret(&self, deadline: Instant) -> Attempt<()> {
        for tab in self.own_tabs().iter().filter(|tab| tab.state.read(|status| status.health == Health::Alive)) {
            tab.state.require_no_dialog()?;
            timeout_at(deadline, ActionRun::new(&**tab, deadline).admit_code(Reach::TabOnce)).await.map_err(
                |_| {
                    let message = format!(
                        "targetId={} does not say whether it holds a secret, so no rule was added",
                        tab.state.id
                    );
                    Error::new(ErrorCode::Timeout, message, "Wait until it has loaded, or close it")
                },
            )??;
        }
        Ok(())
    }
}
