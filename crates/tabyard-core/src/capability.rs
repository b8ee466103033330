//! What a backend can do, as data.

use std::collections::BTreeSet;

use crate::{ActionKind, Named};

named! {
    /// A family of actions, as reports show them.
    pub enum Feature {
        /// Listing, opening, switching and closing tabs.
        Tabs = "tabs",
        /// Loading pages and moving through history.
        Navigate = "navigate",
        /// Reading a page and its events.
        Inspect = "inspect",
        /// Pointer, keyboard and form input.
        Interact = "interact",
        /// Running scripts.
        Evaluate = "evaluate",
        /// Reading and writing cookies.
        Cookies = "cookies",
        /// Uploads and downloads.
        Files = "files",
        /// Clearing what sites stored.
        State = "state",
        /// Pictures and the viewport.
        Screenshot = "screenshot",
        /// Answering dialogs.
        Dialogs = "dialogs",
    }
}

named! {
    /// How much of a browser's traffic the [`Policy`](crate::Policy) sees.
    pub enum GuardDepth {
        /// Only the URLs that callers pass.
        GivenUrls = "given_urls",
        /// Also every document request: redirects, links, frames and popups.
        Documents = "documents",
    }
}

record! {
    /// What a backend can do. It decides the tool list and what `doctor` reports.
    pub struct Capabilities {
        /// The actions that it serves. Any other is refused before it reaches the backend.
        actions: BTreeSet<ActionKind>,
    }
    with {
        /// Whether each session has cookies of its own.
        isolated_cookies: bool = false,
        /// How far the policy reaches.
        guard: GuardDepth = GuardDepth::GivenUrls,
    }
}

impl Capabilities {
    /// Capabilities for these actions.
    pub fn of(actions: impl IntoIterator<Item = ActionKind>) -> Self {
        Self::new(actions.into_iter().collect())
    }

    /// Whether the backend serves this action.
    pub fn supports(&self, kind: ActionKind) -> bool {
        self.actions.contains(&kind)
    }

    /// The families of which it serves at least one action.
    pub fn features(&self) -> Vec<Feature> {
        let served = |feature: &Feature| self.actions.iter().any(|kind| kind.feature() == *feature);
        Feature::ALL.iter().copied().filter(served).collect()
    }
}
