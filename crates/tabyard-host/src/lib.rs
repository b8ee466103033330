//! A process that keeps browsers for callers who come and go, such as shell commands and notebooks.
//!
//! A [`Host`] answers on a socket that only its user can open. A [`Client`] finds it by its [`Address`], starts it if
//! need be, and sends one [`Request`]:
//!
//! ```no_run,standalone_crate
//! use tabyard_host::{Address, Call, Caller, Client, Request};
//!
//! # async fn ask() -> tabyard_core::Result<()> {
//! let address = Address::of(&tabyard_core::Config::from_env()?)?;
//! if let Some(client) = Client::connect(&address).await? {
//!     let call = Call::new("browser_snapshot", serde_json::json!({}), Caller::here()?);
//!     println!("{}", client.send(&Request::Call(call)).await?.text);
//! }
//! # Ok(())
//! # }
//! ```

mod address;
mod client;
mod host;
mod listener;
mod session_markers;
mod settings;
mod status;
mod system;
mod toolset;
mod view_opener;
mod wire;

pub use address::Address;
pub use client::Client;
pub use host::Host;
pub use listener::{Connection, Listener};
pub use settings::SESSION;
pub use view_opener::ViewOpener;
pub use wire::{Call, Caller, Request};
