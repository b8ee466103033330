//! The terms on which sessions use a browser that is a person's.

use std::path::PathBuf;

/// How sessions share a browser with its user and with other programs' sessions.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Sharing {
    /// Where the browser is, in words that follow its name: "at http://127.0.0.1:9222".
    pub place: String,
    /// The most tabs that one session drives, popups and adopted tabs included.
    pub max_tabs: usize,
    /// Who looks after the browser.
    pub coordinator: Coordinator,
}

/// Who keeps programs off each other's tabs, gives the front back when a popup takes it, and keeps the
/// last tab from closing.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coordinator {
    /// The driver, with a folder for its state. Programs that use the same one see each other's claims on
    /// tabs, and a person's download that was redirected with a session's is saved there.
    Driver(Option<PathBuf>),
    /// The other end of the connection, as the relay does. It marks other programs' pages `claimed`,
    /// attaches to the popups of tabs that we opened, offers those of adopted tabs with `Target.targetCreated`,
    /// and redirects the downloads of only those adopted tabs that are named in `adoptedTargets`.
    Peer,
}

impl Sharing {
    /// Takes the fields in their order.
    pub fn new(place: String, max_tabs: usize, coordinator: Coordinator) -> Self {
        Self { place, max_tabs, coordinator }
    }
}
