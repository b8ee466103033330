//! The record of what this machine's processes have rented.
//!
//! Each rental is a file that its process keeps locked. The system lifts the lock however that
//! process ends, so an unlocked file is an abandoned rental, whatever has become of its process id.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use tabyard_core::config::Home;
use tabyard_core::{Error, ErrorCode, Result};
use tempfile::NamedTempFile;

const FORMAT_VERSION: u64 = 1;
const EXTENSION: &str = "json";
const LARGEST_RECORD: u64 = 64 << 10;

/// One rental as it is stored. It holds no key and no signed URL.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LeaseRecord {
    version: u64,
    /// The address of the API that rented it.
    pub(crate) service: String,
    pub(crate) id: String,
    pub(crate) session: String,
    /// In Unix seconds, when the service will have ended it by itself.
    ends_by: u64,
}

impl LeaseRecord {
    pub(crate) fn new(service: String, id: String, session: String, lifetime: Duration) -> Self {
        Self { version: FORMAT_VERSION, service, id, session, ends_by: unix_seconds(SystemTime::now() + lifetime) }
    }

    pub(crate) fn has_lapsed(&self) -> bool {
        unix_seconds(SystemTime::now()) > self.ends_by
    }

    fn read(file: &File) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let mut bytes = Vec::new();
        file.take(LARGEST_RECORD).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
        let Versioned { version } = serde_json::from_slice(&bytes).map_err(|error| error.to_string())?;
        if version != FORMAT_VERSION {
            return Err(format!("it has version {version}, and this tabyard reads {FORMAT_VERSION}"));
        }
        let record: Self = serde_json::from_slice(&bytes).map_err(|error| error.to_string())?;
        if is_id(&record.id) { Ok(record) } else { Err("it has no id".to_owned()) }
    }
}

/// As a path's last segment, anything else would turn a release into a request about every browser.
pub(crate) fn is_id(id: &str) -> bool {
    !matches!(id, "" | "." | "..")
}

fn unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

/// One backend's folder of records.
#[derive(Debug)]
pub(crate) struct Ledger(PathBuf);

/// A record's file with our lock on it. Dropping it leaves the rental to a sweep.
#[derive(Debug)]
pub(crate) struct LockedRecord {
    path: PathBuf,
    file: File,
}

/// A record as it was found.
pub(crate) struct ListedRecord {
    pub(crate) path: PathBuf,
    pub(crate) record: Result<LeaseRecord>,
    /// `None` while a live process holds it.
    pub(crate) abandoned: Option<LockedRecord>,
}

impl Ledger {
    pub(crate) fn under(home: &Home, backend: &str) -> Self {
        Self(home.state_folder().join("leases").join(backend))
    }

    /// Shows that a record can be written, before anything is spent.
    pub(crate) fn check(&self) -> Result<()> {
        fs::create_dir_all(&self.0)
            .and_then(|()| tempfile::tempfile_in(&self.0))
            .map(drop)
            .map_err(|error| self.failed(&error))
    }

    /// The file gets its name only when it is whole and locked.
    pub(crate) fn enter(&self, record: &LeaseRecord) -> Result<LockedRecord> {
        let write = || {
            let mut draft = NamedTempFile::with_prefix_in("lease-", &self.0)?;
            draft.write_all(&serde_json::to_vec(record)?)?;
            draft.as_file().sync_all()?;
            // Shared, since on Windows an exclusive lock would keep others from reading.
            draft.as_file().lock_shared()?;
            let path = draft.path().with_extension(EXTENSION);
            Ok(LockedRecord { file: draft.persist_noclobber(&path)?, path })
        };
        write().map_err(|error| self.failed(&error))
    }

