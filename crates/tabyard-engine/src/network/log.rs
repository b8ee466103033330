//! The log of a session's requests, bounded in count and in bytes. Responses' bodies stay with the browser.

use std::collections::VecDeque;
use std::sync::Mutex;

use tabyard_core::TabId;
use tabyard_core::action::{Header, HttpBody, LoggedRequest, RequestContents, ResourceKind, SocketMessage};
use tabyard_core::internal::{lock, now_ms};
use tabyard_core::policy::displayed_url;
use tokio::time::Instant;

use super::body::cut;

const MOST_REQUESTS: usize = 1000;
const MOST_BYTES: usize = 8 << 20;
const MOST_HEADERS: usize = 100;
const LONGEST_HEADER: usize = 4 << 10;
const MOST_MESSAGES: usize = 200;
const LONGEST_MESSAGE: usize = 8 << 10;
const MOST_EARLY: usize = 64;

/// What an adapter reports of one request.
#[derive(Debug)]
pub enum Traffic {
    /// It sets out. A redirect sets out again under the same key.
    Sent {
        /// Such as `POST`.
        method: String,
        /// Its address.
        url: String,
        /// What it is for.
        kind: ResourceKind,
        /// Its headers as its page knows them.
        headers: Vec<Header>,
        /// Its body.
        payload: HttpBody,
    },
    /// Its headers as they were sent, with cookies. This may be reported before the request is.
    SentHeaders(Vec<Header>),
    /// Its page has the response's head.
    Answered {
        /// The HTTP status.
        status: u16,
        /// The headers as its page knows them.
        headers: Vec<Header>,
        /// Such as `h2`.
        protocol: String,
        /// Whether a cache or a service worker has given it.
        is_cached: bool,
    },
    /// A status and its headers as they arrived, also for a response that the page may not read.
    ReceivedHeaders(u16, Vec<Header>),
    /// So many more bytes of the body have arrived.
    Received(u64),
    /// The whole response has arrived, in so many bytes from the network.
    Completed(u64),
    /// A message was sent, or else received.
    Message {
        /// Whether the page has sent it.
        is_sent: bool,
        /// What it says.
        body: HttpBody,
    },
    /// A mock rule has answered or failed it.
    Mocked,
    /// It has failed, for this reason.
    Failed(String),
    /// Its page has called it off, which is a failure only before an answer.
    Cancelled,
}

/// A session's latest requests.
#[derive(Debug, Default)]
pub struct RequestLog(Mutex<Log>);

#[derive(Debug, Default)]
struct Log {
    entries: VecDeque<Entry>,
    /// Reports on requests that have not been announced yet, by key.
    early: VecDeque<(String, Traffic)>,
    bytes: usize,
    last_id: u64,
    dropped: u64,
    has_gaps: bool,
}

#[derive(Debug)]
struct Entry {
    /// The tab as callers know it.
    tab: TabId,
    /// The tab as its browser knows it, which changes when the session sleeps.
    actual_tab: TabId,
    /// The adapter's name for the request.
    key: String,
    request: LoggedRequest,
    contents: RequestContents,
    sent: Instant,
    /// The browser's clock when it set out, in milliseconds.
    clock_ms: Option<f64>,
    has_received_headers: bool,
    is_redirected: bool,
    bytes: usize,
}

/// A copy of one entry.
pub(crate) struct Excerpt {
    pub(crate) request: LoggedRequest,
    pub(crate) sent: Instant,
    /// What the browser may still have its bodies under.
    pub(crate) key: Option<String>,
}

impl RequestLog {
    /// `clock_ms` is the browser's time of the report, if it tells.
    pub(crate) fn record(
        &self,
        (tab, actual_tab): (TabId, &TabId),
        key: &str,
        clock_ms: Option<f64>,
        traffic: Traffic,
    ) {
        let mut log = lock(&self.0);
        let Traffic::Sent { method, url, kind, headers, payload } = traffic else {
            return log.update(actual_tab, key, clock_ms, traffic);
        };
        log.latest(actual_tab, key).into_iter().for_each(|(_, entry)| entry.is_redirected = true);
        log.last_id += 1;
        let mut entry = Entry {
            tab,
            actual_tab: actual_tab.clone(),
            key: key.to_owned(),
            request: LoggedRequest::new(log.last_id, cut(method, 20), displayed_url(&url), kind, now_ms()),
            contents: RequestContents::new().request_headers(trimmed(headers)).payload(payload),
            sent: Instant::now(),
            clock_ms,
            has_received_headers: false,
            is_redirected: false,
            bytes: 0,
        };
        entry.bytes = entry.measure();
        log.bytes += entry.bytes;
        let newest = log.entries.len();
        log.entries.push_back(entry);
        while let Some((_, early)) =
            log.early.iter().position(|(own, _)| own == key).and_then(|at| log.early.remove(at))
        {
            log.apply(newest, None, early);
        }
        log.make_room();
    }

