//! Redacting the cookies, tokens and passwords in an output that no session has been told of.

use std::collections::BTreeSet;

use super::named_values::{Direction, Redaction, is_secret_name, secret_places};
use super::redact;
use crate::Output;
use crate::action::{HttpBody, LoggedRequest, RequestContents, Vitals};
use crate::secret::REDACTED;

/// A shorter value of a cookie or a header may well be ordinary text elsewhere.
const SHORTEST_TOKEN: usize = 12;
const MOST_TOKENS: usize = 20;

pub(crate) fn redact_credentials(output: &mut Output, redaction: Redaction) {
    match output {
        Output::Cookies(cookies) if redaction == Redaction::All => {
            cookies.iter_mut().for_each(|cookie| cookie.value = REDACTED.into());
        }
        Output::Emulation(emulation) => {
            let values = emulation.headers.iter_mut().flat_map(|added| added.headers.values_mut());
            values.for_each(|value| *value = REDACTED.into());
        }
        Output::Requests(list) => list.requests.iter_mut().for_each(|request| redact_request(request, redaction)),
        Output::View(view) => view.requests.iter_mut().for_each(|request| redact_request(request, redaction)),
        Output::Events(recent) => {
            let with_addresses = recent.events.iter_mut().filter(|event| event.text.contains("://"));
            with_addresses.for_each(|event| redact_text(&mut event.text, Direction::Received, redaction));
        }
        Output::Vitals(vitals) => causes_of(vitals).for_each(|cause| redact_text(cause, Direction::Sent, redaction)),
        _ => {}
    }
}

/// The text without the passwords and tokens that their names give away, as in an address's query.
pub fn without_credentials(text: &str) -> String {
    let mut text = text.to_owned();
    redact_text(&mut text, Direction::Received, Redaction::All);
    text
}

/// Whether a question, such as a dialog's, names a password or its like.
pub fn names_a_secret(question: &str) -> bool {
    let mut assignments = question.split(|character: char| !character.is_alphabetic()).map(|word| format!("{word}=x"));
    assignments.any(|assignment| without_credentials(&assignment) != assignment)
}

pub(super) fn causes_of(vitals: &mut Vitals) -> impl Iterator<Item = &mut String> {
    let Vitals { lcp, cls, inp, long_tasks, slowest_requests, .. } = vitals;
    [lcp, cls, inp].into_iter().flatten().chain(long_tasks).chain(slowest_requests).map(|measure| &mut measure.cause)
}

pub(super) fn texts_of(contents: &mut RequestContents) -> impl Iterator<Item = &mut String> {
    let RequestContents { request_headers, payload, response_headers, response, messages, dropped_messages: _ } =
        contents;
    let bodies = [payload, response].into_iter().chain(messages.iter_mut().map(|message| &mut message.body));
    let headers = request_headers.iter_mut().chain(response_headers).flat_map(|(name, value)| [name, value]);
    headers.chain(bodies.filter_map(text_of))
}

fn text_of(body: &mut HttpBody) -> Option<&mut String> {
    if let HttpBody::Text(text) = body { Some(text) } else { None }
}

fn redact_text(text: &mut String, direction: Direction, redaction: Redaction) {
    redact(text, secret_places(text, direction, redaction));
}

fn redact_request(request: &mut LoggedRequest, redaction: Redaction) {
    let received = if request.has_failed() { Direction::ReceivedWithFailure } else { Direction::Received };
    let LoggedRequest { url, failure, contents, .. } = request;
    [&mut *url].into_iter().chain(failure).for_each(|text| redact_text(text, Direction::Sent, redaction));
    let Some(contents) = contents else { return };
    let mut tokens = BTreeSet::new();
    for (name, value) in contents.request_headers.iter_mut().chain(&mut contents.response_headers) {
        let hidden = secret_parts(&name.to_lowercase(), value, redaction);
        tokens.extend(hidden.iter().map(|place| value[place.clone()].to_owned()));
        redact(value, hidden);
    }
    let messages = contents.messages.iter_mut().map(|message| (&mut message.body, message.is_sent));
    for (body, is_sent) in [(&mut contents.payload, true), (&mut contents.response, false)].into_iter().chain(messages)
    {
        let direction = if is_sent { Direction::Sent } else { received };
        text_of(body).into_iter().for_each(|text| redact_text(text, direction, redaction));
    }
    // A server may repeat a header's token under any name.
    for token in tokens.iter().filter(|token| token.len() >= SHORTEST_TOKEN).take(MOST_TOKENS) {
        for text in texts_of(contents).chain([&mut *url]).filter(|text| text.contains(token)) {
            *text = text.replace(token, REDACTED);
        }
    }
}

