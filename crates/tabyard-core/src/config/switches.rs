//! A setting that holds a program's switches.

use std::fmt;

use serde_json::Value;

use super::SettingValue;

/// Command-line switches. One may hold a proxy's address with its password.
#[derive(Clone, Default)]
pub struct Switches(pub Vec<String>);

impl fmt::Debug for Switches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().filter_map(|switch| switch.split('=').next())).finish()
    }
}

impl SettingValue for Switches {
    const SECRET: bool = true;

    fn expected() -> String {
        "a list of switches that each start with `--` (in a variable, with spaces between)".to_owned()
    }

    fn parse(raw: &Value) -> Option<Self> {
        let switches: Vec<String> = match raw {
            // A value may hold spaces and commas, so only ` --` starts the next switch.
            Value::String(line) => {
                line.trim().strip_prefix("--")?.split(" --").map(|switch| format!("--{}", switch.trim_end())).collect()
            }
            _ => Vec::parse(raw)?,
        };
        switches.iter().all(|switch| switch.starts_with("--")).then_some(Self(switches))
    }
}
