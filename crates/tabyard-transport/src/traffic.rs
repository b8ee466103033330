//! Moving a client's messages until either side stops.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use tabyard_core::Error;
use tokio::sync::{mpsc, watch};

use crate::Transport;
use crate::liveness::Liveness;

/// Proxies drop a socket that stays quiet while the model thinks.
const HEARTBEAT: Duration = Duration::from_secs(25);

/// Our end of a protocol. Its methods must not block, since they run on the task that reads the connection.
pub trait Client: Clone + Send + Sync + 'static {
    /// One that writes to this outbox.
    fn new(outbox: Outbox) -> Self;

    /// Takes a message. The next is read only afterwards.
    fn receive(&self, message: Vec<u8>);

    /// Sends a command that costs the browser nothing, and resolves with its answer.
    fn ping(&self) -> impl Future<Output = ()> + Send + use<Self>;

    /// Tells the browser to end, and resolves with its answer.
    fn close_browser(&self) -> impl Future<Output = ()> + Send;

    /// Whether a command has yet to be answered.
    fn is_waiting(&self) -> bool;

    /// Follows the end of the connection.
    fn on_closed(&self);
}

/// Where a client puts its messages, and learns of the connection's end.
#[derive(Debug)]
pub struct Outbox {
    queue: mpsc::UnboundedSender<String>,
    open: watch::Sender<bool>,
    liveness: Arc<Liveness>,
}

impl Outbox {
    /// Queues a message. Once the connection has ended, it goes nowhere.
    pub fn send(&self, message: String) {
        let _ = self.queue.send(message);
    }

    /// Has a WebSocket's peer learn at once that its last message has arrived. One that waits for that before it sends
    /// the next, as TCP does unless told otherwise, would wait some 40 ms.
    pub fn acknowledge(&self) {
        self.send(String::new());
    }

    /// From now on, the connection ends if the browser leaves a ping unanswered for long.
    pub fn expect_answers(&self) {
        self.liveness.watch();
    }

    /// Whether the connection has yet to end.
    pub fn is_open(&self) -> bool {
        *self.open.borrow()
    }

    /// Resolves when it has.
    pub async fn closed(&self) {
        let _ = self.open.subscribe().wait_for(|open| !open).await;
    }

    /// Why it has.
    pub fn loss(&self) -> Error {
        Error::lost(if self.liveness.has_stopped() { "stopped answering" } else { "crashed or was disconnected" })
    }
}

/// Ends the connection when dropped, wherever its future has got to.
struct Running<C: Client> {
    client: C,
    open: watch::Sender<bool>,
}

impl<C: Client> Drop for Running<C> {
    fn drop(&mut self) {
        self.open.send_replace(false);
        self.client.on_closed();
    }
}

impl Transport {
    /// A client, and the future that carries its messages until either side stops.
    pub fn start<C: Client>(self) -> (C, impl Future<Output = ()>) {
        let Self { mut incoming, outgoing: mut sink, liveness, patience } = self;
        let ((queue, mut queued), open) = (mpsc::unbounded_channel(), watch::Sender::new(true));
        let client = C::new(Outbox { queue, open: open.clone(), liveness: liveness.clone() });

        let running = Running { client: client.clone(), open };
        let traffic = async move {
            let client = &running.client;
            let read = async {
                while let Some(message) = incoming.next().await {
                    liveness.note_traffic();
                    client.receive(message);
                }
            };
            let ping = || drop(client.ping());
            let write = async {
                loop {
                    match tokio::time::timeout(HEARTBEAT, queued.recv()).await {
                        Ok(message) => sink.send(message?).await.ok()?,
                        Err(_) => ping(),
                    }
                }
            };
            tokio::select! {
                () = read => {}
                () = liveness.stopped(patience, || client.is_waiting(), ping) => {}
                None::<()> = write => {}
            }
        };
        (client, traffic)
    }
}
