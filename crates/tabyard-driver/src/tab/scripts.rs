//! Where a script of the caller's may still be running.
//!
//! A script can leave listeners in its document, and in any other of its origin whose window it can get: one in a
//! frame, or in a tab of the same family.

use std::collections::BTreeSet;

use tabyard_page::Watcher;

use super::Tab;

#[derive(Default)]
pub(super) struct Scripted {
    /// The origins whose documents in this tab may hold such a script now.
    origins: BTreeSet<String>,
    /// The same for the pages that the back/forward cache may bring back.
    earlier: BTreeSet<String>,
    /// Whether a raw command may have left something for every later document, such as a script or a breakpoint.
    is_lasting: bool,
}

impl Tab {
    pub(crate) fn note_script(&self, origins: &[&str], is_lasting: bool) {
        let note = |tab: &Self| {
            tab.update(|state| {
                state.scripted.origins.extend(origins.iter().map(|origin| (*origin).to_owned()));
                state.scripted.is_lasting |= is_lasting;
            });
        };
        note(self);
        self.relatives().iter().for_each(|tab| note(tab));
    }

    /// A new page is free of scripts, but for those that a relative can put there.
    pub(super) fn inherit_scripts(&self, is_from_cache: bool) {
        let (mut origins, mut is_lasting) = (BTreeSet::new(), false);
        for tab in self.relatives() {
            tab.read(|state| {
                origins.extend(state.scripted.origins.iter().cloned());
                is_lasting |= state.scripted.is_lasting;
            });
        }
        self.update(|state| {
            let scripted = &mut state.scripted;
            scripted.earlier.append(&mut scripted.origins);
            origins.extend(scripted.earlier.iter().filter(|_| is_from_cache).cloned());
            (scripted.origins, scripted.is_lasting) = (origins, scripted.is_lasting | is_lasting);
        });
    }

    /// What could see a secret that is filled into this tab at this origin.
    pub(crate) fn watcher(&self, origin: &str) -> Option<Watcher> {
        let is_scripted = |tab: &Self| tab.read(|state| state.scripted.origins.contains(origin));
        let mut others = self.shared.tabs_on_profile().into_iter().filter(|tab| tab.id != self.id);
        match others.find(|tab| is_scripted(tab)) {
            _ if self.read(|state| state.scripted.is_lasting) => Some(Watcher::ThisTab),
            Some(other) => Some(Watcher::OtherTab(other.id.clone())),
            None => is_scripted(self).then_some(Watcher::ThisPage),
        }
    }
}
