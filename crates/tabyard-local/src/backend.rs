//! The backend itself.

use std::path::{Path, PathBuf};

use tabyard_core::{
    BrowserBackend, BrowserSession, Capabilities, Config, Error, GuardDepth, Readiness, Result, SessionSpec, Swept,
    async_trait,
};
use tabyard_driver::{Connection, Disk, Jar, Pool, Traits};
use tabyard_system::has_display;

use crate::VisibleBrowser;
use crate::config::Settings;
use crate::discover::{find_browser, find_headless_shell};
use crate::launch::{Data, launch};
use crate::real::ProfileChoice;
use crate::snap;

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

    /// The full browser that it would launch where the headless shell does not do.
    pub fn executable(&self) -> Result<PathBuf> {
        find_browser(self.settings.executable.as_deref(), self.settings.home.as_ref(), self.settings.no_sandbox)
    }

    /// Whether `local.executable` is set, in which case no other browser is looked for.
    pub fn has_configured_executable(&self) -> bool {
        self.settings.executable.is_some()
    }

    /// Where a lasting data folder of this name can lie: in `usual`, unless the browser is a snap, which cannot see that.
    pub fn data_folder(&self, usual: &Path, name: &str) -> PathBuf {
        let for_snap = self.executable().ok().and_then(|program| snap::common_folder(&program));
        for_snap.as_deref().unwrap_or(usual).join(name)
    }

    /// Starts a browser with a window and a debugging port on this data folder, for a person to use
    /// and for `cdp` to attach to. It outlives this process.
    pub fn launch_visible(&self, folder: &Path) -> Result<VisibleBrowser> {
        VisibleBrowser::launch(&self.executable()?, folder, &self.settings)
    }

    fn traits(&self) -> Traits {
        let mut traits =
            Traits::new(if self.settings.has_profile() { Jar::Profile } else { Jar::PerSession }, Disk::Shared);
        traits.may_raise_tabs = true;
        traits.has_own_clipboard = !(self.settings.headed && has_display()) && self.settings.cdp_port.is_none();
        traits.lacks_selection_clipboard = true;
        traits.notice = (self.settings.headed && !has_display()).then(|| NO_DISPLAY.to_owned());
        traits
    }

    /// The program to launch, if nothing stands in its way.
    fn preflight(&self) -> Result<PathBuf> {
        self.settings.profile.iter().try_for_each(|profile| profile.check())?;
        self.settings
            .shell_will_do()
            .then(|| find_headless_shell(self.settings.home.as_ref(), self.settings.no_sandbox))
            .flatten()
            .map_or_else(|| self.executable(), Ok)
    }

    /// What would be launched, in words.
    async fn intent(&self) -> Result<String> {
        self.check_one_profile()?;
        let notice = match self.settings.real_profile.survey().await? {
            ProfileChoice::Profile(description) => return Ok(description),
            ProfileChoice::Instead(notice) => notice,
        };
        Ok(join([Some(format!("Found {}.", self.preflight()?.display())), notice]).unwrap_or_default())
    }

    async fn connect(&self) -> Result<Connection> {
        // What a killed process has left may be a browser that holds the profile, or a copy of the person's own.
        snap::sweep_scratch().await;
        self.check_one_profile()?;
        let (program, data, notice) = match self.settings.real_profile.copy().await? {
            ProfileChoice::Profile(copy) => (copy.program, copy.data, Some(copy.notice)),
            ProfileChoice::Instead(notice) => (self.preflight()?, Data::Configured, notice),
        };
        let mut traits = self.traits();
        traits.notice = join([notice, traits.notice]);
        launch(&program, data, &self.settings, traits).await
    }

    fn check_one_profile(&self) -> Result<()> {
        if self.settings.real_profile.is_on && self.settings.profile.is_some() {
            return Err(Error::invalid(
                "Both `use_real_profile` and `local.user_data_dir` are set",
                "Keep one of the two",
            ));
        }
        Ok(())
    }
}

fn join(sentences: [Option<String>; 2]) -> Option<String> {
    sentences.into_iter().flatten().reduce(|text, next| format!("{text} {next}"))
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
        self.traits().capabilities().guard(GuardDepth::Connections).real_profile(self.settings.real_profile.is_on)
    }

    async fn probe(&self) -> Readiness {
        let notice = self.traits().notice.map(|notice| format!(" {notice}")).unwrap_or_default();
        self.intent().await.map_or_else(Readiness::from, |intent| Readiness::ready(intent + &notice))
    }

    async fn open(&self, spec: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        let pool = if self.settings.process_per_session { Pool::default() } else { self.pool.clone() };
        pool.open(spec, self.connect()).await
    }

    /// It rents nothing, but this runs whichever provider is selected.
    async fn sweep(&self) -> Result<Vec<Swept>> {
        snap::sweep_scratch().await;
        self.settings.real_profile.forget_if_off().map(|()| Vec::new())
    }
}
