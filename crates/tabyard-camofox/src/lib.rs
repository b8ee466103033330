//! The `camofox` backend: drives a [Camofox](https://github.com/jo-inc/camofox-browser) server over
//! its REST API.
//!
//! Pages are read by tabyard's own page library, through the server's `evaluate` route, so snapshots,
//! refs and masking are those of every other backend. The server's routes supply real input.
//!
//! ```no_run,standalone_crate
//! use tabyard_camofox::CamofoxBackend;
//! use tabyard_core::Browser;
//!
//! # async fn visit() -> tabyard_core::Result<()> {
//! let browser = Browser::new(CamofoxBackend::new("http://localhost:9377")?);
//! browser.navigate("localhost:3000").await?;
//! # browser.close().await
//! # }
//! ```

mod api;
mod backend;
mod config;
mod fault;
mod host;
mod remote;
mod server;
mod session;
mod tab;

pub use backend::CamofoxBackend;

const ID: &str = "camofox";

tabyard_core::register_backend! {
    id: ID,
    settings: [config::URL, config::ACCESS_KEY, config::API_KEY, config::MAX_TABS],
    build: CamofoxBackend::from_config,
}

/// One that no page or other client of the server can guess.
fn random_name() -> tabyard_core::Result<String> {
    Ok(tabyard_core::Secret::random()?.expose()[..32].to_owned())
}
