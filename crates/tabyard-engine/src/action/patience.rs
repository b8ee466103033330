//! Giving up early on an element that nothing is going to bring, and saying what may have been meant.

use std::time::Duration;

use tabyard_core::internal::lock;
use tabyard_core::{Error, ErrorCode, Selector};
use tabyard_page::Call;
use tokio::time::{Instant, sleep, timeout};

use super::ActionRun;
use crate::Status;

/// How long an element gets to become ready on a page where nothing is under way.
const IDLE_PATIENCE: Duration = Duration::from_millis(4800);
const CHECK_PAUSE: Duration = Duration::from_millis(100);
const SEARCH_PATIENCE: Duration = Duration::from_secs(1);

impl ActionRun<'_> {
    /// Resolves with the obstacle once the action has waited long enough for a page at rest.
    pub(super) async fn until_hopeless(&self) -> Error {
        let mut at_rest_since = Instant::now();
        loop {
            sleep(CHECK_PAUSE).await;
            if self.tab.read(Status::has_work_under_way) {
                at_rest_since = Instant::now();
            }
            if self.progress.obstructed_since().is_some_and(|since| since.max(at_rest_since).elapsed() > IDLE_PATIENCE)
            {
                return self.overdue();
            }
        }
    }

    /// Adds the controls that are most like a selector which matches nothing.
    pub(super) async fn with_similar_controls(&self, error: Error) -> Error {
        let call = match lock(&self.unmatched).as_ref().filter(|_| error.code() == ErrorCode::NotFound) {
            Some(Selector::Css(css)) => Call::similar_to_css(css),
            Some(Selector::Text(text) | Selector::Label(text) | Selector::Role { name: Some(text), .. }) => {
                Call::similar_to_text(text)
            }
            _ => return error,
        };
        let top = self.tab.top_document();
        let similar = timeout(SEARCH_PATIENCE, top.call(call)).await.ok().and_then(Result::ok).unwrap_or_default();
        let lines: Vec<_> =
            similar.iter().map(|each| format!("@{} {}", top.ref_of(each.ref_id), each.description)).collect();
        if lines.is_empty() {
            return error;
        }
        Error::new(error.code(), error.message(), "Use one of the nearest matches, or take a snapshot")
            .with_page_text(lines.join("\n"))
    }
}
