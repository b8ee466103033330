//! What all runs of one home have in common, whichever process they are in: the queue, and today's steps.

mod queue;
mod tally;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

pub(crate) use queue::QueueSlot;
use tabyard_core::{Browser, Config, Error, ErrorCode, Result};
use tabyard_system::create_private_folder;

#[derive(Debug, Clone)]
pub(crate) struct Quota {
    folder: PathBuf,
}

impl Quota {
    pub(crate) fn of(config: &Config) -> Result<Self> {
        let home = config.home().ok_or_else(|| {
            Error::new(ErrorCode::Unavailable, "This user has no home folder to count runs in", "Set TABYARD_HOME")
        })?;
        Ok(Self { folder: home.state_folder().join("agent") })
    }

    /// Does the work while no other run does any.
    async fn locked<T: Send + 'static>(&self, work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static) -> Result<T> {
        let folder = self.folder.clone();
        let alone = move || {
            create_private_folder(&folder)?;
            let lock = File::create(folder.join("lock"))?;
            lock.lock()?;
            work(&folder)
        };
        let done = tokio::task::spawn_blocking(alone).await.unwrap_or_else(|stopped| Err(io::Error::other(stopped)));
        done.map_err(|error| Error::disk("count this run", &self.folder.display().to_string(), &error))
    }
}

/// The user whose limits a session counts against.
pub(crate) fn user_of(browser: &Browser) -> &str {
    browser.scope().user.as_deref().unwrap_or_default()
}
