//! Reading what a tab has sent and received. Every text in here came from a page or a server, and is untrusted.

use serde::{Deserialize, Serialize};

use crate::Result;

/// An HTTP header's name and value.
pub type Header = (String, String);

record! {
    /// Reads a tab's requests, with secrets redacted.
    pub struct ReadRequests {}
    with {
        /// Only the request of this id.
        id: Option<u64> = None,
        /// Whether to give headers, bodies and WebSocket messages too.
        with_contents: bool = false,
        /// Whether cookies and tokens are given. Passwords, card numbers and the session's secrets never are.
        include_values: bool = false,
    }
}

impl ReadRequests {
    pub(super) fn without_secrets(self) -> Result<Self> {
        Ok(self.include_values(false))
    }
}

record! {
    /// The requests that the log still holds of one tab.
    pub struct RequestList {
        /// Oldest first.
        requests: Vec<LoggedRequest>,
    }
    with {
        /// How many older requests of the session's tabs the log has dropped.
        dropped: u64 = 0,
        /// Whether the tab has made so many requests that some were never logged.
        has_gaps: bool = false,
    }
}

named! {
    /// What a request is for.
    pub enum ResourceKind {
        /// A page or a frame.
        Document = "document",
        /// A script's `fetch`.
        Fetch = "fetch",
        /// A script's `XMLHttpRequest`.
        Xhr = "xhr",
        /// A stream of server-sent events.
        EventSource = "eventsource",
        /// A WebSocket.
        WebSocket = "websocket",
        /// A beacon.
        Ping = "ping",
        /// The browser's question whether another origin allows a request.
        Preflight = "preflight",
        /// A script.
        Script = "script",
        /// A style sheet.
        Stylesheet = "stylesheet",
        /// A picture.
        Image = "image",
        /// A font.
        Font = "font",
        /// Sound or video.
        Media = "media",
        /// Anything else, such as an icon or a manifest.
        Other = "other",
    }
}

impl ResourceKind {
    /// Whether it is for a file that a page is built from, rather than for data.
    pub fn is_static(self) -> bool {
        matches!(self, Self::Script | Self::Stylesheet | Self::Image | Self::Font | Self::Media | Self::Other)
    }
}

record! {
    /// One request. Each step of a redirect is one.
    pub struct LoggedRequest {
        /// Its number in the session.
        id: u64,
        /// Such as `POST`.
        method: String,
        /// Its address.
        url: String,
        /// What it is for.
        kind: ResourceKind,
        /// When it set out, in milliseconds since 1970.
        started_ms: u64,
    }
    with {
        /// Its HTTP status, once it has been answered.
        status: Option<u16> = None,
        /// Such as `h2`.
        protocol: String = String::new(),
        /// Why it has failed without an answer, or during one.
        failure: Option<String> = None,
        /// How long the answer took to begin.
        wait_ms: Option<u64> = None,
        /// How long it took to the latest byte, once it has been answered or has failed.
        duration_ms: Option<u64> = None,
        /// The bytes of the response's body so far, unpacked.
        size: u64 = 0,
        /// The bytes that the response took on the network, with its headers, once it is complete.
        transferred: Option<u64> = None,
        /// Whether a mock rule has answered or failed it.
        is_mocked: bool = false,
        /// Whether a cache or a service worker has answered it.
        is_cached: bool = false,
        /// What was sent and received, if that was asked for.
        contents: Option<Box<RequestContents>> = None,
    }
}

impl LoggedRequest {
    /// Whether it got no answer, or an error status.
    pub fn has_failed(&self) -> bool {
        self.failure.is_some() || self.status >= Some(400)
    }
}

record! {
    /// What a request has sent and received.
    #[derive(Default)]
    pub struct RequestContents {}
    with {
        /// The request's headers.
        request_headers: Vec<Header> = Vec::new(),
        /// The request's body.
        payload: HttpBody = HttpBody::Empty,
        /// The response's headers.
        response_headers: Vec<Header> = Vec::new(),
        /// The response's body.
        response: HttpBody = HttpBody::Empty,
        /// A WebSocket's or an event stream's latest messages, oldest first.
        messages: Vec<SocketMessage> = Vec::new(),
        /// How many earlier messages the log has dropped.
        dropped_messages: u64 = 0,
    }
}

/// The value of the first header of this name.
pub fn header_value<'a>(headers: &'a [Header], name: &str) -> Option<&'a str> {
    headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}

/// The body of a request, a response or a message.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum HttpBody {
    /// There is none.
    #[default]
    Empty,
    /// Text. It ends in `…` if it was cut.
    Text(String),
    /// So many bytes that are not text. They are left out, since no secret could be found in them.
    Binary(u64),
    /// The browser does not have it, or no longer.
    Unavailable,
}

record! {
    /// One message of a WebSocket or an event stream.
    pub struct SocketMessage {
        /// Whether the page has sent it, rather than received it.
        is_sent: bool,
        /// When, in milliseconds since 1970.
        time_ms: u64,
        /// What it says.
        body: HttpBody,
    }
}
