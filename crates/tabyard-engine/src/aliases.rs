//! A tab keeps its id when its session wakes, although the browser gives the new tab another.

use std::sync::Mutex;

use tabyard_core::internal::lock;
use tabyard_core::{Error, Outcome, Output, TabId};

/// Each tab's id as callers know it, and as the browser does.
#[derive(Debug, Default)]
pub struct Aliases(Mutex<Vec<(TabId, TabId)>>);

impl Aliases {
    /// Notes that a new tab stands for one that callers know.
    pub fn add(&self, known: TabId, actual: TabId) {
        lock(&self.0).push((known, actual));
    }

    /// Forgets them all.
    pub fn clear(&self) {
        lock(&self.0).clear();
    }

    /// The browser's id for a tab that a caller names.
    pub fn actual(&self, id: TabId) -> TabId {
        lock(&self.0).iter().find(|(known, _)| *known == id).map_or(id, |(_, actual)| actual.clone())
    }

    /// The id that callers know for one of the browser's tabs.
    pub fn known(&self, id: &TabId) -> TabId {
        lock(&self.0).iter().find(|(_, actual)| actual == id).map_or(id, |(known, _)| known).clone()
    }

    fn in_text(&self, text: &str) -> String {
        lock(&self.0)
            .iter()
            .fold(text.to_owned(), |text, (known, actual)| text.replace(actual.as_str(), known.as_str()))
    }

    /// The error with the ids that callers know.
    pub fn in_error(&self, error: Error) -> Error {
        error.map_text(|text| self.in_text(text))
    }

    /// The outcome with the ids that callers know.
    pub fn in_outcome(&self, mut outcome: Outcome) -> Outcome {
        let listed = match &mut outcome.value {
            Output::Tabs(tabs) => tabs.as_mut_slice(),
            Output::View(view) => &mut view.tabs,
            _ => &mut [],
        };
        let ids = listed.iter_mut().map(|tab| &mut tab.id).chain(&mut outcome.tab);
        ids.for_each(|id| *id = self.known(id));
        outcome.notices.iter_mut().for_each(|notice| *notice = self.in_text(notice));
        outcome
    }
}
