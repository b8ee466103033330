//! Copying an SQLite database that a browser may be writing, without writing anything beside it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, ErrorCode, OpenFlags};
use url::Url;

const MAGIC: &[u8; 16] = b"SQLite format 3\0";
/// The byte of the header that is 2 for a database with a write-ahead log.
const READ_VERSION: usize = 19;
const WRITE_AHEAD_LOG: &str = "-wal";
const LOGS: [&str; 2] = [WRITE_AHEAD_LOG, "-journal"];
/// The browser cannot commit during a step, so steps are short.
const PAGES_A_STEP: i32 = 512;
/// How Windows refuses a file that another process has open unshared.
const SHARING_VIOLATION: i32 = 32;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum CopyError {
    /// Its browser keeps it to itself.
    Locked,
    /// It was not done by the deadline.
    Late,
    Unreadable(String),
}

impl From<io::Error> for CopyError {
    fn from(error: io::Error) -> Self {
        let is_locked = cfg!(windows) && error.raw_os_error() == Some(SHARING_VIOLATION);
        if is_locked { Self::Locked } else { Self::Unreadable(error.to_string()) }
    }
}

impl From<rusqlite::Error> for CopyError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            // `ReadOnly` means a journal that only a writer could roll back.
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked | ErrorCode::ReadOnly) => Self::Locked,
            _ => Self::Unreadable(error.to_string()),
        }
    }
}

pub(super) fn is_database(path: &Path) -> io::Result<bool> {
    Ok(header(path)?.starts_with(MAGIC))
}

/// Reads the databases of one profile.
#[derive(Clone, Copy)]
pub(super) struct Reader {
    /// Whether a browser runs on the profile.
    pub(super) is_in_use: bool,
    pub(super) deadline: Instant,
}

impl Reader {
    /// Makes a consistent copy, or leaves none. A lock is waited out for `patience`.
    pub(super) fn copy(self, from: &Path, to: &Path, patience: Duration) -> Result<(), CopyError> {
        let has_log = |end| beside(from, end).metadata().is_ok_and(|log| log.len() > 0);
        let copied = if !self.is_in_use && LOGS.into_iter().any(has_log) {
            self.copy_with_logs(from, to)
        } else {
            self.back_up(from, to, patience)
        };
        copied.and_then(|()| check(to)).inspect_err(|_| {
            LOGS.into_iter().chain([""]).for_each(|end| drop(fs::remove_file(beside(to, end))));
        })
    }

    fn back_up(self, from: &Path, to: &Path, patience: Duration) -> Result<(), CopyError> {
        let source = self.open_untouched(from)?;
        source.busy_timeout(patience)?;
        let mut copy = Connection::open(to)?;
        copy.pragma_update(None, "synchronous", "OFF")?;
        let backup = Backup::new(&source, &mut copy)?;
        loop {
            match backup.step(PAGES_A_STEP)? {
                StepResult::Done => return Ok(()),
                StepResult::More if Instant::now() < self.deadline => {}
                StepResult::More => return Err(CopyError::Late),
                _ => return Err(CopyError::Locked),
            }
        }
    }

    /// Only a writer can replay what a killed browser has left, so that is done on the copy.
    fn copy_with_logs(self, from: &Path, to: &Path) -> Result<(), CopyError> {
        for end in LOGS.into_iter().filter(|end| beside(from, end).exists()).chain([""]) {
            if Instant::now() >= self.deadline {
                return Err(CopyError::Late);
            }
            io::copy(&mut File::open(beside(from, end))?, &mut File::create(beside(to, end))?)?;
        }
        Ok(())
    }

    /// Even a reader would create or delete a write-ahead log's files, unless it is told not to.
    fn open_untouched(self, path: &Path) -> Result<Connection, CopyError> {
        let (header, has_log) = (header(path)?, self.is_in_use && beside(path, WRITE_AHEAD_LOG).exists());
        // A log without an index is that of a browser which keeps the index to itself.
        if has_log && !beside(path, "-shm").exists() {
            return Err(CopyError::Locked);
        }
        let is_at_rest = header.is_empty() || (header.get(READ_VERSION) == Some(&2) && !has_log);
        let mut address = Url::from_file_path(std::path::absolute(path)?)
            .map_err(|()| CopyError::Unreadable("its path has no form as a URL".to_owned()))?;
        address.set_query(Some(if is_at_rest { "immutable=1" } else { "readonly_shm=1" }));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        Ok(Connection::open_with_flags(address.as_str(), flags)?)
    }
}

