//! Turns a Chrome DevTools Protocol connection into tabyard sessions.
//!
//! A backend only gets hold of a browser: it gives a [`Transport`] to [`Connection::open`], and a
//! [`Pool`] puts each new session on that connection until the last one has closed. A browser that
//! is rented for one session gets a [`SoleSession`] instead.
//!
//! ```no_run
//! use tabyard_core::{BrowserSession, Result, SessionSpec};
//! use tabyard_driver::{Connection, Disk, Jar, Pool, Traits, Transport};
//!
//! /// A backend's `open`.
//! async fn open(pool: &Pool, browser: Transport, spec: SessionSpec) -> Result<Box<dyn BrowserSession>> {
//!     let traits = Traits::new(Jar::PerSession, Disk::Unknown);
//!     pool.open(spec, Connection::open(async { Ok(browser) }, traits)).await
//! }
//! ```

mod action;
mod cdp;
mod claims;
mod connection;
mod diversion;
mod document;
mod fault;
mod fronts;
mod interception;
mod pool;
mod preload;
mod program;
mod refs;
mod remote;
mod scratch;
mod session;
mod sharing;
mod sole;
mod stray_downloads;
mod tab;
mod traits;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use cdp::Transport;
pub use connection::Connection;
pub use pool::Pool;
pub use program::last_words;
pub use scratch::Scratch;
pub use sharing::{Sharing, Warden};
pub use sole::SoleSession;
pub use traits::{Disk, DownloadStore, Gap, Jar, Traits};

/// No critical section here leaves its data half changed, so a poisoned lock is still good.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether an id may become a file's name. It comes from the browser, which is a peer like any other.
fn is_plain_id(id: &str) -> bool {
    !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

/// Undoes something when dropped, which includes a call being cancelled.
struct Undo<F: FnMut()>(F);

impl<F: FnMut()> Drop for Undo<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}
