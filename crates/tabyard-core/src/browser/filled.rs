//! What holds in a session once a secret has been filled in.

use super::{Browser, Caller};
use crate::action::FindFields;
use crate::{Action, Error, ErrorCode, Outcome, Output, Provenance, Result, SessionSecrets};

impl Browser {
    pub(super) fn session_secrets(&self) -> SessionSecrets {
        self.shared.gateway.sessions.secrets(&self.scope)
    }

    /// Carries out a script or a raw command, unless its tab holds a filled secret. This holds on any backend; tabyard's
    /// own also look at the origin's other tabs and at addresses.
    pub(super) async fn run_code(&self, caller: Caller<'_>, action: Action) -> Result<Outcome> {
        let gateway = &self.shared.gateway;
        if !self.session_secrets().has(Provenance::Filled) {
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