    /// Every record, with the abandoned ones locked so that no other sweep takes them too.
    pub(crate) fn survey(&self) -> Result<Vec<ListedRecord>> {
        let listed = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            listed => listed.map_err(|error| self.failed(&error))?,
        };
        let mut paths: Vec<_> = listed.flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.is_file() && path.extension().is_some_and(|extension| extension == EXTENSION));
        paths.sort();
        paths.iter().filter_map(|path| examine(path).map_err(|error| self.failed(&error)).transpose()).collect()
    }

    fn failed(&self, error: &io::Error) -> Error {
        let message = format!("The ledger of rented browsers in {} cannot be kept: {error}", self.0.display());
        Error::new(ErrorCode::Unavailable, message, "Make that folder writable, or set TABYARD_HOME")
    }
}

/// `None` if the record has been removed since it was listed.
fn examine(path: &Path) -> io::Result<Option<ListedRecord>> {
    let damage = |why: String| {
        let hint = "Upgrade tabyard, or end that browser at its service and delete the file";
        Error::new(ErrorCode::ProviderError, format!("{} cannot be read: {why}", path.display()), hint)
    };
    let file = match File::open(path) {
        Ok(file) => file,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        // Such as one that root wrote. Nothing shows that its process has ended.
        Err(error) => {
            return Ok(Some(ListedRecord {
                path: path.to_owned(),
                record: Err(damage(error.to_string())),
                abandoned: None,
            }));
        }
    };
    let record = LeaseRecord::read(&file).map_err(damage);
    let abandoned = match file.try_lock() {
        Ok(()) => Some(LockedRecord { path: path.to_owned(), file }),
        Err(TryLockError::WouldBlock) => None,
        Err(TryLockError::Error(error)) => return Err(error),
    };
    Ok(path.exists().then(|| ListedRecord { path: path.to_owned(), record, abandoned }))
}

impl LockedRecord {
    /// Forgets a rental that has ended.
    pub(crate) fn remove(self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl Drop for LockedRecord {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being started has a copy of the descriptor.
        let _ = self.file.unlock();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ledger() -> (Ledger, tempfile::TempDir) {
        let home = tempfile::tempdir().unwrap();
        let ledger = Ledger::under(&Home::at(home.path()), "acme");
        ledger.check().unwrap();
        (ledger, home)
    }

    #[test]
    fn a_record_is_abandoned_once_nobody_holds_it_and_then_has_one_taker() {
        let (ledger, _home) = ledger();
        let record =
            LeaseRecord::new("https://api.test".into(), "1".into(), "default".into(), Duration::from_secs(600));
        let entry = ledger.enter(&record).unwrap();
        assert!(ledger.survey().unwrap()[0].abandoned.is_none());
        drop(entry);

        let found = ledger.survey().unwrap().remove(0);
        assert!(found.record == Ok(record) && ledger.survey().unwrap()[0].abandoned.is_none());
        found.abandoned.unwrap().remove();
        assert_eq!(fs::read_dir(&ledger.0).unwrap().count(), 0);
    }

    #[test]
    fn version_1_opens_and_any_other_file_is_named() {
        let read = |text: &str| {
            let (ledger, _home) = ledger();
            fs::write(ledger.0.join("lease-1.json"), text).unwrap();
            ledger.survey().unwrap().remove(0).record.map_err(|error| error.to_string())
        };
        let stored = r#"{"version":1,"service":"https://api.test","id":"a","session":"default","endsBy":1}"#;
        assert!(read(stored).is_ok_and(|record| record.id == "a" && record.has_lapsed()));
        assert!(read(r#"{"version":2}"#).unwrap_err().contains("lease-1.json cannot be read: it has version 2"));
        assert!(read(&stored.replace(r#""a""#, r#""..""#)).unwrap_err().contains("it has no id"));
        assert!(read(&stored[..20]).unwrap_err().contains("lease-1.json cannot be read"));
    }

    #[test]
    fn a_file_that_cannot_be_opened_fails_no_survey() {
        let found = examine(Path::new("no\0name.json")).unwrap().unwrap();
        assert!(found.record.is_err() && found.abandoned.is_none());
    }
}
