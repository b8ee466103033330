//! The `[relay]` settings.

use std::num::NonZeroU16;

use tabyard_core::Secret;
use tabyard_core::config::Setting;

pub(crate) static TOKEN: Setting<Secret> = Setting::new(
    "relay.token",
    "What the extension, the relay and its clients share, of 16 characters or more. By default, the one that `tabyard relay install` made.",
)
.env(&["TABYARD_RELAY_TOKEN"]);

pub(crate) static PORT: Setting<u16> = Setting::new(
    "relay.port",
    "The relay's port on 127.0.0.1. One that was set for `tabyard relay install` becomes the default.",
)
.env(&["TABYARD_RELAY_PORT"])
.default_value("9224");

pub(crate) static MAX_TABS: Setting<NonZeroU16> =
    Setting::new("relay.max_tabs", "The most tabs that one session may have, popups and adopted tabs included.")
        .env(&["TABYARD_RELAY_MAX_TABS"])
        .default_value("5");
