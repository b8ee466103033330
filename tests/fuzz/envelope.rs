//! Bytes from a browser's pipe, through framing and the envelope, held against a plain JSON parser.

#![no_main]

#[path = "../../crates/tabyard-driver/src/cdp/envelope.rs"]
mod envelope;
#[expect(dead_code, reason = "the usual limits are out of a fuzzer's reach")]
#[allow(unreachable_pub, reason = "its own crate exports it")]
#[path = "../../crates/tabyard-transport/src/framing.rs"]
mod framing;

use envelope::{Failure, Message};
use futures_util::FutureExt;
use serde_json::Value;

const LIMITS: framing::Limits = framing::Limits { answer: 600, event: 500, string: 120 };

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut pipe, mut sent) = (bytes, bytes.split(|byte| *byte == 0));
    while let Some(message) = framing::read(&mut pipe, LIMITS, || {}).now_or_never().flatten() {
        let original = sent.next().expect("no more messages than were sent");
        check_framing(original, &message);
        check_envelope(&envelope::text_of(message));
    }
    assert_eq!(sent.count(), 1, "only what follows the last zero byte is left");
});

fn check_framing(original: &[u8], framed: &[u8]) {
    assert!(framed.len() <= 2 * LIMITS.answer);
    if original.len() <= LIMITS.string {
        assert_eq!(original, framed);
    }
    // Cutting strings leaves JSON.
    let is_json = |bytes: &[u8]| serde_json::from_str::<Value>(&envelope::text_of(bytes.to_vec())).is_ok();
    assert!(original.len() > LIMITS.event || !is_json(original) || is_json(framed));
}

fn check_envelope(text: &str) {
    let (parsed, Ok(plain @ Value::Object(_))) = (Message::parse(text), serde_json::from_str::<Value>(text)) else {
        return;
    };
    let value = |raw: &str| serde_json::from_str::<Value>(raw).expect("a part of JSON is JSON");
    match parsed {
        Some(Message::Answer { id, reply }) => {
            assert_eq!(plain["id"], id);
            match reply {
                Ok(result) => assert_eq!((&plain["error"], &plain["result"]), (&Value::Null, &value(result.get()))),
                Err(Failure::Refused(_)) => assert_ne!(plain["error"], Value::Null),
                Err(Failure::TooLarge) => assert_eq!(plain["tooLarge"], true),
            }
        }
        Some(Message::Event { method, session, params }) => {
            assert_eq!((plain["method"].as_str(), plain["sessionId"].as_str()), (Some(&*method), session.as_deref()));
            assert_eq!(plain["params"], value(params.get()));
        }
        // An answer that is lost would cost its caller the whole deadline. Written again, it has no key twice.
        None => {
            let is_known = |key: &String| ["id", "result", "error"].contains(&key.as_str());
            let is_answer = plain["id"].is_u64() && plain.as_object().is_some_and(|all| all.keys().all(is_known));
            assert!(!is_answer || Message::parse(&plain.to_string()).is_some());
        }
    }
}
