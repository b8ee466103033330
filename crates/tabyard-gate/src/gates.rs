//! The gates of one browser: one for the process, and one for each session with a context of its own.

use std::net::SocketAddr;
use std::sync::Arc;

use tabyard_core::internal::{Egress, OnBlock, SessionEgress};
use tabyard_core::{Error, ErrorCode, Policy, Result};
use url::Url;

use crate::{Failure, Gate, Member, System, Upstream};

/// Which gate a session's connections take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// The process's.
    Shared,
    /// Its own. The process's lets nothing through, which silences the browser's own requests.
    PerSession,
    /// Its own, while programs that attach to the browser may go where any session may.
    PerSessionWithGuests,
}

/// The gates of one browser, on this machine's network.
#[derive(Debug)]
pub struct Gates {
    process: Arc<Gate>,
    upstream: Option<Upstream>,
    layout: Layout,
    has_unheld_requests: bool,
}

struct Membership {
    gate: Arc<Gate>,
    is_own: bool,
    _members: Vec<Member>,
}

impl Gates {
    /// Starts the process's gate.
    pub fn start(layout: Layout, upstream: Option<Upstream>) -> Result<Self> {
        Ok(Self { process: start(upstream.clone())?, upstream, layout, has_unheld_requests: false })
    }

    /// For a browser whose shared and service workers make requests that nobody can hold. Once a session has a public
    /// page, each of its connections to a private address must then show for itself whose it is.
    #[must_use]
    pub fn with_unheld_requests(self) -> Self {
        Self { has_unheld_requests: true, ..self }
    }

    /// The SOCKS5 proxy to launch the browser with. It must be given names, not their addresses.
    pub fn address(&self) -> SocketAddr {
        self.process.address()
    }
}

fn start(upstream: Option<Upstream>) -> Result<Arc<Gate>> {
    Gate::start(Arc::new(System), upstream).map(Arc::new).map_err(|error| {
        Error::new(
            ErrorCode::ProviderError,
            format!("The browser's gate did not start: {error}"),
            "Check the process's limits",
        )
    })
}

impl Egress for Gates {
    fn admit(&self, policy: Arc<Policy>, on_block: OnBlock) -> Result<Box<dyn SessionEgress>> {
        let is_own = self.layout != Layout::Shared;
        let gate = if is_own { start(self.upstream.clone())? } else { self.process.clone() };
        if self.has_unheld_requests {
            gate.private_requests().expect_unheld();
        }
        let mut members = vec![gate.admit(policy.clone(), on_block)];
        members.extend((self.layout == Layout::PerSessionWithGuests).then(|| self.process.admit(policy, |_| {})));
        Ok(Box::new(Membership { gate, is_own, _members: members }))
    }
}

impl SessionEgress for Membership {
    fn proxy(&self) -> Option<String> {
        self.is_own.then(|| format!("socks5://{}", self.gate.address()))
    }

    fn expect_public_pages(&self) {
        self.gate.private_requests().require();
    }

    fn announce_private_request(&self, url: &Url) {
        self.gate.private_requests().add(url);
    }

    fn cause(&self, url: &Url) -> Option<Result<&'static str>> {
        match self.gate.failure(url)? {
            Failure::Network(code) => Some(Ok(code)),
            Failure::Refused(refusal) => Some(Err(refusal)),
        }
    }
}
