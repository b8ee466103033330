//! The `lightpanda` backend: launches Lightpanda, a small browser that runs scripts and draws nothing.
//!
//! ```no_run,standalone_crate
//! use tabyard_core::{Browser, Config};
//! use tabyard_lightpanda::LightpandaBackend;
//!
//! # async fn visit() -> tabyard_core::Result<()> {
//! let browser = Browser::new(LightpandaBackend::from_config(&Config::new())?);
//! browser.navigate("localhost:3000").await?;
//! println!("{}", browser.snapshot().await?);
//! # browser.close().await
//! # }
//! ```
//!
//! Each session has a process of its own, with one page.

// Elsewhere there is no Lightpanda to launch, and the backend only says so.
#![cfg_attr(not(unix), allow(dead_code))]

mod backend;
mod config;
#[cfg(unix)]
mod launch;
#[cfg(unix)]
mod session;

pub use backend::LightpandaBackend;

const ID: &str = "lightpanda";

tabyard_core::register_backend! {
    id: ID,
    settings: [config::EXECUTABLE, config::CACHE, config::LAUNCH_TIMEOUT],
    build: LightpandaBackend::from_config,
}
