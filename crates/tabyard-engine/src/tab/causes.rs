//! Which action each request belongs to, which requests a reply waits for, and what it says of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tabyard_core::Effect;
use tabyard_core::outcome::LateRequest;
use tokio::time::Instant;
use url::Url;

use super::{Initiator, Navigation, PageRequest, Status};

/// A debounced save sets out within this time of the input that it is for.
const FOLLOW_UP_TIME: Duration = Duration::from_secs(10);
/// A poll asks again within this time of its last answer, unless it keeps a steady period.
const POLL_GAP: Duration = Duration::from_millis(50);
/// The browser may never report the end of a body that no script reads.
const UNREAD_BODY_TIME: Duration = Duration::from_millis(100);
const UNREAD_CHUNKS_TIME: Duration = Duration::from_millis(600);
const SILENT_STREAM_TIME: Duration = Duration::from_millis(1500);
/// How long a page that is loading is given for what it asks of other sites, which is mostly advertising.
const OTHER_SITES_TIME: Duration = Duration::from_secs(2);
const MOST_NAMED: usize = 3;

/// An action that may set off requests.
#[derive(Debug)]
pub(crate) struct Cause {
    /// What a later reply calls it, such as `click @e5`.
    pub(crate) words: String,
    pub(super) input: Option<InputKind>,
    pub(super) began: Instant,
    /// For each action one failure is told of the page's own site, and one of the others. The event log has the rest.
    has_failed_at_home: AtomicBool,
    has_failed_elsewhere: AtomicBool,
}

/// A kind of input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum InputKind {
    /// A click or a key, which may send a form.
    Press,
    /// Typing, choosing and the rest.
    Entry,
}

impl Cause {
    pub(crate) fn new(words: String, input: Option<InputKind>) -> Arc<Self> {
        let (has_failed_at_home, has_failed_elsewhere) = Default::default();
        Arc::new(Self { words, input, began: Instant::now(), has_failed_at_home, has_failed_elsewhere })
    }
}

/// The start of a response.
#[derive(Debug, Clone, Copy)]
pub struct ResponseHead {
    /// Its HTTP status.
    pub http_status: u16,
    /// How its body comes.
    pub body: Body,
    /// The length of the body, for a `fetch` whose end is reported late unless a script reads it.
    pub fetched_length: Option<u64>,
}

/// How a response's body comes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Body {
    /// Its end will be reported.
    Whole,
    /// Its end is reported only if a script reads it.
    MaybeUnread {
        /// Whether its length is known, so that it comes without pauses.
        has_length: bool,
    },
    /// It may go on for as long as the page lives.
    Stream,
}

impl Status {
    pub(super) fn on_request_sent(&mut self, mut request: PageRequest) {
        if let Some(redirected) = self.requests.get_mut(&request.id) {
            (redirected.ends, redirected.was_named, request.was_named) =
                (Some(request.sent), false, redirected.was_named);
            (request.cause, request.is_awaited) = (redirected.cause.clone(), redirected.is_awaited);
        } else if !self.is_recurring(&request) {
            let cause = self.cause.clone();
            request.cause = cause.filter(|cause| self.is_following || cause.began.elapsed() < FOLLOW_UP_TIME);
            request.is_awaited = self.is_following && matches!(request.initiator, Initiator::Script | Initiator::Code);
        }
        self.requests.add(request);
    }

    /// Whether the page makes this request again and again by itself.
    fn is_recurring(&self, request: &PageRequest) -> bool {
        let mut earlier = self.requests.0.iter().rev().filter(|known| known.form == request.form);
        let (Some(last), before) = (earlier.next(), earlier.next()) else { return false };
        if self.is_awaited_now(last) {
            let is_repeated = |known: &PageRequest| self.is_awaited_now(known) && known.identity == request.identity;
            return last.answered.or(last.ended()).is_some() && is_repeated(last) && before.is_some_and(is_repeated);
        }
        let began = self.cause.as_ref().map_or(request.sent, |cause| cause.began);
        // A script may go on with the headers, or wait for the body.
        let is_just_before = |time: Instant| time > began && request.sent.saturating_duration_since(time) < POLL_GAP;
        let follows_at_once = last.answered.into_iter().chain(last.ended()).any(is_just_before);
        let keeps_period = before.is_some_and(|before| {
            let period = last.sent - before.sent;
            !last.is_awaited && (request.sent - last.sent).abs_diff(period) < period / 10 + POLL_GAP / 2
        });
        follows_at_once || keeps_period
    }

