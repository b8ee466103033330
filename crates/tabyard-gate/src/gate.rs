//! The listener, and admitting sessions to it.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use tabyard_core::internal::lock;
use tabyard_core::{Error, Policy};
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, oneshot};
use url::Url;

use crate::private_requests::PrivateRequests;
use crate::state::{Failure, GateState, MemberPolicy};
use crate::{Network, Upstream, connection};

/// Further connections wait. A browser opens far fewer through one proxy.
pub(crate) const MAX_CONNECTIONS: usize = 512;
/// Accepting fails when descriptors run out, and would at once again.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);

/// A running gate, on a thread of its own. Dropping it cuts every connection.
pub struct Gate {
    address: SocketAddr,
    shared: Arc<GateState>,
    _running: oneshot::Sender<()>,
}

/// A session's use of a gate, which lasts until this is dropped.
#[must_use]
pub struct Member {
    _policy: Arc<MemberPolicy>,
}

impl Gate {
    /// Listens on a free port of 127.0.0.1. It serves only this user's programs, and nothing until it has a member.
    pub fn start(network: Arc<dyn Network>, upstream: Option<Upstream>) -> io::Result<Self> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let (private_requests, members, failures) = Default::default();
        let shared = Arc::new(GateState { network, upstream, private_requests, members, failures });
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
        let policy = Arc::new(MemberPolicy { policy, on_block: Box::new(on_block) });
        let mut members = lock(&self.shared.members);
        members.retain(|member| member.strong_count() > 0);
        members.push(Arc::downgrade(&policy));
        Member { _policy: policy }
    }

    /// Why the latest connection to this URL's host and port failed, if it did.
    pub fn failure(&self, url: &Url) -> Option<Failure> {
        let server = (url.host()?.to_owned(), url.port_or_known_default()?);
        lock(&self.shared.failures).iter().find(|(known, _)| *known == server).map(|(_, failure)| failure.clone())
    }

    pub(crate) fn private_requests(&self) -> &PrivateRequests {
        &self.shared.private_requests
    }
}

async fn accept(listener: std::net::TcpListener, shared: Arc<GateState>) -> Option<()> {
    let (listener, room) = (TcpListener::from_std(listener).ok()?, Arc::new(Semaphore::new(MAX_CONNECTIONS)));
    loop {
        let (place, shared) = (room.clone().acquire_owned().await.ok()?, shared.clone());
        match listener.accept().await {
            Ok((client, _)) => {
                drop(tokio::spawn(async move { (connection::serve(client, &shared).await, drop(place)) }))
            }
            Err(_) => tokio::time::sleep(PAUSE_AFTER_FAILURE).await,
        }
    }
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
