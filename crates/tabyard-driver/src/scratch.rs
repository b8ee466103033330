//! Temporary folders that do not pile up when their process is killed.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::program;

const PREFIX: &str = "tabyard-scratch-";
/// Locked for as long as the folder's owner lives.
const LOCK: &str = "lock";
const CONTENTS: &str = "files";
/// Holds the id of the process that works in the folder.
const BORROWER: &str = "process";
/// A browser whose owner has only just died may still be writing its cookies.
const EXIT_PATIENCE: Duration = Duration::from_secs(2);
/// Nothing announces the end of a process that is not our child.
const EXIT_POLL: Duration = Duration::from_millis(20);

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
        Abandoned::all_in(parent).filter(|left| left.orphan().is_none()).for_each(|left| drop(left.remove()));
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

    /// Notes a process whose command line names [`path`](Self::path), for a later [`sweep`](Self::sweep).
    pub fn lend_to(&self, process: u32) {
        // Without the note, the process is merely left alone.
        let _ = fs::write(self.folder.path().join(BORROWER), process.to_string());
    }

    /// Removes the folders of this user's processes that have died, and ends those that they were lent to.
    pub async fn sweep() {
        let _ = tokio::task::spawn_blocking(|| Self::sweep_in(&std::env::temp_dir())).await;
    }

    fn sweep_in(parent: &Path) {
        // Two at once would each pass over what the other has locked, and one would go on too early.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = crate::lock(&ONE_AT_A_TIME);
        for left in Abandoned::all_in(parent) {
            left.end_orphan();
            let _ = left.remove();
        }
    }

    /// Leaves it for good: a folder without a lock is never taken for abandoned.
    pub(crate) fn spare(&mut self) {
        self.folder.disable_cleanup(true);
        let _ = fs::remove_file(self.folder.path().join(LOCK));
    }
}

/// A folder whose owner has died. While this lives, nobody else takes it up.
struct Abandoned {
    folder: PathBuf,
    _lock: File,
}

impl Abandoned {
    fn all_in(parent: &Path) -> impl Iterator<Item = Self> {
        let entries = fs::read_dir(parent).into_iter().flatten().flatten();
        let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX));
        named.map(|entry| entry.path()).filter(|folder| program::is_own_folder(folder)).filter_map(|folder| {
            let lock = File::open(folder.join(LOCK)).ok()?;
            lock.try_lock().ok().map(|()| Self { folder, _lock: lock })
        })
    }

    /// The process that it was lent to, if that still runs.
    fn orphan(&self) -> Option<u32> {
        let process = fs::read_to_string(self.folder.join(BORROWER)).ok()?.parse().ok()?;
        program::runs_in(process, &self.folder.join(CONTENTS)).then_some(process)
    }

    fn end_orphan(&self) {
        let wait = || {
            let limit = Instant::now() + EXIT_PATIENCE;
            while self.orphan().is_some() && Instant::now() < limit {
                std::thread::sleep(EXIT_POLL);
            }
        };
        wait();
        self.orphan().into_iter().for_each(program::kill);
        wait();
    }

    fn remove(self) -> io::Result<()> {
        // The lock goes last, so that a removal that fails midway is taken up again.
        if self.folder.join(CONTENTS).exists() {
            fs::remove_dir_all(self.folder.join(CONTENTS))?;
        }
        fs::remove_dir_all(self.folder)
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::io::Read;
    use std::os::unix::fs::PermissionsExt;
    use std::process::Stdio;

    use super::*;

    #[test]
    fn an_abandoned_folder_is_removed_and_a_live_one_is_not() {
        let parent = tempfile::tempdir().unwrap();
        let live = Scratch::new_in(parent.path()).unwrap();
        let Scratch { contents: abandoned, _lock: lock, folder } = Scratch::new_in(parent.path()).unwrap();
        fs::write(abandoned.join("Cookies"), "").unwrap();
        let folder = folder.keep();
        assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        // A child that another test is starting may hold a copy of the descriptor.
        lock.unlock().unwrap();

        drop(Scratch::new_in(parent.path()).unwrap());
        assert_eq!((live.path().exists(), folder.exists()), (true, false));
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 1);

        let path = live.path().to_owned();
        { live }.spare();
        drop(Scratch::new_in(parent.path()).unwrap());
        assert!(path.exists());
    }

    #[test]
    fn a_sweep_ends_only_a_noted_process_that_names_an_abandoned_folder() {
        let parent = tempfile::tempdir().unwrap();
        let case = |is_noted: bool, names_it: bool, is_abandoned: bool| {
            let scratch = Scratch::new_in(parent.path()).unwrap();
            let mut shell = std::process::Command::new("sh");
            shell.args(["-c", "echo; read _"]).args(names_it.then(|| scratch.path()));
            let mut process = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            process.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
            if is_noted {
                scratch.lend_to(process.id());
            }
            if is_abandoned {
                scratch._lock.unlock().unwrap();
            }
            Scratch::sweep_in(parent.path());
            assert_eq!(scratch.path().exists(), !is_abandoned);
            // Waiting closes its input, at which one that was spared ends by itself.
            process.wait().unwrap().code().is_none()
        };
        assert!(case(true, true, true));
        assert!(!case(false, true, true) && !case(true, false, true) && !case(true, true, false));
    }
}
