//! A SOCKS5 proxy on loopback through which a browser makes every connection.
//!
//! For each, the [`Gate`] resolves the name once, holds every address against the
//! [`Policy`](tabyard_core::Policy), and dials only what it has checked.

mod background;
mod config;
mod gate;
mod gates;
mod network;
mod passage;
mod socks;
#[cfg(test)]
mod tests;
mod upstream;

pub use gate::{Failure, Gate, Member};
pub use gates::{Gates, Layout};
pub use network::{Network, System};
pub use upstream::Upstream;
