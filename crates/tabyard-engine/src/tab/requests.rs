//! The record of a tab's latest requests, and which input each has followed.

use std::collections::VecDeque;
use std::time::Duration;

use tabyard_core::policy::displayed_url;
use tabyard_core::{Effect, Secret};
use tabyard_page::Draft;
use tokio::time::Instant;

use super::Status;

const MOST_KEPT: usize = 256;
const LONGEST_URL: usize = 8 << 10;
/// A debounced save sets out within this time of the input that it is for.
const FOLLOW_UP_TIME: Duration = Duration::from_secs(10);
/// A request that sets out this soon after a press, or after a box has changed, is the page's answer to that.
const PROMPT_ANSWER_TIME: Duration = Duration::from_secs(1);
/// A failure to load a file with one of these extensions says nothing of an action.
const DECORATION: [&str; 9] = ["ico", "png", "jpg", "gif", "svg", "webp", "woff", "woff2", "map"];

/// One request of a page or of one of its frames.
#[derive(Debug)]
pub struct PageRequest {
    /// Its HTTP status, once it has been answered.
    pub http_status: Option<u16>,
    /// Whether it has failed without an answer, or during one.
    pub has_failed: bool,
    id: String,
    method: String,
    url: String,
    initiator: Initiator,
    body: Option<Secret>,
    sent: Instant,
    cause: Option<Cause>,
}

/// What has made a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Initiator {
    /// A script, by `fetch`, `XMLHttpRequest` or a beacon.
    Script,
    /// A navigation of any frame.
    Navigation,
    /// An element or a style that needs a resource.
    Content,
}

/// The kind of input that a request has followed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// A click or a key, which may send a form.
    Press,
    /// Typing, choosing and the rest.
    Entry,
}

impl PageRequest {
    /// How much of a request's body is kept.
    pub const MAX_BODY_BYTES: usize = 32 << 10;

    /// A request that sets out now. A redirect is sent under the same id.
    pub fn new(id: String, method: String, mut url: String, initiator: Initiator, body: Option<&str>) -> Self {
        url.truncate(url.floor_char_boundary(LONGEST_URL));
        url.shrink_to_fit();
        let body = body.map(|body| body[..body.floor_char_boundary(Self::MAX_BODY_BYTES)].into());
        Self {
            http_status: None,
            has_failed: false,
            id,
            method,
            url,
            initiator,
            body,
            sent: Instant::now(),
            cause: None,
        }
    }

    fn is_for_decoration(&self) -> bool {
        let path = self.url.split(['?', '#']).next().unwrap_or_default();
        path.rsplit_once('.').is_some_and(|(_, extension)| DECORATION.contains(&extension))
    }

    /// Whether it has taken this text to its server, in any encoding that leaves ASCII letters and digits alone.
    fn has_written(&self, text: &str) -> bool {
        let longest_word = text.split(|c: char| !c.is_ascii_alphanumeric()).max_by_key(|word| word.len());
        let has_it = |body: &Secret| body.expose().contains(longest_word.unwrap_or_default());
        // A body that was too long to be told may hold anything.
        self.method != "GET" && self.body.as_ref().is_none_or(has_it)
    }
}

/// Oldest first.
#[derive(Default)]
pub(crate) struct Requests(VecDeque<PageRequest>);

impl Requests {
    pub(super) fn get(&self, id: &str) -> Option<&PageRequest> {
        self.0.iter().rfind(|request| request.id == id)
    }

    fn get_mut(&mut self, id: &str) -> Option<&mut PageRequest> {
        self.0.iter_mut().rfind(|request| request.id == id)
    }

    fn add(&mut self, request: PageRequest) {
        // A page that polls must not push out the requests that have followed input.
        if self.0.len() >= MOST_KEPT {
            let older_half = self.0.iter().take(MOST_KEPT / 2 + 1);
            self.0.remove(older_half.map(|known| known.cause).position(|cause| cause.is_none()).unwrap_or(0));
        }
        self.0.push_back(request);
    }

