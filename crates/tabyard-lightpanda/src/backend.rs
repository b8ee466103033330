//! The backend itself.

use std::path::PathBuf;

use tabyard_core::{
    BrowserBackend, BrowserSession, Capabilities, Config, Error, ErrorCode, GuardDepth, Readiness, Result, SessionSpec,
    async_trait,
};
use tabyard_driver::{Disk, Jar, Product, Traits};

use crate::config::Settings;

/// Launches a Lightpanda on this machine for each session.
#[derive(Debug)]
pub struct LightpandaBackend {
    settings: Settings,
}

impl LightpandaBackend {
    /// A backend with the `lightpanda.*` settings of this config. The program need not be installed yet.
    pub fn from_config(config: &Config) -> Result<Self> {
        Ok(Self { settings: Settings::read(config)? })
    }

    /// The program that it would launch.
    pub fn executable(&self) -> Result<PathBuf> {
        const INSTALL: &str =
            "Install it with `pip install lightpanda`, or give its path in TABYARD_LIGHTPANDA_EXECUTABLE";
        match &self.settings.executable {
            _ if cfg!(not(unix)) => Err(wrong_system()),
            Some(program) => which::which(program).map_err(|_| {
                let message = format!("`lightpanda.executable` is {}, which is not a program", program.display());
                Error::new(ErrorCode::Unavailable, message, INSTALL)
            }),
            None => which::which("lightpanda")
                .map_err(|_| Error::new(ErrorCode::Unavailable, "There is no `lightpanda` on the PATH", INSTALL)),
        }
    }
}

fn traits() -> Traits {
    let mut traits = Traits::new(Jar::Whole, Disk::Shared);
    traits.product = Product::Lightpanda;
    traits.bridges_dialogs = true;
    // On every system it claims to be Chrome on macOS.
    traits.is_mac = Some(cfg!(target_os = "macos"));
    traits
}

fn wrong_system() -> Error {
    Error::new(ErrorCode::Unavailable, "Lightpanda runs only on Linux and macOS", "Use another provider")
}

#[async_trait]
impl BrowserBackend for LightpandaBackend {
    fn id(&self) -> &str {
        crate::ID
    }

    fn capabilities(&self) -> Capabilities {
        traits().capabilities().guard(GuardDepth::Connections)
    }

    async fn probe(&self) -> Readiness {
        self.executable()
            .map_or_else(Readiness::from, |program| Readiness::ready(format!("Found {}.", program.display())))
    }

    #[cfg(unix)]
    async fn open(&self, spec: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        let (process, connection) =
            crate::launch::launch(&self.executable()?, &self.settings, &spec.scope, traits()).await?;
        Ok(Box::new(crate::session::Session::open(process, connection, spec).await?))
    }

    #[cfg(not(unix))]
    async fn open(&self, _: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        Err(wrong_system())
    }
}
