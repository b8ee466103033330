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
/// The browser cannot commit during a step, so steps are short.
const PAGES_A_STEP: i32 = 512;
/// How Windows refuses a file that another process has open unshared.
const SHARING_VIOLATION: i32 = 32;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Failure {
    /// Its browser keeps it to itself.
    Locked,
    /// It was not done by the deadline.
    Late,
    Unreadable(String),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        let is_locked = cfg!(windows) && error.raw_os_error() == Some(SHARING_VIOLATION);
        if is_locked { Self::Locked } else { Self::Unreadable(error.to_string()) }
    }
}

impl From<rusqlite::Error> for Failure {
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

/// Makes a consistent copy, or leaves none. A lock is waited out for `patience`.
pub(super) fn copy(from: &Path, to: &Path, patience: Duration, deadline: Instant) -> Result<(), Failure> {
    back_up(from, to, patience, deadline).inspect_err(|_| drop(fs::remove_file(to)))
}

fn back_up(from: &Path, to: &Path, patience: Duration, deadline: Instant) -> Result<(), Failure> {
    let source = open_untouched(from)?;
    source.busy_timeout(patience)?;
    let mut copy = Connection::open(to)?;
    copy.pragma_update(None, "synchronous", "OFF")?;
    let backup = Backup::new(&source, &mut copy)?;
    loop {
        match backup.step(PAGES_A_STEP)? {
            StepResult::Done => break,
            StepResult::More if Instant::now() < deadline => {}
            StepResult::More => return Err(Failure::Late),
            _ => return Err(Failure::Locked),
        }
    }
    drop(backup);
    // A backup copies pages as they are, and the browser would quietly empty a damaged database.
    match copy.pragma_query_value(None, "quick_check", |row| row.get::<_, String>(0))?.as_str() {
        "ok" => Ok(()),
        _ => Err(Failure::Unreadable("database disk image is malformed".to_owned())),
    }
}

/// Even a reader would create a write-ahead log's files, unless it is told not to.
fn open_untouched(path: &Path) -> Result<Connection, Failure> {
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    let is_at_rest = header(path)?.get(READ_VERSION) == Some(&2) && !PathBuf::from(log).exists();
    let mut address = Url::from_file_path(std::path::absolute(path)?)
        .map_err(|()| Failure::Unreadable("its path has no form as a URL".to_owned()))?;
    address.set_query(Some(if is_at_rest { "immutable=1" } else { "readonly_shm=1" }));
    Ok(Connection::open_with_flags(address.as_str(), OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?)
}

fn header(path: &Path) -> io::Result<Vec<u8>> {
    let mut header = Vec::new();
    File::open(path)?.take(READ_VERSION as u64 + 1).read_to_end(&mut header).map(|_| header)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Makes a database of 1,000 rows, and gives the connection that did.
    fn live(folder: &Path, pragmas: &str) -> Connection {
        let rows = "CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 1000)
            SELECT i, zeroblob(3000) FROM n";
        let connection = Connection::open(folder.join("a #1?")).unwrap();
        connection.execute_batch(&format!("{pragmas}; {rows}")).unwrap();
        connection
    }

    /// The rows in a copy. The source's folder must hold the same files afterwards.
    fn copied_rows(folder: &Path, time: Duration) -> Result<u32, Failure> {
        let (to, files) = (tempfile::tempdir().unwrap(), || fs::read_dir(folder).unwrap().count());
        let (copied, before) = (to.path().join("copy"), files());
        let result = copy(&folder.join("a #1?"), &copied, Duration::ZERO, Instant::now() + time);
        assert_eq!((files(), copied.exists()), (before, result.is_ok()));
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
            ("PRAGMA locking_mode = EXCLUSIVE", Err(Failure::Locked)),
            ("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL", Err(Failure::Locked)),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let browser = live(folder.path(), pragmas);
            assert_eq!(copied_rows(folder.path(), AMPLE), while_open, "{pragmas}");
            drop(browser);
            assert_eq!(copied_rows(folder.path(), AMPLE), Ok(1000), "{pragmas}");
        }
    }

    #[test]
    fn damage_and_the_deadline_leave_no_copy() {
        let folder = tempfile::tempdir().unwrap();
        drop(live(folder.path(), ""));
        assert_eq!(copied_rows(folder.path(), Duration::ZERO), Err(Failure::Late));
        let mut bytes = fs::read(folder.path().join("a #1?")).unwrap();
        for damaged in [40_960..45_056, 0..100] {
            bytes[damaged].fill(0xff);
            fs::write(folder.path().join("a #1?"), &bytes).unwrap();
            assert!(matches!(copied_rows(folder.path(), AMPLE), Err(Failure::Unreadable(_))));
        }
    }
}
