//! The browser that has a person's profile open, and asking it to close.

use std::fmt;
use std::time::Duration;

use tabyard_core::{Config, Error, ErrorCode, Result};

use super::{RealProfile, source, unavailable};
use crate::DataFolder;
use crate::process::lock_holder;

const EXIT_TIMEOUT: Duration = Duration::from_secs(30);
/// Nothing announces the end of a process that is not our child.
const EXIT_POLL: Duration = Duration::from_millis(50);
const BY_HAND: &str = "Close that browser from its own menu";

/// The running browser whose profile `use_real_profile` copies.
#[derive(Debug)]
pub struct ProfileHolder {
    data: DataFolder,
    process: i32,
}

impl ProfileHolder {
    /// `None` if no browser has the profile open. One that cannot be identified is an error.
    pub async fn find(config: &Config) -> Result<Option<Self>> {
        Self::of(source::data_folder(&RealProfile::read(config)?).await?).await
    }

    async fn of(data: DataFolder) -> Result<Option<Self>> {
        let Some(claimed) = lock_holder(&data.path) else { return Ok(None) };
        match system::identify(&data.path).await {
            Some(process) => Ok(Some(Self { data, process })),
            None => Err(unavailable(
                format!("{} is locked by {claimed}, which cannot be shown to be your browser", data.path.display()),
                BY_HAND,
            )),
        }
    }

    /// Asks it to quit as its menu would, and waits until it has let go. It is never killed.
    pub async fn close(self) -> Result<()> {
        // A person may have taken a while to agree, and process ids are used again.
        match Self::of(self.data.clone()).await? {
            Some(now) if now.process == self.process => {}
            Some(now) => return Err(unavailable(format!("The profile has passed to {now}"), "Run this again")),
            None => return Ok(()),
        }
        system::interrupt(self.process)
            .map_err(|error| unavailable(format!("{self} cannot be closed: {error}"), BY_HAND))?;
        let released = async {
            while lock_holder(&self.data.path).is_some() {
                tokio::time::sleep(EXIT_POLL).await;
            }
        };
        tokio::time::timeout(EXIT_TIMEOUT, released).await.map_err(|_| {
            let message = format!("{self} is still running after {} s", EXIT_TIMEOUT.as_secs());
            Error::new(ErrorCode::Timeout, message, "See whether one of its windows is asking a question")
        })
    }
}

impl fmt::Display for ProfileHolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (process {}, on {})", self.data.brand, self.process, self.data.path.display())
    }
}

#[cfg(unix)]
mod system {
    use std::io;
    use std::path::Path;

    use rustix::process::{Pid, Signal, geteuid, kill_process};
    use tokio::net::UnixStream;

    /// The lock's process, if it is this user's and the kernel agrees that it is the one listening
    /// on the profile's socket. The lock alone may be stale, with its number now someone else's.
    pub(super) async fn identify(folder: &Path) -> Option<i32> {
        let lock = std::fs::read_link(folder.join("SingletonLock")).ok()?;
        let claimed = lock.to_str()?.rsplit_once('-')?.1.parse().ok()?;
        let socket = UnixStream::connect(std::fs::read_link(folder.join("SingletonSocket")).ok()?).await.ok()?;
        let listener = socket.peer_cred().ok()?;
        (listener.pid() == Some(claimed) && listener.uid() == geteuid().as_raw()).then_some(claimed)
    }

    /// After SIGTERM, the browser would end without writing its newest cookies.
    pub(super) fn interrupt(process: i32) -> io::Result<()> {
        Ok(kill_process(Pid::from_raw(process).ok_or(io::ErrorKind::NotFound)?, Signal::INT)?)
    }
}

/// The lock does not say whose it is here, so no process is ever signalled.
#[cfg(not(unix))]
mod system {
    pub(super) async fn identify(_: &std::path::Path) -> Option<i32> {
        None
    }

    pub(super) fn interrupt(_: i32) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::os::unix::fs::symlink;
    use std::os::unix::net::UnixListener;

    use super::*;
    use crate::Brand;

    #[tokio::test]
    async fn a_lock_that_names_some_other_process_identifies_nobody() {
        let holder_if_locked_by = async |process: u32| {
            let folder = tempfile::tempdir().unwrap();
            let at = |name| folder.path().join(name);
            let (_socket, system) = (UnixListener::bind(at("socket")).unwrap(), rustix::system::uname());
            symlink(at("socket"), at("SingletonSocket")).unwrap();
            symlink(format!("{}-{process}", system.nodename().to_str().unwrap()), at("SingletonLock")).unwrap();
            ProfileHolder::of(DataFolder { brand: Brand::Chromium, path: folder.path().into() }).await
        };
        assert!(holder_if_locked_by(std::process::id()).await.unwrap().is_some());
        let refusal = holder_if_locked_by(std::os::unix::process::parent_id()).await.unwrap_err();
        assert!(refusal.message().contains("cannot be shown to be your browser"), "{refusal}");
    }
}
