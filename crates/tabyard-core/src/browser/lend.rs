//! A browser for a caller on another machine, under the rules of both machines.

use std::sync::Arc;

use super::progress::Reporter;
use super::{Browser, Shared};
use crate::gateway::{Gateway, ParentSession, SessionOptions};
use crate::policy::{AddressRules, ClosedReason, Network};
use crate::{DialogPolicy, Scope};

impl Browser {
    /// A new browser on this backend, with room for the one session of `scope`, whose refs and events are `parent`'s.
    ///
    /// An address, redirects included, must pass `rules` and ours. Our private addresses open only if `network` is
    /// `any`, and our files never. `dialogs` holds unless our own policy answers dialogs.
    #[doc(hidden)]
    #[must_use]
    pub fn lend(&self, scope: Scope, dialogs: DialogPolicy, rules: Vec<AddressRules>, parent: ParentSession) -> Self {
        let Shared { gateway, network, secrets, .. } = &*self.shared;
        let ours = &gateway.sessions.options;
        let dialogs = if ours.dialogs == DialogPolicy::MustRespond { dialogs } else { ours.dialogs };
        let options = SessionOptions {
            idle_timeout: ours.idle_timeout,
            max_sessions: 1,
            dialogs,
            emulation: Default::default(),
            parent: Some(parent),
        };
        let gateway = Gateway::new(gateway.sessions.backend.clone(), options);
        let shared = Shared { gateway, network: *network, secrets: secrets.clone(), progress: Reporter::default() };
        let policy = self.policy.closed((*network != Network::Any).then_some(ClosedReason::Lent)).lent(rules);
        Self { shared: Arc::new(shared), policy: Arc::new(policy), ..self.clone() }.scoped(scope)
    }
}
