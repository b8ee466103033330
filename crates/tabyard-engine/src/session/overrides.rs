//! What holds for all of a session's tabs, later ones included: emulation and mock rules.

use std::time::Duration;

use futures_util::future::join_all;
use tabyard_core::action::{ActiveMock, Emulate, Emulation, Grant, MockChange, Permission};
use tabyard_core::internal::lock;
use tabyard_core::{Error, ErrorCode, Outcome, Output};
use tokio::time::{Instant, timeout, timeout_at};

use super::{SessionProtocol, SessionRun};
use crate::{ActionRun, Attempt, Health, Protocol, Reach, TabOwnership};

/// A page that is stuck gets the commands once it goes on.
const TAB_PATIENCE: Duration = Duration::from_secs(3);

/// The permissions that an emulation sets, and those that it needs.
pub fn permissions_of(emulation: &Emulation) -> Vec<(Permission, Grant)> {
    let mut permissions = emulation.permissions.clone();
    if emulation.geolocation.is_some() {
        permissions.entry(Permission::Geolocation).or_insert(Grant::Granted);
    }
    permissions.into_iter().collect()
}

impl<S: SessionProtocol> SessionRun<'_, S> {
    pub(super) async fn emulate(&self, Emulate { changes, reset, .. }: Emulate) -> Attempt<Outcome> {
        let _one_at_a_time = self.state.overriding.lock().await;
        if !(changes.permissions.is_empty() || self.state.has_own_permissions()) {
            let message = "This browser's permissions are shared with others, so none can be set for one session";
            let hint = "Use a provider whose sessions have their own cookies";
            return Err(Error::new(ErrorCode::Unsupported, message, hint).into());
        }
        let mut notices = self.protocol.limits_of(&changes);
        if changes.geolocation.is_some() && !self.state.has_own_permissions() {
            notices.push("Only sites that already have the permission get the position.".to_owned());
        }
        if changes.timezone.is_some()
            && self.own_tabs().iter().all(|tab| tab.state().ownership == TabOwnership::Adopted)
        {
            // Only a page can tell whether the browser knows it.
            self.tab(None).await?;
        }
        let before = lock(&self.memory.emulation).clone();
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
        let (memory, (device, headers)) = (self.memory, (emulation.device, emulation.headers.clone()));
        let before = std::mem::replace(&mut *lock(&memory.emulation), emulation);
        let mut tabs = self.own_tabs();
        tabs.retain(|tab| {
            tab.state().ownership == TabOwnership::Opened && tab.state().read(|it| it.health == Health::Alive)
        });
        if device != before.device {
            tabs.iter().for_each(|tab| _ = lock(&memory.viewports).remove(&tab.state().id));
        }
        let answers = join_all(tabs.iter().map(|tab| timeout(TAB_PATIENCE, self.protocol.emulate_in(tab, &before))));
        answers.await.into_iter().flatten().collect::<Attempt<()>>()?;
        if headers != before.headers {
            self.protocol.renew_interception().await;
        }
        self.protocol.emulate_instead_of(&before).await
    }

    pub(super) async fn mock(&self, change: MockChange, deadline: Instant) -> Attempt<Vec<ActiveMock>> {
        let (_one_at_a_time, mocks) = (self.state.overriding.lock().await, &self.memory.mocks);
        let had_none = mocks.is_empty();
        let rules = if matches!(change, MockChange::Add(_)) {
            let _no_fill_meanwhile = mocks.expect_rule();
            self.require_no_secret(deadline).await?;
            mocks.change(change)?
        } else {
            mocks.change(change)?
        };
        if had_none != rules.is_empty() {
            self.protocol.renew_interception().await;
        }
        Ok(rules)
    }

    /// A mocked answer may be a script in any of the session's pages.
    async fn require_no_secret(&self, deadline: Instant) -> Attempt<()> {
        for tab in self.own_tabs().iter().filter(|tab| tab.state().read(|status| status.health == Health::Alive)) {
            tab.state().require_no_dialog()?;
            timeout_at(deadline, ActionRun::new(&**tab, deadline).admit_code(Reach::TabOnce)).await.map_err(
                |_| {
                    let message = format!(
                        "targetId={} does not say whether it holds a secret, so no rule was added",
                        tab.state().id
                    );
                    Error::new(ErrorCode::Timeout, message, "Wait until it has loaded, or close it")
                },
            )??;
        }
        Ok(())
    }
}
