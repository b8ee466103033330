//! Taking over a person's downloads while a session asks for one.
//!
//! The browser has one setting for all of its tabs and clients. So programs take turns at it, and what
//! the person downloads meanwhile lands with ours and is saved for them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use std::{fs, io};

use serde::de::IgnoredAny;
use serde_json::json;
use tabyard_core::action::File;
use tabyard_core::internal::lock;
use tabyard_core::{Error, ErrorCode};
use tabyard_engine::{Attempt, TabOwnership};
use tokio::time::{sleep, timeout};

use crate::cdp::{Channel, Event};
use crate::claims::Claim;
use crate::connection::Link;
use crate::session::{Begun, Progressed, Stage};
use crate::tab::targets;

const TURN_PATIENCE: Duration = Duration::from_secs(20);
/// Nothing announces that another program has unlocked a file.
const TURN_POLL: Duration = Duration::from_millis(25);
const MAX_STRAYS: usize = 1000;

#[derive(Default)]
pub(crate) struct DownloadRedirect {
    /// Where the person's downloads are saved if they land with ours.
    fallback_folder: Option<PathBuf>,
    current: Mutex<Weak<Redirected>>,
    /// The names of the downloads that are no session's and not yet known to be safe, by their ids.
    strays: Mutex<HashMap<String, String>>,
    notices: Mutex<Vec<String>>,
}

/// Gives downloads back when dropped.
pub(crate) struct Redirected {
    browser: Channel,
    turn: Option<Claim>,
}

impl Drop for Redirected {
    fn drop(&mut self) {
        // Events go on, for downloads that are still arriving. The next turn must not begin before this has.
        let (restore, turn) = (json!({ "behavior": "default", "eventsEnabled": true }), self.turn.take());
        self.browser.then("Browser.setDownloadBehavior", restore, |_: Attempt<IgnoredAny>| drop(turn));
    }
}

impl DownloadRedirect {
    pub(crate) fn new(fallback_folder: Option<PathBuf>) -> Self {
        Self { fallback_folder, ..Self::default() }
    }

    pub(crate) fn is_on(&self) -> bool {
        lock(&self.current).strong_count() > 0
    }

    /// Where the person's downloads have been saved since this was last asked.
    pub(crate) fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.notices))
    }

    /// Whether a download of the person's is in this folder of ours, whole or not.
    pub(crate) fn has_stray_in(&self, staging: &Path) -> bool {
        let strays = lock(&self.strays);
        let mut files = fs::read_dir(staging).into_iter().flatten().flatten().map(|entry| entry.path());
        files.any(|file| file.file_stem().and_then(|id| id.to_str()).is_some_and(|id| strays.contains_key(id)))
    }
}

impl Link {
    /// Joins this program's turn, or waits for one.
    pub(crate) async fn take_turn_at_downloads(&self) -> Attempt<Arc<Redirected>> {
        // The id of the person's browser context is the same by whichever address the browser is reached.
        let pages = if self.has_peer_as_coordinator() { Vec::new() } else { targets(&self.browser, "page").await? };
        let ours = pages.into_iter().find(|page| self.sessions.all().iter().any(|each| each.has_tab(&page.target_id)));
        let name = format!("downloads-{}", ours.and_then(|page| page.browser_context_id).unwrap_or_default());
        let try_now = || {
            let mut current = lock(&self.download_redirect.current);
            let redirected = current.upgrade().or_else(|| {
                let turn = self.claims.take(&name.as_str().into(), TabOwnership::Adopted)?;
                Some(Arc::new(Redirected { browser: self.browser.clone(), turn: Some(turn) }))
            })?;
            *current = Arc::downgrade(&redirected);
            Some(redirected)
        };
        let wait = async {
            loop {
                match try_now() {
                    Some(redirected) => return redirected,
                    None => sleep(TURN_POLL).await,
                }
            }
        };
        timeout(TURN_PATIENCE, wait).await.map_err(|_| {
            let message = "Another program is downloading in this browser, so nothing was done";
            Error::new(ErrorCode::Timeout, message, "Try again").into()
        })
    }

    /// Follows a download that no session has taken.
    pub(crate) fn follow_stray(self: &Arc<Self>, event: &Event<'_>) -> Option<()> {
        match event.method {
            "Browser.downloadWillBegin" => {
                let begun = event.read::<Begun>().filter(|begun| crate::is_plain_id(&begun.guid))?;
                let mut strays = lock(&self.download_redirect.strays);
                if strays.len() < MAX_STRAYS {
                    strays.insert(begun.guid, begun.suggested_filename);
                }
            }
            "Browser.downloadProgress" => {
                let Progressed { guid, state, .. } = event.read()?;
                let name =
                    lock(&self.download_redirect.strays).get(&guid).filter(|_| state != Stage::InProgress)?.clone();
                let link = self.clone();
                tokio::task::spawn_blocking(move || link.save_stray(&guid, name, state));
            }
            _ => return None,
        }
        Some(())
    }

    fn save_stray(&self, guid: &str, name: String, stage: Stage) {
        let DownloadRedirect { fallback_folder, strays, notices, .. } = &self.download_redirect;
        let file = self.staging.join(guid);
        let is_here = stage == Stage::Completed && file.exists();
        let saved = fallback_folder
            .as_deref()
            .filter(|fallback_folder| is_here && move_into(fallback_folder, &file, name).is_ok());
        if is_here {
            let (folder, mut notices) = (saved.unwrap_or(&self.staging).display(), lock(notices));
            notices.push(format!("Tell the user that a download of theirs, which met one of ours, is in {folder}."));
            notices.dedup();
        }
        if !is_here || saved.is_some() {
            lock(strays).remove(guid);
        }
    }
}

/// Gives the file its name, or a numbered one if that is taken.
fn move_into(folder: &Path, file: &Path, name: String) -> io::Result<()> {
    let name = File::new(name, Vec::new().into()).safe_name();
    fs::create_dir_all(folder)?;
    // The two folders are often on different file systems.
    let mut copy = tempfile::NamedTempFile::new_in(folder)?;
    io::copy(&mut fs::File::open(file)?, &mut copy)?;
    for name in [name.clone()].into_iter().chain((2..).map(|number: u32| format!("{number}-{name}"))) {
        match copy.persist_noclobber(folder.join(name)) {
            Ok(_) => break,
            Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => copy = failure.file,
            Err(failure) => return Err(failure.error),
        }
    }
    fs::remove_file(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_saved_download_replaces_no_other_and_stays_in_its_folder() {
        let root = tempfile::tempdir().unwrap();
        let (file, folder) = (root.path().join("id"), root.path().join("downloads"));
        for (name, saved) in [("bill.txt", "bill.txt"), ("../bill.txt", "2-bill.txt")] {
            fs::write(&file, name).unwrap();
            move_into(&folder, &file, name.to_owned()).unwrap();
            assert_eq!((fs::read_to_string(folder.join(saved)).unwrap(), file.exists()), (name.to_owned(), false));
        }
    }

    #[test]
    fn only_a_stray_that_is_arriving_in_our_folder_keeps_it() {
        let (staging, download_redirect) = (tempfile::tempdir().unwrap(), DownloadRedirect::default());
        lock(&download_redirect.strays).insert("theirs".to_owned(), "film.mp4".to_owned());
        for (file, is_kept) in [("ours", false), ("theirs.crdownload", true)] {
            fs::write(staging.path().join(file), "").unwrap();
            assert_eq!(download_redirect.has_stray_in(staging.path()), is_kept);
        }
    }
}
