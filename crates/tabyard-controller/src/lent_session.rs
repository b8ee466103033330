//! A session that a controller keeps for the agent's side.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tabyard_core::event::{EventFilter, Events};
use tabyard_core::internal::{AddressRules, ParentSession};
use tabyard_core::{
    Action, Browser, DialogPolicy, Error, Outcome, RefCounter, Result, Role, Scope, SessionSpec, TabId,
};

/// What a controller must know to keep a session for the agent's side. It holds no path.
#[derive(Serialize, Deserialize)]
pub(crate) struct Borrower {
    pub(crate) session: String,
    role: Role,
    dialogs: DialogPolicy,
    rules: Vec<AddressRules>,
}

impl Borrower {
    pub(crate) fn of(spec: &SessionSpec) -> Self {
        let Scope { session, role, .. } = spec.scope.clone();
        Self { session, role, dialogs: spec.dialogs, rules: spec.policy.address_rules().cloned().collect() }
    }
}

/// A [`Borrower`]'s session on the controller's backend. Dropping it releases the session.
pub(crate) struct LentSession {
    browser: Browser,
    parent: ParentSession,
}

impl LentSession {
    /// The session is a child if the borrower's or the lender's is. Otherwise it may list and adopt the user's tabs.
    pub(crate) fn new(lender: &Browser, Borrower { session, role, dialogs, rules }: Borrower) -> Self {
        let (scope, parent) = (lender.session(session).scope().clone().role(role), ParentSession::default());
        Self { browser: lender.lend(scope, dialogs, rules, parent.clone()), parent }
    }

    /// Opens the session now rather than on its first action. It waits this long for a free browser.
    pub(crate) async fn open(&self, patience: Duration) -> Result<()> {
        let opened = self.browser.with_timeout(patience).subscribe(EventFilter::new()).await;
        opened.map(drop).map_err(|error| self.redacted(error))
    }

    /// Losing the browser does not end the agent's session, since the state for the next browser is kept here.
    pub(crate) async fn perform(
        &self,
        tab: Option<TabId>,
        time: Duration,
        options: tabyard_core::CallOptions,
        action: Action,
    ) -> Result<Outcome> {
        let browser = tab.map_or_else(|| self.browser.clone(), |tab| self.browser.tab(tab));
        browser.with_timeout(time).with_options(options).perform(action).await.map_err(Error::into_partial)
    }

    /// The source of its refs, to be kept in step with the borrower's.
    pub(crate) fn refs(&self) -> &RefCounter {
        &self.parent.refs
    }

    /// What its pages report from now on, in this browser and later ones.
    pub(crate) fn subscribe(&self) -> Events {
        self.parent.events.subscribe(EventFilter::new())
    }

    pub(crate) async fn close(&self) -> Result<()> {
        self.browser.close().await.map_err(|error| self.redacted(error))
    }

    fn redacted(&self, error: Error) -> Error {
        error.map_text(|text| self.browser.redact(text))
    }
}
