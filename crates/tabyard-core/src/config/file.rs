//! tabyard's home, and the settings file in it.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde_json::Value;

use super::SettingValue;
use crate::{Error, Result};

/// The version of `config.toml` that this release reads. A file without `version` has version 1.
const FORMAT_VERSION: u16 = 1;

/// The folders where tabyard keeps its own files.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home {
    config: PathBuf,
    state: PathBuf,
}

impl Home {
    /// Everything in this one folder.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        Self { config: folder.clone(), state: folder }
    }

    /// The platform's config and state folders. `None` for a user without a home folder.
    pub fn platform() -> Option<Self> {
        let base = etcetera::base_strategy::choose_native_strategy().ok()?;
        let state = base.state_dir().unwrap_or_else(|| base.data_dir());
        Some(Self { config: base.config_dir().join("tabyard"), state: state.join("tabyard") })
    }

    /// Where the settings are.
    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    /// Where installed browsers and other state are.
    pub fn state_folder(&self) -> &Path {
        &self.state
    }

    pub(crate) fn folders(&self) -> Vec<PathBuf> {
        vec![self.config.clone(), self.state.clone()]
    }
}

/// The file's settings by dotted key. A file that does not exist has none.
pub(super) fn read(path: &Path) -> Result<BTreeMap<String, Value>> {
    let shown = path.display();
    let text = match std::fs::read_to_string(path) {
        Ok(text) => text.split_inclusive('\n').map(quote_switch).collect::<String>(),
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(BTreeMap::new()),
        Err(error) => {
            return Err(Error::invalid(format!("{shown} cannot be read: {error}"), "Make it a readable UTF-8 file"));
        }
    };
    let mut document: BTreeMap<String, Value> = toml::from_str(&text).map_err(|error| {
        // The error's own `Display` quotes the line, which may hold a key.
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        let has_backslash = text.lines().nth(line - 1).is_some_and(|words| words.contains('\\'));
        let hint = if has_backslash { "Put a Windows path in single quotes" } else { "Correct that line" };
        Error::invalid(format!("{shown} is not valid TOML at line {line}: {}", error.message()), hint)
    })?;
    if let Some(version) = document.remove("version").filter(|version| u16::parse(version) != Some(FORMAT_VERSION)) {
        return Err(Error::invalid(
            format!("{shown} has `version = {version}`, and this tabyard reads version {FORMAT_VERSION}"),
            format!("Upgrade tabyard, or write `version = {FORMAT_VERSION}`"),
        ));
    }
    let mut settings = BTreeMap::new();
    for (name, value) in document {
        match value {
            Value::Object(table) => {
                settings.extend(table.into_iter().map(|(key, value)| (format!("{name}.{key}"), value)))
            }
            value => drop(settings.insert(name, value)),
        }
    }
    Ok(settings)
}

/// TOML knows only `true` and `false` without quotes, and people also write `yes` and `True`.
fn quote_switch(line: &str) -> String {
    let (key, rest) = line.split_once('=').unwrap_or_default();
    let word = rest.split('#').next().unwrap_or_default().trim();
    let is_switch = word.starts_with(char::is_alphabetic) && bool::parse(&word.into()).is_some();
    match word {
        "true" | "false" => line.to_owned(),
        _ if is_switch && !key.contains(['"', '\'', '#']) => format!("{key}= '{word}'\n"),
        _ => line.to_owned(),
    }
}
