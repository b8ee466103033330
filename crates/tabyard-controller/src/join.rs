//! The controller's side: dialling in, and serving until the connection ends.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::fmt;
use std::time::Duration;

use futures_util::stream;
use tabyard_core::policy::is_loopback;
use tabyard_core::{Browser, Error, ErrorCode, Feature, Named, Result, Role, Secret};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::Error as SocketError;
use tokio_tungstenite::{MaybeTlsStream, connect_async_with_config};
use url::Url;

use crate::executor::Executor;
use crate::framing::{self, Disconnect, Reader, Writer};
use crate::handshake::{self, Refusal};
use crate::{Grant, ticket};

const DIAL_TIMEOUT: Duration = Duration::from_secs(20);
/// A full queue holds back a page's events, of which the oldest are then lost.
const QUEUED_REPORTS: usize = 16;

type Stream = MaybeTlsStream<TcpStream>;

/// How to reach an agent's side. Its address may hold a token, so only the origin is ever shown.
#[derive(Clone)]
pub struct Join {
    url: Url,
    plaintext: bool,
    share_tabs: bool,
    capabilities: BTreeSet<Feature>,
}

/// A redeemed ticket. Call [`serve`](Self::serve) at once, since that sends the heartbeats.
pub struct Joined {
    grant: Grant,
    shares_tabs: bool,
    writer: Writer<Stream>,
    reader: Reader<Stream>,
}

impl Join {
    /// For a `wss://` address, or a `ws://` one on this machine.
    pub fn new(address: &str) -> Result<Self> {
        let is_usable = |url: &Url| matches!(url.scheme(), "ws" | "wss") && !url.authority().contains('@');
        let url = Url::parse(address.trim()).ok().filter(is_usable).ok_or_else(|| {
            Error::invalid(
                "The agent's address is not a WebSocket address without a user name",
                "Give one such as wss://agent.example.com or ws://127.0.0.1:9225",
            )
        })?;
        Ok(Self { url, plaintext: false, share_tabs: false, capabilities: Self::usual_capabilities().collect() })
    }

    /// What is served by default: all but raw CDP, which can do the work of any other.
    pub fn usual_capabilities() -> impl Iterator<Item = Feature> {
        Feature::ALL.iter().copied().filter(|feature| *feature != Feature::RawCdp)
    }

    /// Allows `ws://` to another machine, for a network that encrypts by itself.
    #[must_use]
    pub fn plaintext(self, plaintext: bool) -> Self {
        Self { plaintext, ..self }
    }

    /// Lets the agent's main sessions list and adopt the user's tabs on a shared browser, if the
    /// capability `tabs` is served too. By default every session is a child here.
    #[must_use]
    pub fn share_tabs(self, share_tabs: bool) -> Self {
        Self { share_tabs, ..self }
    }

    /// Serves at most these families of actions, whatever the ticket allows.
    #[must_use]
    pub fn capabilities(self, capabilities: impl IntoIterator<Item = Feature>) -> Self {
        Self { capabilities: capabilities.into_iter().collect(), ..self }
    }

    /// Dials, and spends the ticket.
    pub async fn connect(&self, ticket: &Secret) -> Result<Joined> {
        let ticket = Secret::from(ticket.expose().trim());
        if ticket::id_of(ticket.expose()).is_none() {
            let hint = "Give the whole line that `tabyard controller ticket` printed, which starts with tyt1-";
            return Err(Error::invalid("That is not a ticket", hint));
        }
        self.check_privacy()?;
        let redeemed = timeout(DIAL_TIMEOUT, self.redeem(&ticket)).await;
        redeemed.unwrap_or_else(|_| Err(self.unreachable("it gave no answer")))
    }

