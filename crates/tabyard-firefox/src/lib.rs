//! The `firefox` backend: launches Firefox on this machine.
//!
//! ```no_run,standalone_crate
//! use tabyard_core::{Browser, Config};
//! use tabyard_firefox::FirefoxBackend;
//!
//! # async fn visit() -> tabyard_core::Result<()> {
//! let browser = Browser::new(FirefoxBackend::from_config(&Config::new())?);
//! browser.navigate("localhost:3000").await?;
//! println!("{}", browser.snapshot().await?);
//! # browser.close().await
//! # }
//! ```
//!
//! Its sessions share one process. Each has a user context of its own, unless a kept profile is set.

mod backend;
mod config;
mod discover;
mod launch;
mod profile;

pub use backend::FirefoxBackend;

const ID: &str = "firefox";

tabyard_core::register_backend! {
    id: ID,
    settings: [config::EXECUTABLE, config::HEADED, config::PROFILE, config::LAUNCH_TIMEOUT],
    build: FirefoxBackend::from_config,
}