    /// Notes that an adapter has stopped reporting for a while.
    pub fn note_gap(&self) {
        lock(&self.0).has_gaps = true;
    }

    /// Forgets every request.
    pub fn clear(&self) {
        let mut log = lock(&self.0);
        *log = Log { last_id: log.last_id, ..Log::default() };
    }

    /// How many requests it has dropped, and whether it has missed any.
    pub(crate) fn losses(&self) -> (u64, bool) {
        let log = lock(&self.0);
        (log.dropped, log.has_gaps)
    }

    pub(crate) fn of_all_tabs(&self) -> Vec<LoggedRequest> {
        lock(&self.0).entries.iter().map(|entry| entry.request.clone()).collect()
    }

    /// The tab that has made the request of this id.
    pub(crate) fn tab_of(&self, id: u64) -> Option<TabId> {
        lock(&self.0).entries.iter().find(|entry| entry.request.id == id).map(|entry| entry.tab.clone())
    }

    pub(crate) fn read(
        &self,
        (tab, actual_tab): (TabId, &TabId),
        id: Option<u64>,
        with_contents: bool,
    ) -> Vec<Excerpt> {
        let excerpt = |entry: &Entry| Excerpt {
            request: entry.request.clone().contents(with_contents.then(|| entry.contents.clone().into())),
            sent: entry.sent,
            key: (entry.actual_tab == *actual_tab && !entry.is_redirected).then(|| entry.key.clone()),
        };
        let is_wanted = |entry: &&Entry| entry.tab == tab && id.is_none_or(|id| id == entry.request.id);
        lock(&self.0).entries.iter().filter(is_wanted).map(excerpt).collect()
    }
}

impl Log {
    fn latest(&mut self, tab: &TabId, key: &str) -> Option<(usize, &mut Entry)> {
        self.entries.iter_mut().enumerate().rfind(|(_, entry)| entry.key == key && entry.actual_tab == *tab)
    }

    fn update(&mut self, tab: &TabId, key: &str, clock_ms: Option<f64>, traffic: Traffic) {
        // After a redirect's answer, what is sent belongs to the step that has yet to be announced.
        let is_for_next_step = |entry: &Entry| {
            matches!(traffic, Traffic::SentHeaders(_))
                && entry.request.status.is_some_and(|it| matches!(it, 301..=303 | 307 | 308))
        };
        match (self.latest(tab, key).filter(|(_, entry)| !is_for_next_step(entry)).map(|(at, _)| at), traffic) {
            (Some(at), traffic) => {
                self.apply(at, clock_ms, traffic);
                self.make_room();
            }
            (None, Traffic::SentHeaders(headers)) => self.hold(key, Traffic::SentHeaders(trimmed(headers))),
            (None, Traffic::ReceivedHeaders(status, headers)) => {
                self.hold(key, Traffic::ReceivedHeaders(status, trimmed(headers)))
            }
            (None, early @ (Traffic::Mocked | Traffic::Failed(_))) => self.hold(key, early),
            (None, _) => {}
        }
    }

    fn hold(&mut self, key: &str, traffic: Traffic) {
        self.early.drain(..self.early.len().saturating_sub(MOST_EARLY));
        self.early.push_back((key.to_owned(), traffic));
    }

    fn apply(&mut self, at: usize, clock_ms: Option<f64>, traffic: Traffic) {
        let entry = &mut self.entries[at];
        entry.follow(clock_ms, traffic);
        self.bytes -= entry.bytes;
        entry.bytes = entry.measure();
        self.bytes += entry.bytes;
    }

    /// A development server's hundreds of modules must not push out the requests for data, so they go first.
    fn make_room(&mut self) {
        while self.entries.len() > MOST_REQUESTS || self.bytes > MOST_BYTES {
            let mut older_half = self.entries.iter().take(self.entries.len() / 2);
            let needless = older_half.position(|entry| entry.request.kind.is_static() && !entry.request.has_failed());
            self.bytes -= self.entries.remove(needless.unwrap_or(0)).map_or(self.bytes, |entry| entry.bytes);
            self.dropped += 1;
        }
    }
}

