//! What becomes of a request that an adapter holds: a refusal, a mock rule's answer, or more headers.

use tabyard_core::Error;
use tabyard_core::action::{Bytes, Header, MockReply, MockRule, ResourceKind, header_value};
use tabyard_core::event::EventKind;
use tabyard_core::internal::lock;
use tabyard_core::policy::Origin;

use super::guard::words_of_block;
use super::{MockedRequest, MockedResponse, Traffic};
use crate::{TabEvent, TabState, shown_url};

/// A request of a tab's that waits for a [`Verdict`].
#[derive(Debug, Clone, Copy)]
pub struct Held<'a> {
    /// What it asks for.
    pub request: MockedRequest<'a>,
    /// What it is [logged](TabState::log_traffic) under, if it is.
    pub key: Option<&'a str>,
    /// Whether it is for the tab's next page.
    pub is_for_top_page: bool,
}

/// What becomes of a held request.
#[derive(Debug)]
pub enum Verdict {
    /// It goes on as it is.
    Continue,
    /// It goes on with these headers in place of its own.
    ContinueWith(Vec<Header>),
    /// It is called off, and the present page stays.
    Fail,
    /// It fails as if its server could not be reached.
    NetworkError,
    /// It fails as if there were no network.
    Offline,
    /// It is answered with this status, these headers and this body, and no server hears of it.
    Answer(u16, Vec<Header>, Bytes),
    /// The adapter has kept it, and concludes it later.
    Kept,
}

impl<'a> MockedRequest<'a> {
    /// The page that has made it, if its headers tell. A page can withhold them, but cannot put another's address there.
    pub fn named_sender(&self) -> Option<&'a str> {
        ["origin", "referer"]
            .into_iter()
            .filter_map(|name| header_value(self.headers, name))
            .find(|value| *value != "null")
    }
}

impl TabState {
    /// Logs a request that the policy forbids, and has the reply to a navigation tell of it.
    pub fn note_block(&self, held: Held<'_>, refusal: &Error) {
        self.log(EventKind::RequestBlocked, words_of_block(refusal));
        held.key.iter().for_each(|key| self.log_traffic(key, None, Traffic::Failed(refusal.headline())));
        if held.is_for_top_page {
            self.apply(TabEvent::NavigationBlocked(refusal.clone()));
        }
    }

    /// The session's rule for a request.
    pub fn mock_rule_for(&self, Held { request, .. }: Held<'_>) -> Option<MockRule> {
        let mocks = &self.session.memory.mocks;
        let url = (!mocks.is_empty() && request.url.starts_with("http"))
            .then(|| self.session.secrets.cleaned(request.url))?;
        mocks.rule_for(MockedRequest { url: &url, ..request })
    }

    /// Follows a rule. `frame` is the address or origin of the inner frame that has asked, if one has.
    pub async fn follow_mock_rule(&self, held: Held<'_>, rule: MockRule, frame: Option<String>) -> Verdict {
        self.session.memory.mocks.count_hit(&rule);
        if !rule.delay.is_zero() {
            tokio::time::sleep(rule.delay).await;
        }
        let verdict = match rule.reply {
            MockReply::Fail => Verdict::NetworkError,
            MockReply::Answer(answer) => {
                // The answer may run in a document of its own origin, or in the one that has asked for it.
                let top = self.read(|status| status.url.clone());
                let addresses =
                    [held.request.url, &top].into_iter().chain(held.request.named_sender()).chain(frame.as_deref());
                let origins: Vec<_> =
                    addresses.filter_map(shown_url).map(|url| url.origin().ascii_serialization()).collect();
                self.note_mocked_answer(&Vec::from_iter(origins.iter().map(String::as_str)), held.is_for_top_page);
                let MockedResponse { status, headers, body } = MockedResponse::of(answer, held.request);
                Verdict::Answer(status, headers, body.into_bytes().into())
            }
            _ => return self.with_added_headers(held),
        };
        held.key.iter().for_each(|key| self.log_traffic(key, None, Traffic::Mocked));
        verdict
    }

    /// Lets a request go on, with what the session adds for its origin. That must not reach a later step of a redirect.
    pub fn with_added_headers(&self, Held { request, .. }: Held<'_>) -> Verdict {
        let memory = &self.session.memory;
        let Ok(origin) = request.url.parse::<Origin>() else { return Verdict::Continue };
        let asked = lock(&memory.emulation)
            .headers
            .as_ref()
            .filter(|added| added.origin == origin)
            .map(|added| added.exposed());
        // Another origin's `fetch` gets no login unless the browser decides so.
        let is_own = request.kind == ResourceKind::Document
            || request.named_sender().is_some_and(|sender| sender.parse() == Ok(origin.clone()));
        let login =
            memory.logins.replacement(&origin).filter(|_| is_own).map(|value| ("authorization".to_owned(), value));
        let added: Vec<Header> = login.into_iter().chain(asked.into_iter().flatten()).collect();
        if added.is_empty() {
            return Verdict::Continue;
        }
        let stays = |(name, _): &&Header| !added.iter().any(|(new, _)| new.eq_ignore_ascii_case(name));
        Verdict::ContinueWith(request.headers.iter().filter(stays).chain(&added).cloned().collect())
    }
}
