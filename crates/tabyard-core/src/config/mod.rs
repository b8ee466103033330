//! Settings: explicit values, then the environment, then `config.toml`, then defaults.

mod audit;
mod callers;
mod file;
pub(crate) mod setting;
pub(crate) mod switches;
pub(crate) mod vault;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

pub use file::Home;
use serde_json::Value;
pub use setting::{Declaration, Program, Setting, SettingValue};

use crate::{Error, Result};

const HOME_VARIABLE: &str = "TABYARD_HOME";

/// Which backend to use.
pub static PROVIDER: Setting<String> = Setting::new(
    "provider",
    "The backend's id. `auto` takes a connected relay, else local Chromium, and never one that costs money.",
)
.env(&["TABYARD_PROVIDER"])
.default_value("auto");

/// How much a program built on tabyard should log. The library itself only emits `tracing` events.
pub static LOG: Setting<String> =
    Setting::new("log", "What the `tabyard` command logs to standard error: off, error, warn, info, debug or trace.")
        .env(&["TABYARD_LOG"])
        .default_value("warn");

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
enum Source {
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
    #[doc(hidden)]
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
        let read = |(source, raw)| T::read(&raw).map_err(|hint| self.wrong_value(declaration, source, &raw, hint));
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
    fn values(&self, setting: &Declaration) -> impl Iterator<Item = (Source, Value)> {
        let explicit = self.explicit.get(setting.key).map(|value| (Source::Explicit, value.clone()));
        let variable = |name: &&'static str| Some((Source::Variable(name), self.variables.get(*name)?.as_str().into()));
        let file = self.file.get(setting.key).map(|value| (Source::File, value.clone()));
        let default = setting.default.map(|text| (Source::Default, text.into()));
        let all = explicit.into_iter().chain(setting.env.iter().filter_map(variable)).chain(file).chain(default);
        all.filter(|(_, value)| value.as_str().is_none_or(|text| !text.trim().is_empty()))
    }

    fn describe(&self, key: &str, source: Source) -> String {
        match (source, &self.home) {
            (Source::Variable(name), _) => name.to_owned(),
            (Source::File, Some(home)) => format!("`{key}` in {}", home.config_file().display()),
            _ => format!("`{key}`"),
        }
    }

    fn wrong_value(&self, setting: &Declaration, source: Source, raw: &Value, hint: String) -> Error {
        // An address may have a password in it.
        let value = if setting.secret || raw.as_str().is_some_and(|text| text.contains('@')) {
            "the value that it has".to_owned()
        } else {
            raw.to_string()
        };
        Error::invalid(format!("{} cannot be {value}", self.describe(setting.key, source)), hint)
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