/// Pages are copied as they are, and the browser would quietly empty a damaged database.
fn check(copy: &Path) -> Result<(), CopyError> {
    match Connection::open(copy)?.pragma_query_value(None, "quick_check", |row| row.get::<_, String>(0))?.as_str() {
        "ok" => Ok(()),
        _ => Err(CopyError::Unreadable("database disk image is malformed".to_owned())),
    }
}

fn beside(database: &Path, ending: &str) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push(ending);
    path.into()
}

fn header(path: &Path) -> io::Result<Vec<u8>> {
    let mut header = Vec::new();
    File::open(path)?.take(READ_VERSION as u64 + 1).read_to_end(&mut header).map(|_| header)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// Makes a database of 1,000 rows, and gives the connection that did.
    fn live(folder: &Path, pragmas: &str) -> Connection {
        let rows = "CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 1000)
            SELECT i, zeroblob(3000) FROM n";
        let connection = Connection::open(folder.join("a #1?")).unwrap();
        connection.execute_batch(&format!("{pragmas}; {rows}")).unwrap();
        connection
    }

    /// The rows in a copy. The source's folder must be as it was afterwards.
    fn copied_rows(folder: &Path, is_in_use: bool, time: Duration) -> Result<u32, CopyError> {
        let stamp = |entry: fs::DirEntry| (entry.path(), entry.metadata().unwrap().modified().unwrap());
        let files = || fs::read_dir(folder).unwrap().flatten().map(stamp).collect::<BTreeSet<_>>();
        let (to, reader) = (tempfile::tempdir().unwrap(), Reader { is_in_use, deadline: Instant::now() + time });
        let (copied, before) = (to.path().join("copy"), files());
        let result = reader.copy(&folder.join("a #1?"), &copied, Duration::ZERO);
        assert_eq!((files(), fs::read_dir(&to).unwrap().count()), (before, result.is_ok().into()));
        result.map(|()| {
            Connection::open(copied).unwrap().query_one("SELECT count(*) FROM t", [], |row| row.get(0)).unwrap()
        })
    }

    const AMPLE: Duration = Duration::from_secs(60);

    #[test]
    fn a_database_is_copied_whole_unless_it_is_locked() {
        for (pragmas, while_open) in [
            ("PRAGMA journal_mode = TRUNCATE", Ok(1000)),
            ("PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0", Ok(1000)),
            ("PRAGMA locking_mode = EXCLUSIVE", Err(CopyError::Locked)),
            ("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL", Err(CopyError::Locked)),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let browser = live(folder.path(), pragmas);
            assert_eq!(copied_rows(folder.path(), true, AMPLE), while_open, "{pragmas}");
            drop(browser);
            assert_eq!(copied_rows(folder.path(), false, AMPLE), Ok(1000), "{pragmas}");
        }
    }

    #[test]
    fn what_a_killed_browser_left_is_replayed_on_the_copy() {
        for journal in ["TRUNCATE", "WAL"] {
            let (folder, left) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
            let browser =
                live(folder.path(), &format!("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = {journal}"));
            browser.execute_batch("PRAGMA cache_size = 1; BEGIN; DELETE FROM t WHERE i > 1").unwrap();
            for file in fs::read_dir(&folder).unwrap().flatten() {
                fs::copy(file.path(), left.path().join(file.file_name())).unwrap();
            }
            assert_eq!(copied_rows(left.path(), true, AMPLE), Err(CopyError::Locked), "{journal}");
            assert_eq!(copied_rows(left.path(), false, AMPLE), Ok(1000), "{journal}");
        }
    }

    #[test]
    fn damage_and_the_deadline_leave_no_copy() {
        let folder = tempfile::tempdir().unwrap();
        drop(live(folder.path(), ""));
        assert_eq!(copied_rows(folder.path(), true, Duration::ZERO), Err(CopyError::Late));
        let mut bytes = fs::read(folder.path().join("a #1?")).unwrap();
        for damaged in [40_960..45_056, 0..100] {
            bytes[damaged].fill(0xff);
            fs::write(folder.path().join("a #1?"), &bytes).unwrap();
            assert!(matches!(copied_rows(folder.path(), true, AMPLE), Err(CopyError::Unreadable(_))));
        }
    }
}
