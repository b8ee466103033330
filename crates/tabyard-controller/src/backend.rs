//! The backend itself: the agent's side.

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;

use tabyard_core::{
    ActionKind, BrowserBackend, BrowserSession, Capabilities, Config, Error, ErrorCode, Named, Readiness, Result,
    SessionSpec, async_trait,
};
use tokio::sync::OnceCell;

use crate::Tickets;
use crate::config::{GUARD, ISOLATED, LISTEN, NAME, PROFILE, RUN};
use crate::grant::Wanted;
use crate::hub::Hub;
use crate::session::{OpenSession, RemoteSession};
use crate::wire::Demands;

/// Listens for controllers, and sends each session to the one that it names.
pub struct ControllerBackend {
    /// An error if it is not set, which matters only once a controller is needed.
    name: Result<String>,
    profile: Result<String>,
    run: Option<String>,
    address: SocketAddr,
    demands: Demands,
    tickets: Tickets,
    hub: OnceCell<Hub>,
}

impl ControllerBackend {
    /// A backend with the `controller.*` settings of this config. It does not listen yet.
    pub fn from_config(config: &Config) -> Result<Self> {
        Ok(Self {
            name: config.require(&NAME),
            profile: config.require(&PROFILE),
            run: config.get(&RUN)?,
            address: config.require(&LISTEN)?.0,
            demands: Demands { guard: config.require(&GUARD)?, isolated_cookies: config.require(&ISOLATED)? },
            tickets: Tickets::from_config(config)?,
            hub: OnceCell::new(),
        })
    }

    /// Starts to listen, if it has not, and says where. It goes on until the backend is dropped.
    pub async fn listen(&self) -> Result<SocketAddr> {
        Ok(self.hub().await?.address)
    }

    async fn hub(&self) -> Result<&Hub> {
        self.hub.get_or_try_init(|| Hub::listen(self.address, self.tickets.clone())).await.map_err(|error| {
            let message = format!("Controllers cannot be awaited at {}: {error}", self.address);
            Error::new(ErrorCode::Unavailable, message, "Give each agent process a `controller.listen` of its own")
        })
    }
}

#[async_trait]
impl BrowserBackend for ControllerBackend {
    fn id(&self) -> &str {
        crate::ID
    }

    /// Every action, since no controller has joined yet. Each is checked again against the ticket
    /// and the controller's own backend.
    fn capabilities(&self) -> Capabilities {
        Capabilities::of(ActionKind::ALL.iter().copied())
            .guard(self.demands.guard)
            .isolated_cookies(self.demands.isolated_cookies)
            .observes(true)
            .hosted(true)
    }

    /// Being offline is not being unready: a controller can join only once this backend is in use.
    async fn probe(&self) -> Readiness {
        let address = self.hub.get().map_or(self.address, |hub| hub.address);
        self.name.clone().map_or_else(Readiness::from, |name| {
            Readiness::ready(format!("Calls go to the controller `{name}` once it has joined at {address}."))
        })
    }

    async fn prepare(&self) -> Result<()> {
        self.listen().await.map(drop)
    }

    async fn open(&self, spec: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        let (scope, kept) = (&spec.scope, spec.kept.clone());
        if let Some(remote) = kept.get::<RemoteSession>().filter(|remote| remote.is_online()) {
            return Ok(Box::new(OpenSession { remote, kept }));
        }
        let (controller, profile) = (self.name.clone()?, scope.profile.clone().map_or(self.profile.clone(), Ok)?);
        let run = scope.run.as_deref().or(self.run.as_deref());
        let wanted = Wanted { controller: &controller, profile: &profile, session: &scope.session, run };
        let peer = self.hub().await?.find(&wanted)?;
        let remote = Arc::new(RemoteSession::open(peer, spec, self.demands).await?);
        kept.set(remote.clone());
        Ok(Box::new(OpenSession { remote, kept }))
    }
}

impl fmt::Debug for ControllerBackend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.as_ref().ok();
        f.debug_struct("ControllerBackend").field("name", &name).field("address", &self.address).finish_non_exhaustive()
    }
}
