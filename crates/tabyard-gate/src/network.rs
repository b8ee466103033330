//! Resolving and dialling, apart so that either can be replaced.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use tabyard_core::async_trait;
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::timeout;

/// Below the 30 seconds after which the browser gives up, so that the reason is known.
pub(crate) const DIAL_TIMEOUT: Duration = Duration::from_secs(22);
/// How long an address gets before the next is tried beside it, since a network may swallow IPv6.
const HEAD_START: Duration = Duration::from_millis(250);

/// What the gate needs of the world.
#[async_trait]
pub trait Network: Send + Sync + 'static {
    /// A name's addresses, best first. None if it does not resolve.
    async fn resolve(&self, name: &str) -> Vec<IpAddr>;

    /// Opens a connection.
    async fn dial(&self, address: SocketAddr) -> io::Result<TcpStream>;
}

/// This machine's resolver and sockets.
#[derive(Debug, Clone, Copy, Default)]
pub struct System;

#[async_trait]
impl Network for System {
    async fn resolve(&self, name: &str) -> Vec<IpAddr> {
        tabyard_core::internal::look_up(name).await
    }

    async fn dial(&self, address: SocketAddr) -> io::Result<TcpStream> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true).map(|()| stream)
    }
}

/// The first of these addresses to answer.
pub(crate) async fn dial_any(network: &Arc<dyn Network>, addresses: &[IpAddr], port: u16) -> io::Result<TcpStream> {
    let (mut untried, mut tries, mut failure) = (addresses.iter(), JoinSet::new(), None);
    loop {
        if let Some(&address) = untried.next() {
            let network = network.clone();
            tries.spawn(async move { network.dial((address, port).into()).await });
        }
        match timeout(HEAD_START, tries.join_next()).await {
            Ok(Some(Ok(Ok(stream)))) => return Ok(stream),
            Ok(Some(Ok(Err(error)))) => drop(failure.get_or_insert(error)),
            Ok(None) => return Err(failure.unwrap_or_else(|| io::ErrorKind::NotFound.into())),
            Ok(Some(Err(_))) | Err(_) => {}
        }
    }
}