    fn is_awaited_now(&self, request: &PageRequest) -> bool {
        let is_latest =
            request.cause.as_ref().zip(self.cause.as_ref()).is_some_and(|(own, latest)| Arc::ptr_eq(own, latest));
        self.is_following && request.is_awaited && is_latest
    }

    pub(super) fn on_request_answered(&mut self, id: &str, head: ResponseHead) {
        let ResponseHead { http_status, body, fetched_length } = head;
        // Only while an action watches the page is it known whether a script is still reading.
        let is_watched = self.requests.get(id).is_some_and(|it| self.is_awaited_now(it) && !self.is_loading_for(it));
        let Some(request) = self.requests.get_mut(id).filter(|request| request.ended().is_none()) else { return };
        let is_for_input = request.cause.as_ref().is_some_and(|cause| cause.input.is_some());
        (request.http_status, request.answered) = (Some(http_status), Some(Instant::now()));
        request.bytes_to_come = fetched_length.filter(|_| is_watched);
        request.longest_pause = match body {
            Body::Whole => request.longest_pause,
            Body::MaybeUnread { has_length: true } => Some(UNREAD_BODY_TIME),
            Body::MaybeUnread { has_length: false } => Some(UNREAD_CHUNKS_TIME),
            Body::Stream if is_for_input => Some(SILENT_STREAM_TIME),
            Body::Stream => Some(Duration::ZERO),
        };
        self.on_request_progressed(id, 0);
        if http_status >= 400 || body != Body::Whole {
            self.tell_outcome(id);
        }
    }

    pub(super) fn on_request_progressed(&mut self, id: &str, bytes: u64) {
        if let Some(request) = self.requests.get_mut(id).filter(|request| request.ended().is_none()) {
            request.bytes_to_come = request.bytes_to_come.map(|left| left.saturating_sub(bytes));
            let pause = if request.bytes_to_come == Some(0) { Some(Duration::ZERO) } else { request.longest_pause };
            request.ends = pause.map(|pause| Instant::now() + pause);
        }
    }

    /// One that the page has called off has not failed.
    pub(super) fn on_request_ended(&mut self, id: &str, has_failed: bool) {
        let Some(request) = self.requests.get_mut(id) else { return };
        (request.ends, request.has_failed) = (Some(request.ended().unwrap_or_else(Instant::now)), has_failed);
        if has_failed || request.http_status.is_some() {
            self.tell_outcome(id);
        }
    }

    /// The address of a page that the latest action has asked for in vain, where no error page or refusal says so.
    pub(crate) fn unanswered_page(&self) -> Option<String> {
        let request = self.requests.0.iter().rfind(|request| request.initiator == Initiator::Navigation)?;
        let is_unexplained = self.recent.has_requested_page && !self.recent.is_downloading && !self.is_blocked();
        (is_unexplained && request.has_failed && request.http_status.is_none()).then(|| request.shown_url())
    }

    /// An application may show nothing of a save that its server has refused, so a reply tells of that.
    fn tell_outcome(&mut self, id: &str) {
        let Some(request) = self.requests.get(id) else { return };
        let Some(cause) =
            request.cause.as_ref().filter(|_| matches!(request.initiator, Initiator::Script | Initiator::Code))
        else {
            return;
        };
        let (url, status) = (request.shown_url(), request.http_status);
        let is_ours = self.is_of_own_site(request);
        // A page that loads asks for much that it can do without, and a tracker that is blocked later says nothing of
        // an action.
        let is_failure = match status {
            _ if self.is_loading_for(request) => is_ours && status.is_none_or(|status| status >= 500),
            Some(status) => status >= 400,
            None => is_ours || request.is_awaited,
        };
        let has_failed = if is_ours { &cause.has_failed_at_home } else { &cause.has_failed_elsewhere };
        if !(request.was_named || is_failure && !has_failed.swap(true, Ordering::Relaxed)) {
            return;
        }
        let effect = match status {
            _ if !self.is_awaited_now(request) => {
                Effect::LateRequest(LateRequest::new(cause.words.clone(), url, status))
            }
            Some(status) => Effect::RequestFailed(status, url),
            None => Effect::RequestUnanswered(url),
        };
        self.requests.get_mut(id).into_iter().for_each(|request| request.was_named = false);
        self.report(effect);
    }

