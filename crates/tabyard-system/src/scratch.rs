//! Temporary folders that do not pile up when their process is killed.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once};
use std::time::{Duration, Instant};

use tabyard_core::internal::lock;
use tempfile::TempDir;

use crate::{platform, private_temp_folder};

const PREFIX: &str = "tabyard-scratch-";
/// Locked for as long as the folder's owner lives.
const LOCK: &str = "lock";
const CONTENTS: &str = "files";
/// Holds the id of the process that works in the folder.
const PROCESS: &str = "process";
/// A browser whose owner has only just died may still be writing its cookies.
const EXIT_PATIENCE: Duration = Duration::from_secs(2);
/// Nothing announces the end of a process that is not our child.
const EXIT_POLL: Duration = Duration::from_millis(20);

/// The scan of the system's temporary folder that each process makes at least once.
static FIRST_SCAN: Once = Once::new();

/// A folder that only this user can read. It is removed when dropped, or else by the next process that makes one.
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
        let parent = std::env::temp_dir();
        FIRST_SCAN.call_once(|| Abandoned::remove_unused(&parent));
        Self::new_in(&parent)
    }

    /// Makes one in this folder, which need not exist. With none, it is [`new`](Self::new).
    pub fn inside(parent: Option<&Path>) -> io::Result<Self> {
        let Some(parent) = parent else { return Self::new() };
        crate::create_private_folder(parent)?;
        Self::new_in(parent)
    }

    fn new_in(parent: &Path) -> io::Result<Self> {
        let folder = private_temp_folder(PREFIX, parent)?;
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
    pub fn note_process(&self, process: u32) {
        // Without the note, the process is merely left alone.
        let _ = fs::write(self.folder.path().join(PROCESS), process.to_string());
    }

    /// Removes the folders of this user's processes that have died, and ends the processes that are noted in them.
    pub async fn sweep() {
        let _ = tokio::task::spawn_blocking(|| Self::sweep_in(&std::env::temp_dir())).await;
        // The sweep has done all that the first scan would.
        FIRST_SCAN.call_once(|| {});
    }

    /// [`sweep`](Self::sweep), for those that were made [inside](Self::inside) this folder. It blocks.
    pub fn sweep_in(parent: &Path) {
        // Two at once would each pass over what the other has locked, and one would go on too early.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = lock(&ONE_AT_A_TIME);
        for left in Abandoned::all_in(parent) {
            left.end_orphan();
            let _ = left.remove();
        }
    }

    /// Keeps the folder for good: a folder without a lock is never taken for abandoned.
    pub fn keep(&mut self) {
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
    /// Leaves the folders whose process still runs to a sweep, which waits for it.
    fn remove_unused(parent: &Path) {
        Self::all_in(parent).filter(|left| left.orphan().is_none()).for_each(|left| drop(left.remove()));
    }

    fn all_in(parent: &Path) -> impl Iterator<Item = Self> {
        let entries = fs::read_dir(parent).into_iter().flatten().flatten();
        let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX));
        named.map(|entry| entry.path()).filter(|folder| platform::is_own_folder(folder)).filter_map(|folder| {
            let lock = File::open(folder.join(LOCK)).ok()?;
            lock.try_lock().ok().map(|()| Self { folder, _lock: lock })
        })
    }

    /// The noted process, if it still runs.
    fn orphan(&self) -> Option<u32> {
        let process = fs::read_to_string(self.folder.join(PROCESS)).ok()?.parse().ok()?;
        platform::runs_in(process, &self.folder.join(CONTENTS)).then_some(process)
    }

    fn end_orphan(&self) {
        let wait = || {
            let limit = Instant::now() + EXIT_PATIENCE;
            while self.orphan().is_some() && Instant::now() < limit {
                std::thread::sleep(EXIT_POLL);
            }
        };
        wait();
        self.orphan().into_iter().for_each(platform::kill);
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

        Abandoned::remove_unused(parent.path());
        assert_eq!((live.path().exists(), folder.exists()), (true, false));
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 1);

        let path = live.path().to_owned();
        { live }.keep();
        Abandoned::remove_unused(parent.path());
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
                scratch.note_process(process.id());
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
