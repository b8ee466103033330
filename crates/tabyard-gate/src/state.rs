//! What a gate's connections share: the sessions whose policies judge them, and the failures of earlier ones.

use std::collections::VecDeque;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, Weak};

use tabyard_core::internal::{AddressClass, ResolvedHost, lock};
use tabyard_core::{Error, ErrorCode, Policy, Result};
use url::Host;

use crate::first_message::FirstMessage;
use crate::private_requests::{HostPort, PrivateRequests};
use crate::{Network, Upstream};

const REMEMBERED_FAILURES: usize = 256;

/// Why a connection was not made. SOCKS tells the browser only that it was not.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Failure {
    /// What the browser would have called it without a proxy, such as `net::ERR_CONNECTION_REFUSED`.
    Network(&'static str),
    /// The policy or the company's proxy refused it.
    Refused(Error),
}

pub(crate) struct GateState {
    pub(crate) network: Arc<dyn Network>,
    pub(crate) upstream: Option<Upstream>,
    pub(crate) private_requests: PrivateRequests,
    pub(crate) members: Mutex<Vec<Weak<MemberPolicy>>>,
    /// Newest first.
    pub(crate) failures: Mutex<VecDeque<(HostPort, Failure)>>,
}

pub(crate) struct MemberPolicy {
    pub(crate) policy: Arc<Policy>,
    pub(crate) on_block: Box<dyn Fn(&Error) + Send + Sync>,
}

impl GateState {
    fn members(&self) -> Vec<Arc<MemberPolicy>> {
        lock(&self.members).iter().filter_map(Weak::upgrade).collect()
    }

    /// Passes if `check` does for any member, and otherwise tells each member why its policy refused.
    fn poll_members(&self, check: impl Fn(&Policy) -> Result<()>) -> Result<()> {
        let members = self.members();
        let Some(refusals) = members.iter().map(|member| check(&member.policy).err()).collect::<Option<Vec<_>>>()
        else {
            return Ok(());
        };
        members.iter().zip(&refusals).for_each(|(member, refusal)| (member.on_block)(refusal));
        Err(refusals
            .into_iter()
            .next()
            .unwrap_or_else(|| Error::new(ErrorCode::Blocked, "No session is open", "Open one")))
    }

    /// A name that is refused must not be looked up either, since a look-up can carry data out.
    pub(crate) fn judge_name(&self, host: &Host) -> Result<()> {
        self.poll_members(|policy| policy.check_name(host))
    }

    pub(crate) fn judge(&self, host: &Host, addresses: &[IpAddr]) -> Result<()> {
        self.poll_members(|policy| policy.check_connection(host, addresses))
    }

    pub(crate) fn is_for_private_pages(&self, target: &ResolvedHost) -> bool {
        self.members().iter().any(|member| member.policy.is_for_private_pages(target))
    }

    /// Refuses a connection to a private server that no private page is known to want.
    pub(crate) async fn judge_sender(&self, server: &HostPort, first_message: &FirstMessage) -> Result<()> {
        let sender =
            first_message.header("origin").or(first_message.header("referer")).filter(|sender| *sender != "null");
        let is_announced = match sender {
            // No worker can make a navigation, or deny that it is another site's.
            _ if self.private_requests.has_unheld() => {
                let is_for_a_document =
                    matches!(first_message.header("sec-fetch-dest"), Some("document" | "iframe" | "frame"))
                        || first_message.header("upgrade-insecure-requests").is_some();
                let is_another_sites = sender.is_some() || first_message.header("sec-fetch-site") == Some("cross-site");
                (is_for_a_document || !is_another_sites) && self.private_requests.spend_announcement(server).await
            }
            _ if first_message.is_for_requests() && self.private_requests.has_server(server) => true,
            Some(_) => false,
            None => !first_message.is_for_requests() && self.private_requests.spend_announcement(server).await,
        };
        self.poll_members(|policy| {
            let is_private = is_announced || sender.is_some_and(|sender| policy.is_private_page(sender));
            if is_private { Ok(()) } else { Err(Policy::refuse_public_sender(&server.0)) }
        })
    }

    /// Whether the address is this machine's. An upstream proxy would read it as the proxy's machine.
    pub(crate) fn is_here(&self, address: IpAddr) -> bool {
        let is_public = |member: Arc<MemberPolicy>| member.policy.classify(address) == AddressClass::Public;
        (address.to_canonical().is_loopback() || address.is_unspecified()) && !self.members().into_iter().any(is_public)
    }

    pub(crate) fn note(&self, server: &HostPort, failure: Option<Failure>) {
        let mut failures = lock(&self.failures);
        failures.retain(|(known, _)| known != server);
        failures.truncate(REMEMBERED_FAILURES);
        failure.into_iter().for_each(|failure| failures.push_front((server.clone(), failure)));
    }
}
