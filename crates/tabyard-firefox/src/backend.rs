//! The backend itself.

use std::path::PathBuf;

use tabyard_bidi::{Pool, Traits};
use tabyard_core::{
    BrowserBackend, BrowserSession, Capabilities, Config, GuardDepth, Readiness, Result, SessionSpec, async_trait,
};

use crate::config::Settings;
use crate::discover::find_firefox;
use crate::launch::launch;
use crate::profile::Profile;

const NO_DISPLAY: &str = "There is no display, so Firefox runs headless although `firefox.headed` is set.";

/// Launches Firefox on this machine. By default it is headless, with a throwaway profile.
#[derive(Debug)]
pub struct FirefoxBackend {
    settings: Settings,
    pool: Pool,
}

impl FirefoxBackend {
    /// A backend with the `firefox.*` settings of this config. The program need not be installed yet.
    pub fn from_config(config: &Config) -> Result<Self> {
        Ok(Self { settings: Settings::read(config)?, pool: Pool::default() })
    }

    /// The program that it would launch.
    pub fn executable(&self) -> Result<PathBuf> {
        find_firefox(self.settings.executable.as_deref())
    }

    fn traits(&self) -> Traits {
        let mut traits = Traits::default();
        (traits.shares_profile, traits.shares_clipboard) =
            (self.settings.profile.is_some(), self.settings.has_window());
        traits.notice = (self.settings.headed && !self.settings.has_window()).then(|| NO_DISPLAY.to_owned());
        traits
    }
}

#[async_trait]
impl BrowserBackend for FirefoxBackend {
    fn id(&self) -> &str {
        crate::ID
    }

    fn capabilities(&self) -> Capabilities {
        self.traits().capabilities().guard(GuardDepth::Connections)
    }

    async fn probe(&self) -> Readiness {
        let found = self.settings.profile.as_deref().map_or(Ok(()), Profile::check).and_then(|()| self.executable());
        found.map_or_else(Readiness::from, |program| Readiness::ready(format!("Found {}.", program.display())))
    }

    async fn open(&self, spec: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        self.pool.open(spec, async { launch(&self.executable()?, &self.settings, self.traits()).await }).await
    }
}
