//! What the events have said about a tab so far.

use std::collections::{HashSet, VecDeque};
use std::fmt;
use std::sync::Arc;

use serde_json::Value;
use tabyard_core::action::WaitUntil;
use tabyard_core::outcome::Dialog;
use tabyard_core::policy::{Origin, Route};
use tabyard_core::{Effect, Error};
use tokio::time::Instant;

use super::Cause;
use super::requests::{PageRequest, Requests};
use super::scripts::Scripted;

/// A reply lists no more effects than this. The event log has the rest.
const MAX_UNREPORTED_EFFECTS: usize = 20;

/// Whether a tab can still be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Health {
    /// It takes any action.
    Alive,
    /// Only a navigation brings it back.
    Crashed,
    /// It is gone.
    Closed,
}

/// The top frame's way to its next document.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Navigation {
    /// No navigation is under way.
    None,
    /// The page has asked for a navigation, and may still cancel it.
    Requested,
    /// The browser has started a navigation. Until it ends, the page answers no call.
    InFlight,
}

/// The top frame's present document.
#[derive(Debug)]
pub struct ShownPage {
    /// False for the blank document that a tab begins with.
    pub is_committed: bool,
    /// How far it has loaded.
    pub stage: WaitUntil,
    /// The address that an error page stands in for.
    pub unreachable: Option<String>,
    /// Whether it has had a click, a key or the like.
    pub has_input: bool,
    /// Whether a navigation away from it has run out of time.
    pub was_not_left: bool,
    /// When it was committed.
    pub since: Instant,
    /// Its HTTP status, for a browser whose pages cannot tell.
    pub(crate) http_status: Option<u16>,
}

impl ShownPage {
    pub(super) fn new(is_committed: bool) -> Self {
        let (stage, since) = (WaitUntil::Commit, Instant::now());
        Self { is_committed, stage, since, unreachable: None, has_input: false, was_not_left: false, http_status: None }
    }
}

/// What has happened since the latest action began.
#[derive(Default)]
pub(crate) struct Recent {
    /// Whether the top frame has requested a document.
    pub(crate) has_requested_page: bool,
    pub(crate) is_downloading: bool,
    /// Documents committed in the top frame.
    pub(crate) commits: u32,
    /// Changes of address within a document.
    pub(crate) moves: u32,
    /// Addresses of the windows that the page has asked for.
    pub(crate) popups_announced: Vec<String>,
    pub(crate) popups_arrived: usize,
    /// Whether one of those is a link's that was clicked with a modifier key.
    pub(super) has_link_for_new_tab: bool,
    pub(crate) loading_frames: HashSet<String>,
    pub(crate) blocked: Option<Error>,
    /// What a native drag carries.
    pub(crate) drag: Option<Value>,
}

/// What the events have said about a tab so far.
pub struct Status {
    /// Whether it can still be used.
    pub health: Health,
    /// The top frame's address.
    pub url: String,
    /// The top frame's document.
    pub page: ShownPage,
    /// The top frame's way to the next one.
    pub navigation: Navigation,
    /// The latest navigation's route. It holds for redirects of any kind until the next action.
    pub route: Route,
    /// The dialog that blocks the page.
    pub dialog: Option<Dialog>,
    /// The latest origin that has refused this page, or one of its requests, for want of HTTP credentials.
    pub challenger: Option<Origin>,
    /// The origin whose challenge to the present page a reply has told of.
    pub(super) told_challenger: Option<Origin>,
    /// The latest requests whose challenge has been answered.
    pub(super) answered_challenges: VecDeque<String>,
    pub(crate) recent: Recent,
    pub(crate) requests: Requests,
    /// The latest action that may have set something off, unless a script has run since.
    pub(crate) cause: Option<Arc<Cause>>,
    /// Whether that action is still waiting for what it has caused.
    pub(crate) is_following: bool,
    /// How many downloads of the session had begun before the tab's latest action, if it has had one.
    pub(crate) downloads_before: Option<u64>,
    /// How many actions that may open a popup are under way.
    pub(super) actions: usize,
    /// The address of the top frame's latest POST, unless the frame has asked for that address in another way since.
    pub(super) posted: Option<String>,
    pub(super) scripted: Scripted,
    /// Effects wait here for the next reply, so that a late one is still told.
    unreported: Vec<Effect>,
}

impl Status {
    pub(super) fn new(url: String) -> Self {
        Self {
            health: Health::Alive,
            url,
            page: ShownPage::new(false),
            navigation: Navigation::None,
            route: Route::Auto,
            dialog: None,
            challenger: None,
            told_challenger: None,
            answered_challenges: VecDeque::new(),
            recent: Recent::default(),
            requests: Requests::default(),
            cause: None,
            is_following: false,
            downloads_before: None,
            actions: 0,
            posted: None,
            scripted: Scripted::default(),
            unreported: Vec::new(),
        }
    }

    /// Whether the document that the latest action began in is going or gone.
    pub fn is_leaving(&self) -> bool {
        self.navigation == Navigation::InFlight || self.recent.commits > 0
    }

    /// Whether the tab has arrived at another address or document since the latest action began.
    pub fn has_moved(&self) -> bool {
        self.recent.commits + self.recent.moves > 0
    }

    /// Whether the page has stopped answering for a reason that no waiting cures.
    pub fn is_interrupted(&self) -> bool {
        self.dialog.is_some() || self.health != Health::Alive
    }

    /// Whether the policy has refused the latest navigation, and no reply has told of that.
    pub fn is_blocked(&self) -> bool {
        self.recent.blocked.is_some()
    }

    /// The address of the next popup that the page has asked for.
    pub fn awaited_popup(&self) -> Option<&str> {
        self.recent.popups_announced.get(self.recent.popups_arrived).map(String::as_str)
    }

    /// Whether an action under way has clicked a link with a modifier key.
    pub fn is_opening_link_in_new_tab(&self) -> bool {
        self.actions > 0 && self.recent.has_link_for_new_tab
    }

    /// The record of a recent request.
    pub fn request(&self, id: &str) -> Option<&PageRequest> {
        self.requests.get(id)
    }

    /// Starts the record of what an action causes.
    pub(crate) fn begin_action(&mut self, cause: Option<Arc<Cause>>) {
        self.report_refusal();
        (self.recent, self.cause) = (Recent::default(), cause);
    }

    pub(crate) fn report(&mut self, effect: Effect) {
        if self.unreported.len() < MAX_UNREPORTED_EFFECTS {
            self.unreported.push(effect);
        }
    }

    /// Moves the refusal of an earlier navigation among the effects, so that it is not taken for the next one's.
    pub(super) fn report_refusal(&mut self) {
        self.recent.blocked.take().into_iter().for_each(|refusal| self.report(Effect::Blocked(refusal)));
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
}

impl fmt::Debug for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Status").field("health", &self.health).finish_non_exhaustive()
    }
}
