//! The `firecrawl` backend: rents a browser from Firecrawl for each session.
//!
//! ```no_run,standalone_crate
//! use tabyard_firecrawl::FirecrawlBackend;
//! use tabyard_core::{Browser, Config};
//!
//! # async fn visit() -> tabyard_core::Result<()> {
//! let config = Config::new().set("firecrawl.api_key", "fc-…");
//! let browser = Browser::with_config(FirecrawlBackend::from_config(&config)?, &config)?;
//! browser.navigate("example.com").await?;
//! # browser.close().await
//! # }
//! ```

mod api;
mod config;

pub use api::Firecrawl;

/// The backend. Make one with `from_config`.
pub type FirecrawlBackend = tabyard_hosted::Hosted<Firecrawl>;

const ID: &str = "firecrawl";

tabyard_core::register_backend! {
    id: ID,
    settings: [
        config::API_KEY,
        config::API_URL,
        config::BROWSER_TTL,
        config::PROFILE,
        config::PROFILE_SAVE,
        config::RECORD_SESSION,
    ],
    build: FirecrawlBackend::from_config,
}