    /// Whether a page has made the request as it loaded, rather than in answer to input.
    fn is_loading_for(&self, request: &PageRequest) -> bool {
        request.cause.as_ref().is_some_and(|cause| {
            cause.input.is_none() || (self.page.since > cause.began && request.sent >= self.page.since)
        })
    }

    fn is_of_own_site(&self, request: &PageRequest) -> bool {
        let site = |address: &str| {
            let url = Url::parse(address).ok()?;
            Some(url.host_str()?.rsplit('.').take(2).collect::<Vec<_>>().join("."))
        };
        site(&request.url) == site(&self.url)
    }

    /// The requests that the present action has caused since a time, and that have not ended. Those of frames in other
    /// processes count only for an action `in_frame`.
    fn open_requests(&self, since: Instant, in_frame: bool) -> impl Iterator<Item = &PageRequest> {
        self.requests.0.iter().filter(move |request| {
            self.is_awaited_now(request)
                && request.ended().is_none()
                && request.sent >= since
                && (in_frame || !request.is_from_other_process)
        })
    }

    /// Whether a script waits for a request that it has made since then, even one that looks like a poll.
    pub(crate) fn has_open_script_request(&self, since: Instant) -> bool {
        let mut latest = self.requests.0.iter().rev().take_while(|request| request.sent >= since);
        latest.any(|request| request.initiator == Initiator::Script && request.ended().is_none())
    }

    fn is_given_up(&self, request: &PageRequest) -> bool {
        self.is_loading_for(request) && self.page.since.elapsed() > OTHER_SITES_TIME && !self.is_of_own_site(request)
    }

    /// Those of them that a reply still waits for.
    pub(crate) fn pending_requests(&self, since: Instant, in_frame: bool) -> impl Iterator<Item = &PageRequest> {
        self.open_requests(since, in_frame).filter(|request| !self.is_given_up(request))
    }

    /// When each of the present action's requests has ended, if that was after a time.
    pub(crate) fn answers_after(&self, time: Instant) -> Vec<Instant> {
        let awaited = self.requests.0.iter().filter(|request| self.is_awaited_now(request));
        awaited.filter_map(PageRequest::ended).filter(|ended| *ended > time).collect()
    }

    /// Gives the first pending requests in words, and has a later reply say how they have ended.
    pub(crate) fn name_pending_requests(&mut self, since: Instant, in_frame: bool) -> Vec<String> {
        // An application's own API may be on another site.
        let matters = |request: &&PageRequest| request.initiator == Initiator::Script || !self.is_given_up(request);
        let pending = self.open_requests(since, in_frame).filter(matters).take(MOST_NAMED);
        let (ids, words): (Vec<_>, _) = pending.map(|request| (request.id.clone(), request.words())).unzip();
        ids.iter().for_each(|id| self.requests.get_mut(id).into_iter().for_each(|request| request.was_named = true));
        words
    }

