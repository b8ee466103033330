//! One rented browser, from the create call until its release.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tabyard_core::{Error, ErrorCode, Result};
use tokio::time::timeout;

use crate::ledger::Entry;
use crate::{Status, Vendor};

/// How long an ending process waits for a release. What is left is for the next sweep.
const LAST_CHANCE: Duration = Duration::from_secs(10);

/// Releases its browser when dropped, unless that has been tried.
pub(crate) struct Lease {
    pub(crate) vendor: Arc<dyn Vendor>,
    pub(crate) id: String,
    duty: Mutex<Option<Duty>>,
}

/// The duty to release, with the ledger's entry once there is one.
struct Duty(Option<Entry>);

impl Lease {
    pub(crate) fn new(vendor: Arc<dyn Vendor>, id: String) -> Self {
        Self { vendor, id, duty: Mutex::new(Some(Duty(None))) }
    }

    pub(crate) fn recorded_as(&self, entry: Entry) {
        *self.duty() = Some(Duty(Some(entry)));
    }

    /// If this fails, the ledger's entry stays for a sweep.
    pub(crate) async fn release(&self) -> Result<()> {
        if self.duty().is_none() {
            return Ok(());
        }
        let result = release(&*self.vendor, &self.id, RentedWith::ThisKey).await;
        if let (Some(Duty(Some(entry))), Ok(())) = (self.duty().take(), &result) {
            entry.strike();
        }
        result.map_err(|error| {
            let message = format!("The rented browser {} was not released. {}", self.id, error.message());
            Error::new(error.code(), message, "Run `tabyard sweep` later; the next start does so too")
        })
    }

    fn duty(&self) -> MutexGuard<'_, Option<Duty>> {
        self.duty.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.duty().is_none() {
            return;
        }
        // The runtime that this is dropped on may be shutting down, and cannot be blocked on anyway.
        let release = || {
            if let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() {
                let _ = runtime.block_on(async { timeout(LAST_CHANCE, self.release()).await });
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
