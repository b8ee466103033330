//! What a tab has sent and received.

use schemars::JsonSchema;
use serde::Deserialize;
use tabyard_core::action::{
    File, Header, HttpBody, LoggedRequest, ReadRequests, RequestContents, RequestList, SocketMessage,
};
use tabyard_core::{ActionKind, Error, ErrorCode, Result};

use super::state::GetCookies;
use crate::arguments::{Id, within};
use crate::effects::with_effects;
use crate::saving::{Destination, Retention};
use crate::text::{matches_among, start_of};
use crate::{Context, DEFAULT_LIMIT, Draft, Job, Reach, Tool, ToolSet, har};

const USUAL_COUNT: usize = 50;
const LONGEST_LISTED_URL: usize = 200;
/// For each of a request's parts, so that a long one does not push out the others.
const PART_LIMIT: usize = DEFAULT_LIMIT / 3;

/// Lists the tab's requests. With `id`, gives one's headers, payload, response and WebSocket messages. With `path`,
/// saves a HAR file. Secrets are redacted.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Requests {
    id: Option<Id>,
    /// Only lines with this text or regular expression.
    grep: Option<String>,
    /// Only those with an error status or no answer.
    failed_only: Option<bool>,
    /// Adds the scripts, styles, pictures and fonts that have loaded. Default false, or true for a HAR file.
    include_static: Option<bool>,
    /// The newest so many. Default 50, or all for a HAR file.
    limit: Option<usize>,
    /// Shows cookies and tokens. Passwords and card numbers stay redacted.
    include_values: Option<bool>,
    /// A .har file in the project folder.
    path: Option<String>,
    /// Replaces a file that this session did not write.
    overwrite: Option<bool>,
}

impl Tool for Requests {
    const NAME: &str = "browser_requests";
    const NEEDS: &[ActionKind] = &[ActionKind::ReadRequests];
    const REACH: Reach = Reach::SavesPage;
    const SET: Option<ToolSet> = Some(ToolSet::Devtools);
    const USAGE: Option<&str> = Some("requests id");

    fn plan(self, context: Context) -> Result<Job> {
        let include_values = self.include_values == Some(true);
        if include_values && context.toolbox.entry(GetCookies::NAME).is_err() {
            let message = "`includeValues` would show cookies, and browser_get_cookies is switched off";
            return Err(Error::new(ErrorCode::Blocked, message, "Leave it out"));
        }
        let path = self.path.as_deref().filter(|path| !path.is_empty());
        let file = path.map(|path| Destination::new(Some(path), self.overwrite, Retention::Forever));
        file.iter().try_for_each(|file| file.check(&context).map(drop))?;
        let usual = if file.is_some() { usize::MAX } else { USUAL_COUNT };
        let most = self.limit.map_or(Ok(usual), |limit| within("limit", limit, 1, 1000))?;
        // No request has the id 0, which models fill in when they mean none.
        let id = self.id.as_ref().map(|id| id.0).filter(|id| *id > 0);
        let read = ReadRequests::new().id(id).with_contents(id.is_some() || file.is_some());
        Ok(Box::pin(async move {
            let mut outcome = context.browser.run(read.include_values(include_values)).await?;
            let list = &mut outcome.value;
            let omissions = if id.is_none() { self.narrow(list, file.is_some(), most) } else { Draft::new() };
            let draft = match (&file, &list.requests[..]) {
                (Some(file), requests) => save(&context, file, requests).await?,
                (None, []) => Draft::new().say("No request to show.").with_value(&*list),
                (None, [request]) if id.is_some() => in_full(&context, request).await.with_value(request),
                (None, requests) => {
                    let lines =
                        Vec::from_iter(requests.iter().map(|request| request_line(request, LONGEST_LISTED_URL)));
                    context.quote_within(lines.join("\n"), DEFAULT_LIMIT).await.with_value(&*list)
                }
            };
            Ok(with_effects(draft.then(omissions), &outcome))
        }))
    }
}

