//! Where browsers that speak CDP differ. The rest of the driver does not ask which one it has.

mod chromium;
mod lightpanda;
mod preload;
mod unseen;

pub(crate) use chromium::Chromium;
pub(crate) use lightpanda::Lightpanda;
use serde_json::Value;
use tabyard_core::{Action, ActionKind, Detail, async_trait};
use tabyard_engine::{Abilities, Attempt};

use crate::cdp::{Channel, Event};
use crate::realm::{Library, Realm};
use crate::session::Session;
use crate::tab::{CdpTab, HeldRequest, Verdict};

/// One browser's way of speaking CDP. A method with a body is a step that only some browsers need.
#[async_trait]
pub(crate) trait Dialect: Sync {
    /// The parts of actions that it cannot serve.
    fn lacks(&self) -> &'static [Detail];

    /// The actions that it cannot serve, beside those that need a part which it lacks.
    fn unserved(&self) -> &'static [ActionKind] {
        &[]
    }

    /// Takes away the abilities that it does not have.
    fn limit(&self, _abilities: &mut Abilities) {}

    /// Whether what comes from its cache has passed the session's gate.
    fn cache_passes_gate(&self) -> bool;

    /// Its words for a failed request, with the gate's cause in place of a proxy's failure.
    fn name_cause(&self, words: &str, cause: &str) -> String;

    /// Follows the browser's first answer.
    fn on_connected(&self, _browser: &Channel) {}

    /// Follows the setting up of a session.
    async fn on_session_opened(&self, _session: &Session) -> Attempt<()> {
        Ok(())
    }

    /// Follows a session's making of a tab.
    async fn on_tab_created(&self, _session: &Session) -> Attempt<()> {
        Ok(())
    }

    /// Precedes the first page of a tab that has been attached.
    fn on_tab_attached(&self, _tab: &CdpTab) {}

    /// Refuses an action that the browser would not answer just now.
    fn require_ready(&self, _session: &Session, _action: &Action) -> Attempt<()> {
        Ok(())
    }

    /// Takes a tab's event that means something else here. Says whether the event needs no further handling.
    fn take_event(&self, _tab: &CdpTab, _event: &Event<'_>) -> bool {
        false
    }

    /// The pattern of the responses that a tab holds, to see the type of a download.
    fn response_pattern(&self) -> Option<Value> {
        None
    }

    /// Decides on a held request, or gives `None` to pass it on.
    fn intercept(&self, _tab: &CdpTab, _request: &HeldRequest) -> Option<Verdict> {
        None
    }

    /// Makes the document's instance of the page library. `isolated` is the context of our own world there.
    async fn load_library(&self, realm: &Realm, isolated: i64) -> Attempt<Library>;

    /// As [`Protocol::reveal`](tabyard_engine::Protocol::reveal).
    async fn reveal(&self, _realm: &Realm) -> Attempt<bool> {
        Ok(false)
    }

    /// Resolves once a page that does not answer may be told to end its script.
    async fn until_interruptible(&self, _tab: &CdpTab) {}

    /// As [`Protocol::navigation_lapsed`](tabyard_engine::Protocol::navigation_lapsed).
    async fn navigation_lapsed(&self, _tab: &CdpTab) {
        std::future::pending().await
    }

    /// Clears what the session's sites have stored. Gives what the reply must say of that.
    async fn clear_storage(&self, session: &Session) -> Attempt<Option<&'static str>>;
}
