//! The backend itself.

use std::path::{Path, PathBuf};

use tabyard_core::{BrowserBackend, BrowserSession, Capabilities, Config, Readiness, Result, SessionSpec, async_trait};
use tabyard_driver::{Disk, Jar, Pool, Traits};

use crate::VisibleBrowser;
use crate::config::Settings;
use crate::discover::find_browser;
use crate::launch::{has_display, launch};

const NO_DISPLAY: &str = "There is no display, so the browser runs headless although `headed` is set.";

/// Launches a browser on this machine. By default it is headless, with a throwaway profile.
#[derive(Debug)]
pub struct LocalBackend {
    settings: Settings,
    pool: Pool,
}

impl LocalBackend {
    /// A backend with the `local.*` settings of this config.
    pub fn from_config(config: &Config) -> Result<Self> {
        Ok(Self { settings: Settings::read(config)?, pool: Pool::default() })
    }

    /// The program that it would launch.
    pub fn executable(&self) -> Result<PathBuf> {
        find_browser(self.settings.executable.as_deref(), self.settings.home.as_ref())
    }

    /// Whether `local.executable` is set, in which case no other browser is looked for.
    pub fn has_configured_executable(&self) -> bool {
        self.settings.executable.is_some()
    }

    /// Starts a browser with a window and a debugging port on this data folder, for a person to use
    /// and for `cdp` to attach to. It outlives this process.
    pub fn launch_visible(&self, folder: &Path) -> Result<VisibleBrowser> {
        VisibleBrowser::launch(&self.executable()?, folder, &self.settings)
    }

    fn traits(&self) -> Traits {
        let mut traits =
            Traits::new(if self.settings.profile.is_some() { Jar::Profile } else { Jar::PerSession }, Disk::Shared);
        traits.may_raise_tabs = true;
        traits.notice = (self.settings.headed && !has_display()).then(|| NO_DISPLAY.to_owned());
        traits
    }

    /// The program to launch, if nothing stands in its way.
    fn preflight(&self) -> Result<PathBuf> {
        self.settings.profile.iter().try_for_each(|profile| profile.check())?;
        self.executable()
    }
}

impl Default for LocalBackend {
    fn default() -> Self {
        Self::from_config(&Config::new()).expect("the default settings are valid")
    }
}

#[async_trait]
impl BrowserBackend for LocalBackend {
    fn id(&self) -> &str {
        crate::ID
    }

    fn capabilities(&self) -> Capabilities {
        self.traits().capabilities()
    }

    async fn probe(&self) -> Readiness {
        let notice = self.traits().notice.map(|notice| format!(" {notice}")).unwrap_or_default();
        self.preflight()
            .map_or_else(Readiness::from, |program| Readiness::ready(format!("Found {}.{notice}", program.display())))
    }

    async fn open(&self, spec: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        self.pool.open(spec, async { launch(&self.preflight()?, &self.settings, self.traits()).await }).await
    }
}
