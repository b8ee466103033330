//! The `[controller]` settings.

use std::net::SocketAddr;

use serde_json::Value;
use tabyard_core::GuardDepth;
use tabyard_core::config::{Setting, SettingValue};

pub(crate) static NAME: Setting<String> =
    Setting::new("controller.name", "The controller that calls go to, as its ticket names it. Required.")
        .env(&["TABYARD_CONTROLLER_NAME"]);

pub(crate) static PROFILE: Setting<String> =
    Setting::new("controller.profile", "The profile that its ticket must name. Required, unless the scope has one.")
        .env(&["TABYARD_CONTROLLER_PROFILE"]);

pub(crate) static RUN: Setting<String> =
    Setting::new("controller.run", "The run that calls belong to, unless the scope has one.")
        .env(&["TABYARD_CONTROLLER_RUN"]);

pub(crate) static LISTEN: Setting<Listen> =
    Setting::new("controller.listen", "Where controllers dial in. It has no TLS of its own.")
        .env(&["TABYARD_CONTROLLER_LISTEN"])
        .default_value("127.0.0.1:9225");

pub(crate) static GUARD: Setting<GuardDepth> =
    Setting::new("controller.guard", "How much of its traffic a controller's backend must let the URL policy see.")
        .env(&["TABYARD_CONTROLLER_GUARD"])
        .default_value("given_urls");

pub(crate) static ISOLATED: Setting<bool> =
    Setting::new("controller.isolated", "Whether a controller's backend must give each session cookies of its own.")
        .env(&["TABYARD_CONTROLLER_ISOLATED"])
        .default_value("false");

pub(crate) struct Listen(pub(crate) SocketAddr);

impl SettingValue for Listen {
    fn expected() -> String {
        "an IP address with a port".to_owned()
    }

    fn parse(raw: &Value) -> Option<Self> {
        raw.as_str()?.trim().parse().ok().map(Self)
    }
}
