//! The `local` backend: launches Chromium, Chrome, Edge or Brave on this machine.
//!
//! ```no_run,standalone_crate
//! use tabyard_core::Browser;
//! use tabyard_local::LocalBackend;
//!
//! # async fn visit() -> tabyard_core::Result<()> {
//! let browser = Browser::new(LocalBackend::default());
//! browser.navigate("localhost:3000").await?;
//! println!("{}", browser.snapshot().await?);
//! # browser.close().await
//! # }
//! ```
//!
//! By default its sessions share one process. Each has a browser context of its own, unless a persistent
//! profile is set.

mod backend;
mod brand;
mod certificates;
mod config;
mod discover;
mod launch;
mod process;
mod profile;
mod real;
mod sandbox;
mod snap;
mod switches;
mod visible;

pub use backend::LocalBackend;
pub use brand::{Brand, DataFolder};
pub use discover::InstalledCopy;
#[cfg(feature = "real_profile")]
pub use real::ProfileHolder;
pub use visible::VisibleBrowser;

const ID: &str = "local";

tabyard_core::register_settings!(real::USE, real::PIN, real::BROWSER, real::REQUIRED);

tabyard_core::register_backend! {
    id: ID,
    settings: [
        config::EXECUTABLE,
        config::HEADED,
        config::USER_DATA_DIR,
        config::PROFILE_DIRECTORY,
        config::CHROMIUM_ARGS,
        config::NO_SANDBOX,
        config::LAUNCH_TIMEOUT,
        config::PROCESS_PER_SESSION,
        config::HEADLESS_SHELL,
        config::CDP_PORT,
        config::CA_FILE,
        config::CLIENT_CERTIFICATE_ORIGINS,
    ],
    build: LocalBackend::from_config,
}
