//! What a vendor's crate implements.

use std::fmt;
use std::time::Duration;

use tabyard_core::{BrowserSession, Capabilities, Config, Result, Secret, SessionSpec, async_trait};
use tabyard_driver::Disk;
use tokio::time::Instant;

use crate::Api;

/// A service that rents out browsers. They speak CDP, unless it names an [`Adapter`].
#[async_trait]
pub trait Vendor: fmt::Debug + Send + Sync + 'static {
    /// Reads the settings. A missing key is no error yet: [`api`](Self::api) reports it.
    fn from_config(config: &Config) -> Result<Self>
    where
        Self: Sized;

    /// What holds for each of its browsers.
    fn terms(&self) -> Terms;

    /// Its API, or what has to be set before that can be called.
    fn api(&self) -> Result<&Api>;

    /// Rents a browser. Waiting for a free one ends at `deadline`.
    async fn create(&self, deadline: Instant) -> Result<Rented>;

    /// Whether a browser still runs.
    async fn status(&self, id: &str) -> Result<Status>;

    /// Ends a browser. Where an id that the service does not know may be another account's, that is
    /// a [`Reply::unknown_browser`](crate::Reply::unknown_browser), and otherwise a success.
    async fn release(&self, id: &str) -> Result<()>;

    /// Where a person can watch and control a browser.
    async fn live_view(&self, _id: &str) -> Result<Option<Secret>> {
        Ok(None)
    }

    /// What drives its browsers, if they do not speak CDP.
    fn adapter(&self) -> Option<&dyn Adapter> {
        None
    }
}

/// Drives rented browsers in a protocol other than CDP. A connection of its own that drops is not restored.
#[async_trait]
pub trait Adapter: Send + Sync {
    /// What it can do on such a browser.
    fn capabilities(&self) -> Capabilities;

    /// Opens the browser's one session, whose closing leaves the browser running.
    async fn open(&self, rented: Rented, spec: SessionSpec) -> Result<Box<dyn BrowserSession>>;
}

/// What holds for each of a vendor's browsers.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Terms {
    /// The backend's id.
    pub id: &'static str,
    /// The time after which the service ends a browser by itself, with the variable that sets it.
    pub lifetime: Option<(Duration, &'static str)>,
    /// Whether browsers start from a saved profile, and so share its cookies.
    pub has_profile: bool,
    /// Whether the service dismisses native dialogs, so that they must be bridged.
    pub dismisses_dialogs: bool,
}

impl Terms {
    /// Terms without a lifetime or a profile, and with native dialogs.
    pub fn new(id: &'static str) -> Self {
        Self { id, lifetime: None, has_profile: false, dismisses_dialogs: false }
    }
}

/// A browser that has been rented.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Rented {
    /// The service's id for it.
    pub id: String,
    /// Its `ws(s)://` socket, or an `http(s)://` address whose `/json/version` names that. Without
    /// one, the browser is released again.
    pub endpoint: Option<Secret>,
    /// Headers for the socket's handshake.
    pub headers: Vec<(String, Secret)>,
    /// How its downloads reach us.
    pub disk: Disk,
    /// Something for the session's first reply to say.
    pub notice: Option<String>,
}

impl Rented {
    /// A browser whose downloads are read back through it, on a machine that ends with it.
    pub fn new(id: String, endpoint: Option<Secret>) -> Self {
        Self {
            id,
            endpoint,
            headers: Vec::new(),
            disk: Disk::Remote("/tmp/tabyard-downloads".to_owned()),
            notice: None,
        }
    }
}

/// What a service says of a browser.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It runs.
    Running,
    /// It has reached the end of its lifetime.
    Expired,
    /// It has ended, for that or any other reason.
    Ended,
}
