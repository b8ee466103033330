//! One rented browser, from the create call until its release.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tabyard_core::internal::lock;
use tabyard_core::{Error, ErrorCode, Result};
use tokio::time::timeout;

use crate::ledger::LockedRecord;
use crate::{Status, Vendor};

/// How long an ending process waits for a release. What is left is for the next sweep.
const RELEASE_ON_DROP_TIMEOUT: Duration = Duration::from_secs(10);

/// Releases its browser when dropped, unless that has been tried.
pub(crate) struct Lease {
    pub(crate) vendor: Arc<dyn Vendor>,
    pub(crate) id: String,
    pending_release: Mutex<Option<PendingRelease>>,
}

/// A release that has not been tried yet, with the ledger's record once there is one.
struct PendingRelease(Option<LockedRecord>);

impl Lease {
    pub(crate) fn new(vendor: Arc<dyn Vendor>, id: String) -> Self {
        Self { vendor, id, pending_release: Mutex::new(Some(PendingRelease(None))) }
    }

    pub(crate) fn recorded_as(&self, entry: LockedRecord) {
        *lock(&self.pending_release) = Some(PendingRelease(Some(entry)));
    }

    /// If this fails, the ledger's entry stays for a sweep.
    pub(crate) async fn release(&self) -> Result<()> {
        if lock(&self.pending_release).is_none() {
            return Ok(());
        }
        let result = release(&*self.vendor, &self.id, RentedWith::ThisKey).await;
        if let (Some(PendingRelease(Some(entry))), Ok(())) = (lock(&self.pending_release).take(), &result) {
            entry.remove();
        }
        result.map_err(|error| {
            let message = format!("The rented browser {} was not released. {}", self.id, error.message());
            Error::new(error.code(), message, "Run `tabyard sweep` later; the next start does so too")
        })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if lock(&self.pending_release).is_none() {
            return;
        }
        // The runtime that this is dropped on may be shutting down, and cannot be blocked on anyway.
        let release = || {
            if let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() {
                let _ = runtime.block_on(async { timeout(RELEASE_ON_DROP_TIMEOUT, self.release()).await });
                runtime.shutdown_background();
            }
        };
        std::thread::scope(|scope| drop(std::thread::Builder::new().spawn_scoped(scope, release)));
    }
}

/// Which key a browser was rented with. The ledger does not say.
#[derive(Clone, Copy)]
pub(crate) enum RentedWith {
    ThisKey,
    SomeKey,
}

/// Services differ on releasing a browser that has ended, so a refusal is checked against its status.
pub(crate) async fn release(vendor: &dyn Vendor, id: &str, key: RentedWith) -> Result<()> {
    let Err(error) = vendor.release(id).await else { return Ok(()) };
    match (error.code(), key) {
        (ErrorCode::NotFound, RentedWith::ThisKey) => Ok(()),
        // To another account's key, a browser that runs looks like one that has ended.
        (ErrorCode::NotFound | ErrorCode::Unavailable, RentedWith::SomeKey) | (ErrorCode::NotConnected, _) => {
            Err(error)
        }
        _ if vendor.status(id).await.is_ok_and(|status| status != Status::Running) => Ok(()),
        _ => Err(error),
    }
}
