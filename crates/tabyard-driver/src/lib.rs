//! Turns a Chrome DevTools Protocol connection into tabyard sessions. It is the CDP adapter of `tabyard-engine`.
//!
//! A backend only gets hold of a browser: it gives a [`Transport`] to [`Connection::open`], and a
//! [`Pool`] puts each new session on that connection until the last one has closed. A browser that
//! is rented for one session gets a [`SoleSession`] instead.
//!
//! ```no_run,standalone_crate
//! use tabyard_core::{BrowserSession, Result, SessionSpec};
//! use tabyard_driver::{Connection, Disk, Jar, Pool, Traits, Transport};
//!
//! /// A backend's `open`.
//! async fn open(pool: &Pool, browser: Transport, spec: SessionSpec) -> Result<Box<dyn BrowserSession>> {
//!     let traits = Traits::new(Jar::PerSession, Disk::Unknown);
//!     pool.open(spec, Connection::open(async { Ok(browser) }, traits)).await
//! }
//! ```

mod active_tabs;
mod cdp;
mod claims;
mod connection;
mod dialect;
mod download_redirect;
mod interception;
mod pool;

mod realm;
mod remote;
mod session;
mod sharing;
mod sole;
mod stray_downloads;
mod tab;
mod traits;

pub use connection::Connection;
pub use pool::Pool;
pub use sharing::{Coordinator, Sharing};
pub use sole::SoleSession;
pub use tabyard_transport::Transport;
pub use traits::{Disk, DownloadStore, Jar, Product, Traits};

/// Whether an id may become a file's name. It comes from the browser, which is a peer like any other.
fn is_plain_id(id: &str) -> bool {
    !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

fn disk_failure(doing: &str, error: &std::io::Error) -> tabyard_core::Error {
    tabyard_core::Error::disk(doing, "the temporary folder", error)
}
