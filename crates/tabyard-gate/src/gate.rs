//! The listener, the sessions that it serves, and what it remembers of failures.

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;
use std::{fmt, io};

use tabyard_core::policy::{AddressClass, Place};
use tabyard_core::{Error, ErrorCode, Policy, Result};
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, oneshot};
use url::{Host, Url};

use crate::opening::Opening;
use crate::vouchers::{Server, Vouchers};
use crate::{Network, Upstream, passage};

/// Further connections wait. A browser opens far fewer through one proxy.
pub(crate) const MAX_CONNECTIONS: usize = 512;
const REMEMBERED_FAILURES: usize = 256;
/// Accepting fails when descriptors run out, and would at once again.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);

/// Why a connection was not made. SOCKS tells the browser only that it was not.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Failure {
    /// What the browser would have called it without a proxy, such as `net::ERR_CONNECTION_REFUSED`.
    Network(&'static str),
    /// The policy or the company's proxy refused it.
    Refused(Error),
}

/// A running gate, on a thread of its own. Dropping it cuts every connection.
pub struct Gate {
    address: SocketAddr,
    shared: Arc<Shared>,
    _running: oneshot::Sender<()>,
}

pub(crate) struct Shared {
    pub(crate) network: Arc<dyn Network>,
    pub(crate) upstream: Option<Upstream>,
    pub(crate) vouchers: Vouchers,
    members: Mutex<Vec<Weak<Terms>>>,
    /// Newest first.
    failures: Mutex<VecDeque<(Server, Failure)>>,
}

struct Terms {
    policy: Arc<Policy>,
    on_block: Box<dyn Fn(&Error) + Send + Sync>,
}

/// A session's use of a gate, which lasts until this is dropped.
#[must_use]
pub struct Member {
    _terms: Arc<Terms>,
}

impl Gate {
    /// Listens on a free port of 127.0.0.1. It serves only this user's programs, and nothing until it has a member.
    pub fn start(network: Arc<dyn Network>, upstream: Option<Upstream>) -> io::Result<Self> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let (vouchers, members, failures) = Default::default();
        let shared = Arc::new(Shared { network, upstream, vouchers, members, failures });
        let (running, stopped) = oneshot::channel();
        let serving = shared.clone();
        std::thread::Builder::new().name("tabyard-gate".to_owned()).spawn(move || -> io::Result<()> {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.spawn(accept(listener, serving));
            let _ = runtime.block_on(stopped);
            // A name look-up may still be running, and nobody needs it.
            runtime.shutdown_background();
            Ok(())
        })?;
        Ok(Self { address, shared, _running: running })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Lets through what this policy allows. It cannot tell members' connections apart, so what one may
    /// reach, all may. `on_block` hears of each connection that none may make, and must not block.
    pub fn admit(&self, policy: Arc<Policy>, on_block: impl Fn(&Error) + Send + Sync + 'static) -> Member {
        let terms = Arc::new(Terms { policy, on_block: Box::new(on_block) });
        let mut members = lock(&self.shared.members);
        members.retain(|member| member.strong_count() > 0);
        members.push(Arc::downgrade(&terms));
        Member { _terms: terms }
    }

    /// Why the latest connection to this URL's host and port failed, if it did.
    pub fn failure(&self, url: &Url) -> Option<Failure> {
        let server = (url.host()?.to_owned(), url.port_or_known_default()?);
        lock(&self.shared.failures).iter().find(|(known, _)| *known == server).map(|(_, failure)| failure.clone())
    }

    pub(crate) fn vouchers(&self) -> &Vouchers {
        &self.shared.vouchers
    }
}

impl Shared {
    fn members(&self) -> Vec<Arc<Terms>> {
        lock(&self.members).iter().filter_map(Weak::upgrade).collect()
    }

    /// Passes if `check` does for any member, and otherwise tells each of its own refusal.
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

    pub(crate) fn is_for_private_pages(&self, place: &Place) -> bool {
        self.members().iter().any(|member| member.policy.is_for_private_pages(place))
    }

    /// Refuses a connection to a private server that no private page is known to want.
    pub(crate) async fn judge_sender(&self, server: &Server, opening: &Opening) -> Result<()> {
        let sender = opening.header("origin").or(opening.header("referer")).filter(|sender| *sender != "null");
        let is_vouched = match sender {
            _ if opening.is_for_requests() && self.vouchers.has_server(server) => true,
            Some(_) => false,
            None => !opening.is_for_requests() && self.vouchers.spend_socket(server).await,
        };
        self.poll_members(|policy| {
            let is_private = is_vouched || sender.is_some_and(|sender| policy.is_private_page(sender));
            if is_private { Ok(()) } else { Err(Policy::refuse_public_sender(&server.0)) }
        })
    }

    /// Whether it is this machine's own, which a proxy would take for its own.
    pub(crate) fn is_here(&self, address: IpAddr) -> bool {
        let is_public = |member: Arc<Terms>| member.policy.classify(address) == AddressClass::Public;
        (address.to_canonical().is_loopback() || address.is_unspecified()) && !self.members().into_iter().any(is_public)
    }

    pub(crate) fn note(&self, server: &Server, failure: Option<Failure>) {
        let mut failures = lock(&self.failures);
        failures.retain(|(known, _)| known != server);
        failures.truncate(REMEMBERED_FAILURES);
        failure.into_iter().for_each(|failure| failures.push_front((server.clone(), failure)));
    }
}

async fn accept(listener: std::net::TcpListener, shared: Arc<Shared>) -> Option<()> {
    let (listener, room) = (TcpListener::from_std(listener).ok()?, Arc::new(Semaphore::new(MAX_CONNECTIONS)));
    loop {
        let (place, shared) = (room.clone().acquire_owned().await.ok()?, shared.clone());
        match listener.accept().await {
            Ok((client, _)) => drop(tokio::spawn(async move { (passage::serve(client, &shared).await, drop(place)) })),
            Err(_) => tokio::time::sleep(PAUSE_AFTER_FAILURE).await,
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl fmt::Debug for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gate").field("address", &self.address).finish_non_exhaustive()
    }
}

impl fmt::Debug for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Member").finish_non_exhaustive()
    }
}
