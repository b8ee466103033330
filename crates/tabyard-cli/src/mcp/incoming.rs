//! A client's message, read in bounded memory, and the answer to one that cannot be used.
//!
//! rmcp drops such a message, or answers without its id or the cause, which leaves the client waiting.

use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tabyard::Error;
use tabyard::tools::read_json;

pub(crate) const MAX_MESSAGE_BYTES: usize = 16 << 20;
/// How much of a message's start, and of its end, is searched for its id.
const EDGE_BYTES: usize = 1024;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A message as it arrives. One that grows too large loses its middle.
#[derive(Default)]
pub(crate) struct Incoming {
    bytes: Vec<u8>,
    is_too_large: bool,
}

/// Why a message is not acted on.
#[derive(Debug)]
pub(crate) struct Refusal {
    envelope: Envelope,
    error: ErrorData,
}

/// The members that say what kind of message it is. Skipping the others takes neither valid text nor recursion.
#[derive(Debug, Default, Deserialize)]
struct Envelope {
    id: Option<RequestId>,
    #[serde(alias = "error")]
    result: Option<IgnoredAny>,
    method: Option<String>,
}

impl Incoming {
    pub(crate) fn push(&mut self, part: &[u8]) {
        self.bytes.extend_from_slice(part);
        if self.bytes.len() > MAX_MESSAGE_BYTES {
            self.bytes.drain(EDGE_BYTES..self.bytes.len() - EDGE_BYTES);
            self.is_too_large = true;
        }
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&self.bytes)
    }

    pub(crate) fn parse(&self) -> Result<ClientJsonRpcMessage, Box<Refusal>> {
        let invalid =
            |message: String, hint| ErrorData::invalid_request(Error::invalid(message, hint).to_string(), None);
        let error = if self.is_too_large {
            let message = format!("The message is larger than the limit of {} MiB", MAX_MESSAGE_BYTES >> 20);
            invalid(message, "Send less at once; a file can be uploaded by its path")
        } else {
            match read_json("The message", self.bytes(), "Correct it").map(serde_json::from_value) {
                Ok(Ok(message)) => return Ok(message),
                // The parser's own words may quote a secret.
                Ok(Err(_)) => invalid(
                    "The message is JSON, but no MCP message".to_owned(),
                    r#"Send one object with "jsonrpc": "2.0", a `method`, an integer or text as `id`, and an object as `params`"#,
                ),
                Err(unreadable) => ErrorData::parse_error(unreadable.to_string(), None),
            }
        };
        Err(Box::new(Refusal { envelope: Envelope::of(self.bytes()), error }))
    }
}

impl Refusal {
    /// Whether it is a request whose id is known.
    pub(crate) fn has_id(&self) -> bool {
        self.envelope.id.is_some() && self.envelope.result.is_none()
    }

    /// Whether it is a response or a notification, which JSON-RPC never answers.
    pub(crate) fn expects_no_answer(&self) -> bool {
        let Envelope { result, method, .. } = &self.envelope;
        let is_notification = method.as_ref().is_some_and(|method| method.starts_with("notifications/"));
        !self.has_id() && (result.is_some() || is_notification)
    }

    pub(crate) fn into_answer(self) -> ServerJsonRpcMessage {
        let has_id = self.has_id();
        ServerJsonRpcMessage::error(self.error, self.envelope.id.filter(|_| has_id))
    }
}

impl Envelope {
    /// If the message is broken in the middle, the members before or after that still count: some clients put the id
    /// first and some last. What precedes or follows a comma makes an object only if the comma is at the top level.
    fn of(message: &[u8]) -> Self {
        let read = |object: &[u8]| serde_json::from_slice::<Self>(object).ok();
        let commas = |range: std::ops::Range<usize>| range.filter(|at| message[*at] == b',');
        let starts = commas(0..message.len().min(EDGE_BYTES)).map(|at| [&message[..at], b"}"].concat());
        let ends = commas(message.len().saturating_sub(EDGE_BYTES)..message.len());
        let parts = starts.chain(ends.map(|at| [b"{", &message[at + 1..]].concat()));
        read(message).unwrap_or_else(|| parts.filter_map(|part| read(&part)).fold(Self::default(), Self::or))
    }

    fn or(self, other: Self) -> Self {
        Self { id: self.id.or(other.id), result: self.result.or(other.result), method: self.method.or(other.method) }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn refusal(message: &[u8]) -> Refusal {
        let mut incoming = Incoming::default();
        message.chunks(1 << 20).for_each(|part| incoming.push(part));
        assert!(incoming.bytes.len() <= MAX_MESSAGE_BYTES);
        *incoming.parse().unwrap_err()
    }

    #[test]
    fn the_answer_has_the_cause_and_the_id_in_any_order_of_members() {
        let deep = "[".repeat(5000) + &"]".repeat(5000);
        let large = format!(r#""{}""#, "a".repeat(MAX_MESSAGE_BYTES));
        for (text, cause) in [
            (br#""\ud83d""#.as_slice(), "lone surrogate"),
            (b"\"\xff\"", "not valid UTF-8"),
            (deep.as_bytes(), "nested too deep"),
            (large.as_bytes(), "larger than the limit of 16 MiB"),
            (b"NaN", "expected value"),
        ] {
            let params = [br#""params": {"id": 1, "text": "#, text, br#", "more": "\",\"id\":2}", "id": 3}"#].concat();
            let mut members = [br#""jsonrpc": "2.0""#.as_slice(), br#""id": "a,b""#, br#""method": "ping""#, &params];
            for _ in 0..members.len() {
                members.rotate_left(1);
                let answer = json!(refusal(&[b"{", &members.join(&b',')[..], b"}\r\n"].concat()).into_answer());
                assert_eq!(answer["id"], "a,b", "{answer}");
                assert!(answer["error"]["message"].as_str().unwrap().contains(cause), "{answer}");
            }
        }
    }

    #[test]
    fn only_a_request_is_answered_by_its_id() {
        let answer = |message: &str| {
            let refusal = Some(refusal(message.as_bytes())).filter(|refusal| !refusal.expects_no_answer());
            refusal.map(|refusal| json!(refusal.into_answer())["id"].take())
        };
        assert_eq!(answer(r#"{"jsonrpc": "1.0", "id": 4, "method": "ping"}"#), Some(4.into()));
        assert_eq!(answer(r#"{"jsonrpc": "2.0", "id": 4, "method": "#), Some(4.into()));
        assert_eq!(answer("nonsense"), Some(Value::Null));
        assert_eq!(answer(r#"{"jsonrpc": "2.0", "id": 4, "result": "\ud83d"}"#), None);
        assert_eq!(answer(r#"{"jsonrpc": "2.0", "method": "notifications/progress", "params": "\ud83d"}"#), None);
    }

    #[test]
    fn a_message_that_is_cut_anywhere_gets_its_own_id_or_none() {
        let message = br#"{"jsonrpc":"2.0","id":1234,"method":"tools/call","params":{"name":"a","id":5}}"#;
        let past_the_id = br#"{"jsonrpc":"2.0","id":1234,"#.len();
        for end in 0..message.len() {
            let id = json!(refusal(&message[..end]).into_answer())["id"].take();
            assert_eq!(id, if end >= past_the_id { 1234.into() } else { Value::Null }, "{end}");
        }
    }
}
