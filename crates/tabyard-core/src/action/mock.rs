//! Answering a session's requests in place of their servers.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::headers::validate_headers;
use super::{Header, require_within};
use crate::{Error, Result};

const LONGEST_GLOB: usize = 2000;
const LARGEST_BODY: usize = 512 << 10;
const LONGEST_DELAY_MS: u128 = 120_000;

record! {
    /// Changes the session's mock rules, and lists them. A rule sees only requests that the policy has let through.
    ///
    /// An answer can hold a script, so rules are kept apart from secrets as scripts are.
    pub struct Mock {
        /// What to do first.
        change: MockChange,
    }
}

impl Mock {
    /// The most rules that a session has.
    pub const MOST_RULES: usize = 100;

    pub(super) fn validate(&self) -> Result<()> {
        if let MockChange::Add(rule) = &self.change { rule.validate() } else { Ok(()) }
    }

    /// The glob of the rule that it adds or removes.
    pub(crate) fn glob(&self) -> Option<&UrlGlob> {
        match &self.change {
            MockChange::Add(rule) => Some(&rule.url),
            MockChange::Remove(glob) => Some(glob),
            MockChange::None | MockChange::Clear => None,
        }
    }
}

/// A change to a session's mock rules.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MockChange {
    /// They stay as they are.
    None,
    /// This rule comes before the others, in place of one with the same glob and method.
    Add(MockRule),
    /// The rules with this glob go.
    Remove(UrlGlob),
    /// All go.
    Clear,
}

record! {
    /// What becomes of some requests.
    pub struct MockRule {
        /// Their addresses.
        url: UrlGlob,
        /// What they get.
        reply: MockReply,
    }
    with {
        /// Only those with this method.
        method: Option<String> = None,
        /// How long each is held first.
        delay: Duration = Duration::ZERO,
    }
}

impl MockRule {
    /// Whether it is for this request.
    pub fn matches(&self, method: &str, url: &str) -> bool {
        self.method.as_ref().is_none_or(|own| own.eq_ignore_ascii_case(method)) && self.url.matches(url)
    }

    fn validate(&self) -> Result<()> {
        require_within("The glob's length in bytes", self.url.0.len(), 1, LONGEST_GLOB)?;
        require_within("The delay in milliseconds", self.delay.as_millis(), 0, LONGEST_DELAY_MS)?;
        let is_a_method =
            |word: &String| (1..=20).contains(&word.len()) && word.bytes().all(|b| b.is_ascii_alphabetic());
        if !self.method.iter().all(is_a_method) {
            return Err(Error::invalid("That is no HTTP method", "Give one such as GET or POST, or leave it out"));
        }
        let MockReply::Answer(MockAnswer { status, headers, body }) = &self.reply else { return Ok(()) };
        require_within("The status", *status, 200, 599)?;
        if matches!(status, 307 | 308) {
            let message =
                format!("Status {status} would send the request's body, and any secret in it, to another address");
            return Err(Error::invalid(message, "Redirect with 303"));
        }
        require_within("The body's length in bytes", body.len(), 0, LARGEST_BODY)?;
        validate_headers(headers)
    }
}

/// What a mocked request gets.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MockReply {
    /// This response. No server hears of the request.
    Answer(MockAnswer),
    /// A network error. No server hears of the request.
    Fail,
    /// Its server's own answer.
    Pass,
}

record! {
    /// A mocked response.
    pub struct MockAnswer {}
    with {
        /// Its HTTP status.
        status: u16 = 200,
        /// Its headers. A content type and permission for other origins are added unless they are among them.
        headers: Vec<Header> = Vec::new(),
        /// Its body, of at most 512 KiB.
        body: String = String::new(),
    }
}

record! {
    /// A rule that a session has.
    pub struct ActiveMock {
        /// The rule.
        rule: MockRule,
        /// How many requests it has had.
        hits: u64,
    }
}

/// A pattern for addresses, in which `*` stands for any text.
///
/// It is held against the path if it starts with `/`, against the whole address if it starts with a scheme, and else
/// against the address from any `/` on. The query counts only if the pattern has a `?`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct UrlGlob(String);

impl UrlGlob {
    /// Whether it covers this address.
    pub fn matches(&self, url: &str) -> bool {
        let ends: &[char] = if self.0.contains('?') { &['#'] } else { &['?', '#'] };
        let url = url.split(ends).next().unwrap_or_default();
        let after_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
        let path = after_scheme.find('/').map_or("/", |at| &after_scheme[at..]);
        // An origin that is given without a path means its front page.
        let fits = |pattern: &str| fits(pattern, url) || (path == "/" && fits(pattern, url.trim_end_matches('/')));
        match self.0.as_str() {
            pattern if pattern.starts_with('/') => self::fits(pattern, path),
            pattern if pattern.starts_with('*') || self.has_scheme() => fits(pattern),
            pattern => fits(&format!("*/{pattern}")),
        }
    }

    /// The text before its first `*`.
    pub(crate) fn fixed_start(&self) -> &str {
        self.0.split('*').next().unwrap_or_default()
    }

    fn has_scheme(&self) -> bool {
        self.0.split_once("://").is_some_and(|(scheme, _)| !scheme.contains(['/', '?']))
    }
}

impl From<&str> for UrlGlob {
    fn from(pattern: &str) -> Self {
        Self(pattern.trim().to_owned())
    }
}

impl std::fmt::Display for UrlGlob {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

fn fits(pattern: &str, text: &str) -> bool {
    let Some((first, later)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = later.rsplit_once('*').unwrap_or(("", later));
    let between = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    between.and_then(|rest| middle.split('*').try_fold(rest, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_is_held_against_the_part_of_the_address_that_it_starts_as() {
        let url = "https://localhost:3000/api/orders/7?page=2#top";
        let fitting = "* **/api/** /api/* /api/orders/7 orders/7 localhost:3000/* https://*/7 *?page=* /api/*/7?page=2";
        let others = "/orders/7 /api ders/7 http://* *page* */api/orders *?page=3 *7*7 localhost:3000";
        for (patterns, should_match) in [(fitting, true), (others, false)] {
            for pattern in patterns.split(' ') {
                assert_eq!(UrlGlob::from(pattern).matches(url), should_match, "{pattern}");
            }
        }
        assert!(UrlGlob::from("localhost:3000").matches("http://localhost:3000/"));
    }
}
