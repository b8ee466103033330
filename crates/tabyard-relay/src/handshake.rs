//! The first words on every socket, in which each side shows that it has the token without sending it.
//!
//! Any local program can take the port, or dial it. So the relay must prove itself too, and a proof is
//! good for one connection only. `proof.js` is the extension's half.

use std::io;

use futures_util::{SinkExt, StreamExt};
use hmac::{Hmac, KeyInit, Mac};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::Sha256;
use tabyard_core::action::Bytes;
use tokio::net::TcpStream;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::CloseFrame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;

use crate::pairing::Pairing;

pub(crate) type Socket = WebSocketStream<TcpStream>;

const VERSION: u32 = 1;
/// The close code of a refusal, whose reason is for a person.
const REFUSED: u16 = 4000;

/// What a socket is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Endpoint {
    Extension,
    Cdp,
}

impl Endpoint {
    pub(crate) fn path(self) -> &'static str {
        match self {
            Self::Extension => "/extension",
            Self::Cdp => "/cdp",
        }
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum HandshakeError {
    WrongToken,
    OtherVersion,
    /// The relay's reason for closing the socket.
    Refused(String),
    /// The other side left, or said something else.
    Broken,
}

#[derive(Serialize, Deserialize)]
struct Challenge {
    version: u32,
    nonce: Bytes,
}

#[derive(Serialize, Deserialize)]
struct Response {
    nonce: Bytes,
    proof: Bytes,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Confirmation {
    proof: Bytes,
}

/// What both proofs are about.
struct ProofInput<'a> {
    pairing: &'a Pairing,
    endpoint: Endpoint,
    nonces: [&'a Bytes; 2],
}

impl ProofInput<'_> {
    fn mac(&self, side: &str) -> Hmac<Sha256> {
        let mac = Hmac::new_from_slice(self.pairing.token.expose().as_bytes()).expect("HMAC takes a key of any length");
        let [relays, peers] = self.nonces.map(Bytes::to_base64);
        Mac::chain_update(mac, format!("{side} {} {} {relays} {peers}", self.endpoint.path(), self.pairing.port))
    }

    fn prove(&self, side: &str) -> Bytes {
        self.mac(side).finalize().into_bytes().to_vec().into()
    }

    /// Compares in constant time.
    fn verify(&self, side: &str, proof: &Bytes) -> Result<(), HandshakeError> {
        self.mac(side).verify_slice(proof).map_err(|_| HandshakeError::WrongToken)
    }
}

/// The relay's part. Gives the answer that the peer then waits for.
pub(crate) async fn challenge(
    socket: &mut Socket,
    pairing: &Pairing,
    endpoint: Endpoint,
) -> Result<Confirmation, HandshakeError> {
    let ours = Bytes::from(random().map_err(|_| HandshakeError::Broken)?);
    say(socket, &Challenge { version: VERSION, nonce: ours.clone() }).await?;
    let Response { nonce, proof } = hear(socket).await?;
    let claim = ProofInput { pairing, endpoint, nonces: [&ours, &nonce] };
    claim.verify("peer", &proof)?;
    Ok(Confirmation { proof: claim.prove("relay") })
}

/// The peer's part.
pub(crate) async fn respond(socket: &mut Socket, pairing: &Pairing, endpoint: Endpoint) -> Result<(), HandshakeError> {
    let Challenge { version, nonce } = hear(socket).await?;
    if version != VERSION {
        return Err(HandshakeError::OtherVersion);
    }
    let ours = Bytes::from(random().map_err(|_| HandshakeError::Broken)?);
    let claim = ProofInput { pairing, endpoint, nonces: [&nonce, &ours] };
    say(socket, &Response { nonce: ours.clone(), proof: claim.prove("peer") }).await?;
    claim.verify("relay", &hear::<Confirmation>(socket).await?.proof)
}

/// A reason has room for 123 bytes.
pub(crate) async fn refuse(socket: &mut Socket, reason: &'static str) {
    let _ = socket.close(Some(CloseFrame { code: CloseCode::from(REFUSED), reason: reason.into() })).await;
}

pub(crate) async fn say(socket: &mut Socket, words: &impl Serialize) -> Result<(), HandshakeError> {
    let text = serde_json::to_string(words).map_err(|_| HandshakeError::Broken)?;
    socket.send(Message::text(text)).await.map_err(|_| HandshakeError::Broken)
}

pub(crate) async fn hear<T: DeserializeOwned>(socket: &mut Socket) -> Result<T, HandshakeError> {
    match socket.next().await {
        Some(Ok(Message::Text(text))) => serde_json::from_str(&text).map_err(|_| HandshakeError::Broken),
        Some(Ok(Message::Close(Some(frame)))) if u16::from(frame.code) == REFUSED => {
            Err(HandshakeError::Refused(frame.reason.to_string()))
        }
        _ => Err(HandshakeError::Broken),
    }
}

pub(crate) fn random() -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; 32];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(bytes)
}
