//! The `relay` backend: a person's own running browser, reached through an extension.
//!
//! [`install`] writes the extension. It dials a [`Relay`] on loopback, which presents the browser to
//! any number of [`RelayBackend`]s as if it had a debugging port.
//!
//! ```no_run,standalone_crate
//! use tabyard_core::{Browser, Config};
//! use tabyard_relay::{Relay, RelayBackend};
//!
//! # async fn visit() -> tabyard_core::Result<()> {
//! let config = Config::from_env()?;
//! // Not needed beside `tabyard relay start`.
//! let relay = Relay::start(&config).await?;
//! relay.connected().await;
//!
//! let browser = Browser::new(RelayBackend::from_config(&config)?);
//! browser.navigate("localhost:3000").await?;
//! # browser.close().await
//! # }
//! ```

mod backend;
mod config;
mod handshake;
mod install;
mod pairing;
mod server;

pub use backend::RelayBackend;
pub use install::{Installed, Token, install};
pub use server::Relay;

const ID: &str = "relay";

tabyard_core::register_backend! {
    id: ID,
    settings: [config::TOKEN, config::PORT, config::MAX_TABS],
    build: RelayBackend::from_config,
}
