//! The `browser_use` backend: rents a browser from Browser Use Cloud for each session.
//!
//! ```no_run,standalone_crate
//! use tabyard_browser_use::BrowserUseBackend;
//! use tabyard_core::{Browser, Config};
//!
//! # async fn visit() -> tabyard_core::Result<()> {
//! let config = Config::new().set("browser_use.api_key", "bu_…");
//! let browser = Browser::with_config(BrowserUseBackend::from_config(&config)?, &config)?;
//! browser.navigate("example.com").await?;
//! # browser.close().await
//! # }
//! ```

mod api;
mod config;

pub use api::BrowserUse;

/// The backend. Make one with `from_config`.
pub type BrowserUseBackend = tabyard_hosted::Hosted<BrowserUse>;

const ID: &str = "browser_use";

tabyard_core::register_backend! {
    id: ID,
    settings: [
        config::API_KEY,
        config::BASE_URL,
        config::SESSION_TIMEOUT,
        config::PROFILE_ID,
        config::PROXY_COUNTRY,
    ],
    build: BrowserUseBackend::from_config,
}
