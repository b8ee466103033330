//! The `[lightpanda]` settings.

use std::path::PathBuf;
use std::time::Duration;

use tabyard_core::config::Setting;
use tabyard_core::{Config, Result};

pub(crate) static EXECUTABLE: Setting<PathBuf> =
    Setting::new("lightpanda.executable", "The program to launch. By default `lightpanda` on the PATH.")
        .env(&["TABYARD_LIGHTPANDA_EXECUTABLE"]);

pub(crate) static CACHE: Setting<bool> = Setting::new(
    "lightpanda.cache",
    "Whether sessions share an HTTP cache in tabyard's state folder. Turn it off if they act for different people.",
)
.env(&["TABYARD_LIGHTPANDA_CACHE"])
.default_value("true");

pub(crate) static LAUNCH_TIMEOUT: Setting<Duration> =
    Setting::new("lightpanda.launch_timeout", "How long Lightpanda may take to start.")
        .env(&["TABYARD_LIGHTPANDA_LAUNCH_TIMEOUT"])
        .default_value("15");

#[derive(Debug, Clone)]
pub(crate) struct Settings {
    pub(crate) executable: Option<PathBuf>,
    /// `None` if the cache is off, or there is no home to keep it in.
    pub(crate) cache_folder: Option<PathBuf>,
    pub(crate) launch_timeout: Duration,
}

impl Settings {
    pub(crate) fn read(config: &Config) -> Result<Self> {
        let home = if config.require(&CACHE)? { config.home() } else { None };
        Ok(Self {
            executable: config.get(&EXECUTABLE)?,
            cache_folder: home.map(|home| home.state_folder().join("lightpanda-cache")),
            launch_timeout: config.require(&LAUNCH_TIMEOUT)?,
        })
    }
}
