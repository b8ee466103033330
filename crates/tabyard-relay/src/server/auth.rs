//! Who gets in: a request for our own host, from the right origin, by someone with the token.

use std::time::Duration;

use tabyard_driver::Transport;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::Error;
use tokio_tungstenite::tungstenite::handshake::server::{ErrorResponse, Request};
use tokio_tungstenite::tungstenite::http::{StatusCode, header};
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use super::wire::Hello;
use crate::handshake::{self, Endpoint, HandshakeError, Socket};
use crate::pairing::Pairing;

/// The manifest's `key` fixes this id.
const EXTENSION_ORIGIN: &str = "chrome-extension://ofjkabdepmpcapphbcjekcclejjajknl";
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// Nobody gets to fill our memory before they have shown the token.
const MAX_GREETING_BYTES: usize = 256 << 10;
const NOT_A_SOCKET: &[u8] = b"HTTP/1.1 401 Unauthorized\r\ncontent-length: 0\r\nconnection: close\r\n\r\n";

pub(super) struct Auth {
    pairing: Pairing,
}

pub(super) enum Visitor {
    Extension(Hello),
    Client,
}

impl Auth {
    pub(super) fn new(pairing: Pairing) -> Self {
        Self { pairing }
    }

    pub(super) async fn admit(&self, stream: TcpStream) -> Option<(Socket, Visitor)> {
        timeout(HANDSHAKE_TIMEOUT, self.greet(stream)).await.ok()?
    }

    async fn greet(&self, mut stream: TcpStream) -> Option<(Socket, Visitor)> {
        let _ = stream.set_nodelay(true);
        let endpoint = self.upgrade(&mut stream).await?;
        let mut socket = self.authenticate(stream, endpoint).await?;
        let visitor = match endpoint {
            Endpoint::Extension => Visitor::Extension(handshake::hear(&mut socket).await.ok()?),
            Endpoint::Cdp => handshake::hear(&mut socket).await.map(|()| Visitor::Client).ok()?,
        };
        Some((socket, visitor))
    }

    async fn upgrade(&self, stream: &mut TcpStream) -> Option<Endpoint> {
        let mut rule = None;
        let judge = |request: &Request, response| match rule.insert(self.judge(request)) {
            Ok(_) => Ok(response),
            Err(status) => {
                tracing::warn!(status = status.as_u16(), "the relay refused a request for its host, origin or path");
                let mut refusal = ErrorResponse::new(None);
                *refusal.status_mut() = *status;
                Err(refusal)
            }
        };
        match tokio_tungstenite::accept_hdr_async(&mut *stream, judge).await.map(drop) {
            Ok(()) => rule?.ok(),
            Err(Error::Protocol(_)) => stream.write_all(NOT_A_SOCKET).await.ok().and(None),
            Err(_) => None,
        }
    }

    /// A page can dial loopback, or rebind its own name to it, but cannot forge these two headers.
    fn judge(&self, request: &Request) -> Result<Endpoint, StatusCode> {
        let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
        let is_us = |name| header(header::HOST) == Some(&format!("{name}:{}", self.pairing.port));
        let endpoint =
            [Endpoint::Extension, Endpoint::Cdp].into_iter().find(|each| each.path() == request.uri().path());
        let origin = (endpoint == Some(Endpoint::Extension)).then_some(EXTENSION_ORIGIN);
        if !(is_us("127.0.0.1") || is_us("localhost")) || header(header::ORIGIN) != origin {
            return Err(StatusCode::FORBIDDEN);
        }
        endpoint.ok_or(StatusCode::NOT_FOUND)
    }

    /// Checks the visitor's token and proves ours. Only then may its messages be large.
    async fn authenticate(&self, stream: TcpStream, endpoint: Endpoint) -> Option<Socket> {
        let limit = Some(MAX_GREETING_BYTES);
        let small = WebSocketConfig::default().max_frame_size(limit).max_message_size(limit);
        let mut socket = Socket::from_raw_socket(stream, Role::Server, Some(small)).await;
        let confirmation = match handshake::challenge(&mut socket, &self.pairing, endpoint).await {
            Ok(confirmation) => confirmation,
            Err(failure) => {
                if failure == HandshakeError::WrongToken {
                    tracing::warn!(endpoint = endpoint.path(), "the relay refused a wrong token");
                }
                let reason = "The relay has another token. Restart it, or correct the token in the options.";
                handshake::refuse(&mut socket, reason).await;
                return None;
            }
        };
        // New limits drop what has been read ahead. Before the confirmation that can only be a close, and a visitor
        // who has closed never introduces itself.
        socket = Socket::from_raw_socket(socket.into_inner(), Role::Server, Some(Transport::websocket_limits())).await;
        handshake::say(&mut socket, &confirmation).await.ok()?;
        Some(socket)
    }
}

#[cfg(test)]
mod tests {
    use futures_util::{SinkExt, StreamExt};
    use serde_json::json;
    use tabyard_core::Config;
    use tokio::net::TcpListener;
    use tokio_tungstenite::tungstenite::{ClientRequestBuilder, Message};

    use super::*;

    #[tokio::test]
    async fn a_close_that_arrives_with_the_greeting_is_not_lost() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let config = Config::new().set("relay.token", "a-token-for-the-tests").set("relay.port", address.port());
        let pairing = Pairing::in_force(&config).unwrap();
        let auth = Auth::new(pairing.clone());

        let extension = async {
            let request = ClientRequestBuilder::new(format!("ws://{address}/extension").parse().unwrap());
            let (request, stream) =
                (request.with_header("Origin", EXTENSION_ORIGIN), TcpStream::connect(address).await);
            let mut socket = tokio_tungstenite::client_async(request, stream.unwrap()).await.unwrap().0;
            handshake::respond(&mut socket, &pairing, Endpoint::Extension).await.unwrap();
            let hello = json!({ "instance": "one", "browser": "Chromium", "userAgent": "", "targets": [] });
            socket.feed(Message::text(hello.to_string())).await.unwrap();
            socket.close(None).await.unwrap();
        };
        let (admitted, ()) = tokio::join!(async { auth.admit(listener.accept().await.unwrap().0).await }, extension);
        assert!(admitted.unwrap().0.next().await.unwrap().unwrap().is_close());
    }
}
