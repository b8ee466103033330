//! The outside of a message from the browser. What is inside stays raw JSON until someone needs it.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

pub(super) type Reply = Result<Box<RawValue>, Failure>;

#[derive(Debug, PartialEq)]
pub(super) enum Failure {
    /// In the browser's words.
    Refused(Refusal),
    /// The answer was passed over.
    TooLarge,
}

pub(super) enum Message<'a> {
    Answer { id: u64, reply: Reply },
    Event { method: String, session: Option<String>, params: &'a RawValue },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    id: Option<u64>,
    method: Option<String>,
    session_id: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    result: Option<Box<RawValue>>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
    /// Not CDP: what is left of an answer past the limit.
    #[serde(default)]
    too_large: bool,
}

#[derive(Debug, PartialEq, Deserialize)]
pub(super) struct Refusal {
    #[serde(default)]
    pub(super) code: i64,
    pub(super) message: String,
    pub(super) data: Option<Value>,
}

/// Makes text that a JSON parser takes of what a browser writes.
pub(super) fn text_of(mut message: Vec<u8>) -> String {
    tabyard_page::mend_surrogates(&mut message);
    String::from_utf8(message).unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into_owned())
}

impl<'a> Message<'a> {
    pub(super) fn parse(text: &'a str) -> Option<Self> {
        let envelope: Envelope<'a> = serde_json::from_str(text).ok()?;
        let Some(id) = envelope.id else {
            let params = envelope.params.unwrap_or(RawValue::NULL);
            return Some(Self::Event { method: envelope.method?, session: envelope.session_id, params });
        };
        let reply = match envelope.error.map(|error| serde_json::from_str(error.get())) {
            _ if envelope.too_large => Err(Failure::TooLarge),
            Some(Ok(refusal)) => Err(Failure::Refused(refusal)),
            Some(Err(_)) => {
                Err(Failure::Refused(Refusal { code: 0, message: "no reason given".to_owned(), data: None }))
            }
            None => Ok(envelope.result.unwrap_or_default()),
        };
        Some(Self::Answer { id, reply })
    }
}
