//! Where a script of the caller's may still be running.
//!
//! A script can leave listeners in its document, and in any other of its origin whose window it can get: one in a
//! frame, or in a related tab.

use std::collections::BTreeSet;
use std::sync::Arc;

use tabyard_core::internal::lock;
use tabyard_core::{Error, ErrorCode, TabId};

use super::{Commit, Status, TabState};
use crate::Protocol;

#[derive(Default)]
pub(super) struct Scripted {
    /// The origins whose documents in this tab may hold such a script now.
    origins: BTreeSet<String>,
    /// The origins whose earlier pages may have held one, and may come back from the back/forward cache.
    earlier: BTreeSet<String>,
    /// The origins whose scripts a relative may have put here. A protocol that is polled hears of a new page late, so
    /// these hold for that too, even if the relative has gone by then.
    from_relatives: BTreeSet<String>,
    /// The origins whose next page in this tab a mock rule has written.
    arriving: BTreeSet<String>,
    /// Whether a raw command may have left something for every later document, such as a script or a breakpoint.
    is_lasting: bool,
}

/// Why a secret may not be filled in: a script of the caller's may still be running where it would see it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Watcher {
    /// A script has run in this page.
    ThisPage,
    /// A script has run in the same site in this other tab, or in one that it could reach.
    OtherTab(TabId),
    /// Something was done in this tab that outlasts its pages.
    ThisTab,
    /// A mock rule can give any page a script.
    Mocks,
}

impl From<Watcher> for Error {
    fn from(watcher: Watcher) -> Self {
        let (place, way_out) = match watcher {
            Watcher::ThisPage => ("this page".to_owned(), "Load it again with browser_navigate, without any #fragment"),
            Watcher::OtherTab(id) => (format!("targetId={id}"), "Close that tab"),
            Watcher::Mocks => ("a mock rule".to_owned(), "Clear the rules of browser_mock"),
            Watcher::ThisTab => ("this tab".to_owned(), "Open the page in a new tab and close this one"),
        };
        let message =
            format!("A script or raw command of yours may still be watching from {place}, so no secret was filled");
        Self::new(ErrorCode::Blocked, message, format!("{way_out}, run no script there, and call again"))
    }
}

impl Watcher {
    pub(crate) fn as_refusal_of_a_person(&self) -> Error {
        let way_out = match self {
            Self::ThisPage => "Reload the page, and type again",
            Self::OtherTab(_) => "Hand back, and have the agent close its other tabs",
            Self::Mocks => "Hand back, and have the agent clear its mock rules",
            Self::ThisTab => "Hand back, and have the agent open the page in a new tab",
        };
        Error::new(ErrorCode::Blocked, "A script of the agent's could read this field, so nothing was typed", way_out)
    }
}

impl Status {
    /// Whether the page has its text from a script, which may have been the caller's.
    pub(crate) fn is_made_by_script(&self) -> bool {
        is_made_by_script(&self.url)
    }
}

fn is_made_by_script(address: &str) -> bool {
    address.starts_with("blob:") || address.starts_with("filesystem:")
}

impl TabState {
    /// For a new tab: takes on the scripts that its relatives can put there. One that is `found_late` may have got
    /// them from a page that a relative has left since, and may have passed them back.
    pub fn inherit_scripts(&self, found_late: bool) {
        let (mut origins, mut is_lasting) = (BTreeSet::new(), false);
        for tab in self.relatives() {
            tab.state().read(|Status { scripted, .. }| {
                origins.extend(scripted.origins.iter().chain(scripted.earlier.iter().filter(|_| found_late)).cloned());
                is_lasting |= scripted.is_lasting;
            });
        }
        let origins: Vec<_> = origins.iter().map(String::as_str).collect();
        self.note_relatives_script(&origins, is_lasting);
        if found_late {
            self.note_script(&origins, is_lasting);
        }
    }

    /// A new page is free of scripts, but for those that a relative can put there.
    pub(super) fn reset_scripts(&self, Commit { url, origin, is_from_cache, .. }: &Commit) {
        let is_polled = self.protocol.upgrade().is_some_and(|protocol| protocol.abilities().is_polled);
        self.update(|Status { scripted, .. }| {
            scripted.earlier.append(&mut scripted.origins);
            scripted.origins.extend(std::mem::take(&mut scripted.from_relatives).into_iter().filter(|_| is_polled));
            scripted.origins.extend(scripted.earlier.iter().filter(|_| *is_from_cache).cloned());
        });
        self.inherit_scripts(false);
        if self.update(|status| std::mem::take(&mut status.scripted.arriving)).contains(origin) {
            self.note_script(&[origin], false);
        }
        if is_made_by_script(url) && lock(&self.session.memory.scripted_origins).contains(origin) {
            self.note_script(&[origin], false);
        }
    }

    /// Counts a mocked answer as a script of the caller's in the documents of these origins.
    pub(crate) fn note_mocked_answer(&self, origins: &[&str], is_next_page: bool) {
        let owned = || origins.iter().map(|origin| (*origin).to_owned());
        self.note_script(origins, false);
        lock(&self.session.memory.scripted_origins).extend(owned());
        self.update(|status| status.scripted.arriving.extend(owned().filter(|_| is_next_page)));
    }

    pub(crate) fn note_script(&self, origins: &[&str], is_lasting: bool) {
        self.note_own_script(origins, is_lasting);
        self.relatives().iter().for_each(|tab| tab.state().note_relatives_script(origins, is_lasting));
    }

    /// What could see a secret that is filled into this tab at this origin.
    pub(crate) fn watcher(&self, origin: &str) -> Option<Watcher> {
        let is_scripted = |tab: &Self| tab.read(|status| status.scripted.origins.contains(origin));
        let neighbours = self.protocol.upgrade().map(|protocol| protocol.neighbours()).unwrap_or_default();
        match neighbours.iter().map(|tab| tab.state()).find(|tab| is_scripted(tab)) {
            _ if self.read(|status| status.scripted.is_lasting) => Some(Watcher::ThisTab),
            Some(other) => Some(Watcher::OtherTab(other.id.clone())),
            None => is_scripted(self).then_some(Watcher::ThisPage),
        }
    }

    fn note_relatives_script(&self, origins: &[&str], is_lasting: bool) {
        self.note_own_script(origins, is_lasting);
        self.update(|status| status.scripted.from_relatives.extend(origins.iter().map(|origin| (*origin).to_owned())));
    }

    fn note_own_script(&self, origins: &[&str], is_lasting: bool) {
        self.update(|Status { scripted, .. }| {
            scripted.origins.extend(origins.iter().map(|origin| (*origin).to_owned()));
            scripted.is_lasting |= is_lasting;
        });
    }

    fn relatives(&self) -> Vec<Arc<dyn Protocol>> {
        self.protocol.upgrade().map(|protocol| protocol.relatives()).unwrap_or_default()
    }
}
