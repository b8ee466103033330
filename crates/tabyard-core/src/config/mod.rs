//! Settings: explicit values, then the environment, then `config.toml`, then defaults.

mod audit;
mod callers;
mod file;
mod setting;
mod switches;
mod vault;

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

pub use file::Home;
use ipnet::IpNet;
use serde_json::Value;
pub use setting::{Declaration, Program, Setting, SettingGroup, SettingValue};
pub use switches::Switches;
pub use vault::VaultCheck;

use crate::policy::{HostPattern, Network};
use crate::{DialogPolicy, Error, Result, Role};

const HOME_VARIABLE: &str = "TABYARD_HOME";

/// Which backend to use.
pub static PROVIDER: Setting<String> = Setting::new(
    "provider",
    "The backend's id. `auto` takes a connected relay, else local Chromium, and never one that costs money.",
)
.env(&["TABYARD_PROVIDER"])
.default_value("auto");

pub(crate) static IDLE_TIMEOUT: Setting<Duration> =
    Setting::new("idle_timeout", "How long a session keeps its browser without a call, before it sleeps. By default an hour, or 120 on a hosted backend.")
.env(&["TABYARD_IDLE_TIMEOUT"]);

pub(crate) static MAX_SESSIONS: Setting<NonZeroU16> =
    Setting::new("max_sessions", "The most sessions that are open at once.")
        .env(&["TABYARD_MAX_SESSIONS"])
        .default_value("64");

pub(crate) static DIALOG_POLICY: Setting<DialogPolicy> = Setting::new(
    "dialog_policy",
    "What happens to a page's dialogs. With `must_respond`, one that gets no answer is dismissed after 300 seconds.",
)
.env(&["TABYARD_DIALOG_POLICY"])
.default_value("must_respond");

pub(crate) static TREAT_AS_PUBLIC: Setting<Vec<IpNet>> = Setting::new(
    "treat_as_public",
    "Private ranges that count as public, such as a VPN's fake addresses. Metadata endpoints stay refused.",
)
.env(&["TABYARD_TREAT_AS_PUBLIC"]);

pub(crate) static NETWORK: Setting<Network> = Setting::new(
    "network",
    "Whether private addresses open. `any`: they do. `public`: they do not, nor does `file:`. `auto`: those that the caller has navigated to, and none on a hosted backend.",
)
.env(&["TABYARD_NETWORK"])
.default_value("auto");

pub(crate) static ALLOW_HOSTS: Setting<Vec<HostPattern>> =
    Setting::new("allow_hosts", "If set, the only hosts that sessions reach. It opens no private address.")
        .env(&["TABYARD_ALLOW_HOSTS"]);

pub(crate) static ALLOW_RESOURCE_HOSTS: Setting<Vec<HostPattern>> = Setting::new(
    "allow_resource_hosts",
    "Beside `allow_hosts`, further hosts that pages may load from and send to, but not show as a page or frame.",
)
.env(&["TABYARD_ALLOW_RESOURCE_HOSTS"]);

pub(crate) static DENY_HOSTS: Setting<Vec<HostPattern>> =
    Setting::new("deny_hosts", "Hosts that sessions never reach. A range also covers the names that resolve into it.")
        .env(&["TABYARD_DENY_HOSTS"]);

pub(crate) static ROLE: Setting<Role> = Setting::new(
    "role",
    "On a shared browser, whether sessions may list and adopt the user's tabs (`main`) or not (`child`).",
)
.env(&["TABYARD_ROLE"])
.default_value("main");

/// How much a program built on tabyard should log. The library itself only emits `tracing` events.
pub static LOG: Setting<String> =
    Setting::new("log", "What the `tabyard` command logs to standard error: off, error, warn, info, debug or trace.")
        .env(&["TABYARD_LOG"])
        .default_value("warn");

crate::register_settings!(
    PROVIDER,
    IDLE_TIMEOUT,
    MAX_SESSIONS,
    DIALOG_POLICY,
    NETWORK,
    TREAT_AS_PUBLIC,
    ALLOW_HOSTS,
    ALLOW_RESOURCE_HOSTS,
    DENY_HOSTS,
    ROLE,
    LOG
);

/// The settings of one program. It reads the environment only when made by
/// [`from_env`](Self::from_env).
///
/// ```
/// let config = tabyard_core::Config::new().set("provider", "local").set("local.headed", true);
/// ```
#[derive(Clone, Default)]
pub struct Config {
    explicit: BTreeMap<String, Value>,
    variables: BTreeMap<String, String>,
    file: BTreeMap<String, Value>,
    home: Option<Home>,
}

