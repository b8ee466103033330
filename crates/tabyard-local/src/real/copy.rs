//! Copying what keeps a person signed in, and nothing else of their profile.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::json;
use tabyard_core::{Error, Result};
use tabyard_system::Scratch;

use super::database::{self, CopyError, Reader};
use super::kept::KeptCookies;
use super::source::{LOCAL_STATE, Source};
use super::{Copied, unavailable};
use crate::launch::Data;
use crate::process::lock_holder;
use crate::profile::DEFAULT_DIRECTORY;
use crate::switches::PREFERENCES;

const TIME_ALLOWED: Duration = Duration::from_secs(15);
/// Enough for a commit. A browser that holds the lock for longer holds it for good.
const COOKIE_LOCK_PATIENCE: Duration = Duration::from_secs(1);
/// The first that exists is the one in use.
const COOKIES: [&str; 2] = ["Network/Cookies", "Cookies"];
const PASSWORDS_AND_AUTOFILL: [&str; 3] = ["Login Data", "Login Data For Account", "Web Data"];
/// Where sites keep tokens of their own.
const SITE_STORAGE: [&str; 3] = ["Local Storage", "LocalStorage", "IndexedDB"];
const LARGEST_STORAGE: u64 = 256 << 20;

struct Copier {
    from: PathBuf,
    to: PathBuf,
    reader: Reader,
    remarks: Vec<String>,
}

pub(super) fn make(source: &Source, kept: Option<&Path>) -> Result<Copied> {
    let unwritable = |error| unavailable(format!("The copy cannot be written: {error}"), "Check the temporary folder");
    let common = crate::snap::common_folder(&source.program);
    let scratch = Scratch::inside(common.as_deref()).map_err(unwritable)?;
    let is_in_use = lock_holder(&source.data.path).is_some();
    let mut copier = Copier {
        from: source.data.path.join(&source.directory),
        to: scratch.path().join(DEFAULT_DIRECTORY),
        reader: Reader { is_in_use, deadline: Instant::now() + TIME_ALLOWED },
        remarks: vec![format!("This browser runs on a copy of {source}, with its logins.")],
    };
    // Their own preferences would bring their tabs, extensions and sync along.
    let state = source.os_crypt.as_ref().map_or_else(|| json!({}), |key| json!({ "os_crypt": key }));
    fs::create_dir_all(copier.to.join("Network"))
        .and_then(|()| fs::write(copier.to.join("Preferences"), PREFERENCES))
        .and_then(|()| fs::write(scratch.path().join(LOCAL_STATE), state.to_string()))
        .map_err(unwritable)?;
    let kept = kept.ok_or_else(|| io::Error::other("tabyard has no home folder"));
    copier.cookies(kept.and_then(|root| KeptCookies::of(&copier.from, root)))?;
    copier.passwords_and_autofill()?;
    copier.site_storage();
    // A browser drops session cookies as it starts. Those of one that still runs are still good.
    let switches: &[&str] = if is_in_use { &["--restore-last-session"] } else { &[] };
    Ok(Copied {
        program: source.program.clone(),
        data: Data::Copied(scratch, switches),
        notice: copier.remarks.join(" "),
    })
}

impl Copier {
    fn cookies(&mut self, kept: io::Result<KeptCookies>) -> Result<()> {
        let Some(name) = COOKIES.into_iter().find(|name| self.from.join(name).exists()) else {
            self.remarks.push("The profile has no cookies.".to_owned());
            return Ok(());
        };
        let to = self.to.join(name);
        match self.reader.copy(&self.from.join(name), &to, COOKIE_LOCK_PATIENCE) {
            Ok(()) => {
                if let Err(error) = kept.and_then(|kept| kept.replace_with(&to)) {
                    self.remarks.push(format!("No copy of its cookies could be kept for next time: {error}."));
                }
            }
            Err(CopyError::Locked) => {
                let age = kept.and_then(|kept| kept.restore_to(&to)).map_err(|_| failed(name, &CopyError::Locked))?;
                self.remarks.push(format!(
                    "Its cookie database is locked, so the cookies are those of the last copy, made {} min ago. \
                     `tabyard close-profile` frees it.",
                    age.as_secs() / 60
                ));
            }
            Err(failure) => return Err(failed(name, &failure)),
        }
        Ok(())
    }

    fn passwords_and_autofill(&mut self) -> Result<()> {
        let mut locked = Vec::new();
        for name in PASSWORDS_AND_AUTOFILL.into_iter().filter(|name| self.from.join(name).exists()) {
            match self.reader.copy(&self.from.join(name), &self.to.join(name), Duration::ZERO) {
                Err(CopyError::Locked) => locked.push(name),
                copied => copied.map_err(|failure| failed(name, &failure))?,
            }
        }
        if !locked.is_empty() {
            self.remarks.push(format!(
                "These password and autofill files are locked, and were skipped: {}.",
                locked.join(", ")
            ));
        }
        Ok(())
    }

    /// Most logins need none of this, so a store that cannot be copied is only left out.
    fn site_storage(&mut self) {
        for name in SITE_STORAGE.into_iter().filter(|name| self.from.join(name).exists()) {
            let (to, mut room) = (self.to.join(name), LARGEST_STORAGE);
            if let Err(failure) = self.tree(&self.from.join(name), &to, &mut room) {
                let _ = fs::remove_dir_all(&to).or_else(|_| fs::remove_file(&to));
                self.remarks.push(format!(
                    "{} Sites that keep a login there are signed out.",
                    failed(name, &failure).message()
                ));
            }
        }
    }

    /// Copies a file or folder, without links, locks and journals.
    fn tree(&self, from: &Path, to: &Path, room: &mut u64) -> Result<(), CopyError> {
        if Instant::now() > self.reader.deadline {
            return Err(CopyError::Late);
        }
        let found = match from.symlink_metadata() {
            // A running browser deletes files as it compacts them.
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            found => found?,
        };
        if found.is_dir() {
            fs::create_dir(to)?;
            for entry in fs::read_dir(from)? {
                let name = entry?.file_name();
                if !["LOCK", "-journal", "-wal", "-shm"].iter().any(|end| name.to_string_lossy().ends_with(end)) {
                    self.tree(&from.join(&name), &to.join(&name), room)?;
                }
            }
        } else if found.is_file() {
            let too_large = || CopyError::Unreadable(format!("it holds more than {} MiB", LARGEST_STORAGE >> 20));
            *room = room.checked_sub(found.len()).ok_or_else(too_large)?;
            if database::is_database(from)? {
                self.reader.copy(from, to, Duration::ZERO)?;
            } else {
                fs::copy(from, to)?;
            }
        }
        Ok(())
    }
}

fn failed(name: &str, failure: &CopyError) -> Error {
    const CLOSE: &str = "Close the browser, as `tabyard close-profile` does, and start a new session";
    let (why, hint) = match failure {
        CopyError::Locked => ("the browser has it locked".to_owned(), CLOSE),
        CopyError::Late => (format!("that would take more than {} s", TIME_ALLOWED.as_secs()), CLOSE),
        CopyError::Unreadable(why) => (why.clone(), "Open the profile in its browser, which repairs it"),
    };
    unavailable(format!("The profile's `{name}` cannot be copied: {why}"), hint)
}
