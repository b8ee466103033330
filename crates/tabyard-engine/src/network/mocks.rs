//! A session's mock rules, and the responses that they give.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use tabyard_core::action::{
    ActiveMock, Header, Mock, MockAnswer, MockChange, MockReply, MockRule, ResourceKind, header_value,
};
use tabyard_core::internal::lock;
use tabyard_core::{Error, ErrorCode, Result};

use crate::OnDrop;

/// A session's mock rules.
#[derive(Debug, Default)]
pub struct MockRules {
    /// The newest comes first.
    rules: Mutex<Vec<ActiveMock>>,
    /// How many are about to be added.
    expected: AtomicUsize,
}

/// A request that a rule may be for.
#[derive(Debug, Clone, Copy)]
pub struct MockedRequest<'a> {
    /// Such as `POST`.
    pub method: &'a str,
    /// Its address without the session's secrets, which a series of globs could otherwise spell out.
    pub url: &'a str,
    /// What it is for.
    pub kind: ResourceKind,
    /// Its headers.
    pub headers: &'a [Header],
}

/// A whole response.
#[derive(Debug)]
pub struct MockedResponse {
    /// Its HTTP status.
    pub status: u16,
    /// Its headers.
    pub headers: Vec<Header>,
    /// Its body.
    pub body: String,
}

impl MockRules {
    /// Whether it has none, and is not about to get one.
    pub fn is_empty(&self) -> bool {
        self.expected.load(Ordering::SeqCst) == 0 && lock(&self.rules).is_empty()
    }

    /// Keeps secrets from being filled in, while the caller checks that none has been.
    pub fn expect_rule(&self) -> impl Drop + Send + '_ {
        self.expected.fetch_add(1, Ordering::SeqCst);
        OnDrop(|| _ = self.expected.fetch_sub(1, Ordering::SeqCst))
    }

    /// Makes the change, and gives the rules.
    pub fn change(&self, change: MockChange) -> Result<Vec<ActiveMock>> {
        let mut rules = lock(&self.rules);
        match change {
            MockChange::Add(rule) => {
                rules.retain(|known| (&known.rule.url, &known.rule.method) != (&rule.url, &rule.method));
                if rules.len() >= Mock::MOST_RULES {
                    let message = format!("This session has {} mock rules, which is the limit", Mock::MOST_RULES);
                    return Err(Error::new(ErrorCode::QuotaExceeded, message, "Clear some first"));
                }
                rules.insert(0, ActiveMock::new(rule, 0));
            }
            MockChange::Remove(glob) => rules.retain(|known| known.rule.url != glob),
            MockChange::Clear => rules.clear(),
            _ => {}
        }
        Ok(rules.clone())
    }

    /// The rule for a request. Where a rule keeps a request from its server, its preflight is allowed without one too.
    pub fn rule_for(&self, request: MockedRequest<'_>) -> Option<MockRule> {
        let mut rules = lock(&self.rules);
        let asked_method = header_value(request.headers, "access-control-request-method");
        let found =
            rules.iter_mut().find(|known| known.rule.matches(asked_method.unwrap_or(request.method), request.url))?;
        let Some(method) = asked_method else { return Some(found.rule.clone()) };
        let names = header_value(request.headers, "access-control-request-headers").unwrap_or_default();
        let allowed = [
            ("access-control-allow-methods", method),
            ("access-control-allow-headers", names),
            ("access-control-max-age", "0"),
        ];
        let answer =
            MockAnswer::new().status(204).headers(allowed.map(|(name, value)| (name.into(), value.into())).into());
        (found.rule.reply != MockReply::Pass).then(|| MockRule::new("".into(), MockReply::Answer(answer)))
    }

    /// Counts a request that this rule has had.
    pub fn count_hit(&self, rule: &MockRule) {
        lock(&self.rules).iter_mut().filter(|known| known.rule == *rule).for_each(|known| known.hits += 1);
    }
}

impl MockedResponse {
    /// The answer, with the headers that a page needs to use it.
    pub fn of(MockAnswer { status, mut headers, body, .. }: MockAnswer, request: MockedRequest<'_>) -> Self {
        let media_type = match request.kind {
            ResourceKind::Script => "text/javascript",
            ResourceKind::Stylesheet => "text/css",
            ResourceKind::EventSource => "text/event-stream",
            _ if serde_json::from_str::<serde::de::IgnoredAny>(&body).is_ok() => "application/json",
            ResourceKind::Image => "image/svg+xml",
            _ if request.kind == ResourceKind::Document || body.trim_start().starts_with('<') => "text/html",
            _ => "text/plain",
        };
        let own_names = headers.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
        let mut usual = vec![("content-type", format!("{media_type}; charset=utf-8"))];
        if let Some(origin) = header_value(request.headers, "origin") {
            usual.push(("access-control-allow-origin", origin.to_owned()));
            usual.push(("access-control-allow-credentials", "true".to_owned()));
            usual.extend((!own_names.is_empty()).then_some(("access-control-expose-headers", own_names)));
        }
        usual.retain(|(name, _)| header_value(&headers, name).is_none());
        // A cached answer would outlive its rule.
        headers.retain(|(name, _)| !["cache-control", "content-length"].contains(&name.to_lowercase().as_str()));
        usual.extend([("cache-control", "no-store".to_owned()), ("content-length", body.len().to_string())]);
        headers.extend(usual.into_iter().map(|(name, value)| (name.to_owned(), value)));
        Self { status, headers, body }
    }
}
