//! Which tabs are some session's, in this program or another.
//!
//! A browser does not say whose a tab is. So each claim is also a locked file, which the system
//! unlocks however its program ends.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tabyard_core::TabId;
use tabyard_core::internal::lock;
use tabyard_engine::TabOwnership;

use crate::is_plain_id;

/// All that the file of a tab that we opened holds: the format's version, and that it is ours to close.
const OPENED: &str = "1 opened\n";
/// An abandoned claim may be on a tab of another browser, so it waits this long for a program there.
const KEPT_FOR: Duration = Duration::from_hours(24);

pub(crate) struct Claims {
    folder: Option<PathBuf>,
    here: Arc<Mutex<HashSet<TabId>>>,
}

/// Holds a tab until dropped.
pub(crate) struct Claim {
    id: TabId,
    here: Arc<Mutex<HashSet<TabId>>>,
    file: Option<(File, PathBuf)>,
}

impl Claims {
    pub(crate) fn new(folder: Option<PathBuf>) -> Self {
        Self { folder, here: Arc::default() }
    }

    /// `None` if the tab is another session's.
    pub(crate) fn take(&self, id: &TabId, ownership: TabOwnership) -> Option<Claim> {
        lock(&self.here).insert(id.clone()).then_some(())?;
        let mut claim = Claim { id: id.clone(), here: self.here.clone(), file: None };
        if let Some(path) = self.path_of(id) {
            match lock_file(&path, ownership) {
                Ok(file) => claim.file = Some((file, path)),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return None,
                Err(error) => tracing::warn!(error = ?error.kind(), "other programs cannot see that a tab is taken"),
            }
        }
        Some(claim)
    }

    pub(crate) fn is_taken(&self, id: &TabId) -> bool {
        lock(&self.here).contains(id) || self.path_of(id).is_some_and(|path| is_locked(&path))
    }

    /// The tabs that programs opened and did not live to close. Other abandoned claims are removed.
    pub(crate) fn abandoned(&self) -> Vec<TabId> {
        let mut tabs = Vec::new();
        let entries = self.folder.iter().flat_map(fs::read_dir).flatten().flatten();
        for entry in entries.filter(|entry| !is_locked(&entry.path())) {
            let age = entry.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > KEPT_FOR) {
                let _ = fs::remove_file(entry.path());
            } else if fs::read(entry.path()).is_ok_and(|bytes| bytes == OPENED.as_bytes()) {
                tabs.extend(entry.file_name().to_str().map(TabId::from));
            }
        }
        tabs
    }

    fn path_of(&self, id: &TabId) -> Option<PathBuf> {
        self.folder.as_ref().filter(|_| is_plain_id(id.as_str())).map(|folder| folder.join(id.as_str()))
    }
}

fn lock_file(path: &Path, ownership: TabOwnership) -> io::Result<File> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
    file.try_lock()?;
    file.set_len(0)?;
    if ownership == TabOwnership::Opened {
        file.write_all(OPENED.as_bytes())?;
    }
    Ok(file)
}

fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

impl Claim {
    /// Lets go of a tab that could not be closed, and leaves that to the next program.
    pub(crate) fn abandon(mut self) {
        self.file = None;
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some((_locked, path)) = self.file.take() {
            let _ = fs::remove_file(path);
        }
        lock(&self.here).remove(&self.id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn programs_see_each_others_claims_and_only_opened_tabs_are_left_to_close() {
        let folder = tempfile::tempdir().unwrap();
        let [one, other] = [(); 2].map(|()| Claims::new(Some(folder.path().join("tabs"))));
        let [opened, adopted, closed] = ["A", "B", "C"].map(TabId::from);
        let held =
            [one.take(&opened, TabOwnership::Opened).unwrap(), one.take(&adopted, TabOwnership::Adopted).unwrap()];
        drop(one.take(&closed, TabOwnership::Opened).unwrap());
        for claims in [&one, &other] {
            assert!(claims.is_taken(&opened) && claims.take(&adopted, TabOwnership::Adopted).is_none());
            assert!(!claims.is_taken(&closed) && claims.abandoned().is_empty());
        }
        held.into_iter().for_each(Claim::abandon);
        assert_eq!(other.abandoned(), [opened]);
        assert!(other.take(&adopted, TabOwnership::Adopted).is_some());
    }

    #[test]
    fn a_version_1_claim_names_a_tab_to_close() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("2B9B"), "1 opened\n").unwrap();
        assert_eq!(Claims::new(Some(folder.path().to_owned())).abandoned(), [TabId::from("2B9B")]);
    }

    #[test]
    fn an_id_cannot_name_a_file_elsewhere() {
        let folder = tempfile::tempdir().unwrap();
        let _claim =
            Claims::new(Some(folder.path().join("tabs"))).take(&"../out".into(), TabOwnership::Opened).unwrap();
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
