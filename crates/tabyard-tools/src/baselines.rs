//! Each tab's last snapshot, to compare the next one with.

use std::collections::VecDeque;
use std::sync::Mutex;

use tabyard_core::action::TakeSnapshot;
use tabyard_core::internal::lock;
use tabyard_core::{Scope, TabId};

/// Closed tabs are not announced here, so the least recently seen ones simply fall out.
const REMEMBERED: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Baselines(Mutex<VecDeque<(SnapshotKey, String)>>);

/// Snapshots can be compared only if they were taken of the same tab in the same way.
#[derive(Debug, PartialEq)]
pub(crate) struct SnapshotKey {
    pub(crate) scope: Scope,
    pub(crate) tab: Option<TabId>,
    pub(crate) options: TakeSnapshot,
}

impl Baselines {
    /// Keeps this snapshot and gives the one before it.
    pub(crate) fn exchange(&self, mut view: SnapshotKey, text: String) -> Option<String> {
        view.options.max_nodes = 0;
        let mut known = lock(&self.0);
        let previous = known.iter().position(|(each, _)| *each == view).and_then(|at| known.remove(at));
        known.truncate(REMEMBERED - 1);
        known.push_front((view, text));
        previous.map(|(_, text)| text)
    }
}
