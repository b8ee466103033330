//! The files in which `browser_state` keeps logins.

mod playwright;
mod values;

use std::io::{self, Write};
use std::path::PathBuf;
use std::str::FromStr;
use std::{fmt, fs};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tabyard_core::action::{ImportState, StorageState};
use tabyard_core::{Action, Config, Error, ErrorCode, Result, Scope, Secret};
use tabyard_system::create_private_folder;

use crate::disk::on_disk;

const VERSION: u32 = 1;
const PLACE: &str = "tabyard's state folder";
const ENDING: &str = ".state.json";
const LONGEST_NAME: usize = 60;

/// The cookies and storage that have been saved under names, in files that only their user can read.
#[derive(Debug, Clone)]
pub struct SavedStates {
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    state: T,
}

/// A name that is safe in a path, and the same on a disk that ignores letter case.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct StateName(String);

impl FromStr for StateName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_allowed = |character: char| character.is_alphanumeric() || "-_.@".contains(character);
        let name = text.trim();
        if name.len() <= LONGEST_NAME && name.starts_with(char::is_alphanumeric) && name.chars().all(is_allowed) {
            return Ok(Self(name.to_lowercase()));
        }
        let hint = format!("Give up to {LONGEST_NAME} letters, digits, - and _, such as shop-admin");
        Err(Error::invalid("A saved state needs a `name`, and that is none", hint))
    }
}

impl fmt::Display for StateName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl SavedStates {
    /// The states of this scope's `user` and `profile`, which all of their sessions share and nobody else's do.
    pub fn of(config: &Config, scope: &Scope) -> Result<Self> {
        let homeless = || Error::new(ErrorCode::Unavailable, "There is no folder for saved states", "Set TABYARD_HOME");
        let mut folder = config.home().ok_or_else(homeless)?.state_folder().join("states");
        if scope.user.is_some() || scope.profile.is_some() {
            let owner = Sha256::digest(serde_json::json!([scope.user, scope.profile]).to_string());
            folder.push(String::from_iter(owner.iter().map(|byte| format!("{byte:02x}"))));
        }
        Ok(Self { folder })
    }

    /// Saves the text of Playwright's storage-state file under a name. Gives a sentence for each kind of thing that
    /// had to be left out.
    pub async fn import_playwright(&self, name: &str, json: &str, overwrite: bool) -> Result<Vec<String>> {
        let (name, (state, omissions)) = (name.parse()?, playwright::read(json)?);
        Action::from(ImportState::new(state.clone())).validate()?;
        if !overwrite && self.path(&name).exists() {
            return Err(Error::invalid(
                format!("A state `{name}` is already saved"),
                "Give another name, or overwrite it",
            ));
        }
        self.write(&name, &state).await.map(|()| omissions)
    }

    /// A saved state as the text of Playwright's storage-state file, and a sentence for each thing that it lacks.
    pub async fn export_playwright(&self, name: &str) -> Result<(Secret, Vec<String>)> {
        Ok(playwright::write(&self.require(&name.parse()?).await?))
    }

    pub(crate) async fn read(&self, name: &StateName) -> Result<Option<StorageState>> {
        let path = self.path(name);
        let Some(bytes) = on_disk("read the saved state", PLACE, || unless_missing(fs::read(path))).await? else {
            return Ok(None);
        };
        let damaged =
            |_| Error::invalid(format!("The saved state `{name}` is damaged"), "Delete it, sign in, and save again");
        match serde_json::from_slice::<Versioned<serde::de::IgnoredAny>>(&bytes).map_err(damaged)?.version {
            VERSION => Ok(Some(serde_json::from_slice::<Versioned<_>>(&bytes).map_err(damaged)?.state)),
            other => {
                let message =
                    format!("The saved state `{name}` has version {other}, and this tabyard reads version {VERSION}");
                Err(Error::new(ErrorCode::Unsupported, message, "Upgrade tabyard"))
            }
        }
    }

    pub(crate) async fn require(&self, name: &StateName) -> Result<StorageState> {
        match self.read(name).await? {
            Some(state) => Ok(state),
            None => Err(self.missing(name).await),
        }
    }

