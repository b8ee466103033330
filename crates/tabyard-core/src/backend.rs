//! What a backend implements, and what it is handed.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::Instant;

use crate::event::{EventFilter, Events};
use crate::idle::IdleClock;
use crate::{
    Action, Capabilities, Error, ErrorCode, Kept, Outcome, Policy, Ref, Result, Scope, Secret, SessionSecrets, TabId,
};

/// A place where browsers come from.
///
/// The URL policy, deadlines, redaction and session lifetimes are applied by
/// [`Browser`](crate::Browser), so a backend implements none of them.
#[async_trait]
pub trait BrowserBackend: Send + Sync + 'static {
    /// The id that messages name it by.
    fn id(&self) -> &str;

    /// What its sessions can do.
    fn capabilities(&self) -> Capabilities;

    /// Whether [`open`](Self::open) is likely to work. Starts no browser, installs nothing and
    /// spends nothing.
    async fn probe(&self) -> Readiness;

    /// Begins what must be under way before the first session, such as listening for a browser that
    /// dials in. The [`Registry`](crate::Registry) calls it on the backend that it has selected.
    async fn prepare(&self) -> Result<()> {
        Ok(())
    }

    /// Starts a session. The future runs to its end even if the caller gives up, so it must bound
    /// its own waiting.
    async fn open(&self, spec: SessionSpec) -> Result<Box<dyn BrowserSession>>;

    /// The browsers that this machine's processes hold at a service, which outlive a killed process.
    async fn rentals(&self) -> Result<Vec<Rental>> {
        Ok(Vec::new())
    }

    /// Releases the rentals whose process has ended, and says how each went.
    async fn sweep(&self) -> Result<Vec<Swept>> {
        Ok(Vec::new())
    }
}

#[async_trait]
impl<B: BrowserBackend + ?Sized> BrowserBackend for Arc<B> {
    fn id(&self) -> &str {
        B::id(self)
    }

    fn capabilities(&self) -> Capabilities {
        B::capabilities(self)
    }

    async fn probe(&self) -> Readiness {
        B::probe(self).await
    }

    async fn prepare(&self) -> Result<()> {
        B::prepare(self).await
    }

    async fn open(&self, spec: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        B::open(self, spec).await
    }

    async fn rentals(&self) -> Result<Vec<Rental>> {
        B::rentals(self).await
    }

    async fn sweep(&self) -> Result<Vec<Swept>> {
        B::sweep(self).await
    }
}

record! {
    /// A browser that is held at a service.
    pub struct Rental {
        /// The backend's id.
        provider: String,
        /// The service's id for it.
        id: String,
        /// The name of the session that it was rented for.
        session: String,
    } with {
        /// Whether the process that rented it has ended.
        abandoned: bool = false,
        /// Where a person can watch and control it. Never show this to a model.
        #[serde(serialize_with = "Secret::serialize_optional")]
        live_view: Option<Secret> = None,
        /// Why its record cannot be read. Its `id` is then the record's name.
        damage: Option<Error> = None,
    }
}

record! {
    /// What a sweep did about an abandoned rental.
    pub struct Swept {
        /// The rental.
        rental: Rental,
        /// Why it could not be released. The next sweep tries again.
        failure: Option<Error>,
    }
}

/// One scope's tabs in one browser.
///
/// A session is dropped without [`close`](Self::close) when the runtime shuts down, so `Drop` should
/// release what would otherwise outlive the process.
#[async_trait]
pub trait BrowserSession: Send + Sync {
    /// Carries out one action. Calls may overlap, and the future may be dropped at any point.
    async fn perform(&self, request: Request) -> Result<Outcome>;

    /// What the session's pages report from now on.
    fn subscribe(&self, _filter: EventFilter) -> Events {
        Events::none()
    }

    /// Resolves if the browser goes away by itself, with an [`Error::lost`] that says how. It is
    /// polled from the session's opening to its close.
    async fn lost(&self) -> Error {
        std::future::pending().await
    }

    /// Where a person can watch and control the browser, if the backend has such a page.
    async fn live_view(&self) -> Result<Option<Secret>> {
        Ok(None)
    }

