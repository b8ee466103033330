//! The listener, and the controllers that have joined through it.

use std::convert::Infallible;
use std::future::ready;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use tabyard_core::internal::lock;
use tabyard_core::{Error, ErrorCode, Result};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::handshake::server::{Callback, ErrorResponse, Request, Response};
use tokio_tungstenite::{WebSocketStream, accept_hdr_async_with_config};

use crate::Tickets;
use crate::framing::{self, Disconnect};
use crate::grant::Wanted;
use crate::handshake::{self, Refusal};
use crate::peer::Peer;
use crate::wire::ToController;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// Strangers can hold no more of this process's descriptors than this.
const MAX_HANDSHAKES: usize = 64;
/// Accepting fails while descriptors are short, and must not spin meanwhile.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Dropping it stops listening and hangs up on every controller.
pub(crate) struct Hub {
    pub(crate) address: SocketAddr,
    joined: Arc<Peers>,
    task: AbortHandle,
}

struct Peers {
    tickets: Tickets,
    peers: Mutex<Vec<Arc<Peer>>>,
}

/// A controller that has joined. Dropping this marks it offline.
struct JoinedPeer {
    peer: Arc<Peer>,
    orders: mpsc::UnboundedReceiver<ToController>,
}

impl Hub {
    pub(crate) async fn listen(address: SocketAddr, tickets: Tickets) -> io::Result<Self> {
        let listener = TcpListener::bind(address).await?;
        let (address, joined) = (listener.local_addr()?, Arc::new(Peers { tickets, peers: Mutex::default() }));
        Ok(Self { address, task: tokio::spawn(accept(listener, joined.clone())).abort_handle(), joined })
    }

    /// The controller that matches in every part. No other is ever taken in its place.
    pub(crate) fn find(&self, wanted: &Wanted<'_>) -> Result<Arc<Peer>> {
        let (name, peers) = (wanted.controller, lock(&self.joined.peers));
        let mut mismatch = None;
        for peer in peers.iter().filter(|peer| peer.is_online() && peer.grant.controller == name) {
            match peer.grant.mismatch(wanted) {
                Some(part) => mismatch = mismatch.or(Some(part)),
                None => return Ok(peer.clone()),
            }
        }
        Err(match mismatch {
            Some(part) => Error::new(
                ErrorCode::Unavailable,
                format!("The controller `{name}` is connected, but its ticket does not match {part}"),
                "Name the profile, session and run of its ticket, or have it join with a ticket for these",
            ),
            None => Error::new(
                ErrorCode::NotConnected,
                format!("The controller `{name}` is offline"),
                format!(
                    "Get a ticket with `tabyard controller ticket`, and run `tabyard controller join` on its \
                     machine with an address that leads to {}",
                    self.address
                ),
            ),
        })
    }
}

impl Drop for Hub {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Peers {
    /// The list stays locked throughout, so that two overlapping tickets cannot both be admitted.
    fn admit(&self, request: &Request) -> Result<JoinedPeer, Refusal> {
        let ticket = self.tickets.check(handshake::ticket_in(request)?)?;
        let mut peers = lock(&self.peers);
        peers.retain(|peer| peer.is_online());
        if peers.iter().any(|peer| peer.grant.overlaps(&ticket.grant)) {
            return Err(Refusal::Taken);
        }
        let (peer, orders) = Peer::new(ticket.spend()?);
        let peer = Arc::new(peer);
        peers.push(peer.clone());
        Ok(JoinedPeer { peer, orders })
    }
}

async fn accept(listener: TcpListener, joined: Arc<Peers>) {
    let (mut connections, permits) = (JoinSet::new(), Arc::new(Semaphore::new(MAX_HANDSHAKES)));
    while let Ok(permit) = permits.clone().acquire_owned().await {
        match listener.accept().await {
            Ok((stream, _)) => drop(connections.spawn(serve_controller(stream, joined.clone(), permit))),
            Err(_) => sleep(ACCEPT_PAUSE).await,
        }
        while connections.try_join_next().is_some() {}
    }
}

async fn serve_controller(stream: TcpStream, joined: Arc<Peers>, permit: OwnedSemaphorePermit) {
    let _ = stream.set_nodelay(true);
    let mut member = None;
    let admission = Admission { joined: &joined, member: &mut member };
    let upgraded =
        timeout(HANDSHAKE_TIMEOUT, accept_hdr_async_with_config(stream, admission, Some(framing::limits()))).await;
    drop(permit);
    if let (Ok(Ok(socket)), Some(mut member)) = (upgraded, member) {
        tracing::info!(controller = member.peer.grant.controller, "controller joined");
        let Err(disconnect) = member.talk(socket).await;
        tracing::info!(controller = member.peer.grant.controller, ending = ?disconnect, "controller left");
        member.peer.end(disconnect);
    }
}

/// Judges one upgrade, and hands over the controller that it lets in.
struct Admission<'a> {
    joined: &'a Peers,
    member: &'a mut Option<JoinedPeer>,
}

impl Callback for Admission<'_> {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        let admitted = self.joined.admit(request).inspect_err(|refusal| tracing::info!(?refusal, "controller refused"));
        *self.member = Some(admitted.map_err(Refusal::response)?);
        Ok(handshake::acceptance(response))
    }
}

impl JoinedPeer {
    async fn talk(&mut self, socket: WebSocketStream<TcpStream>) -> Result<Infallible, Disconnect> {
        let (mut writer, mut reader) = framing::split(socket);
        writer.send(&self.peer.grant).await?;
        let listen = async {
            loop {
                self.peer.receive(reader.receive().await?);
            }
        };
        let orders = stream::poll_fn(|context| self.orders.poll_recv(context));
        tokio::select! {
            ended = listen => ended,
            ended = writer.carry(orders.filter(|order| ready(!self.peer.is_withdrawn(order)))) => ended,
        }
    }
}

impl Drop for JoinedPeer {
    fn drop(&mut self) {
        self.peer.end(Disconnect::HungUp);
    }
}
