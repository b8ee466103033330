//! The `[grid]` settings.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tabyard_core::config::Setting;
use tabyard_core::internal::Switches;
use tabyard_core::{Config, Result, Secret};
use url::Url;

use crate::firefox::Firefox;

pub(crate) static URL: Setting<Url> = Setting::new("grid.url", "The hub's address.").env(&["TABYARD_GRID_URL"]);
pub(crate) static CREDENTIALS: Setting<Secret> =
    Setting::new("grid.credentials", "`user:password`, for a hub that asks for them.")
        .env(&["TABYARD_GRID_CREDENTIALS"]);
pub(crate) static CAPABILITIES: Setting<BTreeMap<String, String>> = Setting::new(
    "grid.capabilities",
    "What a node must match, such as `platformName`. The `browserName` is `chrome` unless given here, and may be `firefox`.",
)
.env(&["TABYARD_GRID_CAPABILITIES"]);
pub(crate) static HEADED: Setting<bool> =
    Setting::new("grid.headed", "Shows a window on the node.").env(&["TABYARD_GRID_HEADED"]).default_value("false");
pub(crate) static CHROMIUM_ARGS: Setting<Switches> = Setting::new(
    "grid.chromium_args",
    "Further switches for the browser, such as `--no-sandbox` for a node that runs as root.",
)
.env(&["TABYARD_GRID_CHROMIUM_ARGS"]);

const SWITCHES: [&str; 5] = [
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    // A container's /dev/shm is often too small for a page.
    "--disable-dev-shm-usage",
];

/// The body of the request for a session. Its switches may hold a proxy's password.
pub(crate) struct SessionRequest(pub(crate) Value);

impl SessionRequest {
    pub(crate) fn read(config: &Config) -> Result<Self> {
        let mut switches = SWITCHES.map(str::to_owned).to_vec();
        switches.extend((!config.require(&HEADED)?).then(|| "--headless".to_owned()));
        switches.extend(config.get(&CHROMIUM_ARGS)?.unwrap_or_default().0);
        // The node's driver would otherwise dismiss a dialog whenever we ask after the session.
        let mut wanted = json!({ "browserName": "chrome", "unhandledPromptBehavior": "ignore" });
        for (name, value) in config.get(&CAPABILITIES)?.unwrap_or_default() {
            wanted[name] = value.into();
        }
        if wanted["browserName"] == "firefox" {
            Firefox::complete(&mut wanted, config.require(&HEADED)?);
        } else {
            let options =
                if wanted["browserName"] == "MicrosoftEdge" { "ms:edgeOptions" } else { "goog:chromeOptions" };
            wanted[options] = json!({ "args": switches });
        }
        Ok(Self(json!({ "capabilities": { "alwaysMatch": wanted } })))
    }

    pub(crate) fn is_for_firefox(&self) -> bool {
        self.0["capabilities"]["alwaysMatch"]["browserName"] == "firefox"
    }
}

impl std::fmt::Debug for SessionRequest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Order").finish_non_exhaustive()
    }
}
