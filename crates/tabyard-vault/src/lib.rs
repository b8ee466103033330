//! Logins, cards and addresses that a model can fill in without seeing them.
//!
//! Linking this crate adds `browser_vault` to every [`Toolbox`](tabyard_tools::Toolbox) whose settings name a
//! vault. A host with a [`Store`] or a [`Prompt`] of its own installs a [`Vault`] instead:
//!
//! ```no_run,standalone_crate
//! use tabyard_vault::{FileStore, Item, Store, Vault};
//!
//! # async fn offer(toolbox: tabyard_tools::Toolbox) -> tabyard_core::Result<()> {
//! let store = FileStore::at("/var/lib/agent/vault");
//! store.unlock("a long passphrase".into()).await?;
//! store.save(Item::login("example.com".parse()?, "ada".into(), "her password".into())).await?;
//! let toolbox = Vault::new(store).install(toolbox);
//! # Ok(())
//! # }
//! ```

mod expiry;
mod file;
mod fill;
mod import;
mod item;
mod likeness;
mod managers;
mod plan;
mod prompt;
mod recognize;
mod settings;
mod store;
mod tool;
mod totp;
mod vault;

pub use file::{Added, FileStore};
pub use import::{Export, read_export};
pub use item::{Item, Kind, Part, Summary};
pub use managers::{Bitwarden, OnePassword};
pub use prompt::{Blank, Prompt, Question, Terminal};
pub use store::{Lock, Store};
pub use vault::Vault;
