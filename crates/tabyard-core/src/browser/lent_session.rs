//! A session that is kept for a caller on another machine, under both sides' rules.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::progress::Reporter;
use super::{Browser, Gateway, Shared, Terms, Whole};
use crate::event::{EventFilter, Events};
use crate::policy::{AddressRules, Closure, Network};
use crate::secret::scrub;
use crate::{Action, DialogPolicy, Error, Outcome, RefCounter, Result, Role, Scope, SessionSpec, TabId};

/// What another machine must know to keep a session for us. It holds none of our paths.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Borrower {
    session: String,
    role: Role,
    dialogs: DialogPolicy,
    rules: Vec<AddressRules>,
}

impl Borrower {
    /// The borrower of the session that a backend is asked to open.
    pub fn of(spec: &SessionSpec) -> Self {
        let Scope { session, role, .. } = spec.scope.clone();
        Self { session, role, dialogs: spec.dialogs, rules: spec.policy.address_rules().cloned().collect() }
    }

    /// The session's name.
    pub fn session(&self) -> &str {
        &self.session
    }
}

/// A [`Borrower`]'s session on one of our browsers. Dropping it releases the session.
pub struct LentSession {
    browser: Browser,
    whole: Whole,
}

impl Browser {
    /// A new session on this backend for someone elsewhere.
    ///
    /// An address, redirects included, must pass their rules and ours. Our private addresses open
    /// only if `network` is `any`, and our files never. Their `dialog_policy` holds unless ours
    /// answers dialogs itself. The session is a child if theirs or this handle's is; otherwise they
    /// may list and adopt our user's tabs.
    pub fn lend(&self, borrower: Borrower) -> LentSession {
        let (Shared { gateway, network, secrets, .. }, whole) = (&*self.shared, Whole::default());
        let ours = &gateway.sessions.terms;
        let terms = Terms {
            idle_timeout: ours.idle_timeout,
            max_sessions: 1,
            dialogs: if ours.dialogs == DialogPolicy::MustRespond { borrower.dialogs } else { ours.dialogs },
            whole: Some(whole.clone()),
        };
        let shared = Shared {
            gateway: Gateway::new(gateway.sessions.backend.clone(), terms),
            network: *network,
            secrets: secrets.clone(),

            progress: Reporter::default(),
        };
        let role = borrower.role.max(self.scope.role);
        let policy = self.policy.closed((*network != Network::Any).then_some(Closure::Lent)).lent(borrower.rules);
        let browser = Self {
            shared: Arc::new(shared),
            scope: Scope { session: borrower.session, role, ..self.scope.clone() },
            policy: Arc::new(policy),
            tab: None,
            timeout: self.timeout,
            spares_secrets: self.spares_secrets,
        };
        LentSession { browser, whole }
    }
}

impl LentSession {
    /// Opens the session now rather than on its first action. It waits this long for a free browser.
    pub async fn open(&self, patience: Duration) -> Result<()> {
        let browser = self.browser.with_timeout(patience);
        let opened = browser.shared.gateway.session(browser.caller(Instant::now() + browser.timeout)).await;
        opened.map(drop).map_err(|error| self.scrubbed(error))
    }

    /// Carries out an action within this time. Losing the browser does not end the session, which keeps its state.
    pub async fn perform(&self, tab: Option<TabId>, time: Duration, action: Action) -> Result<Outcome> {
        Browser { tab, ..self.browser.with_timeout(time) }.perform(action).await.map_err(Error::into_partial)
    }

    /// The source of its refs, to be kept in step with the borrower's.
    pub fn refs(&self) -> &RefCounter {
        &self.whole.refs
    }

    /// What its pages report from now on.
    pub fn subscribe(&self) -> Events {
        self.whole.events.subscribe(EventFilter::new())
    }

    /// Ends the session and waits until its browser is released.
    pub async fn close(&self) -> Result<()> {
        self.browser.close().await.map_err(|error| self.scrubbed(error))
    }

    fn scrubbed(&self, error: Error) -> Error {
        error.map_text(|text| scrub(text, &self.browser.shared.secrets))
    }
}

impl fmt::Debug for LentSession {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LentSession").field(&self.browser).finish()
    }
}
