//! What the engine needs of an adapter, for one session.

use std::sync::Arc;

use serde_json::{Map, Value};
use tabyard_core::action::{Cookie, Emulation, ReadCdpEvents, TabScope};
use tabyard_core::{Action, Error, Outcome, TabId, async_trait, outcome};
use tokio::time::Instant;
use url::Url;

use super::{SessionRun, SessionState};
use crate::{Attempt, Fault, Protocol, Roster, Sent};

/// A cookie with all that its browser knows of it, in the protocol's own terms. Its `name`, `domain`, `path` and
/// `partitionKey` tell it from others.
pub type StoredCookie = Map<String, Value>;

/// One session, in the terms of any protocol. A method with a body is one that only some browsers need.
#[async_trait]
pub trait SessionProtocol: Sized + Send + Sync + 'static {
    /// One of its tabs.
    type Tab: Protocol;

    /// What the engine knows of it.
    fn state(&self) -> &SessionState;

    /// Lends out its list of tabs, which the adapter keeps in step with the browser.
    fn with_roster<T>(&self, work: impl FnOnce(&mut Roster<Self::Tab>) -> T) -> T;

    /// Whether it has been closed.
    fn has_ended(&self) -> bool;

    /// Whether its browser can still be reached.
    fn is_connected(&self) -> bool;

    /// Resolves with the reason once it cannot.
    async fn disconnected(&self) -> Error;

    /// Closes its tabs, and waits a limited time for them to go.
    async fn close(&self);

    /// The same without waiting, for a session that is dropped.
    fn abandon(&self);

    /// Precedes each action, and may refuse it.
    async fn prepare_for(&self, action: &Action) -> Attempt<()>;

    /// What the browser has for the next reply to say.
    fn take_notices(&self) -> Vec<String> {
        Vec::new()
    }

    /// Reads a tab's events as the protocol has sent them.
    async fn read_raw_events(
        &self,
        _tab: Option<&TabId>,
        _read: &ReadCdpEvents,
        _deadline: Instant,
    ) -> Attempt<Outcome> {
        Err(Fault::unsupported("read raw events", "Use another action"))
    }

    // Tabs

    /// Whether it can have a second tab.
    fn has_tabs(&self) -> bool {
        true
    }

    /// Opens a blank tab, which is in the roster by the time that this returns.
    async fn create_tab(&self) -> Attempt<Arc<Self::Tab>>;

    /// Precedes the closing of a tab.
    async fn prepare_to_close(&self, _tab: &Self::Tab) -> Attempt<()> {
        Ok(())
    }

    /// Closes a tab, or leaves it as it is if it was adopted.
    fn give_up(&self, tab: &Self::Tab) -> Sent;

    /// Brings a tab to the front, if that disturbs nobody.
    async fn raise(&self, tab: &Self::Tab) -> Attempt<()>;

    /// The id, address and title of each of these tabs that is still open.
    async fn describe(&self, tabs: &[Arc<Self::Tab>]) -> Attempt<Vec<outcome::Tab>>;

    /// The tabs that it may see.
    async fn list_tabs(&self, _scope: TabScope) -> Attempt<Vec<outcome::Tab>> {
        SessionRun::new(self).list_own_tabs().await
    }

    /// The error for a call that names a tab which the session does not have.
    async fn explain_missing(&self, id: &TabId) -> Fault;

    /// Takes over a person's tab that a call has named.
    async fn adopt(&self, id: &TabId) -> Attempt<Arc<Self::Tab>> {
        Err(self.explain_missing(id).await)
    }

    /// Fails if the tab has come to a page that the policy has not seen and forbids.
    async fn vet(&self, _tab: &Self::Tab) -> Attempt<()> {
        Ok(())
    }

    /// An action's error, with what the adapter knows of its cause.
    fn explain(&self, _tab: &Self::Tab, error: Error) -> Error {
        error
    }

    /// Precedes an action that does more than look, and so may need the focus or open a popup.
    async fn prepare_to_act(&self, tab: &Self::Tab);

    /// Resolves once a popup is where it is to stay.
    async fn placed(&self, _popup: &Self::Tab) {}

    // Cookies and storage

    /// Its cookies, or those that a request for this address would carry.
    async fn cookies(&self, url: Option<&Url>) -> Attempt<Vec<Cookie>>;

    /// Those that a [`Cookie`] describes in full, and how many others there are.
    async fn unpartitioned_cookies(&self) -> Attempt<(Vec<Cookie>, usize)> {
        Ok((self.cookies(None).await?, 0))
    }

    /// Says whether the browser has taken it.
    async fn set_cookie(&self, cookie: &Cookie) -> Attempt<bool>;

    /// All cookies, for another browser to be given.
    async fn copy_cookies(&self) -> Attempt<Vec<StoredCookie>>;

    /// Sets one that was copied.
    fn restore_cookie(&self, cookie: StoredCookie) -> Sent;

    /// Deletes its cookies.
    async fn clear_cookies(&self) -> Attempt<()>;

    /// Clears what its sites have stored. Gives what the reply must say of that.
    async fn clear_storage(&self) -> Attempt<Option<&'static str>>;

    // Emulation and mock rules

    /// What a reply must say where the browser cannot follow these changes in full.
    fn limits_of(&self, changes: &Emulation) -> Vec<String>;

    /// Has a tab follow a change to what the session emulates.
    fn emulate_in(&self, tab: &Self::Tab, before: &Emulation) -> Sent;

    /// The same for what the browser keeps for the whole session.
    async fn emulate_instead_of(&self, before: &Emulation) -> Attempt<()>;

    /// Follows a change to its mock rules or added headers.
    async fn renew_interception(&self);
}
