//! Keeps scripts and raw commands out of a tab that holds a filled secret.

use super::{CallContext, Gateway};
use crate::action::FindFields;
use crate::action::rules::AfterFill;
use crate::{Action, Error, ErrorCode, Observe, Outcome, Output, Provenance, Result, TabId};

impl Gateway {
    /// Carries out an action, unless it is locked after a fill and its tab holds a filled secret. This holds on any
    /// backend; tabyard's own also look at the origin's other tabs and at addresses.
    pub(crate) async fn perform_unless_locked(
        &self,
        context: CallContext<'_>,
        tab: Option<TabId>,
        action: Action,
    ) -> Result<Outcome> {
        if action.kind().after_fill() == AfterFill::Open
            || !self.sessions.secrets(context.scope).has(Provenance::Filled)
        {
            return self.perform(context, tab, action).await;
        }
        self.capabilities.admit(&action, &self.provider)?;
        let unobserved = CallContext { options: context.options.observe(Observe::Off), ..context };
        let look = self.perform(unobserved, tab, FindFields::new().local(action.is_local()).into()).await?;
        if !matches!(&look.value, Output::Fields(page) if !page.holds_secret) {
            return Err(Error::new(
                ErrorCode::Blocked,
                "A sensitive field of this page may hold a filled secret, so scripts and raw commands are refused",
                "Submit the form, empty the field or leave the page first. Snapshots and actions still work",
            ));
        }
        // Named, since another tab may become the active one meanwhile.
        let mut outcome = self.perform(context, look.tab, action).await?;
        outcome.effects.splice(0..0, look.effects);
        outcome.notices.splice(0..0, look.notices);
        outcome.notices.dedup();
        Ok(outcome)
    }
}
