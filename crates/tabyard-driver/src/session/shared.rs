//! What a session's tabs have in common.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::Value;
use tabyard_core::Policy;
use tabyard_core::internal::{SessionEgress, lock};
use tabyard_engine::{SessionContext, SessionMemory};
use tempfile::TempDir;
use url::Url;

use super::{SiteData, downloads, resources, senders};
use crate::Jar;
use crate::connection::Link;
use crate::tab::CdpTab;

const MAX_REMEMBERED_SITES: usize = 10_000;

/// What a session has gathered that does not depend on its browser.
#[derive(Default)]
pub(crate) struct Memory {
    pub(crate) engine: Arc<SessionMemory>,
    /// The browser's time of the latest console message, error or failed request.
    pub(super) latest_report: Mutex<f64>,
    pub(super) names: resources::Names,
    pub(super) downloads: Mutex<downloads::DownloadNotes>,
    /// The origins whose storage is this session's to clear.
    pub(super) sites: Mutex<BTreeSet<Url>>,
    /// Those of them that a tab has shown, the latest last.
    pub(super) top_sites: Mutex<Vec<Url>>,
    /// The servers whose untrusted certificate a reply has told of.
    pub(crate) accepted_certificates: Mutex<BTreeSet<String>>,
    pub(super) site_data: OnceLock<Arc<SiteData>>,
}

/// What a session's tabs in one browser have in common.
pub(crate) struct Shared {
    pub(crate) link: Arc<Link>,
    pub(crate) engine: Arc<SessionContext>,
    pub(crate) policy: Arc<Policy>,
    pub(crate) memory: Arc<Memory>,
    /// A page reads an uploaded file when it likes, so each stays until the session ends.
    pub(crate) uploads: Mutex<Vec<TempDir>>,
    pub(crate) senders: senders::Senders,
    /// `None` if the session uses the browser's own.
    pub(super) browser_context: Option<String>,
    pub(super) passage: Option<Box<dyn SessionEgress>>,
    /// What `latest_report` was when this connection began.
    pub(super) reported_until: f64,
}

impl Shared {
    pub(crate) fn visited_origins(&self) -> Vec<String> {
        lock(&self.memory.sites).iter().map(|site| site.origin().ascii_serialization()).collect()
    }

    /// Its own tabs, and those of the sessions that share its cookies and storage.
    pub(crate) fn tabs_on_profile(&self) -> Vec<Arc<CdpTab>> {
        let sessions =
            self.link.sessions().into_iter().filter(|session| session.shared.browser_context == self.browser_context);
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
        let Some(site) = Url::parse(origin).ok().filter(Url::has_host) else { return };
        let (mut sites, mut top_sites) = (lock(&self.memory.sites), lock(&self.memory.top_sites));
        if (is_top || self.link.traits.jar != Jar::Borrowed) && sites.len() < MAX_REMEMBERED_SITES {
            sites.insert(site.clone());
        }
        if is_top && sites.contains(&site) {
            top_sites.retain(|known| *known != site);
            top_sites.push(site);
        }
    }
}
