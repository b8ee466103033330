//! A SOCKS5 proxy on loopback through which a browser makes every connection.
//!
//! For each, the [`Gate`] resolves the name once, holds every address against the
//! [`Policy`](tabyard_core::Policy), and dials only what it has checked.
//!
//! ```no_run,standalone_crate
//! use std::sync::Arc;
//!
//! use tabyard_gate::{Gate, System};
//!
//! # async fn guard(policy: Arc<tabyard_core::Policy>) -> std::io::Result<()> {
//! let gate = Gate::start(Arc::new(System), None)?;
//! let _member = gate.admit(policy, |refusal| eprintln!("{refusal}"));
//! let switch = format!("--proxy-server=socks5://{}", gate.address());
//! # Ok(())
//! # }
//! ```

mod background;
mod config;
mod connection;
mod first_message;
mod gate;
mod gates;
mod network;
mod peer;
mod private_requests;
mod socks;
mod state;
#[cfg(test)]
mod tests;
mod upstream;

pub use gate::{Gate, Member};
pub use gates::{Gates, Layout};
pub use network::{Network, System};
pub use state::Failure;
pub use upstream::Upstream;
