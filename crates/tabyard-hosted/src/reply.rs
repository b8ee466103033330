//! A vendor's reply, and the errors that are made of one.

use std::fmt;
use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tabyard_core::{Error, ErrorCode, Result};

use crate::Api;

const LONGEST_QUOTE: usize = 300;

/// A whole reply, of any status.
pub struct Reply<'a> {
    api: &'a Api,
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl<'a> Reply<'a> {
    pub(crate) fn new(api: &'a Api, status: StatusCode, headers: HeaderMap, body: Vec<u8>) -> Self {
        Self { api, status, headers, body }
    }

    /// Its HTTP status.
    pub fn status(&self) -> u16 {
        self.status.as_u16()
    }

    /// Itself if its status is a success, and otherwise the error that `refusal` makes of it.
    pub fn success(self, refusal: impl FnOnce(&Self) -> Error) -> Result<Self> {
        if self.status.is_success() { Ok(self) } else { Err(refusal(&self)) }
    }

    /// Its body as JSON.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        // The parser's own message would quote the body, which holds signed URLs.
        serde_json::from_slice(&self.body).map_err(|_| {
            let message = format!("{} gave a reply of an unexpected form", self.api.name);
            Error::new(ErrorCode::ProviderError, message, format!("Check {}", self.api.base_variable()))
        })
    }

    /// Its body.
    pub fn into_bytes(self) -> Vec<u8> {
        self.body
    }

    /// What its body says went wrong, in one short line without our key or any URL.
    pub fn words(&self) -> String {
        let body: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let places = ["/message", "/detail", "/error", "/value/message"];
        let said = match places.into_iter().filter_map(|place| body.pointer(place)).find(|said| !said.is_null()) {
            Some(Value::String(text)) => text.lines().next().unwrap_or_default().to_owned(),
            structured => structured.map(Value::to_string).unwrap_or_default(),
        };
        let is_secret = |word: &str| {
            word.contains("://")
                || self.api.credential.as_ref().is_some_and(|credential| word.contains(credential.key.expose()))
        };
        let words: Vec<_> =
            said.split_whitespace().map(|word| if is_secret(word) { "[redacted]" } else { word }).collect();
        words.join(" ").chars().take(LONGEST_QUOTE).collect()
    }

    /// An error that reads "{the service} {did}", with its status and its own words.
    pub fn error(&self, code: ErrorCode, did: &str, hint: impl Into<String>) -> Error {
        let words = Some(self.words()).filter(|words| !words.is_empty()).map(|words| format!(": {words}"));
        Error::new(code, format!("{} {did} (HTTP {}{})", self.api.name, self.status(), words.unwrap_or_default()), hint)
    }

    /// The error for a key that the service does not take.
    pub fn bad_key(&self, variable: &str) -> Error {
        self.error(ErrorCode::Unavailable, "refused the key", format!("Check {variable}"))
    }

    /// The error for a browser that the service knows nothing of under the key in `variable`.
    pub fn unknown_browser(&self, variable: &str) -> Error {
        let hint = format!("Run `tabyard sweep` with the {variable} that rented it");
        self.error(ErrorCode::NotFound, "has no such browser on this account", hint)
    }

    /// The error for an account that cannot pay.
    pub fn no_credit(&self, hint: &str) -> Error {
        self.error(ErrorCode::QuotaExceeded, "has no credit left for this browser", hint)
    }

    /// The error for a status that means the same at every service.
    pub fn usual_error(&self) -> Error {
        match self.status() {
            429 => {
                let wait =
                    self.asked_wait().map(|wait| format!(" {} s", wait.as_secs_f64().ceil())).unwrap_or_default();
                let hint = format!("Close a session, run `tabyard sweep` to release abandoned ones, or wait{wait}");
                self.error(ErrorCode::QuotaExceeded, "has too many sessions or requests on this account", hint)
            }
            500.. => self.error(ErrorCode::ProviderError, "failed", "Try again later"),
            400 | 422 => self.error(ErrorCode::InvalidArgument, "refused a setting", "Correct the one that it names"),
            _ => self.error(
                ErrorCode::ProviderError,
                "refused the request",
                format!("Check {}", self.api.base_variable()),
            ),
        }
    }

    /// A 500 is left out: at a Selenium Grid it is an answer, not an accident.
    pub(crate) fn is_passing_failure(&self) -> bool {
        matches!(self.status(), 408 | 502..=504)
    }

    /// How long the service wants us to wait, in any of the ways that services say so.
    pub(crate) fn asked_wait(&self) -> Option<Duration> {
        let header = |name: &str| self.headers.get(name)?.to_str().ok();
        let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
        let until = |date: &str| {
            Some(httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).unwrap_or_default())
        };
        let in_words = || seconds(self.words().to_lowercase().split_once("retry after ")?.1.split_once('s')?.0);
        (header("retry-after-ms").and_then(seconds).map(|wait| wait / 1000))
            .or_else(|| header("retry-after").and_then(|text| seconds(text).or_else(|| until(text))))
            .or_else(in_words)
    }
}

impl fmt::Debug for Reply<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Reply").field(&self.api).field(&self.status).finish()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tabyard_core::config::Setting;

    use super::*;
    use crate::Credential;

    fn api() -> Api {
        let key = Credential::new("x-key", "", "canary".into(), &Setting::new("acme.key", "")).unwrap();
        Api::new("Acme", "https://api.test".parse().unwrap(), "ACME_URL", Some(key))
    }

    fn reply<'a>(api: &'a Api, header: (&'static str, &str), body: Value) -> Reply<'a> {
        let headers = HeaderMap::from_iter([(header.0.parse().unwrap(), header.1.parse().unwrap())]);
        Reply::new(api, StatusCode::TOO_MANY_REQUESTS, headers, body.to_string().into_bytes())
    }

    #[test]
    fn a_wait_is_read_from_a_number_a_date_or_the_text() {
        let wait =
            |header, words| reply(&api(), header, json!({ "error": words })).asked_wait().map(|wait| wait.as_millis());
        assert_eq!(wait(("retry-after", "2"), ""), Some(2000));
        assert_eq!(wait(("retry-after-ms", "1500"), ""), Some(1500));
        assert_eq!(wait(("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT"), ""), Some(0));
        assert_eq!(wait(("other", ""), "Rate limit exceeded. Please retry after 12s, resets soon"), Some(12_000));
        for nonsense in ["-1", "NaN", "1e999", "soon"] {
            assert_eq!(wait(("retry-after", nonsense), ""), None);
        }
    }

    #[test]
    fn quoted_words_hold_no_key_or_url() {
        let words = |body| reply(&api(), ("other", ""), body).words();
        assert_eq!(words(json!({ "message": "Key 'canary' at wss://a/?t=1\nstack" })), "Key [redacted] at [redacted]");
        assert_eq!(words(json!({ "message": null, "detail": [{ "loc": "timeout" }] })), r#"[{"loc":"timeout"}]"#);
        assert_eq!(words(json!({ "error": "é".repeat(9999) })).chars().count(), LONGEST_QUOTE);
        assert!(!format!("{:?}", api().credential).contains("canary"));
    }
}
