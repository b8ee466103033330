//! The values that the columns of the action table can have.

use super::{Action, Glance, Navigate, OpenTab};

/// What an action may do to its tab.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ActionClass {
    /// It changes nothing.
    Reads,
    /// It uses the mouse or the keyboard, or changes the tab otherwise, and may set off anything.
    Handles,
    /// It may set off anything, and may wait for what another action does.
    Scripts,
    /// It replaces the page and waits for the new one itself.
    Navigates,
}

impl ActionClass {
    /// Whether a tab takes such actions only one at a time.
    pub fn is_exclusive(self) -> bool {
        matches!(self, Self::Handles | Self::Navigates)
    }

    /// Whether the action may start a navigation as a side effect, which the outcome must then report.
    pub fn may_move_the_tab(self) -> bool {
        matches!(self, Self::Handles | Self::Scripts)
    }
}

/// What an action does about a session that has no browser.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SessionUse {
    /// It opens or wakes the session, and fails if the browser was lost.
    Opens,
    /// It also replaces a browser that was lost.
    Restarts,
    /// It opens nothing, and gets an empty [`View`](super::View). Whoever drives must not notice it: it sends no
    /// progress event, takes no notice, and leaves the session idle.
    Watches,
}

/// Which side of the hybrid router an action goes to.
pub(crate) enum HybridRule {
    /// The side of its tab, or the local side if it is marked `local`.
    Tab(Action),
    /// The side of its URL, where it continues the tab.
    Navigation(Navigate),
    /// The side of its URL, where it opens a tab.
    NewTab(OpenTab),
    /// The side of each site that it names, or both if it names none.
    Storage(Action),
    BothSides(Action),
    /// Each side that has a browser now, and the other when it gets one.
    Lasting(Action),
    /// The side of the tab that it names, or both if it names none.
    TabOrBoth(Action),
    /// The side of the tab that it names, or else the side that has a dialog open.
    Dialog(Action),
    /// Both sides for the list of tabs, and the shown tab's side for the picture.
    Glance(Glance),
}

/// Whether an action runs in a tab whose fields hold a filled secret.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AfterFill {
    Open,
    /// It could read the secret.
    Locked,
}
