//! The port and token that the extension, the relay and its clients have in common.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tabyard_core::{Config, Error, ErrorCode, Result, Secret};

use crate::config::{PORT, TOKEN};

/// In the extension's folder, where the extension reads it too.
pub(crate) const FILE: &str = "pairing.json";
const FORMAT_VERSION: u32 = 1;
/// Whoever holds the port can test guesses against a proof, as fast as they like.
const SHORTEST_TOKEN: usize = 16;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Pairing {
    version: u32,
    pub(crate) port: u16,
    #[serde(serialize_with = "Secret::serialize_exposed")]
    pub(crate) token: Secret,
}

pub(crate) fn extension_folder(config: &Config) -> Option<PathBuf> {
    config.home().map(|home| home.state_folder().join("relay-extension"))
}

impl Pairing {
    /// What the settings say, and for the rest what was installed.
    pub(crate) fn in_force(config: &Config) -> Result<Self> {
        Self::over(config, Self::installed(config)?, || {
            let hint = "Run `tabyard relay install`, or set TABYARD_RELAY_TOKEN";
            Err(Error::new(ErrorCode::Unavailable, "The relay has no token", hint))
        })
    }

    pub(crate) fn over(
        config: &Config,
        base: Option<Self>,
        last_resort: impl FnOnce() -> Result<Secret>,
    ) -> Result<Self> {
        let port = match &base {
            Some(base) if !config.is_set(&PORT) => base.port,
            _ => config.require(&PORT)?,
        };
        let token = config.get(&TOKEN)?.or(base.map(|base| base.token)).map_or_else(last_resort, Ok)?;
        if token.expose().chars().count() < SHORTEST_TOKEN {
            let hint = format!(
                "Give `relay.token` {SHORTEST_TOKEN} characters or more, or let `tabyard relay install --new-token` make one"
            );
            return Err(Error::invalid("The relay's token is too short", hint));
        }
        Ok(Self { version: FORMAT_VERSION, port, token })
    }

    pub(crate) fn installed(config: &Config) -> Result<Option<Self>> {
        extension_folder(config).map_or(Ok(None), |folder| Self::read(&folder.join(FILE)))
    }

    fn read(path: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        let unreadable = |why: String| {
            let hint = "Run `tabyard relay install --new-token` to replace it";
            Error::new(ErrorCode::Unavailable, format!("{} {why}", path.display()), hint)
        };
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|error| unreadable(format!("cannot be read: {error}")))?,
        };
        // The error's own words may quote the token.
        let damaged = |error: serde_json::Error| unreadable(format!("is damaged at line {}", error.line()));
        match serde_json::from_slice::<Versioned>(&bytes).map_err(damaged)?.version {
            FORMAT_VERSION => serde_json::from_slice(&bytes).map(Some).map_err(damaged),
            version => {
                Err(unreadable(format!("has version {version}, and this tabyard reads version {FORMAT_VERSION}")))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use tabyard_core::config::Home;

    use super::*;

    fn in_force(file: &str, config: Config) -> Result<(u16, String)> {
        let home = tempfile::tempdir().unwrap();
        let config = config.with_home(Home::at(home.path()));
        let folder = extension_folder(&config).unwrap();
        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join(FILE), file).unwrap();
        Pairing::in_force(&config).map(|pairing| (pairing.port, pairing.token.expose().to_owned()))
    }

    #[test]
    fn a_version_1_file_opens_and_settings_go_over_it() {
        let file = r#"{"version":1,"port":9300,"token":"installed-0123456789"}"#;
        assert_eq!(in_force(file, Config::new()).unwrap(), (9300, "installed-0123456789".into()));
        let set = Config::new().set("relay.port", 9224).set("relay.token", "chosen-0123456789");
        assert_eq!(in_force(file, set).unwrap(), (9224, "chosen-0123456789".into()));
        assert!(in_force(file, Config::new().set("relay.token", "short")).unwrap_err().message().contains("too short"));
    }

    #[test]
    fn a_file_that_cannot_be_used_is_named_and_not_quoted() {
        for (file, words) in
            [(r#"{"version":1,"port":"canary"}"#, "damaged"), (r#"{"version":2}"#, "has version 2"), ("", "damaged")]
        {
            let error = in_force(file, Config::new()).unwrap_err().to_string();
            assert!(error.contains(FILE) && error.contains(words) && !error.contains("canary"), "{error}");
        }
    }
}
