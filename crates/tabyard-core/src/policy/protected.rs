//! The files of a project that stay closed, since they hold secrets or configure programs.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::{Setting, SettingValue};
use crate::{Config, Result};

/// The one hidden folder of a project that is open.
const OWN_FOLDER: &str = ".tabyard";

const KEY_EXTENSIONS: [&str; 12] =
    ["env", "jks", "kdbx", "key", "keystore", "keytab", "ovpn", "p12", "p8", "pem", "pfx", "ppk"];
const KEY_NAMES: [&str; 5] =
    ["_netrc", "application_default_credentials.json", "credentials", "credentials.json", "secring.gpg"];
/// People add to these names, as in `id_rsa_work`.
const SSH_KEY_STARTS: [&str; 5] = ["id_dsa", "id_ecdsa", "id_ed25519", "id_rsa", "ssh_host_"];
const JSON_KEY_STARTS: [&str; 4] = ["client_secret", "service-account", "service_account", "serviceaccount"];
const BACKUP_ENDINGS: [&str; 5] = ["~", ".backup", ".bak", ".old", ".orig"];

static ALLOW_FILES: Setting<Vec<ProjectPath>> = Setting::new(
    "allow_files",
    "Hidden files, hidden folders and key files of the project folder that tools may read, upload and write.",
)
.env(&["TABYARD_ALLOW_FILES"]);

crate::register_settings!(ALLOW_FILES);

/// A path that starts at the project folder, unlike a `PathBuf` setting, which starts at the working folder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct ProjectPath(PathBuf);

impl SettingValue for ProjectPath {
    fn expected() -> String {
        "paths such as .github or certs/test.pem".to_owned()
    }

    fn parse(raw: &Value) -> Option<Self> {
        PathBuf::parse(raw).map(Self)
    }
}

/// Why a path is closed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Protected {
    Hidden,
    Key,
}

impl fmt::Display for Protected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Hidden => "a hidden file or folder",
            Self::Key => "a key file",
        })
    }
}

/// The protected paths that the user's settings open.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct AllowedFiles(Vec<ProjectPath>);

impl AllowedFiles {
    pub(super) fn from_config(config: &Config) -> Result<Self> {
        Ok(Self(config.get(&ALLOW_FILES)?.unwrap_or_default()))
    }

    /// What closes a path inside `project`, if anything. Protected names below an allowed folder stay closed.
    pub(super) fn protection(&self, project: &Path, path: &Path) -> Option<Protected> {
        let allowed = self.0.iter().map(|allowed| allowed.0.as_path()).chain([Path::new(OWN_FOLDER)]);
        let open_folders = allowed.map(|allowed| project.join(allowed)).chain([project.to_owned()]);
        let below = open_folders.filter_map(|open| path.strip_prefix(open).ok());
        let rest = below.min_by_key(|rest| rest.components().count())?;
        if rest.components().any(is_hidden) {
            return Some(Protected::Hidden);
        }
        (rest.file_name().is_some_and(is_key_name) && !path.is_dir()).then_some(Protected::Key)
    }
}

fn is_hidden(component: Component<'_>) -> bool {
    matches!(component, Component::Normal(name) if name.as_encoded_bytes().starts_with(b"."))
}

fn is_key_name(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_lowercase();
    let name = BACKUP_ENDINGS.iter().fold(name.as_str(), |name, ending| name.trim_end_matches(ending));
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let starts_as = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    KEY_NAMES.contains(&name)
        || KEY_EXTENSIONS.contains(&extension)
        || (starts_as(&SSH_KEY_STARTS) && extension != "pub")
        || (starts_as(&JSON_KEY_STARTS) && extension == "json")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(allowed: &str, expected: Option<Protected>, paths: &str) {
        let allowed = AllowedFiles::from_config(&Config::new().set("allow_files", allowed)).unwrap();
        let project = Path::new("/.work/shop");
        for path in paths.split_whitespace() {
            assert_eq!(allowed.protection(project, &project.join(path)), expected, "{path}");
        }
    }

    #[test]
    fn hidden_names_and_key_files_are_closed_at_any_depth() {
        check("", Some(Protected::Hidden), ".env a/b/.npmrc .git/config .tabyard/.env .tabyard2/a a/.tabyard/b");
        check("", Some(Protected::Key), "id_rsa a/ID_ED25519_work tls.PEM tls.key.bak a.p12~ prod.env .tabyard/a.pfx");
        check("", Some(Protected::Key), "credentials.json client_secret_1.json ssh_host_rsa_key");
        check("", None, ". a.txt id_rsa.pub key pem.txt api.key.js service-account.md a.key/b .tabyard/artifacts/a");
    }

    #[test]
    fn a_setting_opens_what_it_names_and_no_protected_name_below_that() {
        let allowed = "., /, .github, certs, certs/test.pem, /.work/shop/.vscode/tasks.json";
        check(allowed, None, ".github/workflows/ci.yml certs/test.pem .vscode/tasks.json");
        check(allowed, Some(Protected::Hidden), ".env .github/.env .github/../.env .github2 a/.github .vscode/a");
        check(allowed, Some(Protected::Key), "certs/live.pem .github/id_rsa");
    }
}
