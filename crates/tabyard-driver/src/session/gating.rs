//! A session's dealings with the gate that its connections go through.

use std::sync::Arc;

use tabyard_core::event::{Event, EventKind};
use tabyard_core::internal::{SessionEgress, lock, now_ms};
use tabyard_core::{Error, Policy, Result};
use url::Url;

use super::{Memory, Shared};
use crate::connection::Link;

pub(super) fn pass(link: &Link, policy: &Arc<Policy>, memory: &Arc<Memory>) -> Result<Option<Box<dyn SessionEgress>>> {
    let memory = memory.clone();
    let on_block = move |refusal: &Error| memory.record_block(refusal);
    link.traits.egress.as_ref().map(|egress| egress.admit(policy.clone(), Box::new(on_block))).transpose()
}

/// A refusal as an event's text, all of which counts as the page's.
pub(crate) fn words_of_block(refusal: &Error) -> String {
    [refusal.message(), refusal.hint()].into_iter().chain(refusal.page_text()).collect::<Vec<_>>().join(" ")
}

impl Memory {
    /// A connection or a worker does not tell its tab, so its block is put down to the one last used.
    pub(crate) fn record_block(&self, refusal: &Error) {
        let tab = lock(&self.engine.latest_tab).clone().unwrap_or_else(|| "".into());
        self.engine
            .events
            .record(Event::new(tab, EventKind::RequestBlocked, words_of_block(refusal)).time_ms(now_ms()));
    }
}

impl Shared {
    pub(crate) fn is_gated(&self) -> bool {
        self.link.traits.is_gated()
    }

    /// The browser's words on a failed request as they would be without a gate, or the gate's refusal.
    pub(crate) fn explain_failure(&self, address: &str, words: &str) -> Result<String> {
        let Some(passage) = &self.passage else { return Ok(words.to_owned()) };
        let cause = Url::parse(address).ok().and_then(|url| passage.cause(&url)).transpose()?;
        Ok(self.link.dialect().name_cause(words, cause.unwrap_or("net::ERR_CONNECTION_FAILED")))
    }
}