impl Requests {
    /// Keeps the requests that the call asks for, and says what else is missing.
    fn narrow(&self, list: &mut RequestList, is_for_file: bool, most: usize) -> Draft {
        let requests = &mut list.requests;
        requests.retain(|request| self.failed_only != Some(true) || request.has_failed());
        if let Some(pattern) = &self.grep {
            let lines = Vec::from_iter(requests.iter().map(|request| request_line(request, usize::MAX)));
            let hits = matches_among(&Vec::from_iter(lines.iter().map(String::as_str)), pattern);
            *requests = hits.into_iter().map(|at| requests[at].clone()).collect();
        }
        let with_static = self.include_static.unwrap_or(is_for_file);
        let statics = requests.extract_if(.., |request| !with_static && is_routine(request)).count();
        let earlier = requests.drain(..requests.len().saturating_sub(most)).len();
        let omissions = [
            (statics > 0, format!("{statics} static file(s) are left out: see `includeStatic`.")),
            (earlier > 0, format!("{earlier} earlier request(s) are left out: see `limit` and `grep`.")),
            (
                list.dropped > 0,
                format!("The session's log was full, and has dropped {} older request(s).", list.dropped),
            ),
            (list.has_gaps, "A page made so many requests at once that some were never logged.".to_owned()),
        ];
        omissions.into_iter().filter(|(holds, _)| *holds).fold(Draft::new(), |draft, (_, words)| draft.say(words))
    }
}

/// A script that is missing may be why a page is broken. The icon that every browser asks for is not.
fn is_routine(request: &LoggedRequest) -> bool {
    request.kind.is_static() && (!request.has_failed() || request.url.ends_with("/favicon.ico"))
}

/// A request as it is listed.
pub fn request_line(request: &LoggedRequest, longest_url: usize) -> String {
    let LoggedRequest { id, method, url, kind, status, failure, size, duration_ms, .. } = request;
    let unanswered = if failure.is_some() { "failed" } else { "pending" };
    let shown_status = status.map_or(unanswered.to_owned(), |status| status.to_string());
    let words = [
        Some(format!("id={id} {method} {shown_status} {} {kind}", start_of(url, longest_url))),
        status.map(|_| if *size < 1000 { format!("{size} B") } else { format!("{:.1} kB", *size as f64 / 1000.0) }),
        duration_ms.map(|duration| format!("{duration} ms")),
        request.is_mocked.then(|| "[mocked]".to_owned()),
        request.is_cached.then(|| "[cached]".to_owned()),
        failure.as_ref().map(|cause| format!("({cause})")),
    ];
    Vec::from_iter(words.into_iter().flatten()).join(" ")
}

async fn in_full(context: &Context, request: &LoggedRequest) -> Draft {
    let mut draft = context.quote_within(request_line(request, usize::MAX), PART_LIMIT).await;
    let Some(contents) = request.contents.as_deref() else { return draft };
    let RequestContents { request_headers, payload, response_headers, response, messages, dropped_messages, .. } =
        contents;
    let parts = [
        ("Request headers", header_lines(request_headers)),
        ("Payload", body_text(payload).unwrap_or_default()),
        ("Response headers", header_lines(response_headers)),
        ("Response", body_text(response).unwrap_or_default()),
        ("Messages", Vec::from_iter(messages.iter().map(message_line)).join("\n")),
    ];
    for (name, text) in parts.into_iter().filter(|(_, text)| !text.is_empty()) {
        draft = draft.say(format!("{name}:")).then(context.quote_within(text, PART_LIMIT).await);
    }
    if *dropped_messages > 0 {
        draft.say(format!("The log has dropped {dropped_messages} earlier message(s)."))
    } else {
        draft
    }
}

fn header_lines(headers: &[Header]) -> String {
    Vec::from_iter(headers.iter().map(|(name, value)| format!("{name}: {value}"))).join("\n")
}

fn message_line(message: &SocketMessage) -> String {
    let way = if message.is_sent { "sent" } else { "received" };
    format!("{way}: {}", body_text(&message.body).unwrap_or_default().replace('\n', "\n  "))
}

fn body_text(body: &HttpBody) -> Option<String> {
    if let HttpBody::Text(text) = body { Some(text.clone()) } else { har::absence(body).map(|why| format!("({why})")) }
}

async fn save(context: &Context, destination: &Destination, requests: &[LoggedRequest]) -> Result<Draft> {
    let file = File::new("requests.har".to_owned(), format!("{:#}\n", har::of(requests)).into_bytes().into());
    Ok(context.save_readable(destination, &file).await?.say(format!("It holds {} request(s).", requests.len())))
}
