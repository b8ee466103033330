//! The `[firefox]` settings.

use std::path::PathBuf;
use std::time::Duration;

use tabyard_core::config::{Program, Setting};
use tabyard_core::{Config, Result};
use tabyard_gate::Upstream;

pub(crate) static EXECUTABLE: Setting<Program> =
    Setting::new("firefox.executable", "The Firefox to launch. By default the system's.")
        .env(&["TABYARD_FIREFOX_EXECUTABLE"]);

pub(crate) static HEADED: Setting<bool> = Setting::new(
    "firefox.headed",
    "Shows a window. Where there is no display, Firefox runs headless and the first reply says so.",
)
.env(&["TABYARD_FIREFOX_HEADED", "TABYARD_HEADED"])
.default_value("false");

pub(crate) static PROFILE: Setting<PathBuf> = Setting::new(
    "firefox.profile",
    "A folder that keeps cookies and logins between runs, shared by all sessions. A profile that tabyard has not made is refused.",
)
.env(&["TABYARD_FIREFOX_PROFILE"]);

pub(crate) static LAUNCH_TIMEOUT: Setting<Duration> =
    Setting::new("firefox.launch_timeout", "How long Firefox may take to start.")
        .env(&["TABYARD_FIREFOX_LAUNCH_TIMEOUT"])
        .default_value("25");

#[derive(Debug, Clone)]
pub(crate) struct Settings {
    pub(crate) executable: Option<PathBuf>,
    pub(crate) headed: bool,
    pub(crate) profile: Option<PathBuf>,
    pub(crate) launch_timeout: Duration,
    pub(crate) upstream: Option<Upstream>,
}

impl Settings {
    pub(crate) fn read(config: &Config) -> Result<Self> {
        Ok(Self {
            executable: config.get(&EXECUTABLE)?.map(|Program(program)| program),
            headed: config.require(&HEADED)?,
            profile: config.get(&PROFILE)?,
            launch_timeout: config.require(&LAUNCH_TIMEOUT)?,
            upstream: Upstream::from_config(config)?,
        })
    }

    pub(crate) fn has_window(&self) -> bool {
        self.headed && tabyard_system::has_display()
    }
}
