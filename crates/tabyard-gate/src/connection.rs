//! One connection: resolve, check, dial, then carry its bytes.

use std::io::{self, ErrorKind};
use std::net::IpAddr;
use std::time::Duration;

use tabyard_core::internal::ResolvedHost;
use tokio::io::{AsyncWriteExt, BufReader, copy_buf};
use tokio::net::TcpStream;
use tokio::time::timeout;
use url::Host;

use crate::background::is_background;
use crate::first_message::FirstMessage;
use crate::network::{DIAL_TIMEOUT, dial_any};
use crate::peer::is_own_user;
use crate::private_requests::HostPort;
use crate::socks::{self, SocksReply};
use crate::state::GateState;
use crate::{Failure, Upstream};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
const BUFFER_BYTES: usize = 32 << 10;

/// A connection whose address has passed the policy.
struct Approved<'a> {
    addresses: Vec<IpAddr>,
    /// Whether it is to a private address, and a public page may be what wants it.
    needs_sender_check: bool,
    /// Whether it is to a private address, and its later requests could be ones that nobody has held.
    is_for_one_request: bool,
    /// `None` if not even a bare connection may be made before the sender is known.
    outbound: Option<Outbound<'a>>,
}

/// A connection to a host, or to the proxy that serves it.
struct Outbound<'a> {
    stream: TcpStream,
    upstream: Option<&'a Upstream>,
}

pub(crate) async fn serve(mut client: TcpStream, gate: &GateState) -> io::Result<()> {
    if !is_own_user(&client).await? {
        return Ok(());
    }
    client.set_nodelay(true)?;
    let server = timeout(REQUEST_TIMEOUT, socks::read_request(&mut client)).await??;
    if is_background(&server.0) {
        return socks::reply(&mut client, SocksReply::Failed).await;
    }
    let approved = approve(gate, &server).await;
    gate.note(&server, approved.as_ref().err().cloned());
    let Ok(approved) = approved else { return socks::reply(&mut client, SocksReply::Failed).await };
    socks::reply(&mut client, SocksReply::Connected).await?;
    let stream = match approved {
        Approved {
            needs_sender_check: false,
            is_for_one_request: false,
            outbound: Some(Outbound { stream, upstream: None }),
            ..
        } => stream,
        _ => match pass_on(FirstMessage::read(&mut client).await?, gate, &server, approved).await {
            Ok(stream) => stream,
            Err(failure) => {
                gate.note(&server, Some(failure));
                return Ok(());
            }
        },
    };
    carry(client, stream).await
}

/// Does all that can be done before the client has said anything of its own.
async fn approve<'a>(gate: &'a GateState, server: &HostPort) -> Result<Approved<'a>, Failure> {
    let (host, _) = server;
    gate.judge_name(host).map_err(Failure::Refused)?;
    let addresses = resolve(gate, host).await;
    gate.judge(host, &addresses).map_err(Failure::Refused)?;
    let is_private = gate.is_for_private_pages(&ResolvedHost::new(host.clone(), &addresses));
    let needs_sender_check = is_private && gate.private_requests.are_checked();
    if is_private && !needs_sender_check {
        gate.private_requests.add_server(server.clone());
    }
    let may_dial = !needs_sender_check || gate.private_requests.has_server(server);
    let outbound = if may_dial { Some(connect(gate, server, &addresses).await?) } else { None };
    Ok(Approved {
        addresses,
        needs_sender_check,
        is_for_one_request: is_private && gate.private_requests.has_unheld(),
        outbound,
    })
}

async fn pass_on(
    mut first_message: FirstMessage,
    gate: &GateState,
    server: &HostPort,
    approved: Approved<'_>,
) -> Result<TcpStream, Failure> {
    // A public page may have come since the connection was made.
    if approved.needs_sender_check || (approved.is_for_one_request && gate.private_requests.are_checked()) {
        gate.judge_sender(server, &first_message).await.map_err(Failure::Refused)?;
    }
    if approved.is_for_one_request {
        first_message.ask_to_close();
    }
    let Outbound { mut stream, upstream } = match approved.outbound {
        Some(outbound) => outbound,
        None => connect(gate, server, &approved.addresses).await?,
    };
    let (host, port) = server;
    match upstream {
        Some(upstream) => {
            let engaged = upstream.engage(&first_message, &mut stream, &format!("{host}:{port}")).await;
            engaged.map_err(|refusal| Failure::Refused(refusal.quoting(host)))?;
        }
        None => {
            stream.write_all(first_message.bytes()).await.map_err(|_| Failure::Network("net::ERR_CONNECTION_RESET"))?
        }
    }
    Ok(stream)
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

async fn connect<'a>(
    gate: &'a GateState,
    (host, port): &HostPort,
    addresses: &[IpAddr],
) -> Result<Outbound<'a>, Failure> {
    let is_here = addresses.iter().any(|address| gate.is_here(*address));
    let upstream = gate.upstream.as_ref().filter(|upstream| !is_here && upstream.serves(host, addresses, *port));
    let stream = match upstream {
        None => dial(gate, addresses, *port).await.map_err(Failure::Network)?,
        Some(proxy) => dial(gate, &resolve(gate, &proxy.host).await, proxy.port).await.map_err(|code| {
            Failure::Refused(proxy.failure(format!("could not be reached: {code}"), "Check the setting `proxy`"))
        })?,
    };
    Ok(Outbound { stream, upstream })
}

async fn resolve(gate: &GateState, host: &Host) -> Vec<IpAddr> {
    match host {
        Host::Domain(name) => gate.network.resolve(name).await,
        Host::Ipv4(address) => vec![(*address).into()],
        Host::Ipv6(address) => vec![(*address).into()],
    }
}

async fn dial(gate: &GateState, addresses: &[IpAddr], port: u16) -> Result<TcpStream, &'static str> {
    let dialled = timeout(DIAL_TIMEOUT, dial_any(&gate.network, addresses, port)).await;
    dialled.map_err(io::Error::from).flatten().map_err(|error| match error.kind() {
        _ if addresses.is_empty() => "net::ERR_NAME_NOT_RESOLVED",
        ErrorKind::ConnectionRefused => "net::ERR_CONNECTION_REFUSED",
        ErrorKind::TimedOut => "net::ERR_CONNECTION_TIMED_OUT",
        ErrorKind::HostUnreachable | ErrorKind::NetworkUnreachable => "net::ERR_ADDRESS_UNREACHABLE",
        _ => "net::ERR_CONNECTION_FAILED",
    })
}
