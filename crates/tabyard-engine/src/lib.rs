//! Carries out tabyard's actions in a tab: locating, waiting, delivering, verifying and settling.
//!
//! An adapter translates for one protocol. For each tab it implements [`Protocol`], and applies what the
//! browser reports to the tab's [`TabState`] as [`TabEvent`]s. An [`ActionRun`] does the rest. A
//! [`SessionRun`] picks the tab and serves the actions on a whole session, given a [`SessionProtocol`].
//!
//! ```
//! use tabyard_core::{Outcome, Request, Result};
//! use tabyard_engine::{ActionRun, Protocol};
//!
//! /// A session's `perform`, once it has picked the tab.
//! async fn perform(tab: &dyn Protocol, request: Request) -> Result<Outcome> {
//!     Ok(ActionRun::new(tab, request.deadline).with_options(request.options).perform(request.action).await?)
//! }
//! ```

mod action;
mod aliases;
mod clipboard;
mod devices;
mod document;
mod downloads;
mod fault;
mod input;
mod matches;
mod network;
mod progress;
mod protocol;
mod refs;
mod roster;
mod scripts;
mod session;
mod sleep;
mod tab;

pub use action::{ActionRun, EMPTY_PAGE_PATH, Reach};
pub use aliases::Aliases;
pub use devices::{DeviceProfile, DeviceSystem, Throttle, default_viewport, inches_of};
pub use document::{Document, DocumentId, Frame};
pub use downloads::{Download, DownloadStage, Downloads};
pub use fault::{Attempt, Fault, Rejection};
pub use input::{
    CommandInput, DragStage, EventInput, Input, KeyInput, MouseInput, PointerCommand, PointerResult, Sent,
};
pub use network::{
    Guard, GuardedRequest, Held, HttpLogins, LONGEST_BODY, Login, MediaTypes, MockRules, MockedRequest, MockedResponse,
    Purpose, RequestLog, Sender, Traffic, Verdict, readable_body,
};
pub use protocol::{Abilities, BodyOf, Capture, Clip, Departure, History, Protocol, StoredPage, Topic};
pub use roster::Roster;
pub use scripts::runnable_form;
pub use session::{
    ConnectionPool, Profile, SessionContext, SessionList, SessionMemory, SessionProtocol, SessionRun, SessionState,
    SiteData, StoredCookie, VisitedSites, has_expired, permissions_of,
};
pub use sleep::{SavedTab, SavedTabs, TabRestored, words_of_waking};
pub use tab::{
    Body, ChallengeAnswer, Commit, DialogOpening, Health, Initiator, Navigation, PageRequest, ResponseHead, ShownPage,
    Status, TabEvent, TabOwnership, TabState, shown_url,
};

/// Runs its closure when dropped, which includes the cancelling of a call.
pub struct OnDrop<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

impl<F: FnMut()> std::fmt::Debug for OnDrop<F> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("OnDrop")
    }
}
