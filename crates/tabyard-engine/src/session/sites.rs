//! The sites whose storage is a session's to copy and to clear.

use std::collections::BTreeSet;
use std::sync::Mutex;

use tabyard_core::internal::lock;
use url::Url;

const MOST_REMEMBERED: usize = 10_000;

/// The origins that a session's tabs and frames have shown.
#[derive(Debug, Default)]
pub struct VisitedSites(Mutex<Sites>);

#[derive(Debug, Default)]
struct Sites {
    all: BTreeSet<Url>,
    /// Those that a tab has shown, the latest last.
    top: Vec<Url>,
}

impl VisitedSites {
    /// Notes the origin of a document.
    pub fn add(&self, origin: &str, is_top: bool) {
        let Some(site) = Url::parse(origin).ok().filter(Url::has_host) else { return };
        let Sites { all, top } = &mut *lock(&self.0);
        if all.len() < MOST_REMEMBERED {
            all.insert(site.clone());
        }
        if is_top && all.contains(&site) {
            top.retain(|known| *known != site);
            top.push(site);
        }
    }

    /// All of them.
    pub fn all(&self) -> Vec<Url> {
        lock(&self.0).all.iter().cloned().collect()
    }

    pub(super) fn of_tabs(&self) -> Vec<Url> {
        lock(&self.0).top.clone()
    }
}
