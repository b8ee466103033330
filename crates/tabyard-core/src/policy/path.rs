//! Which files a session may read and write.

use std::io;
use std::path::{Component, Path, PathBuf};

use super::Policy;
use crate::{Error, ErrorCode, Result};

impl Policy {
    /// The real location of a path, which need not exist yet, if that lies inside the project
    /// folder and outside tabyard's own home. A relative path starts at the project folder.
    pub fn check_path(&self, path: &Path) -> Result<PathBuf> {
        self.check_path_in(&self.project_folder, path)
    }

    /// Whether a page may load the file: from the project folder, or from one that a caller has opened.
    pub(super) fn check_page_file(&self, path: &Path) -> Result<()> {
        let is_in_opened = || self.openings.folders().iter().any(|folder| self.check_path_in(folder, path).is_ok());
        self.check_path(path).map(drop).or_else(|refusal| if is_in_opened() { Ok(()) } else { Err(refusal) })
    }

    /// Lets the session's pages load the files that this caller's may. A session's callers can be in several folders.
    pub(crate) fn open_folders_of(&self, caller: &Self) {
        self.openings.open_folders(caller.openings.folders().into_iter().chain([caller.project_folder.clone()]));
    }

    /// [`check_path`](Self::check_path) for a file that the browser itself is to read. A folder may hold links.
    pub(super) fn check_upload(&self, path: &Path) -> Result<PathBuf> {
        self.require_own_disk()?;
        Some(self.check_path(path)?).filter(|real| real.is_file()).ok_or_else(|| {
            let message = format!("`{}` is not an existing file", path.display());
            Error::invalid(message, "Give the path of a file in the project folder")
        })
    }

    pub(super) fn require_own_disk(&self) -> Result<()> {
        if self.borrowers.is_empty() {
            return Ok(());
        }
        let message = "This browser is lent by another machine, whose files stay closed";
        Err(Error::new(ErrorCode::Blocked, message, "Serve the file over HTTP, or upload it"))
    }

    fn check_path_in(&self, folder: &Path, path: &Path) -> Result<PathBuf> {
        let shown = path.display();
        let unreadable =
            |error| Error::invalid(format!("The path `{shown}` cannot be followed: {error}"), "Check the path");
        let project = real_path(folder).map_err(unreadable)?;
        let real = real_path(&project.join(path)).map_err(unreadable)?;
        if !real.starts_with(&project) {
            return Err(Error::new(
                ErrorCode::Blocked,
                format!("`{shown}` lies outside the project folder"),
                format!("Use a file inside {}", project.display()),
            ));
        }
        if self.own_folders.iter().filter_map(|folder| real_path(folder).ok()).any(|folder| real.starts_with(folder)) {
            return Err(Error::new(
                ErrorCode::Blocked,
                format!("`{shown}` lies in tabyard's home, which holds settings and profiles"),
                "Use a file elsewhere in the project folder",
            ));
        }
        Ok(real)
    }
}

/// The absolute path with every symlink followed. Unlike [`Path::canonicalize`], its last
/// components need not exist; a dangling link is still an error.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let mut real = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        if component == Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(component);
        if matches!(component, Component::Normal(_)) && real.symlink_metadata().is_ok() {
            real = real.canonicalize()?;
        }
    }
    Ok(real)
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn only_the_project_folder_less_our_home_is_open() {
        let root = tempfile::tempdir().unwrap();
        let project = root.path().canonicalize().unwrap().join("project");
        std::fs::create_dir_all(project.join("home")).unwrap();
        symlink(root.path(), project.join("out")).unwrap();
        symlink(root.path().join("not-yet"), project.join("dangling")).unwrap();
        let policy =
            Policy::from_config(&crate::Config::new().with_home(crate::config::Home::at(project.join("home"))))
                .unwrap()
                .in_folder(project.clone());
        let check = |path: &str| policy.check_path(Path::new(path)).map_err(|error| error.code());

        assert_eq!(check("new/../a/b.txt"), Ok(project.join("a/b.txt")));
        assert_eq!(check("out/project/a"), Ok(project.join("a")));
        for path in ["../a", "/etc/passwd", "out/a", "new/../out/a", "../project-2/a", "home/config.toml"] {
            assert_eq!(check(path), Err(ErrorCode::Blocked), "{path}");
        }
        assert_eq!(check("dangling"), Err(ErrorCode::InvalidArgument));
    }
}