    /// Whether the page is on its way somewhere, or waits for something that an action has caused.
    pub(crate) fn has_work_under_way(&self) -> bool {
        let is_open = |request: &PageRequest| {
            // What a page has kept open for so long since it loaded is a stream or a long poll.
            let is_standing = self.is_loading_for(request) && request.sent.elapsed() > FOLLOW_UP_TIME;
            request.cause.is_some()
                && !is_standing
                && request.ended().is_none()
                && matches!(request.initiator, Initiator::Script | Initiator::Code)
        };
        self.navigation != Navigation::None || self.requests.0.iter().any(is_open)
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;

    use super::*;

    struct Page {
        status: Status,
        since: Instant,
        sent: usize,
    }

    impl Page {
        fn new() -> Self {
            Self { status: Status::new("http://app.test/".to_owned()), since: Instant::now(), sent: 0 }
        }

        async fn act(&mut self, words: &str) {
            advance(Duration::from_millis(1)).await;
            self.status.begin_action(Some(Cause::new(words.to_owned(), Some(InputKind::Press))));
            self.status.is_following = true;
            advance(Duration::from_millis(1)).await;
        }

        fn send(&mut self, path: &str) -> String {
            self.sent += 1;
            let url = if path.contains("://") { path.to_owned() } else { format!("http://app.test/{path}") };
            let id = self.sent.to_string();
            self.status.on_request_sent(PageRequest::new(
                id.clone(),
                "GET".to_owned(),
                url,
                Initiator::Script,
                Some(""),
            ));
            id
        }

        async fn answer(&mut self, id: &str, after_ms: u64, http_status: u16) {
            advance(Duration::from_millis(after_ms)).await;
            self.status.on_request_answered(id, ResponseHead { http_status, body: Body::Whole, fetched_length: None });
            self.status.on_request_ended(id, false);
        }

        fn pending(&self) -> Vec<&str> {
            self.status
                .pending_requests(self.since, false)
                .map(|request| &request.url["http://app.test/".len()..])
                .collect()
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_poll_is_not_waited_for_whether_it_asks_again_at_once_or_by_the_clock() {
        let mut page = Page::new();
        let long = page.send("poll?since=1");
        for _ in 0..2 {
            let timed = page.send("count");
            page.answer(&timed, 300, 200).await;
            advance(Duration::from_millis(700)).await;
        }
        page.act("click").await;
        page.send("count");
        page.send("save");
        page.answer(&long, 10, 200).await;
        page.send("poll?since=2");
        assert_eq!(page.pending(), ["save"]);
    }

    #[tokio::test(start_paused = true)]
    async fn the_same_request_for_the_next_action_is_waited_for() {
        let mut page = Page::new();
        for number in 1..5 {
            page.act("click").await;
            let id = page.send(&format!("rows?page={number}"));
            assert_eq!(page.pending().len(), 1);
            page.answer(&id, 100, 200).await;
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_series_is_followed_until_it_only_repeats_itself() {
        let mut page = Page::new();
        page.act("click").await;
        for (path, is_awaited) in [("row/100000001", true), ("row/100000002", true), ("row/100000003", true)]
            .into_iter()
            .chain([("job?t=1700000001", true), ("job?t=1700000002", true), ("job?t=1700000003", false)])
        {
            let id = page.send(path);
            assert_eq!(page.pending().len(), usize::from(is_awaited), "{path}");
            page.answer(&id, 100, 200).await;
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_failure_is_told_once_and_a_late_one_names_its_action() {
        let mut page = Page::new();
        page.act("click @e1").await;
        let slow = page.send("report?token=canary");
        assert_eq!(page.status.name_pending_requests(page.since, false), ["GET http://app.test/report…"]);
        page.act("click @e2").await;
        let (first, second) = (page.send("a"), page.send("b"));
        for (id, http_status) in [(&slow, 200), (&first, 409), (&second, 404), (&slow, 200)] {
            page.answer(id, 1, http_status).await;
        }
        let late = LateRequest::new("click @e1".to_owned(), "http://app.test/report…".to_owned(), Some(200));
        assert_eq!(
            page.status.take_effects(),
            [Effect::LateRequest(late), Effect::RequestFailed(409, "http://app.test/a".to_owned())]
        );
    }

    #[tokio::test(start_paused = true)]
    async fn another_sites_failure_does_not_hide_the_pages_own() {
        let mut page = Page::new();
        page.act("click").await;
        let (tracker, save) = (page.send("http://tracker.test/"), page.send("save"));
        page.status.on_request_ended(&tracker, true);
        page.answer(&save, 1, 500).await;
        assert!(page.status.take_effects().contains(&Effect::RequestFailed(500, "http://app.test/save".to_owned())));
    }

    #[tokio::test(start_paused = true)]
    async fn a_loading_pages_slow_request_to_another_site_is_named_and_at_last_taken_for_a_stream() {
        let mut page = Page::new();
        page.status.begin_action(Some(Cause::new("navigate".to_owned(), None)));
        page.status.is_following = true;
        page.send("http://api.test/orders");
        advance(OTHER_SITES_TIME * 2).await;
        assert!(page.pending().is_empty() && page.status.has_work_under_way());
        assert_eq!(page.status.name_pending_requests(page.since, false), ["GET http://api.test/orders"]);
        advance(FOLLOW_UP_TIME).await;
        assert!(!page.status.has_work_under_way());
    }

    #[tokio::test(start_paused = true)]
    async fn polling_fills_the_record_without_pushing_out_what_followed_input() {
        let mut page = Page::new();
        page.act("click").await;
        let save = page.send("save");
        page.status.begin_action(None);
        page.status.is_following = false;
        let last = (0..3000).map(|_| page.send("poll")).last().unwrap();
        assert!(
            page.status.requests.0.len() < 300
                && page.status.request(&save).is_some()
                && page.status.request(&last).is_some()
        );
    }
}
