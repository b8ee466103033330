//! The record of a tab's latest requests.

use std::collections::VecDeque;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use tabyard_core::Secret;
use tabyard_core::policy::displayed_url;
use tabyard_page::Draft;
use tokio::time::Instant;
use url::form_urlencoded::byte_serialize;

use super::causes::{Cause, InputKind};

const MOST_KEPT: usize = 256;
const LONGEST_URL: usize = 8 << 10;
const LONGEST_SHOWN_URL: usize = 300;
/// A request that sets out this soon after a press, or after a box has changed, is the page's answer to that.
const PROMPT_ANSWER_TIME: Duration = Duration::from_secs(1);
/// A number of more digits than this is a timestamp or a nonce, by which the same request gets past a cache.
const MOST_MEANINGFUL_DIGITS: usize = 8;
const SHORTEST_TELLING_WORD: usize = 4;

/// One request of a page or of one of its frames.
pub struct PageRequest {
    /// Its HTTP status, once it has been answered.
    pub http_status: Option<u16>,
    /// Whether it has failed without an answer, or during one.
    pub has_failed: bool,
    pub(super) id: String,
    pub(super) url: String,
    pub(super) initiator: Initiator,
    /// Whether a frame in another process than the top one's has made it.
    pub(super) is_from_other_process: bool,
    pub(super) sent: Instant,
    pub(super) answered: Option<Instant>,
    /// How long its body may pause before it counts as ended, if its end may never be reported.
    pub(super) longest_pause: Option<Duration>,
    /// How much of its body is still to come, if it counts as ended once that has.
    pub(super) bytes_to_come: Option<u64>,
    /// When it has ended, or will count as ended.
    pub(super) ends: Option<Instant>,
    /// The same for requests that differ only in their digits, as those of a poll with a cursor do.
    pub(super) form: u64,
    /// The same for requests that differ only in a timestamp.
    pub(super) identity: u64,
    /// The latest action when it set out, unless the page makes it by itself.
    pub(super) cause: Option<Arc<Cause>>,
    /// Whether it set out before that action's reply.
    pub(super) is_awaited: bool,
    /// Whether that reply has named it as pending.
    pub(super) was_named: bool,
    method: String,
    body: Option<Secret>,
}

/// What has made a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Initiator {
    /// A script, by `fetch` or `XMLHttpRequest`.
    Script,
    /// A script, by a beacon, whose answer it never hears.
    Beacon,
    /// A document that needs a script or a style.
    Code,
    /// A navigation of any frame.
    Navigation,
    /// Anything else, such as an image, a stream of events or a worker.
    Content,
}

impl PageRequest {
    /// How much of a request's body is kept.
    pub const MAX_BODY_BYTES: usize = 32 << 10;

    /// A request that sets out now. A redirect is sent under the same id.
    pub fn new(id: String, method: String, mut url: String, initiator: Initiator, body: Option<&str>) -> Self {
        url.truncate(url.floor_char_boundary(LONGEST_URL));
        url.shrink_to_fit();
        let body = body.map(|body| &body[..body.floor_char_boundary(Self::MAX_BODY_BYTES)]);
        let (path, query) = url.split_once('?').unwrap_or((&url, ""));
        // Two bodies that were too long to be told may well differ.
        let (whole, rest) = ((&method, path, body.is_none().then_some(&id)), [query, body.unwrap_or_default()]);
        Self {
            http_status: None,
            has_failed: false,
            is_from_other_process: false,
            sent: Instant::now(),
            answered: None,
            longest_pause: None,
            bytes_to_come: None,
            ends: None,
            form: hash_without_numbers(&method, &[path, rest[0], rest[1]], 0),
            identity: hash_without_numbers(whole, &rest, MOST_MEANINGFUL_DIGITS),
            cause: None,
            is_awaited: false,
            was_named: false,
            body: body.map(Secret::from),
            id,
            url,
            initiator,
            method,
        }
    }

    /// Says whether a frame in another process than the top one's has made it.
    #[must_use]
    pub fn in_other_process(self, is_from_other_process: bool) -> Self {
        Self { is_from_other_process, ..self }
    }

