//! The `[browserbase]` settings.

use std::time::Duration;

use serde_json::{Value, json};
use tabyard_core::config::Setting;
use tabyard_core::{Config, Error, Named, Result, Secret};
use tabyard_hosted::Seconds;
use url::Url;

pub(crate) static API_KEY: Setting<Secret> =
    Setting::new("browserbase.api_key", "The account's key.").env(&["BROWSERBASE_API_KEY"]);
pub(crate) static PROJECT_ID: Setting<String> =
    Setting::new("browserbase.project_id", "The project. By default, the key's.").env(&["BROWSERBASE_PROJECT_ID"]);
pub(crate) static BASE_URL: Setting<Url> = Setting::new("browserbase.base_url", "Where the API is.")
    .env(&["BROWSERBASE_BASE_URL"])
    .default_value("https://api.browserbase.com");
pub(crate) static SESSION_TIMEOUT: Setting<Seconds<60, 21_600>> =
    Setting::new("browserbase.session_timeout", "When Browserbase ends a browser, in use or not.")
        .env(&["BROWSERBASE_SESSION_TIMEOUT"])
        .default_value("900");
pub(crate) static KEEP_ALIVE: Setting<bool> = Setting::new(
    "browserbase.keep_alive",
    "Lets a browser outlive a dropped connection. Unless set, it is left out where the plan refuses it.",
)
.env(&["BROWSERBASE_KEEP_ALIVE"])
.default_value("true");
pub(crate) static PROXIES: Setting<bool> = Setting::new(
    "browserbase.proxies",
    "Sends traffic through Browserbase's proxies. Unless set, it is left out where the plan refuses it.",
)
.env(&["BROWSERBASE_PROXIES"])
.default_value("true");
pub(crate) static ADVANCED_STEALTH: Setting<bool> =
    Setting::new("browserbase.advanced_stealth", "Asks for what Browserbase calls a verified browser.")
        .env(&["BROWSERBASE_ADVANCED_STEALTH"])
        .default_value("false");
pub(crate) static REGION: Setting<Region> =
    Setting::new("browserbase.region", "Where browsers run.").env(&["BROWSERBASE_REGION"]);
pub(crate) static CONTEXT_ID: Setting<String> =
    Setting::new("browserbase.context_id", "A saved context, whose cookies every session starts with.")
        .env(&["BROWSERBASE_CONTEXT_ID"]);
pub(crate) static CONTEXT_PERSIST: Setting<bool> =
    Setting::new("browserbase.context_persist", "Saves a session's changes to that context.")
        .env(&["BROWSERBASE_CONTEXT_PERSIST"])
        .default_value("true");
pub(crate) static RECORD_SESSION: Setting<bool> = Setting::new(
    "browserbase.record_session",
    "Lets Browserbase record pages and log commands. By default it does, unless a vault is set up.",
)
.env(&["BROWSERBASE_RECORD_SESSION"]);

#[derive(Clone, Copy)]
pub(crate) struct Region(&'static str);

impl Named for Region {
    const ALL: &[Self] = &[Self("us-west-2"), Self("us-east-1"), Self("eu-central-1"), Self("ap-southeast-1")];

    fn name(self) -> &'static str {
        self.0
    }
}

/// Something that a plan may refuse.
#[derive(Debug)]
pub(crate) struct Extra {
    /// Its field in the request.
    pub(crate) field: &'static str,
    pub(crate) name: &'static str,
}

/// What each browser is asked for with.
#[derive(Debug)]
pub(crate) struct SessionRequest {
    pub(crate) body: Value,
    pub(crate) lifetime: Duration,
    pub(crate) has_context: bool,
    /// What is on only by default, in the order in which it is given up.
    pub(crate) dispensable: Vec<Extra>,
    /// The variables of what the user has asked for and a plan may refuse.
    pub(crate) insisted: Vec<&'static str>,
}

impl SessionRequest {
    pub(crate) fn read(config: &Config) -> Result<Self> {
        let lifetime: Duration = config.require(&SESSION_TIMEOUT)?.into();
        // Its log holds every command, and so what is filled in.
        let is_recorded = config.allows_recording(&RECORD_SESSION)?;
        let mut body = json!({
            "timeout": lifetime.as_secs(),
            "browserSettings": { "recordSession": is_recorded, "logSession": is_recorded },
        });
        let (mut dispensable, mut insisted) = (Vec::new(), Vec::new());
        for (setting, field, name) in [(&KEEP_ALIVE, "keepAlive", "keep-alive"), (&PROXIES, "proxies", "proxies")] {
            let is_on = config.require(setting)?;
            body[field] = is_on.into();
            if is_on && config.is_set(setting) {
                insisted.extend(setting.declaration().env);
            } else if is_on {
                dispensable.push(Extra { field, name });
            }
        }
        if config.require(&ADVANCED_STEALTH)? {
            body["browserSettings"]["verified"] = true.into();
            insisted.extend(ADVANCED_STEALTH.declaration().env);
        }
        if let Some(project) = config.get(&PROJECT_ID)? {
            body["projectId"] = project.into();
        }
        if let Some(region) = config.get(&REGION)? {
            body["region"] = region.name().into();
        }
        let context = config.get(&CONTEXT_ID)?;
        match &context {
            Some(id) => {
                body["browserSettings"]["context"] = json!({ "id": id, "persist": config.require(&CONTEXT_PERSIST)? })
            }
            None if config.is_set(&CONTEXT_PERSIST) && config.require(&CONTEXT_PERSIST)? => {
                let message = "`browserbase.context_persist` is on without `browserbase.context_id`";
                return Err(Error::invalid(message, "Name the context to save to"));
            }
            None => {}
        }
        Ok(Self { body, lifetime, has_context: context.is_some(), dispensable, insisted })
    }
}
