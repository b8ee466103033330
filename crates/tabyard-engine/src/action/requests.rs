//! Reading the log of a tab's requests, and its page's Web Vitals.

use std::cmp::Reverse;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use tabyard_core::action::{
    HttpBody, LoggedRequest, Measure, ReadRequests, RequestList, ResourceKind, Vitals, header_value,
};
use tabyard_core::{Error, ErrorCode};
use tabyard_page::Call;
use tokio::time::{Instant, timeout, timeout_at};

use super::ActionRun;
use crate::network::Excerpt;
use crate::progress::Subject;
use crate::{Attempt, BodyOf, LONGEST_BODY, readable_body};

/// A busy page must not hold up the reading of the requests that may explain why it is busy.
const CATCH_UP_TIME: Duration = Duration::from_millis(250);
const BODIES_TIME: Duration = Duration::from_secs(10);
const BODIES_AT_ONCE: usize = 8;
/// The browser is not asked for a larger body, of which only the start would be given.
const LARGEST_READ: u64 = 8 * LONGEST_BODY as u64;
const MOST_SLOW_REQUESTS: usize = 5;

impl ActionRun<'_> {
    pub(super) async fn read_requests(&self, read: &ReadRequests) -> Attempt<RequestList> {
        let _ = timeout(CATCH_UP_TIME, self.protocol.catch_up()).await;
        let log = &self.tab.session.memory.requests;
        let (excerpts, (dropped, has_gaps)) = (self.tab.logged_requests(read.id, read.with_contents), log.losses());
        if let Some(id) = read.id.filter(|_| excerpts.is_empty()) {
            let (message, hint) = match log.tab_of(id) {
                Some(tab) => {
                    (format!("Request {id} was made in another tab"), format!("Give targetId={tab} if that is open"))
                }
                None => (
                    format!("The log has no request {id}, or no longer"),
                    "List the requests, and use an id from there".into(),
                ),
            };
            return Err(Error::new(ErrorCode::NotFound, message, hint).into());
        }
        let limit = Instant::now() + BODIES_TIME.min((self.deadline - Instant::now()) / 2);
        let completing: Vec<_> = excerpts.into_iter().map(|excerpt| self.complete(excerpt, limit)).collect();
        let requests = stream::iter(completing).buffered(BODIES_AT_ONCE).collect().await;
        Ok(RequestList::new(requests).dropped(dropped).has_gaps(has_gaps))
    }

    /// Adds the bodies that the browser keeps.
    async fn complete(&self, Excerpt { mut request, sent, key }: Excerpt, limit: Instant) -> LoggedRequest {
        // The browser says no more of what an earlier page has left open.
        if request.status.is_none()
            && request.kind != ResourceKind::Document
            && self.tab.read(|it| sent < it.page.since)
        {
            request.failure.get_or_insert_with(|| "its page was left before an answer was seen".to_owned());
        }
        let LoggedRequest { contents: Some(contents), status, kind, size, method, .. } = &mut request else {
            return request;
        };
        let read = async |part| {
            let bytes = timeout_at(limit, self.protocol.read_body(key.as_deref()?, part)).await.ok()??;
            Some(readable_body(&bytes))
        };
        let declared = |headers| header_value(headers, "content-length").and_then(|length| length.parse::<u64>().ok());
        if contents.payload == HttpBody::Unavailable && declared(&contents.request_headers) <= Some(LARGEST_READ) {
            contents.payload = read(BodyOf::Request).await.unwrap_or(HttpBody::Unavailable);
        }
        let has_none = matches!(status, None | Some(101 | 204 | 301..=303 | 307 | 308)) || method == "HEAD";
        contents.response = match kind {
            ResourceKind::WebSocket | ResourceKind::EventSource | ResourceKind::Preflight => HttpBody::Empty,
            _ if has_none || declared(&contents.response_headers) == Some(0) => HttpBody::Empty,
            ResourceKind::Image | ResourceKind::Font | ResourceKind::Media if *status < Some(400) => {
                HttpBody::Binary(*size)
            }
            _ if *size > LARGEST_READ => HttpBody::Unavailable,
            _ => read(BodyOf::Response).await.unwrap_or(HttpBody::Unavailable),
        };
        request
    }

    pub(super) async fn vitals(&self) -> Attempt<Vitals> {
        let measure = |_| async {
            // The browser notes a paint, and the input that has led to it, only once that is on the screen.
            let top = self.tab.top_document();
            top.call(Call::painted()).await?;
            top.call(Call::vitals()).await
        };
        let vitals = self.progress.retry(Subject::Page, measure).await?;
        let (mut excerpts, since) = (self.tab.logged_requests(None, false), self.tab.read(|status| status.page.since));
        let own_page = excerpts.iter().rposition(|it| it.request.kind == ResourceKind::Document && it.sent <= since);
        let mut requests: Vec<_> = excerpts.drain(own_page.unwrap_or(0)..).map(|excerpt| excerpt.request).collect();
        requests.retain(|request| !matches!(request.kind, ResourceKind::WebSocket | ResourceKind::EventSource));
        requests.sort_by_key(|request| Reverse(request.duration_ms));
        let blame = |request: &LoggedRequest| {
            Some(Measure::new(
                request.duration_ms? as f64,
                format!("id={} {} {}", request.id, request.method, request.url),
            ))
        };
        Ok(vitals.slowest_requests(requests.iter().filter_map(blame).take(MOST_SLOW_REQUESTS).collect()))
    }
}
