//! The two ways that messages travel.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use futures_util::stream::BoxStream;
use futures_util::{Sink, StreamExt, sink, stream};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};

use super::framing::{self, Limits};
use super::liveness::Liveness;

/// How long a browser on this machine may leave a ping unanswered.
const NEAR_PATIENCE: Duration = Duration::from_secs(15);

/// Whole messages to and from a browser.
pub struct Transport {
    pub(super) incoming: BoxStream<'static, Vec<u8>>,
    pub(super) outgoing: Pin<Box<dyn Sink<String, Error = io::Error> + Send>>,
    pub(super) liveness: Arc<Liveness>,
    pub(super) patience: Duration,
}

impl Transport {
    /// Messages that each end in a zero byte, as on `--remote-debugging-pipe`.
    pub fn pipe(
        from_browser: impl AsyncRead + Send + Unpin + 'static,
        to_browser: impl AsyncWrite + Send + Unpin + 'static,
    ) -> Self {
        let liveness = Arc::<Liveness>::default();
        let reader = BufReader::with_capacity(1 << 16, from_browser);
        let incoming = stream::unfold((reader, liveness.clone()), |(mut reader, liveness)| async move {
            Some((framing::read(&mut reader, Limits::USUAL, || liveness.note_traffic()).await?, (reader, liveness)))
        });
        let outgoing = sink::unfold(to_browser, |mut writer, mut message: String| async move {
            message.push('\0');
            writer.write_all(message.as_bytes()).await.map(|()| writer)
        });
        Self { incoming: incoming.boxed(), outgoing: Box::pin(outgoing), liveness, patience: NEAR_PATIENCE }
    }
}

#[cfg(feature = "websocket")]
mod websocket {
    use std::future::ready;

    use futures_util::SinkExt;
    use tokio_tungstenite::WebSocketStream;
    use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
    use tokio_tungstenite::tungstenite::{ClientRequestBuilder, Error, Message};

    use super::framing::MAX_MESSAGE_BYTES;
    use super::*;

    /// Over a network, the answer to a ping may wait behind a large message.
    const FAR_PATIENCE: Duration = Duration::from_secs(60);

    impl Transport {
        /// Dials a `ws://` or `wss://` address. The error does not quote it, since it may hold a token.
        pub async fn websocket(url: &url::Url, headers: &[(String, tabyard_core::Secret)]) -> io::Result<Self> {
            let mut request = ClientRequestBuilder::new(url.as_str().parse().map_err(io::Error::other)?);
            for (name, value) in headers {
                request = request.with_header(name, value.expose());
            }
            let upgraded =
                tokio_tungstenite::connect_async_with_config(request, Some(Self::websocket_limits()), true).await;
            let socket = upgraded.map_err(failure)?.0;
            let is_near = socket.get_ref().get_ref().peer_addr()?.ip().is_loopback();
            Ok(Self { patience: if is_near { NEAR_PATIENCE } else { FAR_PATIENCE }, ..Self::upgraded(socket) })
        }

        /// Uses a WebSocket that is already open, with [these limits](Self::websocket_limits).
        #[doc(hidden)]
        pub fn upgraded(socket: WebSocketStream<impl AsyncRead + AsyncWrite + Send + Unpin + 'static>) -> Self {
            let (writer, reader) = socket.split();
            let incoming = reader.take_while(|frame| ready(frame.is_ok())).filter_map(|frame| {
                ready(
                    frame
                        .ok()
                        .filter(|frame| frame.is_text() || frame.is_binary())
                        .map(|frame| frame.into_data().into()),
                )
            });
            // An empty message is an acknowledgement.
            let frame = |text: String| if text.is_empty() { Message::Pong(text.into()) } else { Message::text(text) };
            let outgoing = writer.sink_map_err(io::Error::other).with(move |text| ready(Ok(frame(text))));
            Self {
                incoming: incoming.boxed(),
                outgoing: Box::pin(outgoing),
                liveness: Arc::default(),
                patience: NEAR_PATIENCE,
            }
        }

        /// What lets a WebSocket carry a browser's largest messages. A larger one ends the connection.
        #[doc(hidden)]
        pub fn websocket_limits() -> WebSocketConfig {
            WebSocketConfig::default().max_frame_size(Some(MAX_MESSAGE_BYTES)).max_message_size(Some(MAX_MESSAGE_BYTES))
        }

        /// Asks for `url` on a stream that is already open, such as a Unix socket.
        pub async fn websocket_over(
            stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
            url: &str,
        ) -> io::Result<Self> {
            let upgraded =
                tokio_tungstenite::client_async_with_config(url, stream, Some(Self::websocket_limits())).await;
            Ok(Self::upgraded(upgraded.map_err(failure)?.0))
        }
    }

    fn failure(error: Error) -> io::Error {
        match error {
            Error::Io(error) => error,
            Error::Url(_) => io::Error::other("the address cannot be dialled"),
            error => io::Error::other(error),
        }
    }
}

impl fmt::Debug for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transport").finish_non_exhaustive()
    }
}
