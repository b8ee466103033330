//! The settings for a company's proxy.

use tabyard_core::config::Setting;
use tabyard_core::{Config, Result, Secret};

use crate::Upstream;

static PROXY: Setting<Secret> = Setting::new(
    "proxy",
    "An HTTP proxy for the browsers that `local`, `firefox` and `lightpanda` launch, such as `http://user:password@proxy:3128`.",
)
.env(&["TABYARD_PROXY", "HTTPS_PROXY", "https_proxy"]);

static NO_PROXY: Setting<Vec<String>> = Setting::new(
    "no_proxy",
    "Hosts, with their subdomains, and ranges that do not go through `proxy`. Loopback never does.",
)
.env(&["TABYARD_NO_PROXY", "NO_PROXY", "no_proxy"]);

tabyard_core::register_settings!(PROXY, NO_PROXY);

impl Upstream {
    /// The proxy that `proxy` and `no_proxy` describe, if there is one.
    pub fn from_config(config: &Config) -> Result<Option<Self>> {
        let no_proxy = config.get(&NO_PROXY)?.unwrap_or_default();
        config.get(&PROXY)?.map(|proxy| Self::new(&proxy, &no_proxy)).transpose()
    }
}