    /// Its address.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub(super) fn ended(&self) -> Option<Instant> {
        self.ends.filter(|ends| *ends <= Instant::now())
    }

    /// Without the query, which often holds a token that the page shows nowhere.
    pub(super) fn shown_url(&self) -> String {
        let end = self.url.find(['?', '#']).unwrap_or(self.url.len());
        let mut shown = displayed_url(&self.url[..end]);
        let length = shown.floor_char_boundary(LONGEST_SHOWN_URL);
        if end < self.url.len() || length < shown.len() {
            shown.replace_range(length.., "…");
        }
        shown
    }

    pub(super) fn words(&self) -> String {
        format!("{} {}", self.method, self.shown_url())
    }

    /// The kind of input that a script has answered with it, if any.
    fn input(&self) -> Option<InputKind> {
        let cause = self.cause.as_ref().filter(|_| matches!(self.initiator, Initiator::Script | Initiator::Beacon))?;
        // A later one is a debounced save, whatever came last.
        cause.input.map(|input| if self.sent - cause.began < PROMPT_ANSWER_TIME { input } else { InputKind::Entry })
    }

    /// Whether it has taken this text to its server.
    fn has_written(&self, text: &str) -> bool {
        let has_it = |body: &Secret| {
            let body = body.expose().to_ascii_lowercase();
            encodings_of_a_word_in(text).iter().any(|word| body.contains(&word.to_ascii_lowercase()))
        };
        // A body that was too long to be told may hold anything.
        self.method != "GET" && self.body.as_ref().is_none_or(has_it)
    }
}

impl fmt::Debug for PageRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PageRequest").field(&self.words()).finish()
    }
}

/// The text's longest word as it is, as a form sends it, and as JSON may escape it. A word in ASCII is preferred,
/// since every charset leaves that alone.
fn encodings_of_a_word_in(text: &str) -> [String; 3] {
    let longest = |is_gap: fn(char) -> bool| text.split(is_gap).max_by_key(|word| word.len()).unwrap_or_default();
    let word = match longest(|c| !c.is_ascii_alphanumeric()) {
        word if word.len() >= SHORTEST_TELLING_WORD || text.is_ascii() => word,
        _ => longest(|c| c.is_ascii() && !c.is_ascii_alphanumeric()),
    };
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    [word.to_owned(), byte_serialize(word.as_bytes()).collect(), word.encode_utf16().map(escape).collect()]
}

/// Leaves out each number in the parts that has more than `most_digits` digits.
fn hash_without_numbers(whole: impl Hash, parts: &[&str], most_digits: usize) -> u64 {
    let mut hasher = DefaultHasher::new();
    whole.hash(&mut hasher);
    let runs = parts.iter().flat_map(|part| part.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()));
    runs.filter(|run| !run[0].is_ascii_digit() || run.len() <= most_digits).for_each(|run| run.hash(&mut hasher));
    hasher.finish()
}

/// Oldest first.
#[derive(Default)]
pub(crate) struct Requests(pub(super) VecDeque<PageRequest>);

impl Requests {
    pub(super) fn get(&self, id: &str) -> Option<&PageRequest> {
        self.0.iter().rfind(|request| request.id == id)
    }

    pub(super) fn get_mut(&mut self, id: &str) -> Option<&mut PageRequest> {
        self.0.iter_mut().rfind(|request| request.id == id)
    }

    pub(super) fn add(&mut self, request: PageRequest) {
        if self.0.len() >= MOST_KEPT {
            // A page that polls or shows many images must not push out the requests that matter.
            let mut older_half = self.0.iter().take(MOST_KEPT / 2 + 1);
            let matters = |known: &PageRequest| known.input().is_some() || (known.is_awaited && known.ends.is_none());
            let needless = older_half.position(|known| !matters(known));
            self.0.remove(needless.unwrap_or(0));
        }
        self.0.push_back(request);
    }

    /// For a new document: those of the last will not be heard of again.
    pub(super) fn end_all(&mut self) {
        self.0.iter_mut().for_each(|request| _ = request.ends.get_or_insert_with(Instant::now));
    }

    /// Whether the page has answered the making of this draft with a request, which entering it would repeat.
    pub(crate) fn have_answered(&self, draft: &Draft, page_since: Instant) -> bool {
        let mut answers = self.0.iter().filter(|request| request.input().is_some() && request.sent >= page_since);
        if draft.is_text {
            return answers
                .any(|request| request.input() == Some(InputKind::Entry) && request.has_written(&draft.state));
        }
        let ago = draft.changed_ms_ago.and_then(|ago| Duration::try_from_secs_f64(ago / 1000.0).ok());
        ago.is_some_and(|ago| answers.any(|request| request.sent.elapsed().abs_diff(ago) < PROMPT_ANSWER_TIME))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_counts_as_written_in_any_encoding_but_not_by_get() {
        for (text, method, body, is_written) in [
            ("Grüße from Hamburg", "POST", "note=Gr%FC%DFe+from+Hamburg", true),
            ("Grüße from Hamburg", "POST", "event=typing", false),
            ("Grüße from Hamburg", "GET", "Hamburg", false),
            ("你好", "POST", "event=typing", false),
            ("你好", "POST", "note=%E4%BD%A0%E5%A5%BD", true),
            ("你好", "PUT", r#"{"note":"你好"}"#, true),
            ("Grüße", "PUT", r#"{"note":"Gr\u00FC\u00dfe"}"#, true),
        ] {
            let request =
                PageRequest::new(String::new(), method.to_owned(), String::new(), Initiator::Script, Some(body));
            assert_eq!(request.has_written(text), is_written, "{body}");
        }
    }
}
