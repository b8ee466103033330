//! The settings that pick tools.

use serde_json::Value;
use tabyard_core::config::{Setting, SettingValue};
use tabyard_core::{Config, Result};

use crate::tool::{Entry, find};
use crate::tools;

static ONLY: Setting<ToolNames> = Setting::new("tools.only", "Lists only these tools.").env(&["TABYARD_TOOLS_ONLY"]);
static DISABLED: Setting<ToolNames> =
    Setting::new("tools.disabled", "Leaves these tools out. With none left, no provider is resolved.")
        .env(&["TABYARD_TOOLS_DISABLED"]);

tabyard_core::register_settings!(ONLY, DISABLED);

/// The linked tools that the settings leave on.
pub(crate) fn enabled_tools(config: &Config) -> Result<Vec<Entry>> {
    let (only, disabled) = (config.get(&ONLY)?, config.get(&DISABLED)?);
    let mut entries = tools::all();
    entries.retain(|entry| {
        let names_it = |ToolNames(names): &ToolNames| names.contains(&entry.definition.name);
        only.as_ref().is_none_or(names_it) && !disabled.as_ref().is_some_and(names_it)
    });
    Ok(entries)
}

/// Names of linked tools. Since reading them checks them, whatever checks the settings finds a wrong one.
struct ToolNames(Vec<String>);

impl SettingValue for ToolNames {
    fn expected() -> String {
        "a list of tool names".to_owned()
    }

    fn parse(raw: &Value) -> Option<Self> {
        Self::read(raw).ok()
    }

    fn read(raw: &Value) -> Result<Self, String> {
        let names = Vec::<String>::parse(raw).ok_or_else(|| format!("Give {}", Self::expected()))?;
        let entries = tools::all();
        for name in &names {
            find(&entries, name).map_err(|error| format!("{}. {}", error.message(), error.hint()))?;
        }
        Ok(Self(names))
    }
}