    /// Writes it whole or not at all.
    pub(crate) async fn write(&self, name: &StateName, state: &StorageState) -> Result<()> {
        let (folder, path) = (self.folder.clone(), self.path(name));
        let bytes = serde_json::to_vec(&Versioned { version: VERSION, state });
        let write = move || {
            create_private_folder(&folder)?;
            let mut partial = tempfile::NamedTempFile::new_in(folder)?;
            partial.write_all(&bytes?)?;
            partial.as_file().sync_all()?;
            Ok(partial.persist(path).map(drop)?)
        };
        on_disk("save the state", PLACE, write).await
    }

    pub(crate) async fn delete(&self, name: &StateName) -> Result<()> {
        let path = self.path(name);
        match on_disk("delete the saved state", PLACE, || unless_missing(fs::remove_file(path))).await? {
            Some(()) => Ok(()),
            None => Err(self.missing(name).await),
        }
    }

    pub(crate) async fn names(&self) -> Result<Vec<StateName>> {
        let folder = self.folder.clone();
        let name_of = |entry: fs::DirEntry| entry.file_name().to_str()?.strip_suffix(ENDING)?.parse().ok();
        let list = move || {
            Ok(unless_missing(fs::read_dir(folder))?.into_iter().flatten().flatten().filter_map(name_of).collect())
        };
        let mut names: Vec<_> = on_disk("list the saved states", PLACE, list).await?;
        names.sort();
        Ok(names)
    }

    fn path(&self, name: &StateName) -> PathBuf {
        self.folder.join(format!("{name}{ENDING}"))
    }

    async fn missing(&self, name: &StateName) -> Error {
        let names = Vec::from_iter(self.names().await.unwrap_or_default().into_iter().take(20).map(|name| name.0));
        let hint = if names.is_empty() {
            "Sign in, and save one".to_owned()
        } else {
            format!("Use one of {}", names.join(", "))
        };
        Error::new(ErrorCode::NotFound, format!("No state is saved as `{name}`"), hint)
    }
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use tabyard_core::config::Home;

    use super::*;

    const VERSION_1: &str = r#"{"version":1,"state":{"cookies":[{"name":"sid","value":"7","domain":"a.test","path":"/",
        "httpOnly":true}],"sites":[{"origin":"https://a.test","localStorage":"[[\"k\",\"v\"]]",
        "databases":{"db":"{\"version\":1,\"stores\":[]}"}}]}}"#;

    #[tokio::test]
    async fn version_1_opens_for_its_own_user_and_a_later_version_is_named() {
        let (home, name) = (tempfile::tempdir().unwrap(), "Admin".parse().unwrap());
        let of = |scope| SavedStates::of(&Config::new().with_home(Home::at(home.path())), &scope).unwrap();
        let states = of(Scope::default());
        states.write(&name, &StorageState::new()).await.unwrap();
        fs::write(home.path().join("states/admin.state.json"), VERSION_1).unwrap();
        let StorageState { cookies, sites, .. } = states.require(&name).await.unwrap();
        assert_eq!((cookies[0].value.expose(), cookies[0].http_only), ("7", true));
        assert_eq!(
            (sites[0].local_storage.as_ref().unwrap().expose(), sites[0].databases.len()),
            (r#"[["k","v"]]"#, 1)
        );
        assert_eq!(of(Scope::default().user(Some("../ada".into()))).read(&name).await, Ok(None));

        for (text, cause) in [(r#"{"version":2,"state":7}"#, "has version 2"), (&VERSION_1[..90], "is damaged")] {
            fs::write(states.path(&name), text).unwrap();
            assert!(states.read(&name).await.unwrap_err().message().contains(cause));
        }
    }

    #[test]
    fn a_name_is_no_path() {
        for text in ["", "..", "../a", "a/b", "a\\b", "a\0", "c:a", &"a".repeat(61)] {
            assert!(text.parse::<StateName>().is_err(), "{text}");
        }
    }
}
