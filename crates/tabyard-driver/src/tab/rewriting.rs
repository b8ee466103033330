//! The interceptors that the caller has asked for: mock rules, and headers for one origin.

use tabyard_core::action::{Header, MockReply, MockRule};
use tabyard_core::internal::lock;
use tabyard_core::policy::Origin;
use tabyard_engine::{MockedRequest, MockedResponse, Traffic, shown_url};

use super::{CdpTab, HeldRequest, Verdict};

impl CdpTab {
    pub(super) fn mock_rule_for(&self, request: &HeldRequest) -> Option<MockRule> {
        let mocks = &self.shared.memory.engine.mocks;
        let url = (!mocks.is_empty() && request.url().starts_with("http"))
            .then(|| self.shared.engine.secrets.cleaned(request.url()))?;
        mocks.rule_for(MockedRequest { url: &url, ..request.described() })
    }

    pub(super) async fn follow_mock_rule(&self, request: &HeldRequest, rule: MockRule) -> Verdict {
        self.shared.memory.engine.mocks.count_hit(&rule);
        if !rule.delay.is_zero() {
            tokio::time::sleep(rule.delay).await;
        }
        let verdict = match rule.reply {
            MockReply::Fail => Verdict::NetworkError,
            MockReply::Answer(answer) => {
                self.note_mocked_answer(request);
                let MockedResponse { status, headers, body } = MockedResponse::of(answer, request.described());
                Verdict::Answer(status, headers, body.into_bytes().into())
            }
            _ => return self.with_added_headers(request),
        };
        request.network_id.iter().for_each(|key| self.state.log_traffic(key, None, Traffic::Mocked));
        verdict
    }

    /// The answer may run in a document of its own origin, or in the one that has asked for it.
    fn note_mocked_answer(&self, request: &HeldRequest) {
        let (top, frame) = (self.state.read(|status| status.url.clone()), self.world_of(&request.frame_id));
        let addresses =
            [request.url(), &top].into_iter().chain(request.named_sender()).chain(frame.iter().map(|it| &*it.origin));
        let origins: Vec<_> = addresses.filter_map(shown_url).map(|url| url.origin().ascii_serialization()).collect();
        self.state
            .note_mocked_answer(&Vec::from_iter(origins.iter().map(String::as_str)), self.is_for_top_page(request));
    }

    /// The browser applies these to this step of a redirect alone.
    pub(super) fn with_added_headers(&self, request: &HeldRequest) -> Verdict {
        let (memory, own) = (&self.shared.memory.engine, request.described().headers);
        let Ok(origin) = request.url().parse::<Origin>() else { return Verdict::Continue };
        let asked = lock(&memory.emulation)
            .headers
            .as_ref()
            .filter(|added| added.origin == origin)
            .map(|added| added.exposed());
        // Another origin's `fetch` gets no login unless the browser decides so.
        let is_own =
            request.is_document() || request.named_sender().is_some_and(|sender| sender.parse() == Ok(origin.clone()));
        let login =
            memory.logins.replacement(&origin).filter(|_| is_own).map(|value| ("authorization".to_owned(), value));
        let added: Vec<Header> = login.into_iter().chain(asked.into_iter().flatten()).collect();
        if added.is_empty() {
            return Verdict::Continue;
        }
        let stays = |(name, _): &&Header| !added.iter().any(|(new, _)| new.eq_ignore_ascii_case(name));
        Verdict::ContinueWith(own.iter().filter(stays).chain(&added).cloned().collect())
    }
}
