//! The settings of the host and its clients.

use std::time::Duration;

use tabyard_core::config::{LOG, Setting};

pub(crate) static IDLE_TIMEOUT: Setting<Duration> = Setting::new(
    "host.idle_timeout",
    "How long the host waits, with no session open or asleep and no call, before it exits.",
)
.env(&["TABYARD_HOST_IDLE_TIMEOUT"])
.default_value("60");

/// The session of a caller who names none.
pub static SESSION: Setting<String> =
    Setting::new("shell.session", "The session that shell commands and the Python module use unless they name one.")
        .env(&["TABYARD_SESSION"])
        .default_value("default");

tabyard_core::register_settings!(IDLE_TIMEOUT, SESSION);

/// Whether a setting is about a session, rather than about the way to it.
pub(crate) fn shapes_a_session(key: &str) -> bool {
    ![LOG.declaration().key, "live.port"].contains(&key)
        && !matches!(key.split_once('.'), Some(("host" | "serve" | "shell", _)))
}
