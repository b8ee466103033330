//! The settings that pick tools.

use serde_json::Value;
use tabyard_core::config::{Declaration, Setting, SettingValue};
use tabyard_core::{Config, Error, ErrorCode, Named, Result, suggest};

use crate::tool::{ToolEntry, find};
use crate::{ToolSet, tools};

static ONLY: Setting<ToolNames> = Setting::new("tools.only", "Lists only these tools.").env(&["TABYARD_TOOLS_ONLY"]);
static DISABLED: Setting<ToolNames> =
    Setting::new("tools.disabled", "Leaves these tools out. With none left, no provider is resolved.")
        .env(&["TABYARD_TOOLS_DISABLED"]);

static SETS: Setting<ToolSets> = Setting::new(
    "tools.sets",
    "Also lists the tools of these sets. A model can call the others through `browser_more`.",
)
.env(&["TABYARD_TOOLS_SETS"]);

/// Whether models may use raw CDP.
pub static DEVELOPER_MODE: Setting<bool> =
    Setting::new("developer_mode", "Adds `browser_cdp` and `browser_execute`, which send raw CDP commands.")
        .env(&["TABYARD_DEVELOPER_MODE"])
        .default_value("false");

tabyard_core::register_settings!(ONLY, DISABLED, SETS, DEVELOPER_MODE);

/// The linked tools that the settings leave on.
pub(crate) fn enabled_tools(config: &Config) -> Result<Vec<ToolEntry>> {
    let (only, disabled) = (config.get(&ONLY)?, config.get(&DISABLED)?);
    let ToolSets(sets) = config.get(&SETS)?.unwrap_or_default();
    let mut entries = Vec::new();
    for mut entry in tools::all() {
        let is_on =
            entry.switch.map_or(Ok(true), |switch| config.require(switch))? && (entry.missing)(config).is_none();
        let is_wanted = only.as_ref().is_none_or(|names| names.0.contains(&entry.definition.name));
        if is_on && is_wanted && !disabled.as_ref().is_some_and(|names| entry.is_left_out_by(&names.0)) {
            entry.is_listed = only.is_some() || entry.definition.set.is_none_or(|set| sets.contains(&set));
            entries.push(entry);
        }
    }
    Ok(entries)
}

/// What a program may call. `tools.only` and developer mode shape what a model is shown, and a program that
/// runs on this machine could change either for itself.
pub(crate) fn program_tools(config: &Config) -> Vec<ToolEntry> {
    let disabled = config.get(&DISABLED).ok().flatten();
    let is_ready = |entry: &ToolEntry| entry.switch.is_none() && (entry.missing)(config).is_none();
    let linked = crate::registration::registered().into_iter().filter(is_ready);
    tools::for_programs()
        .into_iter()
        .chain(linked)
        .filter(|entry| !disabled.as_ref().is_some_and(|names| entry.is_left_out_by(&names.0)))
        .collect()
}

/// The error for a linked tool that is off until its settings are there.
pub(crate) fn switched_off(config: &Config, name: &str) -> Option<Error> {
    let ToolEntry { switch, missing, .. } = *find(&tools::all(), name).ok()?;
    let Some(switch) = switch.filter(|switch| config.get(switch) != Ok(Some(true))) else { return missing(config) };
    let Declaration { key, env, .. } = switch.declaration();
    let variable = env.first().map(|name| format!("{name}=1, or ")).unwrap_or_default();
    let hint = format!("Set {variable}`{key} = true` in config.toml");
    Some(Error::new(ErrorCode::Unsupported, format!("{name} is switched off"), hint))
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

#[derive(Default)]
struct ToolSets(Vec<ToolSet>);

impl ToolSets {
    const ALL: &str = "all";

    fn names() -> Vec<&'static str> {
        ToolSet::names().into_iter().chain([Self::ALL]).collect()
    }
}

impl SettingValue for ToolSets {
    fn expected() -> String {
        format!("a list of {}", Self::names().join(", "))
    }

    fn parse(raw: &Value) -> Option<Self> {
        Self::read(raw).ok()
    }

    fn read(raw: &Value) -> Result<Self, String> {
        let mut sets = Vec::new();
        for name in Vec::<String>::parse(raw).ok_or_else(|| format!("Give {}", Self::expected()))? {
            match ToolSet::from_name(&name) {
                Some(set) => sets.push(set),
                None if name.eq_ignore_ascii_case(Self::ALL) => sets.extend(ToolSet::ALL),
                None => return Err(format!("There is no set `{name}`. {}", suggest(&name, &Self::names()))),
            }
        }
        Ok(Self(sets))
    }
}
