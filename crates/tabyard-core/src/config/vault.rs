//! Whether the settings name a vault, for crates that must know and do not depend on the one that has it.

use super::{Config, Setting};
use crate::Result;

/// Says whether these settings name a source of secrets. The crate that fills them in submits one.
#[derive(Debug)]
pub struct VaultCheck(pub fn(&Config) -> bool);

inventory::collect!(VaultCheck);

impl Config {
    /// Whether a service may keep a record of pages. The record would hold what a vault fills in, so with a
    /// vault the setting must be given explicitly.
    pub fn allows_recording(&self, setting: &Setting<bool>) -> Result<bool> {
        let has_vault = || inventory::iter::<VaultCheck>().any(|VaultCheck(is_named)| is_named(self));
        Ok(self.get(setting)?.unwrap_or_else(|| !has_vault()))
    }
}
