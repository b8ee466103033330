//! Messages on a pipe, each ended by a zero byte, read in bounded memory however long they are.

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

/// The largest answer that is read.
pub const MAX_MESSAGE_BYTES: usize = 256 << 20;
const LONGEST_ID: usize = 100;
const ANSWER_START: &[u8] = br#"{"id":"#;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) answer: usize,
    /// A page decides how long its events are.
    pub(super) event: usize,
    /// Of each string in an event.
    pub(super) string: usize,
}

impl Limits {
    /// The longest URL, of 2 MiB, fits in a string.
    pub(super) const USUAL: Self = Self { answer: MAX_MESSAGE_BYTES, event: 16 << 20, string: 4 << 20 };
}

/// The next message, or `None` at the pipe's end. An event's strings are cut short. Of a message that is
/// still too long, only its id or method is left, and an event's session.
pub(super) async fn read(
    pipe: &mut (impl AsyncBufRead + Unpin),
    limits: Limits,
    on_part: impl Fn(),
) -> Option<Vec<u8>> {
    let mut message = Vec::new();
    if read_part(pipe, &mut message, limits.string).await? {
        return Some(message);
    }
    let is_answer = message.starts_with(ANSWER_START);
    let (mut clipper, limit) =
        if is_answer { (None, limits.answer) } else { (Some(Clipper::new(limits)), limits.event) };
    let (mut part, mut is_last, mut tail) = (std::mem::take(&mut message), false, Tail::default());
    loop {
        on_part();
        tail.follow(&part);
        match &mut clipper {
            _ if message.len() > limit => {}
            Some(clipper) => clipper.copy(&part, &mut message),
            None => message.append(&mut part),
        }
        if is_last {
            return Some(if message.len() > limit { remains(&message, is_answer, &tail) } else { message });
        }
        part.clear();
        is_last = read_part(pipe, &mut part, limits.string).await?;
    }
}

/// Says whether the message has ended.
async fn read_part(pipe: &mut (impl AsyncBufRead + Unpin), part: &mut Vec<u8>, most: usize) -> Option<bool> {
    let count = pipe.take(most as u64).read_until(0, part).await.ok()?;
    (count > 0).then(|| part.pop_if(|byte| *byte == 0).is_some())
}

/// The browser writes the id or method first and the session last.
fn remains(head: &[u8], is_answer: bool, tail: &Tail) -> Vec<u8> {
    let first = head.split(|byte| *byte == b',').next().unwrap_or_default();
    let last = tail.0.rsplit(|byte| *byte == b',').next().filter(|last| last.starts_with(br#""sessionId":"#));
    let rest: &[u8] = if is_answer { br#""tooLarge":true}"# } else { last.unwrap_or(br#""params":null}"#) };
    [first, b",", rest].concat()
}

#[derive(Default)]
struct Tail(Vec<u8>);

impl Tail {
    const LENGTH: usize = 128;

    fn follow(&mut self, part: &[u8]) {
        self.0.extend(&part[part.len().saturating_sub(Self::LENGTH)..]);
        self.0.drain(..self.0.len().saturating_sub(Self::LENGTH));
    }
}

/// Copies JSON that comes in parts, leaving out the end of each long string.
struct Clipper {
    limits: Limits,
    /// How much of the present string has been kept.
    kept: Option<usize>,
    escape: Escape,
    is_keeping: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Escape {
    None,
    Begun,
    Digits(u8),
}

impl Clipper {
    fn new(limits: Limits) -> Self {
        Self { limits, kept: None, escape: Escape::None, is_keeping: true }
    }

    fn copy(&mut self, part: &[u8], to: &mut Vec<u8>) {
        for &byte in part {
            // An escape is kept or left out as a whole.
            if self.escape == Escape::None {
                if byte == b'"' {
                    self.kept = self.kept.xor(Some(0));
                }
                // Near the limit, room is left for the ids that follow: a held request needs them to go on.
                let longest = if to.len() < self.limits.event / 2 { self.limits.string } else { LONGEST_ID };
                self.is_keeping = self.kept.is_none_or(|kept| kept <= longest.min(self.limits.string));
            }
            self.escape = match (self.escape, byte) {
                (Escape::None, b'\\') => Escape::Begun,
                (Escape::Begun, b'u') => Escape::Digits(4),
                (Escape::Digits(left @ 2..), _) => Escape::Digits(left - 1),
                _ => Escape::None,
            };
            if self.is_keeping {
                to.push(byte);
                self.kept = self.kept.map(|kept| kept + 1);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What becomes of a message, which must leave the next one whole.
    async fn framed(message: &str) -> String {
        let (bytes, limits) = (format!("{message}\0{{}}\0"), Limits { answer: 100, event: 80, string: 10 });
        let mut pipe = bytes.as_bytes();
        let mut next = async || read(&mut pipe, limits, || {}).await;
        let first = next().await.unwrap();
        assert_eq!((next().await, next().await), (Some(b"{}".to_vec()), None));
        String::from_utf8(first).unwrap()
    }

    #[tokio::test]
    async fn an_answer_is_whole_or_refused() {
        let answer = |length: usize| format!(r#"{{"id":7,"result":"{}"}}"#, "x".repeat(length - 20));
        assert_eq!(framed(&answer(100)).await, answer(100));
        for length in [101, 1000] {
            assert_eq!(framed(&answer(length)).await, r#"{"id":7,"tooLarge":true}"#);
        }
    }

    #[tokio::test]
    async fn an_events_strings_are_cut_between_escapes() {
        for (sent, kept) in [
            ("0123456789", "0123456789"),
            ("0123456789abc", "0123456789"),
            (r"01234567\u00e9abc", r"01234567\u00e9"),
            (r#"012345678\"\"\\"#, r#"012345678\""#),
        ] {
            let event = |text| format!(r#"{{"method":"A.a","params":["{text}","b"]}}"#);
            assert_eq!(framed(&event(sent)).await, event(kept));
        }
    }

    #[tokio::test]
    async fn what_follows_many_long_strings_is_kept() {
        let strings = vec!["x".repeat(1000); 10];
        let event = format!("{}\0", serde_json::json!({ "method": "A.a", "params": [strings, "frame"] }));
        let framed = read(&mut event.as_bytes(), Limits { answer: 0, event: 4000, string: 1000 }, || {}).await;
        assert!(framed.unwrap().ends_with(br#"x"],"frame"]}"#));
    }

    #[tokio::test]
    async fn of_an_event_that_is_too_long_even_so_its_method_and_session_are_left() {
        let event = |end| format!(r#"{{"method":"A.a","params":[{}1]{end}}}"#, "1,".repeat(500));
        assert_eq!(framed(&event(r#","sessionId":"S""#)).await, r#"{"method":"A.a","sessionId":"S"}"#);
        assert_eq!(framed(&event("")).await, r#"{"method":"A.a","params":null}"#);
    }
}
