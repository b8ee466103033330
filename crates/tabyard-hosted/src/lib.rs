//! What tabyard's backends for rented browsers share.
//!
//! A vendor's crate implements [`Vendor`] with its settings and its API calls. [`Hosted`] makes a
//! backend of that: it rents one browser for each session, records it in a ledger on disk, keeps it
//! connected, and releases it on every path, if need be from a later process.
//!
//! ```no_run,standalone_crate
//! use tabyard_core::{Browser, Config, Result};
//! use tabyard_hosted::{Hosted, Vendor};
//!
//! fn rent_from<V: Vendor>(config: &Config) -> Result<Browser> {
//!     Browser::with_config(Hosted::<V>::from_config(config)?, config)
//! }
//! ```

mod adapted;
mod api;
mod backend;
mod dial;
mod lease;
mod ledger;
mod reply;
mod retry;
mod seconds;
mod session;
mod vendor;

pub use api::{Api, Call, Credential};
pub use backend::Hosted;
pub use reply::Reply;
pub use reqwest::Method;
pub use seconds::Seconds;
pub use tabyard_driver::{Disk, DownloadStore};
pub use vendor::{Adapter, Rented, Status, Terms, Vendor};
