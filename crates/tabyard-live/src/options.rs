//! The `live.*` settings.

use tabyard_core::config::Setting;
use tabyard_core::{Config, Result};

static PORT: Setting<u16> = Setting::new("live.port", "The live view's port on 127.0.0.1. With 0, any free one.")
    .env(&["TABYARD_LIVE_PORT"])
    .default_value("0");
static SENSITIVE_INPUT: Setting<bool> = Setting::new(
    "live.sensitive_input",
    "Lets a viewer type into password, card and security-code fields. They stay masked.",
)
.env(&["TABYARD_LIVE_SENSITIVE_INPUT"])
.default_value("false");

tabyard_core::register_settings!(PORT, SENSITIVE_INPUT);

/// How a view is served.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Its port on 127.0.0.1. With 0, any free one.
    pub port: u16,
    /// Whether a viewer may type into sensitive fields.
    pub sensitive_input: bool,
}

impl Options {
    /// As the `live.*` settings have them.
    pub fn from_config(config: &Config) -> Result<Self> {
        Ok(Self { port: config.require(&PORT)?, sensitive_input: config.require(&SENSITIVE_INPUT)? })
    }
}
