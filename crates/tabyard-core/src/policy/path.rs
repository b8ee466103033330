//! Which files a session may read and write.

use std::io;
use std::path::{Component, Path, PathBuf};

use super::{Policy, ProjectFolder};
use crate::{Error, ErrorCode, Result};

/// Linux's limit. Following a path takes time that grows with the square of its length.
const MAX_PATH_BYTES: usize = 4096;

impl Policy {
    /// The scope's folder. If that is the root, holds the user's home folder or lies in tabyard's home, a folder of
    /// tabyard's own takes its place.
    pub fn project_folder(&self) -> Result<ProjectFolder> {
        self.homes.project_for(&self.project_folder)
    }

    /// The real location of a path, which need not exist yet. A relative path starts at the project folder.
    ///
    /// It must lie inside the project folder and outside tabyard's home. Hidden files, what is in hidden folders, and
    /// key files are refused unless the setting `allow_files` names them.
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

    /// [`check_path`](Self::check_path) for a file that a page is to get. A folder is refused: it may hold closed files.
    pub fn check_upload(&self, path: &Path) -> Result<PathBuf> {
        self.require_own_disk()?;
        let real = self.check_path(path)?;
        if !real.is_file() {
            let hint = format!("Give the path of a file in {}", self.project_folder()?);
            return Err(Error::invalid(format!("`{}` is not an existing file", path.display()), hint));
        }
        Ok(real)
    }

    pub(super) fn require_own_disk(&self) -> Result<()> {
        if self.borrowers.is_empty() {
            return Ok(());
        }
        let message = "This browser is lent by another machine, whose files stay closed";
        Err(Error::new(ErrorCode::Blocked, message, "Serve the file over HTTP, or upload it"))
    }

    fn check_path_in(&self, folder: &Path, path: &Path) -> Result<PathBuf> {
        if path.as_os_str().len() > MAX_PATH_BYTES {
            return Err(Error::invalid(format!("A path is longer than {MAX_PATH_BYTES} bytes"), "Give a shorter one"));
        }
        let (project, shown) = (self.homes.project_for(folder)?, path.display());
        let given = project.path.join(path);
        let real = real_path(&given).map_err(|error| {
            Error::invalid(format!("The path `{shown}` cannot be followed: {error}"), "Check the path")
        })?;
        let blocked = |why: &str, hint: &str| Err(Error::new(ErrorCode::Blocked, format!("`{shown}` {why}"), hint));
        if !real.starts_with(&project.path) {
            return blocked("lies outside the project folder", &format!("Use a file inside {project}"));
        }
        if self.homes.is_tabyards(&real) {
            let why = "lies in tabyard's home, which holds settings and profiles";
            return blocked(why, "Use a file elsewhere in the project folder");
        }
        // A program reads `.env` by that name even if it links to a plain one, so both spellings count.
        let protection = |path: &Path| self.allowed_files.protection(&project.path, path);
        if let Some(protected) = protection(&real).or_else(|| protection(&as_named_in(&project.path, &given)?)) {
            let why = format!("leads to {protected}, which tools neither read, upload nor write");
            return blocked(&why, "Use another file. Only the user can allow this one, with the setting `allow_files`");
        }
        Ok(real)
    }
}

/// The path with its symlinks followed only until it has entered the project.
fn as_named_in(project: &Path, path: &Path) -> Option<PathBuf> {
    let starts: Vec<_> = path.ancestors().collect();
    starts.into_iter().rev().find_map(|start| {
        let entered = real_path(start).ok().filter(|real| real.starts_with(project))?;
        Some(entered.join(path.strip_prefix(start).ok()?))
    })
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
        assert_eq!(check(&"a/".repeat(3000)), Err(ErrorCode::InvalidArgument));
    }

    #[test]
    fn a_protected_name_counts_on_either_side_of_a_link_but_not_above_the_project() {
        let root = tempfile::Builder::new().prefix(".hidden").tempdir().unwrap();
        let project = root.path().canonicalize().unwrap().join("project");
        std::fs::create_dir_all(project.join(".git")).unwrap();
        std::fs::write(project.join("plain"), "").unwrap();
        std::fs::write(project.join("id_rsa"), "").unwrap();
        for (link, target) in
            [(".env", "plain"), ("a.pem", "plain"), ("notes", "id_rsa"), ("docs", ".git"), (".tabyard", ".git")]
        {
            symlink(target, project.join(link)).unwrap();
        }
        let alias = root.path().join(".alias");
        symlink(&project, &alias).unwrap();
        let policy = Policy::from_config(&crate::Config::new()).unwrap().in_folder(alias.clone());

        for start in [Path::new(""), &project, &alias] {
            assert_eq!(policy.check_path(&start.join("plain")), Ok(project.join("plain")));
            for path in [".env", "a.pem", "notes", "docs/config", ".tabyard/config", "new/../.env", "new/.a/b"] {
                assert_eq!(policy.check_path(&start.join(path)).unwrap_err().code(), ErrorCode::Blocked, "{path}");
            }
        }
    }

    #[test]
    fn no_spelling_of_up_to_four_steps_leads_to_a_closed_file() {
        let root = tempfile::tempdir().unwrap();
        let project = root.path().canonicalize().unwrap().join("project");
        for folder in [".git", ".tabyard", "src"] {
            std::fs::create_dir_all(project.join(folder)).unwrap();
        }
        symlink("../.git", project.join("src/git")).unwrap();
        symlink("..", project.join(".tabyard/up")).unwrap();
        let policy = Policy::from_config(&crate::Config::new()).unwrap().in_folder(project.clone());

        let steps = ["..", "project", ".git", ".tabyard", "src", "git", "up"];
        let mut paths = vec![PathBuf::new()];
        for _ in 0..4 {
            paths = paths.iter().flat_map(|path| steps.map(|step| path.join(step))).collect();
            for real in paths.iter().filter_map(|path| policy.check_path(path).ok()) {
                let inside = real.strip_prefix(project.join(".tabyard")).or(real.strip_prefix(&project)).unwrap();
                assert!(!inside.to_str().unwrap().contains('.'), "{real:?}");
            }
        }
    }

    #[test]
    fn in_the_root_only_the_fallback_folder_is_open_and_refusals_name_it() {
        let home = tempfile::tempdir().unwrap();
        let config = crate::Config::new().with_home(crate::config::Home::at(home.path()));
        let policy = Policy::from_config(&config).unwrap().in_folder("/".into());
        let fallback = home.path().canonicalize().unwrap().join("files");

        assert_eq!(policy.check_path(Path::new("a.txt")), Ok(fallback.join("a.txt")));
        for path in ["/etc/hosts", "../config.toml", "missing"] {
            let refusal = policy.check_upload(Path::new(path)).unwrap_err();
            assert!(refusal.hint().contains(&format!("{} (tabyard's own folder", fallback.display())), "{refusal}");
        }
    }
}
