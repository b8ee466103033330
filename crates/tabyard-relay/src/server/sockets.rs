//! Carries messages between each socket and the hub.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use tokio::net::TcpStream;
use tokio::time::{interval, sleep};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;

use super::auth::{Auth, Visitor};
use super::hub::SharedHub;
use super::mailbox::Inbox;
use super::wire::{Hello, Welcome};
use crate::handshake::{self, Socket};

/// A worker is stopped after 30 seconds without a text message. Ping frames do not count.
const HEARTBEAT: Duration = Duration::from_secs(20);
/// A stopped worker is started by its tabs' next event, or else by an alarm every 30 seconds.
const WORKER_PATIENCE: Duration = Duration::from_secs(35);

pub(super) async fn serve(stream: TcpStream, auth: Arc<Auth>, hub: SharedHub) {
    match auth.admit(stream).await {
        Some((socket, Visitor::Extension(hello))) => serve_extension(socket, hello, &hub).await,
        Some((socket, Visitor::Client)) => serve_client(socket, &hub).await,
        None => {}
    }
}

async fn serve_extension(mut socket: Socket, hello: Hello, hub: &SharedHub) {
    let Some((socket_id, mut inbox)) = hub.lock().extension_connected(hello) else {
        return handshake::refuse(
            &mut socket,
            "Another browser or profile is connected to the relay. Stop sharing there first.",
        )
        .await;
    };
    let code = carry(socket, &mut inbox, Some(HEARTBEAT), |text| hub.take_report(text)).await;
    if code == Some(CloseCode::Away) && hub.lock().worker_stopped(socket_id, inbox) {
        sleep(WORKER_PATIENCE).await;
    }
    hub.lock().extension_disconnected(socket_id);
}

async fn serve_client(mut socket: Socket, hub: &SharedHub) {
    let admitted = hub.lock().client_connected();
    let welcome = Welcome { browser: admitted.as_ref().map(|(.., browser)| browser.clone()) };
    let is_told = handshake::say(&mut socket, &welcome).await.is_ok();
    let Some((client, mut inbox, _)) = admitted else { return };
    if is_told {
        carry(socket, &mut inbox, None, |text| hub.lock().take_command(client, text)).await;
    }
    hub.lock().client_disconnected(client);
}

/// Ends when either the hub or the peer does, and gives the peer's close code. The first heartbeat goes at once.
async fn carry(
    socket: Socket,
    inbox: &mut Inbox,
    heartbeat: Option<Duration>,
    take: impl Fn(&str),
) -> Option<CloseCode> {
    let (mut writer, mut reader) = socket.split();
    let read = async {
        loop {
            match reader.next().await?.ok()? {
                Message::Text(text) => take(&text),
                Message::Close(frame) => return frame.map(|frame| frame.code),
                _ => {}
            }
        }
    };
    let write = async {
        let mut beats = heartbeat.map(interval);
        loop {
            let text = tokio::select! {
                text = inbox.next() => text?,
                Some(_) = async { Some(beats.as_mut()?.tick().await) } => "{}".to_owned(),
            };
            writer.send(Message::text(text)).await.ok()?;
        }
    };
    tokio::select! {
        biased;
        code = read => code,
        code = write => code,
    }
}
