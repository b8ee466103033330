//! Which folder is the project's.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::real_path;
use crate::{Config, Error, ErrorCode, Result};

/// The only folder whose files a session reads and writes. `Display` names it, and says why if it is tabyard's own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ProjectFolder {
    /// Its absolute path, with every symlink followed. tabyard's own is made when a file is first saved.
    pub path: PathBuf,
    /// The folder that was asked for, if that can be no project and `path` is tabyard's own.
    pub instead_of: Option<PathBuf>,
}

impl fmt::Display for ProjectFolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        let Some(refused) = &self.instead_of else { return Ok(()) };
        write!(f, " (tabyard's own folder, since {} cannot be a project folder)", refused.display())
    }
}

/// The folders that no project may be, and the one that is used in their place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Homes {
    users: Option<PathBuf>,
    tabyards: Vec<PathBuf>,
    /// It lies in tabyard's home, and is the only part of that which is open.
    fallback: Option<PathBuf>,
}

impl Homes {
    pub(super) fn from_config(config: &Config) -> Self {
        let home = config.home();
        Self {
            users: std::env::home_dir(),
            tabyards: home.iter().flat_map(|home| home.folders()).collect(),
            fallback: home.map(|home| home.state_folder().join("files")),
        }
    }

    /// The project folder of a caller who asks for this one.
    pub(super) fn project_for(&self, asked: &Path) -> Result<ProjectFolder> {
        let unreadable = |error: io::Error| {
            Error::invalid(format!("The project folder cannot be found: {error}"), "Work in another folder")
        };
        let asked = real_path(asked).map_err(unreadable)?;
        let holds_users_home = resolved(&self.users).any(|home| home.starts_with(&asked));
        if asked.parent().is_some() && !holds_users_home && !self.is_tabyards(&asked) {
            return Ok(ProjectFolder { path: asked, instead_of: None });
        }
        let fallback = self.fallback.as_ref().ok_or_else(|| {
            let message = format!("{} cannot be a project folder, and tabyard has no home", asked.display());
            Error::new(ErrorCode::Unavailable, message, "Work in a project's folder, or set TABYARD_HOME")
        })?;
        Ok(ProjectFolder { path: real_path(fallback).map_err(unreadable)?, instead_of: Some(asked) })
    }

    /// Whether a real path lies among tabyard's settings, profiles and other state.
    pub(super) fn is_tabyards(&self, real: &Path) -> bool {
        let holds_it = |folder: PathBuf| real.starts_with(folder);
        resolved(&self.tabyards).any(holds_it) && !resolved(&self.fallback).any(holds_it)
    }
}

fn resolved<'a>(folders: impl IntoIterator<Item = &'a PathBuf>) -> impl Iterator<Item = PathBuf> {
    folders.into_iter().filter_map(|folder| real_path(folder).ok())
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    #[test]
    fn the_root_the_home_folder_and_what_is_above_it_are_no_project() {
        let temporary = tempfile::tempdir().unwrap();
        let root = temporary.path().canonicalize().unwrap();
        std::fs::create_dir_all(root.join("users/ada")).unwrap();
        std::os::unix::fs::symlink(root.join("users/ada"), root.join("link")).unwrap();
        let (state, fallback) = (root.join("users/ada/.state"), root.join("users/ada/.state/files"));
        let homes = Homes { users: Some(root.join("link")), tabyards: vec![state], fallback: Some(fallback.clone()) };

        for asked in ["/", ".", "users", "users/ada", "link", "users/ada/shop/..", "users/ada/.state/profiles"] {
            let project = homes.project_for(&root.join(asked)).unwrap();
            assert!(project.path == fallback && project.instead_of.is_some(), "{asked}: {project}");
        }
        for asked in ["users/ada/shop", "users/adam", "users/ada/.work/shop", "users/ada/.state/files"] {
            let expected = ProjectFolder { path: root.join(asked), instead_of: None };
            assert_eq!(homes.project_for(&root.join(asked)), Ok(expected));
        }
        let homeless = Homes { users: None, tabyards: Vec::new(), fallback: None };
        assert_eq!(homeless.project_for(Path::new("/")).unwrap_err().code(), ErrorCode::Unavailable);
    }
}
