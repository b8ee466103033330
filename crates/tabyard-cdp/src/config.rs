//! The `[cdp]` settings.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::time::Duration;

use tabyard_core::Secret;
use tabyard_core::config::Setting;

pub(crate) static ENDPOINT: Setting<Secret> =
    Setting::new("cdp.endpoint", "The browser's `ws(s)://` or `http(s)://` address, or on this machine its port or the absolute path of its data folder.")
        .env(&["TABYARD_CDP_ENDPOINT", "BROWSER_CDP_URL", "BU_CDP_WS", "BU_CDP_URL"]);

pub(crate) static HEADERS: Setting<BTreeMap<String, Secret>> =
    Setting::new("cdp.headers", "Headers to send to the endpoint, such as `Authorization`.")
        .env(&["TABYARD_CDP_HEADERS"]);

pub(crate) static ISOLATED: Setting<bool> =
    Setting::new("cdp.isolated", "Gives each session an empty browser context instead of the browser's own cookies.")
        .env(&["TABYARD_CDP_ISOLATED"])
        .default_value("false");

pub(crate) static CONNECT_TIMEOUT: Setting<Duration> =
    Setting::new("cdp.connect_timeout", "How long the endpoint may take to answer.")
        .env(&["TABYARD_CDP_CONNECT_TIMEOUT"])
        .default_value("25");

pub(crate) static MAX_TABS: Setting<NonZeroU16> =
    Setting::new("cdp.max_tabs", "The most tabs that one session may have, popups and adopted tabs included.")
        .env(&["TABYARD_CDP_MAX_TABS"])
        .default_value("5");

pub(crate) static PREVIOUS_PROVIDER: Setting<String> = Setting::new(
    "cdp.previous_provider",
    "Written by `tabyard connect`: the provider that `tabyard disconnect` restores.",
);

pub(crate) static PREVIOUS_ENDPOINT: Setting<Secret> = Setting::new(
    "cdp.previous_endpoint",
    "Written by `tabyard connect`: the endpoint that `tabyard disconnect` restores.",
);