/// Where a value came from.
#[derive(Debug, Clone, Copy)]
enum Origin {
    Explicit,
    Variable(&'static str),
    File,
    Default,
}

impl Config {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The process's environment, over the settings file.
    pub fn from_env() -> Result<Self> {
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        Self::from_variables(std::env::vars_os().map(|(name, value)| (text(name), text(value))))
    }

    /// These environment variables, over the settings file in the home that they name.
    pub fn from_variables(variables: impl IntoIterator<Item = (String, String)>) -> Result<Self> {
        let variables: BTreeMap<_, _> = variables.into_iter().collect();
        let named_home = variables.get(HOME_VARIABLE).filter(|path| !path.trim().is_empty());
        let home = named_home.and_then(|path| PathBuf::parse(&path.as_str().into())).map(Home::at);
        Self::in_home(home.or_else(Home::platform), variables)
    }

    /// These environment variables, over the settings file in this home, whichever one they name.
    pub fn in_home(home: Option<Home>, mut variables: BTreeMap<String, String>) -> Result<Self> {
        variables.retain(|_, value| !value.trim().is_empty());
        let file = home.as_ref().map(|home| file::read(&home.config_file())).transpose()?.unwrap_or_default();
        Ok(Self { explicit: BTreeMap::new(), variables, file, home })
    }

    /// Sets a value by its key, above any from the environment or the file.
    #[must_use]
    pub fn set(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.explicit.insert(key.to_owned(), value.into());
        self
    }

    /// Keeps tabyard's own files here. No settings are read from it.
    #[must_use]
    pub fn with_home(mut self, home: Home) -> Self {
        self.home = Some(home);
        self
    }

    /// Where tabyard keeps its own files.
    pub fn home(&self) -> Option<Home> {
        self.home.clone().or_else(Home::platform)
    }

    /// A setting's value, or its default, or `None` if it has neither.
    pub fn get<T: SettingValue>(&self, setting: &Setting<T>) -> Result<Option<T>> {
        let declaration = setting.declaration();
        let read = |(origin, raw)| T::read(&raw).map_err(|hint| self.wrong_value(declaration, origin, &raw, hint));
        self.values(declaration).next().map(read).transpose()
    }

    /// The value of a setting that must have one.
    pub fn require<T: SettingValue>(&self, setting: &Setting<T>) -> Result<T> {
        let Declaration { key, env, .. } = setting.declaration();
        self.get(setting)?.ok_or_else(|| {
            let variable = env.first().map(|name| format!("{name}, or ")).unwrap_or_default();
            Error::invalid(format!("The setting `{key}` has no value"), format!("Set {variable}`{key}` in config.toml"))
        })
    }

    /// Whether anything but its default gives the setting a value.
    pub fn is_set<T: SettingValue>(&self, setting: &Setting<T>) -> bool {
        !self.sources(setting.declaration()).is_empty()
    }

    /// Every value that the setting has, the one in force first.
    fn values(&self, setting: &Declaration) -> impl Iterator<Item = (Origin, Value)> {
        let explicit = self.explicit.get(setting.key).map(|value| (Origin::Explicit, value.clone()));
        let variable = |name: &&'static str| Some((Origin::Variable(name), self.variables.get(*name)?.as_str().into()));
        let file = self.file.get(setting.key).map(|value| (Origin::File, value.clone()));
        let default = setting.default.map(|text| (Origin::Default, text.into()));
        let all = explicit.into_iter().chain(setting.env.iter().filter_map(variable)).chain(file).chain(default);
        all.filter(|(_, value)| value.as_str().is_none_or(|text| !text.trim().is_empty()))
    }

    fn describe(&self, key: &str, origin: Origin) -> String {
        match (origin, &self.home) {
            (Origin::Variable(name), _) => name.to_owned(),
            (Origin::File, Some(home)) => format!("`{key}` in {}", home.config_file().display()),
            _ => format!("`{key}`"),
        }
    }

    fn wrong_value(&self, setting: &Declaration, origin: Origin, raw: &Value, hint: String) -> Error {
        // An address may have a password in it.
        let value = if setting.secret || raw.as_str().is_some_and(|text| text.contains('@')) {
            "the value that it has".to_owned()
        } else {
            raw.to_string()
        };
        Error::invalid(format!("{} cannot be {value}", self.describe(setting.key, origin)), hint)
    }
}

/// Shows which keys are set, and no value.
impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keys: Vec<_> = self.explicit.keys().chain(self.file.keys()).collect();
        f.debug_struct("Config").field("keys", &keys).field("home", &self.home).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests;
