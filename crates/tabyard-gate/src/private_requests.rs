//! Which connections to private addresses are known to be for private pages.
//!
//! A connection does not say which page wants it. The adapter holds each HTTP request and announces those of
//! private pages. It cannot hold a WebSocket, which must name a private origin or have been announced.
//! Where it cannot hold workers' requests either, the same goes for every connection.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, timeout};
use url::{Host, Url};

const MOST_SERVERS: usize = 10_000;
const MOST_UNSPENT: usize = 256;
/// A WebSocket's announcement and its connection take different ways here, so either may come first.
const ANNOUNCEMENT_PATIENCE: Duration = Duration::from_secs(1);
const ANNOUNCEMENT_LIFETIME: Duration = Duration::from_secs(5);

pub(crate) type HostPort = (Host, u16);

#[derive(Default)]
pub(crate) struct PrivateRequests(watch::Sender<Announced>);

#[derive(Default)]
struct Announced {
    are_checked: bool,
    /// Whether the browser makes requests that its adapter cannot hold.
    has_unheld: bool,
    servers: HashSet<HostPort>,
    /// Those of WebSockets, or of all requests where some go unheld. Each is good for one connection. Oldest first.
    unspent: VecDeque<(HostPort, Instant)>,
}

impl PrivateRequests {
    /// From now on, a connection to a private address must have been announced.
    pub(crate) fn require(&self) {
        self.0.send_modify(|announced| announced.are_checked = true);
    }

    /// From now on, that a private page has used a server does not vouch for the next connection to it.
    pub(crate) fn expect_unheld(&self) {
        self.0.send_modify(|announced| announced.has_unheld = true);
    }

    pub(crate) fn has_unheld(&self) -> bool {
        self.0.borrow().has_unheld
    }

    pub(crate) fn are_checked(&self) -> bool {
        self.0.borrow().are_checked
    }

    pub(crate) fn add(&self, url: &Url) {
        let Some(server) = url.host().map(|host| host.to_owned()).zip(url.port_or_known_default()) else { return };
        if !matches!(url.scheme(), "ws" | "wss") {
            self.add_server(server.clone());
            if !self.has_unheld() {
                return;
            }
        }
        self.0.send_modify(|Announced { unspent, .. }| {
            unspent.drain(..unspent.len().saturating_sub(MOST_UNSPENT));
            unspent.push_back((server, Instant::now()));
        });
    }

    pub(crate) fn add_server(&self, server: HostPort) {
        self.0.send_if_modified(|Announced { servers, .. }| servers.len() < MOST_SERVERS && servers.insert(server));
    }

    pub(crate) fn has_server(&self, server: &HostPort) -> bool {
        self.0.borrow().servers.contains(server)
    }

    /// Uses up one announcement, if there is one or one comes soon.
    pub(crate) async fn spend_announcement(&self, server: &HostPort) -> bool {
        let spend = |Announced { unspent, .. }: &mut Announced| {
            unspent.retain(|(_, since)| since.elapsed() < ANNOUNCEMENT_LIFETIME);
            unspent.iter().position(|(announced, _)| announced == server).and_then(|at| unspent.remove(at)).is_some()
        };
        let mut changes = self.0.subscribe();
        let spent = async { while !self.0.send_if_modified(spend) && changes.changed().await.is_ok() {} };
        timeout(ANNOUNCEMENT_PATIENCE, spent).await.is_ok()
    }
}