impl Entry {
    fn follow(&mut self, clock_ms: Option<f64>, traffic: Traffic) {
        let (request, contents) = (&mut self.request, &mut self.contents);
        let by_browser = clock_ms.zip(self.clock_ms).map(|(now, sent)| (now - sent).round() as u64);
        let elapsed = Some(by_browser.unwrap_or_else(|| self.sent.elapsed().as_millis() as u64));
        match traffic {
            Traffic::Sent { .. } => {}
            Traffic::SentHeaders(headers) => contents.request_headers = trimmed(headers),
            Traffic::Answered { status, headers, protocol, is_cached } => {
                // The page is given the cached response that a 304 has confirmed.
                let is_confirmed = request.status == Some(304);
                if !(self.has_received_headers && request.status == Some(status)) {
                    contents.response_headers = trimmed(headers);
                }
                (request.status, request.protocol, request.is_cached) =
                    (Some(status), cut(protocol, 20), is_cached || is_confirmed);
                (request.wait_ms, request.duration_ms) = (elapsed, elapsed);
            }
            Traffic::ReceivedHeaders(status, headers)
                if request.wait_ms.is_none() || request.status == Some(status) =>
            {
                (request.status, contents.response_headers) = (Some(status), trimmed(headers));
                (self.has_received_headers, request.duration_ms) = (true, request.duration_ms.or(elapsed));
            }
            Traffic::ReceivedHeaders(..) => {}
            Traffic::Received(bytes) => {
                (request.size, request.duration_ms) = (request.size.saturating_add(bytes), elapsed)
            }
            Traffic::Completed(bytes) => (request.transferred, request.duration_ms) = (Some(bytes), elapsed),
            Traffic::Message { is_sent, body } => {
                let body =
                    if let HttpBody::Text(text) = body { HttpBody::Text(cut(text, LONGEST_MESSAGE)) } else { body };
                if contents.messages.len() == MOST_MESSAGES {
                    contents.messages.remove(0);
                    contents.dropped_messages += 1;
                }
                contents.messages.push(SocketMessage::new(is_sent, now_ms(), body));
            }
            Traffic::Mocked => request.is_mocked = true,
            Traffic::Cancelled if request.status.is_some() => {}
            Traffic::Cancelled => self.follow(clock_ms, Traffic::Failed("cancelled".to_owned())),
            Traffic::Failed(why) => {
                request.failure.get_or_insert(cut(why, LONGEST_HEADER));
                request.duration_ms = elapsed;
            }
        }
    }

    fn measure(&self) -> usize {
        let RequestContents { request_headers, response_headers, payload, messages, .. } = &self.contents;
        let headers = request_headers.iter().chain(response_headers).map(|(name, value)| name.len() + value.len());
        let bodies = messages.iter().map(|message| &message.body).chain([payload]);
        let texts = bodies.map(|body| if let HttpBody::Text(text) = body { text.len() } else { 0 });
        headers.chain(texts).sum::<usize>() + self.request.url.len()
    }
}

fn trimmed(mut headers: Vec<Header>) -> Vec<Header> {
    headers.truncate(MOST_HEADERS);
    headers.into_iter().map(|(name, value)| (cut(name, LONGEST_HEADER), cut(value, LONGEST_HEADER))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(log: &RequestLog, key: &str, traffic: Traffic) {
        log.record(("tab".into(), &"tab".into()), key, None, traffic);
    }

    fn sent(kind: ResourceKind, payload: &str) -> Traffic {
        let (url, payload) = ("http://a.test/".to_owned(), HttpBody::Text(payload.to_owned()));
        Traffic::Sent { method: "GET".to_owned(), url, kind, headers: Vec::new(), payload }
    }

    fn read(log: &RequestLog) -> Vec<LoggedRequest> {
        log.read(("tab".into(), &"tab".into()), None, true).into_iter().map(|excerpt| excerpt.request).collect()
    }

    #[test]
    fn static_files_are_dropped_before_data_and_each_loss_is_counted() {
        let log = RequestLog::default();
        record(&log, "data", sent(ResourceKind::Fetch, ""));
        (0..1500).for_each(|key| record(&log, &key.to_string(), sent(ResourceKind::Script, "")));
        assert_eq!((read(&log).len(), read(&log)[0].id, log.losses().0), (MOST_REQUESTS, 1, 501));
        (0..20).for_each(|key| record(&log, &format!("large {key}"), sent(ResourceKind::Fetch, &"x".repeat(1 << 20))));
        assert_eq!((read(&log).len(), log.losses().0), (7, 1521 - 7));
    }

    #[test]
    fn headers_reach_their_step_of_a_redirect_whenever_they_are_reported() {
        let (log, headers) = (RequestLog::default(), |value: &str| vec![("step".to_owned(), value.to_owned())]);
        record(&log, "a", Traffic::SentHeaders(headers("1")));
        record(&log, "a", sent(ResourceKind::Fetch, ""));
        record(&log, "a", Traffic::ReceivedHeaders(302, Vec::new()));
        record(&log, "a", Traffic::SentHeaders(headers("2")));
        record(&log, "a", sent(ResourceKind::Fetch, ""));
        let found: Vec<_> =
            read(&log).into_iter().map(|it| (it.status, it.contents.unwrap().request_headers)).collect();
        assert_eq!(found, [(Some(302), headers("1")), (None, headers("2"))]);
    }
}
