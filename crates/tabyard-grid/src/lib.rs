//! The `grid` backend: takes a Chromium or a Firefox from a Selenium Grid 4 for each session.
//!
//! ```no_run,standalone_crate
//! use tabyard_grid::GridBackend;
//! use tabyard_core::{Browser, Config};
//!
//! # async fn visit() -> tabyard_core::Result<()> {
//! let config = Config::new().set("grid.url", "http://localhost:4444");
//! let browser = Browser::with_config(GridBackend::from_config(&config)?, &config)?;
//! browser.navigate("example.com").await?;
//! # browser.close().await
//! # }
//! ```

mod api;
mod config;
mod firefox;

pub use api::Grid;

/// The backend. Make one with `from_config`.
pub type GridBackend = tabyard_hosted::Hosted<Grid>;

const ID: &str = "grid";

tabyard_core::register_backend! {
    id: ID,
    settings: [
        config::URL,
        config::CREDENTIALS,
        config::CAPABILITIES,
        config::HEADED,
        config::CHROMIUM_ARGS,
    ],
    build: GridBackend::from_config,
}
