//! One connection: resolve, check, dial, then carry its bytes.

use std::io::{self, ErrorKind};
use std::net::IpAddr;
use std::time::Duration;

use tokio::io::{AsyncWriteExt, BufReader, copy_buf};
use tokio::net::TcpStream;
use tokio::time::timeout;
use url::Host;

use crate::background::is_background;
use crate::gate::Shared;
use crate::network::dial_any;
use crate::socks::{self, Reply};
use crate::{Failure, Upstream};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// Below the 30 seconds after which the browser gives up, so that the reason is known.
pub(crate) const DIAL_TIMEOUT: Duration = Duration::from_secs(22);
const BUFFER_BYTES: usize = 32 << 10;

pub(crate) async fn serve(mut client: TcpStream, gate: &Shared) -> io::Result<()> {
    client.set_nodelay(true)?;
    let (host, port) = timeout(REQUEST_TIMEOUT, socks::read_request(&mut client)).await??;
    if is_background(&host) {
        return socks::reply(&mut client, Reply::Failed).await;
    }
    let connected = connect(gate, &host, port).await;
    gate.note(&host, port, connected.as_ref().err().cloned());
    let Ok((mut server, upstream)) = connected else { return socks::reply(&mut client, Reply::Failed).await };
    socks::reply(&mut client, Reply::Connected).await?;
    if let Some(upstream) = upstream
        && let Err(refusal) = upstream.engage(&mut client, &mut server, &format!("{host}:{port}")).await
    {
        gate.note(&host, port, Some(Failure::Refused(refusal.quoting(&host))));
        return Ok(());
    }
    carry(client, server).await
}

/// Ends when the browser hangs up. It never closes only one direction, and a server may never close its own.
async fn carry(mut client: TcpStream, mut server: TcpStream) -> io::Result<()> {
    let ((from_client, mut to_client), (from_server, mut to_server)) = (client.split(), server.split());
    let [mut from_client, mut from_server] =
        [from_client, from_server].map(|half| BufReader::with_capacity(BUFFER_BYTES, half));
    let answers = async {
        copy_buf(&mut from_server, &mut to_client).await?;
        to_client.shutdown().await?;
        std::future::pending().await
    };
    tokio::select! {
        sent = copy_buf(&mut from_client, &mut to_server) => sent.map(drop),
        failed = answers => failed,
    }
}

/// A connection to the host, or to the proxy that serves it.
async fn connect<'a>(gate: &'a Shared, host: &Host, port: u16) -> Result<(TcpStream, Option<&'a Upstream>), Failure> {
    gate.judge_name(host).map_err(Failure::Refused)?;
    let addresses = resolve(gate, host).await;
    gate.judge(host, &addresses).map_err(Failure::Refused)?;
    let is_here = addresses.iter().any(|address| gate.is_here(*address));
    let Some(upstream) = gate.upstream.as_ref().filter(|upstream| !is_here && upstream.serves(host, &addresses, port))
    else {
        return Ok((dial(gate, &addresses, port).await.map_err(Failure::Network)?, None));
    };
    match dial(gate, &resolve(gate, &upstream.host).await, upstream.port).await {
        Ok(proxy) => Ok((proxy, Some(upstream))),
        Err(code) => Err(Failure::Refused(
            upstream.failure(format!("could not be reached: {code}"), "Check the setting `proxy`"),
        )),
    }
}

async fn resolve(gate: &Shared, host: &Host) -> Vec<IpAddr> {
    match host {
        Host::Domain(name) => gate.network.resolve(name).await,
        Host::Ipv4(address) => vec![(*address).into()],
        Host::Ipv6(address) => vec![(*address).into()],
    }
}

async fn dial(gate: &Shared, addresses: &[IpAddr], port: u16) -> Result<TcpStream, &'static str> {
    let dialled = timeout(DIAL_TIMEOUT, dial_any(&gate.network, addresses, port)).await;
    dialled.map_err(io::Error::from).flatten().map_err(|error| match error.kind() {
        _ if addresses.is_empty() => "net::ERR_NAME_NOT_RESOLVED",
        ErrorKind::ConnectionRefused => "net::ERR_CONNECTION_REFUSED",
        ErrorKind::TimedOut => "net::ERR_CONNECTION_TIMED_OUT",
        ErrorKind::HostUnreachable | ErrorKind::NetworkUnreachable => "net::ERR_ADDRESS_UNREACHABLE",
        _ => "net::ERR_CONNECTION_FAILED",
    })
}
