//! The `[browser_use]` settings.

use serde_json::Value;
use tabyard_core::Secret;
use tabyard_core::config::{Setting, SettingValue};
use tabyard_hosted::Seconds;
use url::Url;

pub(crate) static API_KEY: Setting<Secret> =
    Setting::new("browser_use.api_key", "The account's key.").env(&["BROWSER_USE_API_KEY"]);
pub(crate) static BASE_URL: Setting<Url> =
    Setting::new("browser_use.base_url", "Where the API is, with its `/api/v4`.")
        .env(&["BROWSER_USE_BASE_URL"])
        .default_value("https://api.browser-use.com/api/v4");
pub(crate) static SESSION_TIMEOUT: Setting<Seconds<60, 14_400>> = Setting::new(
    "browser_use.session_timeout",
    "When Browser Use ends a browser, in use or not. It is rounded up to whole minutes.",
)
.env(&["BROWSER_USE_SESSION_TIMEOUT"])
.default_value("900");
pub(crate) static PROFILE_ID: Setting<String> =
    Setting::new("browser_use.profile_id", "The UUID of a saved profile, whose cookies every session starts with.")
        .env(&["BROWSER_USE_PROFILE_ID"]);
pub(crate) static PROXY_COUNTRY: Setting<Proxy> =
    Setting::new("browser_use.proxy_country", "Where Browser Use's proxy is.")
        .env(&["BROWSER_USE_PROXY_COUNTRY"])
        .default_value("us");

/// The proxy's country as the API spells it, or no proxy.
pub(crate) struct Proxy(pub(crate) Option<String>);

impl SettingValue for Proxy {
    fn expected() -> String {
        "a country's two letters, or none".to_owned()
    }

    fn parse(raw: &Value) -> Option<Self> {
        match String::parse(raw)?.to_ascii_lowercase().as_str() {
            "none" => Some(Self(None)),
            "gb" => Some(Self(Some("uk".to_owned()))),
            code if code.len() == 2 && code.bytes().all(|byte| byte.is_ascii_lowercase()) => {
                Some(Self(Some(code.to_owned())))
            }
            _ => None,
        }
    }
}