    async fn redeem(&self, ticket: &Secret) -> Result<Joined> {
        let address = self.url.as_str().parse().map_err(|error| self.unreachable(error))?;
        let dial = connect_async_with_config(handshake::request(address, ticket), Some(framing::limits()), true);
        let (socket, _) = dial.await.map_err(|error| match error {
            SocketError::Http(response) => Refusal::in_headers(response.headers())
                .map_or_else(|| self.unreachable(format!("it answered {}", response.status())), Error::from),
            SocketError::Url(_) => self.unreachable("the address cannot be dialled"),
            SocketError::Io(error) => self.unreachable(error),
            error => self.unreachable(error),
        })?;
        let (writer, mut reader) = framing::split(socket);
        let mut grant: Grant = reader.receive().await.map_err(broken)?;
        grant.validate()?;
        if grant.capabilities.is_disjoint(&self.capabilities) {
            let message = format!("None of the capabilities to serve is on the ticket, which is for {grant}");
            return Err(Error::invalid(message, "Join with a new ticket, and serve one of its capabilities"));
        }
        grant.capabilities.retain(|feature| self.capabilities.contains(feature));
        let shares_tabs = self.share_tabs && grant.capabilities.contains(&Feature::Tabs);
        Ok(Joined { grant, shares_tabs, writer, reader })
    }

    fn check_privacy(&self) -> Result<()> {
        if is_loopback(&self.url) || self.plaintext || self.url.scheme() == "wss" {
            return Ok(());
        }
        Err(Error::invalid(
            format!("The ticket, pages and cookies would travel to {} unencrypted", self.origin()),
            "Use wss:// or a tunnel, or pass --plaintext if the network encrypts by itself",
        ))
    }

    fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    fn unreachable(&self, why: impl fmt::Display) -> Error {
        Error::new(
            ErrorCode::NotConnected,
            format!("No agent could be reached at {}: {why}", self.origin()),
            "Start it with provider = \"controller\", and check that this address leads to its `controller.listen`",
        )
    }
}

impl Joined {
    /// What the ticket allows, less what [`Join::capabilities`] holds back.
    pub fn grant(&self) -> &Grant {
        &self.grant
    }

    /// Whether [`Join::share_tabs`] is in force.
    pub fn shares_tabs(&self) -> bool {
        self.shares_tabs
    }

    /// Carries out the agent's actions in new sessions of this browser's backend, until the agent
    /// hangs up or `stop` resolves. It then closes those sessions. A connection that fails is an error.
    pub async fn serve(self, browser: &Browser, stop: impl Future<Output = ()>) -> Result<()> {
        let Self { grant, shares_tabs, mut writer, mut reader } = self;
        let (reports, mut to_carry) = mpsc::channel(QUEUED_REPORTS);
        let role = if shares_tabs { Role::Main } else { Role::Child };
        let mut executor = Executor::new(browser.scoped(browser.scope().clone().role(role)), grant, reports);
        let obey = async {
            loop {
                executor.take(reader.receive().await?);
            }
        };
        let Err::<Infallible, _>(disconnect) = tokio::select! {
            ended = obey => ended,
            ended = writer.carry(stream::poll_fn(|context| to_carry.poll_recv(context))) => ended,
            () = stop => Err(Disconnect::HungUp),
        };
        drop((writer, reader, to_carry));
        let closed = executor.close().await;
        if disconnect == Disconnect::HungUp { closed } else { Err(broken(disconnect)) }
    }
}

fn broken(disconnect: Disconnect) -> Error {
    Error::new(
        ErrorCode::NotConnected,
        format!("The agent's side {}", disconnect.describe()),
        "Join again with a new ticket",
    )
}

impl fmt::Debug for Join {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Join").field("origin", &self.origin()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Joined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Joined").field("grant", &self.grant).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_is_dialled_in_the_clear_unless_asked() {
        let is_allowed = |address, plaintext| Join::new(address).unwrap().plaintext(plaintext).check_privacy().is_ok();
        for address in ["ws://127.0.0.1:1", "ws://[::1]:1", "ws://localhost", "wss://agent.test"] {
            assert!(is_allowed(address, false), "{address}");
        }
        assert!(!is_allowed("ws://agent.test", false) && is_allowed("ws://agent.test", true));
        for wrong in ["https://agent.test/canary", "ws://a:canary@agent.test", "canary"] {
            assert!(!Join::new(wrong).unwrap_err().to_string().contains("canary"));
        }
    }
}
