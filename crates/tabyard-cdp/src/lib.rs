//! The `cdp` backend: attaches to a running browser's DevTools endpoint.
//!
//! It never launches a browser and never closes one. A session opens tabs of its own, in the
//! background, and closes only those. A main session adopts one of the user's by naming it.
//!
//! ```no_run,standalone_crate
//! use tabyard_cdp::CdpBackend;
//! use tabyard_core::Browser;
//!
//! # async fn visit() -> tabyard_core::Result<()> {
//! let browser = Browser::new(CdpBackend::new("9222")?);
//! browser.navigate("localhost:3000").await?;
//! # browser.close().await
//! # }
//! ```

mod active_port;
mod backend;
mod config;
mod discover;
mod endpoint;
mod version;

pub use backend::CdpBackend;
pub use discover::{Found, Search};

const ID: &str = "cdp";

tabyard_core::register_backend! {
    id: ID,
    settings: [
        config::ENDPOINT,
        config::HEADERS,
        config::ISOLATED,
        config::MAX_TABS,
        config::CONNECT_TIMEOUT,
        config::PREVIOUS_PROVIDER,
        config::PREVIOUS_ENDPOINT,
    ],
    build: CdpBackend::from_config,
}
