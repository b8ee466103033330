//! What holds in a session once a secret has been filled in.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::lifetime::MOST_REMEMBERED;
use super::{Browser, Caller};
use crate::action::FindFields;
use crate::scrub::Scrubber;
use crate::{Action, Error, ErrorCode, Outcome, Output, Result, Scope};

/// Each session's secrets. They outlast a lost browser, whose profile may show them again.
#[derive(Default)]
pub(super) struct Filled(Mutex<HashMap<Scope, Scrubber>>);

impl Filled {
    fn sessions(&self) -> MutexGuard<'_, HashMap<Scope, Scrubber>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Browser {
    pub(super) fn scrubber(&self) -> Scrubber {
        let mut sessions = self.shared.filled.sessions();
        if sessions.len() >= 2 * MOST_REMEMBERED {
            sessions.retain(|scope, _| self.shared.gateway.sessions.remembers(scope));
        }
        sessions.entry(self.scope.identity()).or_default().clone()
    }

    /// Carries out a script or a raw command, unless that could read a secret in its tab.
    pub(super) async fn run_code(&self, caller: Caller<'_>, action: Action) -> Result<Outcome> {
        let gateway = &self.shared.gateway;
        if self.scrubber().is_empty() {
            return gateway.perform(caller, self.tab.clone(), action).await;
        }
        gateway.capabilities.admit(&action, &gateway.provider)?;
        let look = gateway.perform(caller, self.tab.clone(), FindFields::new().local(action.is_local()).into()).await?;
        if !matches!(&look.value, Output::Fields(page) if !page.holds_secret) {
            return Err(Error::new(
                ErrorCode::Blocked,
                "A sensitive field of this page may hold a filled secret, so scripts and raw commands are refused",
                "Submit the form, empty the field or leave the page first. Snapshots and actions still work",
            ));
        }
        // Named, since another tab may become the active one meanwhile.
        let mut outcome = gateway.perform(caller, look.tab, action).await?;
        outcome.effects.splice(0..0, look.effects);
        outcome.notices.splice(0..0, look.notices);
        outcome.notices.dedup();
        Ok(outcome)
    }
}
