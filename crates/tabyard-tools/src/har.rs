//! Requests as an HTTP Archive 1.2, with the fields of its own that Chrome's DevTools read.

use jiff::Timestamp;
use serde_json::{Value, json};
use tabyard_core::action::{Header, HttpBody, LoggedRequest, RequestContents, SocketMessage, header_value};
use url::Url;

pub(crate) fn of(requests: &[LoggedRequest]) -> Value {
    let creator = json!({ "name": "tabyard", "version": env!("CARGO_PKG_VERSION") });
    json!({ "log": { "version": "1.2", "creator": creator, "entries": Value::from_iter(requests.iter().map(entry)) } })
}

/// Why there is a body and no text of it.
pub(crate) fn absence(body: &HttpBody) -> Option<String> {
    match body {
        HttpBody::Empty | HttpBody::Text(_) => None,
        HttpBody::Binary(size) => Some(format!("{size} bytes that are not text")),
        _ => Some("the browser does not have this body, or no longer".to_owned()),
    }
}

fn entry(logged: &LoggedRequest) -> Value {
    let none = RequestContents::default();
    let contents = logged.contents.as_deref().unwrap_or(&none);
    let started = i64::try_from(logged.started_ms).ok().and_then(|ms| Timestamp::from_millisecond(ms).ok());
    let time = logged.duration_ms.unwrap_or(0);
    let wait = logged.wait_ms.unwrap_or(time).min(time);
    let mut entry = json!({
        "startedDateTime": started.unwrap_or_default().to_string(),
        "time": time,
        "request": request(logged, contents),
        "response": response(logged, contents),
        "cache": {},
        "timings": { "send": 0, "wait": wait, "receive": time - wait },
        "_resourceType": logged.kind,
    });
    if logged.is_mocked {
        entry["comment"] = "answered by a mock rule".into();
    }
    if !contents.messages.is_empty() {
        entry["_webSocketMessages"] = contents.messages.iter().map(message).collect();
    }
    entry
}

fn request(logged: &LoggedRequest, RequestContents { request_headers, payload, .. }: &RequestContents) -> Value {
    let query = Url::parse(&logged.url).map(|url| Vec::from_iter(url.query_pairs().into_owned())).unwrap_or_default();
    let mut request = json!({
        "method": logged.method,
        "url": logged.url,
        "httpVersion": logged.protocol,
        "cookies": [],
        "headers": pairs(request_headers),
        "queryString": pairs(&query),
        "headersSize": -1,
        "bodySize": -1,
    });
    if *payload != HttpBody::Empty {
        request["postData"] = body(payload, request_headers);
    }
    request
}

fn response(logged: &LoggedRequest, RequestContents { response_headers, response, .. }: &RequestContents) -> Value {
    let mut content = body(response, response_headers);
    content["size"] = logged.size.into();
    json!({
        "status": logged.status.unwrap_or(0),
        "statusText": "",
        "httpVersion": logged.protocol,
        "cookies": [],
        "headers": pairs(response_headers),
        "content": content,
        "redirectURL": header_value(response_headers, "location").unwrap_or_default(),
        "headersSize": -1,
        "bodySize": -1,
        "_transferSize": logged.transferred,
        "_error": logged.failure,
    })
}

fn body(body: &HttpBody, headers: &[Header]) -> Value {
    let mut fields =
        json!({ "mimeType": header_value(headers, "content-type").unwrap_or_default(), "text": text(body) });
    if let Some(why) = absence(body) {
        fields["comment"] = why.into();
    }
    fields
}

fn message(message: &SocketMessage) -> Value {
    json!({
        "type": if message.is_sent { "send" } else { "receive" },
        "time": message.time_ms as f64 / 1000.0,
        "opcode": if absence(&message.body).is_some() { 2 } else { 1 },
        "data": text(&message.body),
    })
}

fn text(body: &HttpBody) -> &str {
    if let HttpBody::Text(text) = body { text } else { "" }
}

fn pairs(pairs: &[Header]) -> Value {
    pairs.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect()
}