    /// Whether the page has answered the making of this draft with a request, which entering it would repeat.
    pub(crate) fn have_answered(&self, draft: &Draft, page_since: Instant) -> bool {
        let mut answers = self.0.iter().filter(|request| request.cause.is_some() && request.sent >= page_since);
        if draft.is_text {
            return answers.any(|request| request.cause == Some(Cause::Entry) && request.has_written(&draft.state));
        }
        let ago = draft.changed_ms_ago.and_then(|ago| Duration::try_from_secs_f64(ago / 1000.0).ok());
        ago.is_some_and(|ago| answers.any(|request| request.sent.elapsed().abs_diff(ago) < PROMPT_ANSWER_TIME))
    }
}

impl Status {
    pub(super) fn on_request_sent(&mut self, mut request: PageRequest) {
        let input = self.recent.input.filter(|_| request.initiator == Initiator::Script);
        request.cause = input.and_then(|(cause, began)| match began.elapsed() {
            time if time < PROMPT_ANSWER_TIME => Some(cause),
            time if time < FOLLOW_UP_TIME => Some(Cause::Entry),
            _ => None,
        });
        self.requests.add(request);
    }

    /// An application may show nothing of a save that its server has refused, so the reply tells of the first.
    pub(super) fn on_request_answered(&mut self, id: &str, http_status: u16) {
        let Some(request) = self.requests.get_mut(id) else { return };
        let is_news = request.http_status.replace(http_status) != Some(http_status);
        let may_be_blamed = self.recent.input.is_some() && !self.recent.has_failed_request;
        if http_status >= 400
            && is_news
            && may_be_blamed
            && !self.recent.has_requested_page
            && !request.is_for_decoration()
        {
            let failure = Effect::RequestFailed(http_status, displayed_url(&request.url));
            self.recent.has_failed_request = true;
            self.report(failure);
        }
    }

    pub(super) fn on_request_failed(&mut self, id: &str) {
        self.requests.get_mut(id).into_iter().for_each(|request| request.has_failed = true);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(id: usize, method: &str, body: &str) -> PageRequest {
        PageRequest::new(
            id.to_string(),
            method.to_owned(),
            format!("http://app.test/{id}"),
            Initiator::Script,
            Some(body),
        )
    }

    #[test]
    fn only_the_first_failure_after_input_is_told_and_never_twice() {
        let mut status = Status::new(String::new());
        (0..3).for_each(|id| status.on_request_sent(request(id, "POST", "")));
        status.on_request_answered("0", 500);
        status.begin_action(Some(Cause::Press));
        for (id, http_status) in [("0", 500), ("unknown", 500), ("1", 409), ("2", 404)] {
            status.on_request_answered(id, http_status);
        }
        assert_eq!(status.take_effects(), [Effect::RequestFailed(409, "http://app.test/1".to_owned())]);
    }

    #[test]
    fn polling_fills_the_record_without_pushing_out_what_followed_input() {
        let mut status = Status::new(String::new());
        status.begin_action(Some(Cause::Entry));
        status.on_request_sent(request(0, "POST", ""));
        status.begin_action(None);
        (1..10 * MOST_KEPT).for_each(|id| status.on_request_sent(request(id, "GET", "")));
        assert_eq!(status.requests.0.len(), MOST_KEPT);
        assert!(status.request("0").is_some() && status.request(&(10 * MOST_KEPT - 1).to_string()).is_some());
    }

    #[test]
    fn a_text_counts_as_written_in_any_encoding_but_not_by_get() {
        for (method, body, is_written) in [
            ("POST", "note=Gr%C3%BC%C3%9Fe+from+Hamburg", true),
            ("PUT", r#"{"note":"Gr\u00fc\u00dfe from Hamburg"}"#, true),
            ("POST", "event=typing", false),
            ("GET", "Hamburg", false),
        ] {
            assert_eq!(request(0, method, body).has_written("Grüße from Hamburg"), is_written, "{body}");
        }
    }
}
