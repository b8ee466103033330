//! The hybrid router: private addresses in one backend, public ones in another, as one session.

mod call;
mod lasting;
mod session;
mod storage;
mod tabs;

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;

use crate::config::Setting;
use crate::policy::{ClosedReason, Network};
use crate::{BrowserBackend, BrowserSession, Capabilities, Error, Readiness, Rental, Result, SessionSpec, Swept};

pub(crate) const ID: &str = "hybrid";

pub(crate) static LOCAL_BACKEND: Setting<String> =
    Setting::new("hybrid.local_backend", "The backend for private addresses, `data:` and `file:`.")
        .env(&["TABYARD_HYBRID_LOCAL_BACKEND"])
        .default_value("local");

pub(crate) static PUBLIC_BACKEND: Setting<String> =
    Setting::new("hybrid.public_backend", "The backend for public addresses. Required.")
        .env(&["TABYARD_HYBRID_PUBLIC_BACKEND"]);

pub(crate) static AUTO_LOCAL: Setting<bool> = Setting::new(
    "auto_local_for_private_urls",
    "Beside a hosted provider, is short for `hybrid` with that provider as its public backend.",
)
.env(&["TABYARD_AUTO_LOCAL_FOR_PRIVATE_URLS"])
.default_value("false");

crate::register_settings!(AUTO_LOCAL, LOCAL_BACKEND, PUBLIC_BACKEND);

/// Sends private URLs to one backend and public ones to another. Each opens when first needed, and
/// later calls follow their tab.
pub struct Hybrid {
    local: Arc<dyn BrowserBackend>,
    public: Arc<dyn BrowserBackend>,
    routing: Routing,
}

/// What sends a page to the local side, besides an action's `local`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Routing {
    /// A private address.
    ByAddress,
    /// Nothing. The router stands in for its public side, which keeps its id and its rules.
    OnRequest(Option<ClosedReason>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Side {
    Local,
    Public,
}

impl Side {
    const BOTH: [Self; 2] = [Self::Local, Self::Public];

    fn other(self) -> Self {
        if self == Self::Local { Self::Public } else { Self::Local }
    }
}

impl Hybrid {
    /// A router between these two. The local one may not be hosted, and neither may be a router.
    pub fn new(local: impl BrowserBackend, public: impl BrowserBackend) -> Result<Self> {
        if [local.id(), public.id()].contains(&ID) {
            return Err(Error::invalid("`hybrid` cannot be a side of `hybrid`", "Name two other backends"));
        }
        if local.capabilities().hosted {
            return Err(Error::invalid(
                format!("`hybrid.local_backend` cannot be `{}`, whose browsers run elsewhere", local.id()),
                "Name one on this machine, such as `local`",
            ));
        }
        Ok(Self { local: Arc::new(local), public: Arc::new(public), routing: Routing::ByAddress })
    }

    /// A hosted backend as it is by itself, with a local one beside it for actions marked `local`.
    pub(crate) fn on_request(
        local: Arc<dyn BrowserBackend>,
        public: Arc<dyn BrowserBackend>,
        network: Network,
    ) -> Self {
        Self { local, public, routing: Routing::OnRequest((network != Network::Any).then_some(ClosedReason::Hosted)) }
    }

    pub(crate) fn side_ids(&self) -> [&str; 2] {
        [self.local.id(), self.public.id()]
    }
}

#[async_trait]
impl BrowserBackend for Hybrid {
    fn id(&self) -> &str {
        if self.routing == Routing::ByAddress { ID } else { self.public.id() }
    }

    /// What either side can do. Each call is checked again against its own tab's side.
    fn capabilities(&self) -> Capabilities {
        let (local, public) = (self.local.capabilities(), self.public.capabilities());
        Capabilities::new(&local.actions | &public.actions)
            .lacks(&local.lacks & &public.lacks)
            .isolated_cookies(local.isolated_cookies && public.isolated_cookies)
            .guard(local.guard.min(public.guard))
            .waits(local.waits.min(public.waits))
            .observes(local.observes && public.observes)
            .real_profile(local.real_profile)
    }

    async fn probe(&self) -> Readiness {
        let (local, public) = tokio::join!(self.local.probe(), self.public.probe());
        let [local_id, public_id] = self.side_ids();
        if self.routing != Routing::ByAddress {
            let reason = format!("{} Calls marked `local` go to `{local_id}`: {}", public.reason, local.reason);
            return Readiness { reason, ..public };
        }
        let reason = format!(
            "Private addresses go to `{local_id}`: {} Public ones go to `{public_id}`: {}",
            local.reason, public.reason
        );
        Readiness { reason, fix: local.fix.or(public.fix) }
    }

    async fn prepare(&self) -> Result<()> {
        self.local.prepare().await?;
        self.public.prepare().await
    }

    async fn open(&self, spec: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        let kept = spec.kept.clone();
        let session = kept.get().unwrap_or_else(|| Arc::new(session::HybridSession::new(self, spec)));
        kept.set(session.clone());
        Ok(Box::new(session))
    }

    async fn rentals(&self) -> Result<Vec<Rental>> {
        Ok([self.local.rentals().await?, self.public.rentals().await?].concat())
    }

    async fn sweep(&self) -> Result<Vec<Swept>> {
        Ok([self.local.sweep().await?, self.public.sweep().await?].concat())
    }
}

impl fmt::Debug for Hybrid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hybrid").field("local", &self.local.id()).field("public", &self.public.id()).finish()
    }
}
