//! The `live.*` settings.

use tabyard_core::config::{Program, Setting};
use tabyard_core::{Config, Result};

static PORT: Setting<u16> = Setting::new("live.port", "The live view's port on 127.0.0.1. With 0, any free one.")
    .env(&["TABYARD_LIVE_PORT"])
    .default_value("0");
static SENSITIVE_INPUT: Setting<bool> = Setting::new(
    "live.sensitive_input",
    "Lets a person who has control type into password, card and security-code fields. They stay masked.",
)
.env(&["TABYARD_LIVE_SENSITIVE_INPUT"])
.default_value("true");
pub(crate) static OPENER: Setting<Program> = Setting::new(
    "live.opener",
    "The program that is given the view's address when a model asks for help. By default the terminal shows it, or else the system opens it.",
)
.env(&["TABYARD_LIVE_OPENER"]);

tabyard_core::register_settings!(PORT, SENSITIVE_INPUT, OPENER);

/// How a view is served.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Its port on 127.0.0.1. With 0, any free one.
    pub port: u16,
    /// Whether a viewer may type into sensitive fields. A session's own settings may forbid it too.
    pub sensitive_input: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { port: 0, sensitive_input: true }
    }
}

impl Options {
    /// As the `live.*` settings have them.
    pub fn from_config(config: &Config) -> Result<Self> {
        Self::default().changed_by(config)
    }

    /// These, but for those that the settings give.
    pub fn changed_by(self, config: &Config) -> Result<Self> {
        let port = if config.is_set(&PORT) { config.require(&PORT)? } else { self.port };
        let is_given = config.is_set(&SENSITIVE_INPUT);
        Ok(Self {
            port,
            sensitive_input: if is_given { config.require(&SENSITIVE_INPUT)? } else { self.sensitive_input },
        })
    }
}
