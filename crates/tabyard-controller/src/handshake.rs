//! The WebSocket upgrade. It carries the version and the ticket, so a stranger never gets a socket.

use serde::{Deserialize, Serialize};
use tabyard_core::{Error, ErrorCode, Secret};
use tokio_tungstenite::tungstenite::ClientRequestBuilder;
use tokio_tungstenite::tungstenite::handshake::server::{ErrorResponse, Request, Response};
use tokio_tungstenite::tungstenite::http::header::{AUTHORIZATION, ORIGIN, SEC_WEBSOCKET_PROTOCOL};
use tokio_tungstenite::tungstenite::http::{HeaderMap, HeaderValue, StatusCode, Uri};

/// The subprotocol, which names the version of everything in `wire` and `framing`.
const PROTOCOL: &str = "tabyard-controller.v2";
const REFUSAL_HEADER: &str = "tabyard-refusal";

/// Why a controller may not join.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Refusal {
    Origin,
    Version,
    Unknown,
    Unreadable,
    Expired,
    Replayed,
    Taken,
}

pub(crate) fn request(address: Uri, ticket: &Secret) -> ClientRequestBuilder {
    ClientRequestBuilder::new(address)
        .with_sub_protocol(PROTOCOL)
        .with_header(AUTHORIZATION.as_str(), format!("Bearer {}", ticket.expose()))
}

/// The ticket of a request that may go on to show one.
pub(crate) fn ticket_in(request: &Request) -> Result<&str, Refusal> {
    let header = |name| request.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    // Any web page can dial a loopback port, but none can leave this header out.
    if request.headers().contains_key(ORIGIN) {
        return Err(Refusal::Origin);
    }
    if header(SEC_WEBSOCKET_PROTOCOL).split(',').all(|offered| offered.trim() != PROTOCOL) {
        return Err(Refusal::Version);
    }
    header(AUTHORIZATION).strip_prefix("Bearer ").ok_or(Refusal::Unknown)
}

pub(crate) fn acceptance(mut response: Response) -> Response {
    response.headers_mut().insert(SEC_WEBSOCKET_PROTOCOL, HeaderValue::from_static(PROTOCOL));
    response
}

impl Refusal {
    pub(crate) fn response(self) -> ErrorResponse {
        let mut response = ErrorResponse::new(None);
        *response.status_mut() = StatusCode::FORBIDDEN;
        if let Some(name) = serde_json::json!(self).as_str().and_then(|name| name.parse().ok()) {
            response.headers_mut().insert(REFUSAL_HEADER, name);
        }
        response
    }

    pub(crate) fn in_headers(headers: &HeaderMap) -> Option<Self> {
        serde_json::from_value(headers.get(REFUSAL_HEADER)?.to_str().ok()?.into()).ok()
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        const NEW_TICKET: &str = "Get a new one with `tabyard controller ticket` on the agent's machine";
        let (message, hint) = match refusal {
            Refusal::Origin => (
                "The request arrived with an Origin header, as a web page's would",
                "Keep the proxy between the machines from adding one",
            ),
            Refusal::Version => {
                ("The agent's side speaks another version of the protocol", "Use the same tabyard on both machines")
            }
            Refusal::Unknown => (
                "The agent's side does not know this ticket",
                "Copy it whole, and issue it with the TABYARD_HOME that the agent runs with",
            ),
            Refusal::Unreadable => {
                ("The agent's side cannot read or mark this ticket's record", "See its log, then issue a new ticket")
            }
            Refusal::Expired => ("The ticket has expired", NEW_TICKET),
            Refusal::Replayed => ("The ticket has already been used, and works only once", NEW_TICKET),
            Refusal::Taken => (
                "Another controller has joined for the same name, profile and session",
                "End that one first. This ticket is not spent",
            ),
        };
        Self::new(ErrorCode::Blocked, message, hint)
    }
}
