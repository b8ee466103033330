//! The server between one browser's extension and any number of clients.

mod auth;
mod commands;
mod downloads;
mod guard;
mod hub;
mod mailbox;
mod reports;
mod sockets;
#[cfg(test)]
mod tests;
mod wire;

use std::fmt;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use tabyard_core::{Config, Error, ErrorCode, Result};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;
pub(crate) use wire::Welcome;

use self::auth::Auth;
use self::hub::{Hub, SharedHub};
use crate::pairing::Pairing;

/// Accepting fails when descriptors run out, and would at once again.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);

/// A running relay. Dropping it ends every connection, and the extension then lets go of every tab.
pub struct Relay {
    port: u16,
    browser: watch::Receiver<Option<String>>,
    _serving: JoinSet<()>,
}

impl Relay {
    /// Listens on 127.0.0.1 at `relay.port`, and serves on the present runtime. Port 0 takes a free one.
    pub async fn start(config: &Config) -> Result<Self> {
        let mut pairing = Pairing::in_force(config)?;
        let bound = async {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, pairing.port)).await?;
            listener.local_addr().map(|address| (listener, address.port()))
        };
        let (listener, port) = bound.await.map_err(|error| {
            Error::new(
                ErrorCode::Unavailable,
                format!("The relay cannot listen on port {}: {error}", pairing.port),
                "If a relay already runs, `tabyard doctor` says so. Otherwise choose another `relay.port`",
            )
        })?;
        pairing.port = port;
        let (hub, browser) = Hub::shared();
        let mut serving = JoinSet::new();
        serving.spawn(accept(listener, Arc::new(Auth::new(pairing)), hub));
        Ok(Self { port, browser, _serving: serving })
    }

    /// The port that it listens on.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Waits until an extension is connected, and gives its browser's name.
    pub async fn connected(&self) -> String {
        let mut browser = self.browser.clone();
        browser.wait_for(Option::is_some).await.ok().and_then(|name| name.clone()).unwrap_or_default()
    }

    /// Waits until no extension is connected.
    pub async fn disconnected(&self) {
        let _ = self.browser.clone().wait_for(Option::is_none).await;
    }
}

async fn accept(listener: TcpListener, auth: Arc<Auth>, hub: SharedHub) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(connections.spawn(sockets::serve(stream, auth.clone(), hub.clone()))),
            Err(_) => tokio::time::sleep(PAUSE_AFTER_FAILURE).await,
        }
        while connections.try_join_next().is_some() {}
    }
}

impl fmt::Debug for Relay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Relay").field("port", &self.port).field("browser", &*self.browser.borrow()).finish()
    }
}
