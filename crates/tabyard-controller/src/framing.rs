//! Whole messages over a WebSocket, with heartbeats.
//!
//! A message is JSON, cut into binary pieces that each end in a byte saying whether more follow.
//! Every piece shows that the peer lives, so a large file on a slow link is not taken for silence.
//! An empty piece is a heartbeat: a proxy may answer a ping for a peer that is gone.

use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, Stream, StreamExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tabyard_core::action::MAX_FILE_BYTES;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message};

/// The largest file in base64, and some room.
pub(crate) const MAX_MESSAGE_BYTES: usize = MAX_FILE_BYTES as usize / 2 * 3;
const PIECE_BYTES: usize = 64 << 10;
const MORE: u8 = 0;
const LAST: u8 = 1;
const HEARTBEAT: Duration = Duration::from_secs(5);
const LONGEST_SILENCE: Duration = Duration::from_secs(20);

/// Why a connection has ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Disconnect {
    HungUp,
    Silent,
    Garbled,
}

impl Disconnect {
    /// What the peer did.
    pub(crate) fn describe(self) -> String {
        match self {
            Self::HungUp => "disconnected".to_owned(),
            Self::Silent => format!("sent no heartbeat for {} s", LONGEST_SILENCE.as_secs()),
            Self::Garbled => "sent a message that is malformed or too large".to_owned(),
        }
    }
}

pub(crate) fn limits() -> WebSocketConfig {
    WebSocketConfig::default().max_frame_size(Some(PIECE_BYTES + 1)).max_message_size(Some(PIECE_BYTES + 1))
}

pub(crate) fn split<S: AsyncRead + AsyncWrite + Unpin>(socket: WebSocketStream<S>) -> (Writer<S>, Reader<S>) {
    let (sink, stream) = socket.split();
    (Writer(sink), Reader(stream))
}

pub(crate) struct Writer<S>(SplitSink<WebSocketStream<S>, Message>);

impl<S: AsyncRead + AsyncWrite + Unpin> Writer<S> {
    pub(crate) async fn send(&mut self, message: &impl Serialize) -> Result<(), Disconnect> {
        let bytes = serde_json::to_vec(message).map_err(|_| Disconnect::Garbled)?;
        let mut pieces = bytes.chunks(PIECE_BYTES).peekable();
        while let Some(piece) = pieces.next() {
            self.send_piece([piece, &[if pieces.peek().is_some() { MORE } else { LAST }]].concat()).await?;
        }
        Ok(())
    }

    /// Sends the messages as they come, and heartbeats in between.
    pub(crate) async fn carry(&mut self, messages: impl Stream<Item: Serialize>) -> Result<Infallible, Disconnect> {
        let mut messages = pin!(messages);
        loop {
            match timeout(HEARTBEAT, messages.next()).await {
                Ok(message) => self.send(&message.ok_or(Disconnect::HungUp)?).await?,
                Err(_) => self.send_piece(Vec::new()).await?,
            }
        }
    }

    async fn send_piece(&mut self, piece: Vec<u8>) -> Result<(), Disconnect> {
        self.0.send(Message::binary(piece)).await.map_err(|_| Disconnect::HungUp)
    }
}

pub(crate) struct Reader<S>(SplitStream<WebSocketStream<S>>);

impl<S: AsyncRead + AsyncWrite + Unpin> Reader<S> {
    /// The next message. If the future is dropped, the connection is of no more use.
    pub(crate) async fn receive<T: DeserializeOwned>(&mut self) -> Result<T, Disconnect> {
        let mut bytes = Vec::new();
        loop {
            let piece = timeout(LONGEST_SILENCE, self.next_piece()).await.map_err(|_| Disconnect::Silent)??;
            let Some((&mark, part)) = piece.split_last() else { continue };
            if bytes.len() + part.len() > MAX_MESSAGE_BYTES {
                return Err(Disconnect::Garbled);
            }
            bytes.extend_from_slice(part);
            if mark != MORE {
                return serde_json::from_slice(&bytes).map_err(|_| Disconnect::Garbled);
            }
        }
    }

    async fn next_piece(&mut self) -> Result<tokio_tungstenite::tungstenite::Bytes, Disconnect> {
        loop {
            match self.0.next().await {
                Some(Ok(Message::Binary(piece))) => return Ok(piece),
                Some(Ok(Message::Ping(_) | Message::Pong(_))) => {}
                Some(Ok(Message::Text(_) | Message::Frame(_)) | Err(Error::Capacity(_))) => {
                    return Err(Disconnect::Garbled);
                }
                Some(Ok(Message::Close(_)) | Err(_)) | None => return Err(Disconnect::HungUp),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::stream;
    use tokio::io::DuplexStream;
    use tokio::time::{Instant, sleep};
    use tokio_tungstenite::tungstenite::protocol::Role;

    use super::*;

    async fn connection() -> (Writer<DuplexStream>, Reader<DuplexStream>) {
        let (near, far) = tokio::io::duplex(1 << 20);
        let end = |stream| {
            WebSocketStream::from_raw_socket(stream, Role::Server, Some(limits().accept_unmasked_frames(true)))
        };
        (split(end(near).await).0, split(end(far).await).1)
    }

    #[tokio::test(start_paused = true)]
    async fn heartbeats_keep_a_quiet_connection_and_their_absence_ends_it() {
        let (mut writer, mut reader) = connection().await;
        let long = "é".repeat(2 * PIECE_BYTES);
        let late = stream::once(sleep(10 * LONGEST_SILENCE)).map(|()| &long).chain(stream::pending());
        tokio::select! {
            _ = writer.carry(late) => unreachable!(),
            received = reader.receive::<String>() => assert_eq!(received.as_ref(), Ok(&long)),
        }
        let began = Instant::now();
        assert_eq!((reader.receive::<String>().await, began.elapsed()), (Err(Disconnect::Silent), LONGEST_SILENCE));
    }

    #[tokio::test]
    async fn a_message_without_end_is_cut_off() {
        let (mut writer, mut reader) = connection().await;
        let flood = async { while writer.send_piece(vec![MORE; PIECE_BYTES]).await.is_ok() {} };
        tokio::select! {
            () = flood => unreachable!(),
            received = reader.receive::<String>() => assert_eq!(received, Err(Disconnect::Garbled)),
        }
    }
}
