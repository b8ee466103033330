//! Which files each session has written, and so may replace.

use std::collections::VecDeque;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::SystemTime;

use tabyard_core::Scope;
use tabyard_core::internal::lock;
use tabyard_system::file_identity;
use tempfile::NamedTempFile;

use super::Saved;

/// Older files are forgotten, and replacing one then takes `overwrite`.
const MOST_REMEMBERED: usize = 10_000;

/// The files of all sessions, newest first. Clones share them.
#[derive(Debug, Default, Clone)]
pub(crate) struct WrittenFiles(Arc<Mutex<VecDeque<Written>>>);

/// One session's view of [`WrittenFiles`].
pub(super) struct SessionFiles {
    all: WrittenFiles,
    owner: Scope,
}

#[derive(Debug, PartialEq)]
struct Written {
    owner: Scope,
    path: PathBuf,
    version: FileVersion,
}

/// Differs once anyone has changed or replaced the file.
#[derive(Debug, PartialEq)]
struct FileVersion {
    size: u64,
    modified: Option<SystemTime>,
    identity: Option<(u64, i64, i64)>,
}

impl From<Metadata> for FileVersion {
    fn from(metadata: Metadata) -> Self {
        Self { size: metadata.len(), modified: metadata.modified().ok(), identity: file_identity(&metadata) }
    }
}

impl WrittenFiles {
    pub(super) fn of(&self, scope: &Scope) -> SessionFiles {
        SessionFiles { all: self.clone(), owner: scope.identity() }
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Written>> {
        lock(&self.0)
    }
}

impl SessionFiles {
    /// Whether the file is as this session wrote it.
    pub(super) fn has(&self, path: &Path) -> bool {
        self.is_among(&self.all.lock(), path)
    }

    /// Moves a finished file to `path`. `None` if a file is there that may not be replaced.
    pub(super) fn put(&self, finished: NamedTempFile, path: PathBuf, overwrite: bool) -> io::Result<Option<Saved>> {
        // Held throughout, so that no other call sees the new file before its record.
        let mut all = self.all.lock();
        let (file, has_replaced) = match finished.persist_noclobber(&path) {
            Ok(file) => (file, false),
            Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => return Err(failure.error),
            Err(taken) if overwrite || self.is_among(&all, &path) => (taken.file.persist(&path)?, true),
            Err(_) => return Ok(None),
        };
        remember(&mut all, self.record(&path, file.metadata()?));
        Ok(Some(Saved { path, has_replaced }))
    }

    /// Notes a file that this session has just made.
    pub(super) fn add(&self, path: PathBuf) -> io::Result<Saved> {
        remember(&mut self.all.lock(), self.record(&path, path.symlink_metadata()?));
        Ok(Saved { path, has_replaced: false })
    }

    fn is_among(&self, all: &VecDeque<Written>, path: &Path) -> bool {
        path.symlink_metadata().is_ok_and(|metadata| all.contains(&self.record(path, metadata)))
    }

    fn record(&self, path: &Path, metadata: Metadata) -> Written {
        Written { owner: self.owner.clone(), path: path.to_owned(), version: metadata.into() }
    }
}

fn remember(all: &mut VecDeque<Written>, new: Written) {
    all.retain(|written| written.path != new.path);
    all.truncate(MOST_REMEMBERED - 1);
    all.push_front(new);
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::saving::written_in;

    #[test]
    fn a_session_replaces_only_what_it_wrote_and_nobody_has_touched_since() {
        let (folder, all) = (tempfile::tempdir().unwrap(), WrittenFiles::default());
        let path = folder.path().join("a.txt");
        let put = |session: &str, text: &str, overwrite| {
            let finished = written_in(folder.path(), text.as_bytes()).unwrap();
            let saved = all.of(&Scope::new(session.to_owned())).put(finished, path.clone(), overwrite).unwrap();
            (saved.map(|saved| saved.has_replaced), fs::read_to_string(&path).unwrap())
        };
        assert_eq!(put("ada", "1", false), (Some(false), "1".into()));
        assert_eq!(put("ada", "2", false), (Some(true), "2".into()));
        assert_eq!(put("bob", "3", false), (None, "2".into()));

        fs::write(&path, "edited").unwrap();
        assert_eq!(put("ada", "4", false), (None, "edited".into()));
        assert_eq!(put("ada", "5", true), (Some(true), "5".into()));

        written_in(folder.path(), b"6").unwrap().persist(&path).unwrap();
        assert_eq!(put("ada", "7", false), (None, "6".into()));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
