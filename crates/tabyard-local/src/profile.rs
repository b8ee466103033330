//! A profile folder that outlives the browser. It is never cleaned or unlocked here.

use std::path::{Path, PathBuf};

use tabyard_core::policy::real_path;
use tabyard_core::{Error, ErrorCode, Result};

use crate::brand::DataFolder;
use crate::process::lock_holder;

pub(crate) const DEFAULT_DIRECTORY: &str = "Default";

#[derive(Debug, Clone)]
pub(crate) struct Profile {
    pub(crate) user_data_dir: PathBuf,
    pub(crate) directory: Option<String>,
}

impl Profile {
    pub(crate) fn new(user_data_dir: Option<PathBuf>, directory: Option<String>) -> Result<Option<Self>> {
        match (user_data_dir, directory) {
            (None, None) => Ok(None),
            (None, Some(_)) => Err(Error::invalid(
                "`local.profile_directory` is set without `local.user_data_dir`",
                "Set both, or neither",
            )),
            (_, Some(name)) if Path::new(&name).file_name().is_none_or(|last| last != name.as_str()) => {
                Err(Error::invalid(
                    format!("`local.profile_directory` cannot be the path `{name}`"),
                    "Give the name of a folder inside `local.user_data_dir`, such as `Default`",
                ))
            }
            (Some(folder), directory) => Ok(Some(Self { user_data_dir: follow(&folder)?, directory })),
        }
    }

    pub(crate) fn directory_name(&self) -> &str {
        self.directory.as_deref().unwrap_or(DEFAULT_DIRECTORY)
    }

    /// Refuses a person's everyday profile, and one that a browser has open.
    pub(crate) fn check(&self) -> Result<()> {
        self.refuse_default_folders(&DataFolder::usual())?;
        let shown = self.user_data_dir.display();
        if self.user_data_dir.exists() && !self.user_data_dir.is_dir() {
            return Err(Error::invalid(
                format!("`local.user_data_dir` is {shown}, which is not a folder"),
                "Name a folder",
            ));
        }
        match lock_holder(&self.user_data_dir) {
            Some(holder) => Err(Error::new(
                ErrorCode::Unavailable,
                format!("The profile {shown} is in use by {holder}"),
                "Close that browser, or use another `local.user_data_dir`",
            )),
            None => Ok(()),
        }
    }

    fn refuse_default_folders(&self, defaults: &[DataFolder]) -> Result<()> {
        let profile = follow(&self.user_data_dir.join(self.directory_name()))?;
        let ours = [follow(&self.user_data_dir)?, profile];
        let is_used = |default: &&PathBuf| {
            real_path(default).is_ok_and(|default| ours.iter().any(|folder| folder.starts_with(&default)))
        };
        match defaults.iter().map(|default| &default.path).find(is_used) {
            Some(default) => Err(Error::invalid(
                format!(
                    "`local.user_data_dir` leads into {}, where a browser keeps a person's own profile",
                    default.display()
                ),
                "Name a folder of its own, and sign in there once with `headed` on",
            )),
            None => Ok(()),
        }
    }
}

fn follow(path: &Path) -> Result<PathBuf> {
    real_path(path).map_err(|error| {
        Error::invalid(
            format!("The profile path {} cannot be followed: {error}", path.display()),
            "Correct `local.user_data_dir`",
        )
    })
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_default_folder_is_refused_by_any_way_in() {
        for (os, default) in [
            ("linux", ".config/google-chrome"),
            ("macos", "Library/Application Support/Microsoft Edge"),
            ("windows", "BraveSoftware/Brave-Browser/User Data"),
        ] {
            let home = tempfile::tempdir().unwrap();
            let at = |path: &str| home.path().join(path);
            std::fs::create_dir_all(at(default).join("Default")).unwrap();
            std::fs::create_dir(at("own")).unwrap();
            symlink(at(default), at("link")).unwrap();
            symlink(at(default).join("Default"), at("own/Linked")).unwrap();

            let defaults =
                DataFolder::usual_on(os, |name| ["HOME", "LOCALAPPDATA"].contains(&name).then(|| home.path().into()));
            let is_refused = |folder: &str, directory: Option<&str>| {
                let profile = Profile::new(Some(at(folder)), directory.map(str::to_owned)).unwrap().unwrap();
                profile.refuse_default_folders(&defaults).is_err()
            };
            assert!(is_refused(default, None) && is_refused("link", None) && is_refused("link/new", None), "{os}");
            assert!(
                is_refused("own", Some("Linked")) && !is_refused("own", None) && !is_refused("new/folder", None),
                "{os}"
            );
        }
    }

    #[test]
    fn a_profile_directory_is_one_name_beside_a_data_folder() {
        assert!(Profile::new(Some("/x".into()), Some("../y".into())).is_err());
        assert!(Profile::new(None, Some("Default".into())).is_err());
    }
}
