//! Turns a WebDriver BiDi connection to Firefox into tabyard sessions. It is the BiDi adapter of `tabyard-engine`.
//!
//! A backend only gets hold of a Firefox that has [`PREFERENCES`]: it gives a [`Transport`] to [`Connection::open`],
//! and a [`Pool`] puts each new session on that connection until the last one has closed.
//!
//! ```no_run,standalone_crate
//! use tabyard_bidi::{Connection, Pool, Traits, Transport};
//! use tabyard_core::{BrowserSession, Result, SessionSpec};
//!
//! /// A backend's `open`.
//! async fn open(pool: &Pool, firefox: Transport, spec: SessionSpec) -> Result<Box<dyn BrowserSession>> {
//!     pool.open(spec, Connection::open(async { Ok(firefox) }, Traits::default())).await
//! }
//! ```

mod client;
mod connection;
mod downloads;
mod pool;
mod preferences;
mod realm;
mod remote;
mod scripts;
mod session;
mod tab;
mod traits;

pub use connection::Connection;
pub use pool::Pool;
pub use preferences::{PREFERENCES, Preference};
pub use tabyard_transport::Transport;
pub use traits::Traits;
