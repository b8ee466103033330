//! The `[camofox]` settings.

use tabyard_core::Secret;
use tabyard_core::config::Setting;
use url::Url;

pub(crate) static URL: Setting<Url> =
    Setting::new("camofox.url", "The Camofox server's address, such as `http://localhost:9377`.").env(&["CAMOFOX_URL"]);

pub(crate) static ACCESS_KEY: Setting<Secret> =
    Setting::new("camofox.access_key", "The server's key for all of its routes.").env(&["CAMOFOX_ACCESS_KEY"]);

pub(crate) static API_KEY: Setting<Secret> =
    Setting::new("camofox.api_key", "The server's key for setting and erasing cookies.").env(&["CAMOFOX_API_KEY"]);

pub(crate) static MAX_TABS: Setting<u16> =
    Setting::new("camofox.max_tabs", "The server's `MAX_TABS_PER_SESSION`, past which it would close a tab unasked.")
        .env(&["TABYARD_CAMOFOX_MAX_TABS"])
        .default_value("10");