    /// Releases a browser that is idle or lost, in place of [`close`](Self::close). The session goes on: put into
    /// [`SessionSpec::kept`] what its next browser should get back.
    async fn suspend(&self) -> Result<()> {
        self.close().await
    }

    /// Releases what [`BrowserBackend::open`] and later actions acquired, and nothing else.
    async fn close(&self) -> Result<()>;
}

#[async_trait]
impl<S: BrowserSession + ?Sized> BrowserSession for Arc<S> {
    async fn perform(&self, request: Request) -> Result<Outcome> {
        S::perform(self, request).await
    }

    fn subscribe(&self, filter: EventFilter) -> Events {
        S::subscribe(self, filter)
    }

    async fn lost(&self) -> Error {
        S::lost(self).await
    }

    async fn live_view(&self) -> Result<Option<Secret>> {
        S::live_view(self).await
    }

    async fn suspend(&self) -> Result<()> {
        S::suspend(self).await
    }

    async fn close(&self) -> Result<()> {
        S::close(self).await
    }
}

/// An action that has passed the capability check and the policy. Only [`Browser`](crate::Browser)
/// can make one.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// The tab to act on, if not the active one.
    pub tab: Option<TabId>,
    /// When to give up and say why. The call is cut off shortly after.
    pub deadline: Instant,
    /// What to do.
    pub action: Action,
    /// How to do it.
    pub options: crate::CallOptions,
}

named! {
    /// What happens when a page opens a dialog.
    pub enum DialogPolicy {
        /// It stays open until answered, or for 300 seconds.
        MustRespond = "must_respond",
        /// It is dismissed at once.
        AutoDismiss = "auto_dismiss",
        /// It is accepted at once.
        AutoAccept = "auto_accept",
    }
}

/// The session that a backend is asked to open.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SessionSpec {
    /// Whose it is.
    pub scope: Scope,
    /// Where it may go, for backends that see more than the URLs that callers pass.
    pub policy: Arc<Policy>,
    /// How to treat dialogs.
    pub dialogs: DialogPolicy,
    /// The source of its refs.
    pub refs: RefCounter,
    /// What must stay out of its replies. A backend adds what it finds in sensitive fields.
    pub secrets: SessionSecrets,
    /// What its last browser has left for this one.
    pub kept: Kept,
    pub(crate) idle_clock: Arc<IdleClock>,
    pub(crate) idle_timeout: Option<Duration>,
    /// When the call that needs it gives up. Waiting for a free browser should end by then.
    pub deadline: Instant,
}

/// Hands out refs. It outlives any one browser, so a ref from before a restart names nothing after.
#[derive(Debug, Clone, Default)]
pub struct RefCounter(Arc<AtomicU64>);

impl RefCounter {
    /// A ref that this session has never used.
    pub fn issue(&self) -> Ref {
        Ref::new(self.0.fetch_add(1, Ordering::Relaxed) + 1)
    }

    /// Refuses a ref that was never handed out.
    pub fn require_issued(&self, reference: Ref) -> Result<()> {
        if (1..=self.issued()).contains(&reference.number()) {
            return Ok(());
        }
        let message = format!("No snapshot of this session has had the ref @{reference}");
        Err(Error::new(ErrorCode::NotFound, message, "Take a snapshot and use a ref from it"))
    }

    /// How many refs have been handed out.
    #[doc(hidden)]
    pub fn issued(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    /// Counts this many as handed out, for a session whose refs another process issues too.
    #[doc(hidden)]
    pub fn catch_up(&self, issued: u64) {
        // The number comes from a peer, and must leave room to count on.
        self.0.fetch_max(issued.min(u64::MAX / 2), Ordering::Relaxed);
    }
}

/// The answer to [`BrowserBackend::probe`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Readiness {
    /// What was found.
    pub reason: String,
    /// What would make the backend ready. `None` when it is.
    pub fix: Option<String>,
}

impl Readiness {
    /// The backend can open sessions, for this reason.
    pub fn ready(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), fix: None }
    }

    /// Whether the backend can open sessions.
    pub fn is_ready(&self) -> bool {
        self.fix.is_none()
    }
}

/// Not ready, with the error that opening a session would give.
impl From<Error> for Readiness {
    fn from(error: Error) -> Self {
        Self { reason: error.message().to_owned(), fix: Some(error.hint().to_owned()) }
    }
}
