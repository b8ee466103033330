//! The backend itself: a client of the relay.

use std::net::Ipv4Addr;
use std::time::Duration;

use tabyard_core::{
    BrowserBackend, BrowserSession, Capabilities, Config, Error, ErrorCode, Readiness, Result, SessionSpec, async_trait,
};
use tabyard_driver::{Connection, Coordinator, Disk, Jar, Pool, Sharing, Traits, Transport};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::config::MAX_TABS;
use crate::handshake::{self, Endpoint, HandshakeError, Socket};
use crate::pairing::Pairing;
use crate::server::Welcome;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Uses the browser whose extension is connected to the [`Relay`](crate::Relay).
#[derive(Debug)]
pub struct RelayBackend {
    /// Read at each use, so that an install or a new token needs no restart.
    config: Config,
    traits: Traits,
    pool: Pool,
}

impl RelayBackend {
    /// A backend with the `relay.*` settings of this config.
    pub fn from_config(config: &Config) -> Result<Self> {
        let mut traits = Traits::new(Jar::Borrowed, Disk::Unknown);
        traits.loads_data_urls = false;
        let max_tabs = config.require(&MAX_TABS)?.get().into();
        traits.sharing = Some(Sharing::new("through the relay".to_owned(), max_tabs, Coordinator::Peer));
        Ok(Self { config: config.clone(), traits, pool: Pool::default() })
    }

    async fn connect(&self) -> Result<Connection> {
        let pairing = Pairing::in_force(&self.config)?;
        let dial = async move { Ok(Transport::upgraded(dial(&pairing).await?.0)) };
        Connection::open(dial, self.traits.clone()).await
    }
}

#[async_trait]
impl BrowserBackend for RelayBackend {
    fn id(&self) -> &str {
        crate::ID
    }

    fn capabilities(&self) -> Capabilities {
        self.traits.capabilities()
    }

    async fn probe(&self) -> Readiness {
        let browser = async { Ok::<_, Error>(dial(&Pairing::in_force(&self.config)?).await?.1) };
        browser.await.map_or_else(Readiness::from, |browser| {
            Readiness::ready(format!("The extension in {browser} is connected."))
        })
    }

    async fn open(&self, spec: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        self.pool.open(spec, self.connect()).await
    }
}

/// A socket that speaks CDP, and the name of the browser behind it.
async fn dial(pairing: &Pairing) -> Result<(Socket, String)> {
    let port = pairing.port;
    let failure = |message: String, hint: &str| Error::new(ErrorCode::NotConnected, message, hint);
    let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))
        .await
        .map_err(|_| failure(format!("No relay listens on port {port}"), "Run `tabyard relay start`"))?;
    let _ = stream.set_nodelay(true);
    let greeted = async {
        let url = format!("ws://127.0.0.1:{port}{}", Endpoint::Cdp.path());
        let upgraded =
            tokio_tungstenite::client_async_with_config(url, stream, Some(Transport::websocket_limits())).await;
        let (mut socket, _) = upgraded.map_err(|_| HandshakeError::Broken)?;
        handshake::respond(&mut socket, pairing, Endpoint::Cdp).await?;
        handshake::say(&mut socket, &()).await?;
        let Welcome { browser } = handshake::hear(&mut socket).await?;
        Ok((socket, browser))
    };
    match timeout(CONNECT_TIMEOUT, greeted).await.unwrap_or(Err(HandshakeError::Broken)) {
        Ok((socket, Some(browser))) => Ok((socket, browser)),
        Ok((_, None)) => Err(failure(
            "The relay runs, but no browser's extension is connected to it".to_owned(),
            "Open the browser, and see what the tabyard extension's popup says",
        )),
        Err(HandshakeError::Refused(_)) => Err(failure(
            format!("The relay on port {port} refused this token"),
            "Give both the same `relay.token`, or restart the relay after `tabyard relay install --new-token`",
        )),
        Err(HandshakeError::OtherVersion) => {
            Err(failure(format!("The relay on port {port} has another version"), "Start it again from this tabyard"))
        }
        Err(HandshakeError::WrongToken | HandshakeError::Broken) => Err(failure(
            format!("The program on port {port} did not prove to be the relay"),
            "End it, or choose another `relay.port`",
        )),
    }
}
