//! The `controller` backend: a browser on another machine dials in and carries out our actions.
//!
//! The agent's side issues a ticket and listens:
//!
//! ```no_run,standalone_crate
//! use tabyard_controller::{ControllerBackend, Grant, Tickets};
//! use tabyard_core::{Browser, Config};
//!
//! # async fn host() -> tabyard_core::Result<()> {
//! let config = Config::new().set("controller.name", "laptop").set("controller.profile", "work");
//! let ticket = Tickets::from_config(&config)?.issue(&Grant::from_config(&config)?, Tickets::DEFAULT_LIFETIME)?;
//! let backend = ControllerBackend::from_config(&config)?;
//! let address = backend.listen().await?;
//! let browser = Browser::with_config(backend, &config)?;
//! # Ok(())
//! # }
//! ```
//!
//! The other machine redeems it, and serves with any backend that it has:
//!
//! ```no_run,standalone_crate
//! # use tabyard_core::{Browser, Secret};
//! # async fn join(ticket: Secret) -> tabyard_core::Result<()> {
//! let joined = tabyard_controller::Join::new("wss://agent.example.com")?.connect(&ticket).await?;
//! joined.serve(&Browser::from_env().await?, std::future::pending()).await
//! # }
//! ```

mod backend;
mod config;
mod executor;
mod framing;
mod grant;
mod handshake;
mod hub;
mod join;
mod lent_session;
mod peer;
mod session;
mod ticket;
mod wire;

pub use backend::ControllerBackend;
pub use grant::Grant;
pub use join::{Join, Joined};
pub use ticket::Tickets;

const ID: &str = "controller";

tabyard_core::register_backend! {
    id: ID,
    settings: [config::NAME, config::PROFILE, config::RUN, config::LISTEN, config::GUARD, config::ISOLATED],
    build: ControllerBackend::from_config,
}

#[cfg(test)]
mod tests;
