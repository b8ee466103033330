//! Keeping the caller's scripts and secrets apart: no script runs near a secret, and no secret is filled near one.

use serde::Deserialize;
use tabyard_core::{Error, ErrorCode, Provenance, Result, Secret, SessionSecrets, TabId};

use crate::ElementId;

/// What a script could learn in one document.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Exposure {
    /// The document's origin, which is `null` if it shares that with no other.
    pub origin: String,
    /// Its frames.
    pub frames: Vec<ElementId>,
    holds_secret: bool,
    /// Those that last as long as the document.
    addresses: Secret,
    earlier_addresses: Secret,
}

impl Exposure {
    /// Whether a secret is in the tab's history or the document's list of requests, which can both be cleared.
    pub fn has_secret_in_history(&self, secrets: &SessionSecrets) -> bool {
        secrets.are_in(self.earlier_addresses.expose(), Provenance::Found)
    }

    /// Refuses a script that could reach this document of this tab.
    pub fn require_no_secret(&self, secrets: &SessionSecrets, tab: &TabId) -> Result<()> {
        let (place, way_out) = if self.holds_secret {
            ("A sensitive field", "Submit the form, empty the field or leave the page")
        } else if secrets.are_in(self.addresses.expose(), Provenance::Found) {
            ("An address", "Navigate to another page")
        } else if self.has_secret_in_history(secrets) {
            ("The history", "Open a new tab, and close that one")
        } else {
            return Ok(());
        };
        let message = format!("{place} in targetId={tab} holds a secret, so its site takes no scripts or raw commands");
        Err(Error::new(ErrorCode::Blocked, message, format!("{way_out} first. Snapshots and actions still work")))
    }
}

/// Whether a page at this address has its text from a script, which may have been the caller's.
pub fn is_made_by_script(address: &str) -> bool {
    address.starts_with("blob:") || address.starts_with("filesystem:")
}

/// Why a secret may not be filled in: a script of the caller's may still be running where it would see it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Watcher {
    /// One has run in this page.
    ThisPage,
    /// One has run in the same site in this other tab, or in one that it could reach.
    OtherTab(TabId),
    /// Something was done in this tab that outlasts its pages.
    ThisTab,
}

impl From<Watcher> for Error {
    fn from(watcher: Watcher) -> Self {
        let (place, way_out) = match watcher {
            Watcher::ThisPage => {
                ("this page".to_owned(), "Load it again with browser_navigate, without any #fragment".to_owned())
            }
            Watcher::OtherTab(id) => (format!("targetId={id}"), "Close that tab".to_owned()),
            Watcher::ThisTab => ("this tab".to_owned(), "Open the page in a new tab and close this one".to_owned()),
        };
        let message =
            format!("A script or raw command of yours may still be watching from {place}, so no secret was filled");
        Self::new(ErrorCode::Blocked, message, format!("{way_out}, run no script there, and call again"))
    }
}
