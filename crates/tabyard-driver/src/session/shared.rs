//! What a session's tabs have in common.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tabyard_core::internal::lock;
use tabyard_core::{Policy, Result};
use tabyard_engine::{Guard, SessionContext, SessionMemory};
use tempfile::TempDir;

use super::downloads;
use crate::Jar;
use crate::connection::Link;
use crate::tab::CdpTab;

/// What a session has gathered that does not depend on its browser.
#[derive(Default)]
pub(crate) struct Memory {
    pub(crate) engine: Arc<SessionMemory>,
    /// The browser's time of the latest console message, error or failed request.
    pub(super) latest_report: Mutex<f64>,
    pub(super) downloads: Mutex<downloads::DownloadNotes>,
    /// The servers whose untrusted certificate a reply has told of.
    pub(crate) accepted_certificates: Mutex<BTreeSet<String>>,
}

/// What a session's tabs in one browser have in common.
pub(crate) struct Shared {
    pub(crate) link: Arc<Link>,
    pub(crate) engine: Arc<SessionContext>,
    pub(crate) policy: Arc<Policy>,
    pub(crate) memory: Arc<Memory>,
    /// A page reads an uploaded file when it likes, so each stays until the session ends.
    pub(crate) uploads: Mutex<Vec<TempDir>>,
    pub(crate) guard: Guard,
    /// `None` if the session uses the browser's own.
    pub(super) browser_context: Option<String>,
    /// What `latest_report` was when this connection began.
    pub(super) reported_until: f64,
}

impl Shared {
    pub(crate) fn is_gated(&self) -> bool {
        self.link.traits.is_gated()
    }

    /// The browser's words on a failed request as they would be without a gate, or the gate's refusal.
    pub(crate) fn explain_failure(&self, address: &str, words: &str) -> Result<String> {
        if self.guard.passage().is_none() {
            return Ok(words.to_owned());
        }
        let cause = self.guard.cause_of_failure(address)?;
        Ok(self.link.dialect().name_cause(words, cause.unwrap_or("net::ERR_CONNECTION_FAILED")))
    }

    /// Its own tabs, and those of the sessions that share its cookies and storage.
    pub(crate) fn tabs_on_profile(&self) -> Vec<Arc<CdpTab>> {
        let sessions = self
            .link
            .sessions
            .all()
            .into_iter()
            .filter(|session| session.shared.browser_context == self.browser_context);
        sessions.flat_map(|session| session.own_tabs()).collect()
    }

    pub(crate) fn has_context(&self, id: Option<&str>) -> bool {
        self.browser_context.is_none() || self.browser_context.as_deref() == id
    }

    /// A browser-wide command's parameters, aimed at this session's context.
    pub(super) fn in_context(&self, mut params: Value) -> Value {
        if let Some(context) = &self.browser_context {
            params["browserContextId"] = context.as_str().into();
        }
        params
    }

    /// Whether a report of this time is new. Pages repeat their old ones to each new connection.
    pub(crate) fn is_news(&self, timestamp: Option<f64>) -> bool {
        let mut latest = lock(&self.memory.latest_report);
        *latest = latest.max(timestamp.unwrap_or_default());
        timestamp.is_none_or(|timestamp| timestamp > self.reported_until || self.reported_until == 0.0)
    }

    /// Remembers whose storage is this session's to clear. In a person's profile, a site that was
    /// only framed is not.
    pub(crate) fn note_visit(&self, origin: &str, is_top: bool) {
        if is_top || self.link.traits.jar != Jar::Borrowed {
            self.memory.engine.sites.add(origin, is_top);
        }
    }
}
