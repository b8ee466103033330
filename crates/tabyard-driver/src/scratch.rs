//! Temporary folders that do not pile up when their process is killed.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

const PREFIX: &str = "tabyard-scratch-";
/// Locked for as long as the folder's owner lives.
const LOCK: &str = "lock";
const CONTENTS: &str = "files";

/// A folder that only this user can read. It is removed when dropped, or else by the next process
/// that makes one.
#[derive(Debug)]
pub struct Scratch {
    contents: PathBuf,
    // An open file cannot be removed everywhere, so it is closed first.
    _lock: File,
    folder: TempDir,
}

impl Scratch {
    /// Makes one in the system's temporary folder.
    pub fn new() -> io::Result<Self> {
        Self::new_in(&std::env::temp_dir())
    }

    fn new_in(parent: &Path) -> io::Result<Self> {
        for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(PREFIX) && entry.file_type()?.is_dir() {
                let _ = remove_if_abandoned(&entry.path());
            }
        }
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir_in(parent)?;
        // It gets its name only once it is locked, or another process could take it for abandoned.
        let lock = tempfile::NamedTempFile::new_in(&folder)?;
        lock.as_file().lock()?;
        let (lock, contents) = (lock.persist(folder.path().join(LOCK))?, folder.path().join(CONTENTS));
        fs::create_dir(&contents)?;
        Ok(Self { contents, _lock: lock, folder })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.contents
    }

    /// Leaves it for good: a folder without a lock is never taken for abandoned.
    pub(crate) fn spare(&mut self) {
        self.folder.disable_cleanup(true);
        let _ = fs::remove_file(self.folder.path().join(LOCK));
    }
}

fn remove_if_abandoned(folder: &Path) -> io::Result<()> {
    let lock = folder.join(LOCK);
    // Anyone may put anything in a shared temporary folder, and opening a pipe would wait.
    if lock.symlink_metadata()?.is_file() {
        File::open(lock)?.try_lock()?;
        // The lock goes last, so that a removal that fails midway is taken up again.
        if folder.join(CONTENTS).exists() {
            fs::remove_dir_all(folder.join(CONTENTS))?;
        }
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn an_abandoned_folder_is_removed_and_a_live_one_is_not() {
        let parent = tempfile::tempdir().unwrap();
        let live = Scratch::new_in(parent.path()).unwrap();
        let Scratch { contents: abandoned, _lock: lock, folder } = Scratch::new_in(parent.path()).unwrap();
        fs::write(abandoned.join("Cookies"), "").unwrap();
        let folder = folder.keep();
        assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        drop(lock);

        drop(Scratch::new_in(parent.path()).unwrap());
        assert_eq!((live.path().exists(), folder.exists()), (true, false));
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 1);

        let path = live.path().to_owned();
        { live }.spare();
        drop(Scratch::new_in(parent.path()).unwrap());
        assert!(path.exists());
    }
}
