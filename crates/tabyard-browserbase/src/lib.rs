//! The `browserbase` backend: rents a browser from Browserbase for each session.
//!
//! ```no_run,standalone_crate
//! use tabyard_browserbase::BrowserbaseBackend;
//! use tabyard_core::{Browser, Config};
//!
//! # async fn visit() -> tabyard_core::Result<()> {
//! let config = Config::new().set("browserbase.api_key", "bb_live_…");
//! let browser = Browser::with_config(BrowserbaseBackend::from_config(&config)?, &config)?;
//! browser.navigate("example.com").await?;
//! # browser.close().await
//! # }
//! ```

mod api;
mod config;
mod downloads;

pub use api::Browserbase;

/// The backend. Make one with `from_config`.
pub type BrowserbaseBackend = tabyard_hosted::Hosted<Browserbase>;

const ID: &str = "browserbase";

tabyard_core::register_backend! {
    id: ID,
    settings: [
        config::API_KEY,
        config::PROJECT_ID,
        config::BASE_URL,
        config::SESSION_TIMEOUT,
        config::KEEP_ALIVE,
        config::PROXIES,
        config::ADVANCED_STEALTH,
        config::REGION,
        config::CONTEXT_ID,
        config::CONTEXT_PERSIST,
        config::RECORD_SESSION,
    ],
    build: BrowserbaseBackend::from_config,
}