/// The places of a header's value that are hidden. The names of cookies and the scheme of a login are not.
fn secret_parts(name: &str, value: &str, redaction: Redaction) -> Vec<std::ops::Range<usize>> {
    let cookie_values = |most: usize| {
        let starts = std::iter::once(0).chain(value.match_indices(';').map(|(at, _)| at + 1));
        let cookies = starts.zip(value.split(';')).take(most);
        cookies.map(|(start, cookie)| start + cookie.find('=').map_or(0, |at| at + 1)..start + cookie.len()).collect()
    };
    let mut places: Vec<_> = match (name, value.split_once(' ')) {
        ("authorization" | "proxy-authorization", scheme) => {
            let scheme =
                scheme.map(|(scheme, _)| scheme).filter(|it| it.bytes().all(|byte| byte.is_ascii_alphabetic()));
            // Any other scheme may be made of a password.
            let is_shown =
                redaction == Redaction::Passwords && scheme.is_some_and(|it| it.eq_ignore_ascii_case("bearer"));
            Vec::from_iter((!is_shown).then(|| scheme.map_or(0, |scheme| scheme.len() + 1)..value.len()))
        }
        ("cookie", _) if redaction == Redaction::All => cookie_values(usize::MAX),
        ("set-cookie", _) if redaction == Redaction::All => cookie_values(1),
        _ if is_secret_name(name, redaction) && !name.starts_with("access-control-") => {
            Vec::from_iter(Some(0..value.len()))
        }
        _ => secret_places(value, Direction::Sent, redaction),
    };
    places.retain(|place| !place.is_empty());
    places
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::action::ResourceKind;

    fn redacted(headers: &[(&str, &str)], response: &str, redaction: Redaction) -> Vec<String> {
        let headers = headers.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect();
        let contents = RequestContents::new().request_headers(headers).response(HttpBody::Text(response.to_owned()));
        let mut request =
            LoggedRequest::new(1, "GET".into(), String::new(), ResourceKind::Fetch, 0).contents(Some(contents.into()));
        redact_request(&mut request, redaction);
        let mut contents = request.contents.unwrap();
        let response = text_of(&mut contents.response).cloned();
        contents.request_headers.into_iter().map(|(_, value)| value).chain(response).collect()
    }

    #[test]
    fn a_header_keeps_its_form_and_loses_its_secret_also_where_that_is_repeated() {
        let headers = [
            ("Authorization", "Bearer 0123456789abcdef"),
            ("Proxy-Authorization", "Basic YTpi"),
            ("Cookie", "theme=dark; empty=; sid=a=b"),
            ("set-cookie", "sid=1; Path=/; HttpOnly"),
            ("X-Api-Key", "k"),
            ("Referer", "https://a.test/?page=2&token=t"),
            ("Access-Control-Allow-Credentials", "true"),
        ];
        let expected = [
            "Bearer [redacted]",
            "Basic [redacted]",
            "theme=[redacted]; empty=; sid=[redacted]",
            "sid=[redacted]; Path=/; HttpOnly",
            "[redacted]",
            "https://a.test/?page=2&token=[redacted]",
            "true",
            "No user has [redacted]",
        ];
        assert_eq!(redacted(&headers, "No user has 0123456789abcdef", Redaction::All), expected);
        let shown = redacted(&headers[..3], "", Redaction::Passwords);
        assert_eq!(shown, ["Bearer 0123456789abcdef", "Basic [redacted]", "theme=dark; empty=; sid=a=b", ""]);
    }
}
