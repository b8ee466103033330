//! What the browser's events have said about a tab so far.

use std::collections::HashSet;

use serde_json::Value;
use tabyard_core::action::WaitUntil;
use tabyard_core::outcome::Dialog;
use tabyard_core::policy::Route;
use tabyard_core::{Effect, Error};
use tokio::time::Instant;

use super::network::Fetching;
use super::scripts::Scripted;
use crate::document::BackendNode;

/// A reply lists no more effects than this; the event log has the rest.
const MAX_UNREPORTED_EFFECTS: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Health {
    Alive,
    Crashed,
    Closed,
}

/// The top frame's way to its next document.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Navigation {
    None,
    /// The page has asked for one, and may still think better of it.
    Requested,
    /// The browser is on it. Until it ends, the page answers no command.
    InFlight,
}

/// The top frame's present document.
pub(crate) struct Loaded {
    pub(crate) loader: String,
    pub(crate) stage: WaitUntil,
    pub(crate) since: Instant,
    /// The address that an error page stands in for.
    pub(crate) unreachable: Option<String>,
    /// Its HTTP status, where the page itself cannot tell.
    pub(crate) status: Option<u16>,
    /// Whether it has had a click, a key or the like.
    pub(crate) has_input: bool,
    /// Whether a navigation away from it has run out of time.
    pub(crate) was_not_left: bool,
    /// Since when attempts to make it answer have failed.
    pub(super) hung_since: Option<Instant>,
}

impl Loaded {
    pub(crate) fn committed(loader: String) -> Self {
        Self {
            loader,
            stage: WaitUntil::Commit,
            since: Instant::now(),
            unreachable: None,
            status: None,
            has_input: false,
            was_not_left: false,
            hung_since: None,
        }
    }
}

pub(crate) struct FileChooser {
    pub(crate) frame: String,
    pub(crate) input: BackendNode,
}

/// What has happened since the latest action began.
#[derive(Default)]
pub(crate) struct Recent {
    /// Whether it is a click, key or the like, and no failed request has been put down to it yet.
    pub(crate) is_input: bool,
    /// Whether the top frame has requested a document.
    pub(crate) requested: bool,
    pub(crate) downloading: bool,
    /// Documents committed in the top frame.
    pub(crate) commits: u32,
    /// Changes of address within a document.
    pub(crate) moves: u32,
    /// Addresses of the windows that the page has asked for.
    pub(crate) popups_announced: Vec<String>,
    pub(crate) popups_arrived: usize,
    /// Whether one of them is a link's that was clicked with a modifier key.
    pub(crate) has_link_for_new_tab: bool,
    pub(crate) loading_frames: HashSet<String>,
    pub(crate) blocked: Option<Error>,
    pub(crate) chooser: Option<FileChooser>,
    /// What a native drag carries.
    pub(crate) drag: Option<Value>,
}

pub(crate) struct State {
    pub(crate) health: Health,
    pub(crate) url: String,
    pub(crate) loaded: Loaded,
    pub(crate) navigation: Navigation,
    pub(super) fetching: Fetching,
    /// The latest navigation's route. It holds for redirects of any kind until the next action.
    pub(crate) route: Route,
    pub(crate) dialog: Option<Dialog>,
    pub(crate) recent: Recent,
    /// How many actions that may open a popup are under way.
    pub(crate) actions: usize,
    /// Whether it is a popup in a shared browser that has yet to be put in its place.
    pub(crate) is_arriving: bool,
    /// The address of the top frame's latest POST, unless it has asked for that address in another way since.
    pub(super) posted: Option<String>,
    /// Whether its requests for pages are answered here, with nothing.
    pub(crate) gets_empty_pages: bool,
    pub(super) scripted: Scripted,
    /// Whether a public page has opened it.
    pub(super) is_public_popup: bool,
    /// Whether it has told of a page since it was attached.
    pub(crate) has_page: bool,
    /// The origin of a page that the policy has yet to judge, empty if that is not known yet.
    pub(crate) unvetted: Option<String>,
    /// Effects wait here for the next reply, so that a late one is still told.
    unreported: Vec<Effect>,
}

impl State {
    pub(super) fn new(url: String) -> Self {
        Self {
            health: Health::Alive,
            url,
            loaded: Loaded::committed(String::new()),
            navigation: Navigation::None,
            fetching: Fetching::default(),
            route: Route::Auto,
            dialog: None,
            recent: Recent::default(),
            actions: 0,
            is_arriving: false,
            posted: None,
            gets_empty_pages: false,
            scripted: Scripted::default(),
            is_public_popup: false,
            has_page: false,
            unvetted: None,
            unreported: Vec::new(),
        }
    }

    pub(crate) fn report(&mut self, effect: Effect) {
        if self.unreported.len() < MAX_UNREPORTED_EFFECTS {
            self.unreported.push(effect);
        }
    }

    /// Takes back an effect that a reply tells of in another way.
    pub(crate) fn withdraw(&mut self, effect: &Effect) {
        if let Some(at) = self.unreported.iter().rposition(|unreported| unreported == effect) {
            self.unreported.remove(at);
        }
    }

    pub(crate) fn take_effects(&mut self) -> Vec<Effect> {
        let mut effects = std::mem::take(&mut self.unreported);
        effects.extend(self.recent.blocked.take().map(Effect::Blocked));
        effects
    }

    /// Whether its page is the answer to a POST.
    pub(crate) fn was_posted(&self) -> bool {
        self.posted.as_deref() == self.url.split('#').next()
    }

    /// Whether the document that the latest action began in is going or gone.
    pub(crate) fn is_leaving(&self) -> bool {
        self.navigation == Navigation::InFlight || self.recent.commits > 0
    }
}
