//! The backend itself.

use std::time::Duration;

use tabyard_core::{
    BrowserBackend, BrowserSession, Capabilities, Config, ErrorCode, Readiness, Result, SessionSpec, async_trait,
};
use tabyard_driver::{Connection, Coordinator, Disk, Jar, Pool, Sharing, Traits};
use tokio::time::timeout;

use crate::config::{CONNECT_TIMEOUT, ENDPOINT, HEADERS, ISOLATED, MAX_TABS};
use crate::endpoint::Endpoint;

const PROBE_TIMEOUT: Duration = Duration::from_secs(5);

/// Attaches to a browser that someone else runs.
#[derive(Debug)]
pub struct CdpBackend {
    endpoint: Endpoint,
    traits: Traits,
    connect_timeout: Duration,
    pool: Pool,
}

impl CdpBackend {
    /// A backend for a `ws(s)://` or `http(s)://` address, or for a port on this machine.
    pub fn new(endpoint: &str) -> Result<Self> {
        Self::from_config(&Config::new().set(ENDPOINT.declaration().key, endpoint))
    }

    /// A backend with the `cdp.*` settings of this config.
    pub fn from_config(config: &Config) -> Result<Self> {
        let endpoint = Endpoint::new(&config.require(&ENDPOINT)?, config.get(&HEADERS)?.unwrap_or_default())?;
        let jar = if config.require(&ISOLATED)? { Jar::PerSession } else { Jar::Borrowed };
        let coordinator = Coordinator::Driver(config.home().map(|home| home.state_folder().to_owned()));
        let mut traits = Traits::new(jar, Disk::Unknown);
        traits.sharing =
            Some(Sharing::new(format!("at {endpoint}"), config.require(&MAX_TABS)?.get().into(), coordinator));
        Ok(Self { endpoint, traits, connect_timeout: config.require(&CONNECT_TIMEOUT)?, pool: Pool::default() })
    }

    async fn connect(&self) -> Result<Connection> {
        match timeout(self.connect_timeout, Connection::open(self.endpoint.clone().dial(), self.traits.clone())).await {
            Ok(Err(error)) if matches!(error.code(), ErrorCode::SessionLost | ErrorCode::CdpError) => {
                Err(self.endpoint.unreachable("it is not a whole browser's DevTools socket"))
            }
            Ok(connection) => connection,
            Err(_) => Err(self.endpoint.unreachable("it gave no answer within `cdp.connect_timeout`")),
        }
    }
}

#[async_trait]
impl BrowserBackend for CdpBackend {
    fn id(&self) -> &str {
        crate::ID
    }

    fn capabilities(&self) -> Capabilities {
        self.traits.capabilities()
    }

    async fn probe(&self) -> Readiness {
        let answer = timeout(PROBE_TIMEOUT, self.endpoint.check_reachable())
            .await
            .unwrap_or_else(|_| Err(self.endpoint.unreachable("it gave no answer")));
        answer.map_or_else(Readiness::from, |()| Readiness::ready(format!("{} takes connections.", self.endpoint)))
    }

    async fn open(&self, spec: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        self.pool.open(spec, self.connect()).await
    }
}
