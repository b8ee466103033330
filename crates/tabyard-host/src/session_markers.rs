//! An empty file for each session that has had a browser and was not closed. A host that finds one knows that
//! its predecessor has taken that session's state with it.

use std::fs;
use std::path::PathBuf;

use crate::Address;
use crate::address::digest;

#[derive(Debug)]
pub(crate) struct SessionMarkers(PathBuf);

impl SessionMarkers {
    pub(crate) fn of(address: &Address) -> Self {
        Self(address.folder.join("sessions"))
    }

    /// Failure is ignored: without the marker, a loss is merely not announced.
    pub(crate) fn leave(&self, session: &str) {
        let _ = fs::create_dir_all(&self.0).and_then(|()| fs::write(self.path(session), ""));
    }

    /// Removes the session's marker, and says whether there was one.
    pub(crate) fn take(&self, session: &str) -> bool {
        fs::remove_file(self.path(session)).is_ok()
    }

    pub(crate) fn clear(&self) {
        let _ = fs::remove_dir_all(&self.0);
    }

    fn path(&self, session: &str) -> PathBuf {
        self.0.join(digest(session.as_bytes()))
    }
}
