//! Where items are kept.

use tabyard_core::policy::Origin;
use tabyard_core::{Error, ErrorCode, Result, Secret, async_trait};

use crate::totp::Generator;
use crate::{Item, Part, Summary};

/// Whether a store can be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lock {
    /// It can.
    Open,
    /// It needs its passphrase.
    Locked,
    /// There is none yet, and the first passphrase becomes its own.
    New,
}

/// Keeps items. No error may show a value.
#[async_trait]
pub trait Store: Send + Sync + 'static {
    /// Every item that has an origin.
    async fn list(&self) -> Result<Vec<Summary>>;

    /// An item with its values, or `None` if none has this handle.
    async fn get(&self, handle: &str) -> Result<Option<Item>>;

    /// A login's one-time code for now.
    async fn code(&self, login: &Item) -> Result<Secret> {
        Ok(Generator::read(login.get(Part::Code).map_or("", Secret::expose))?.current().await)
    }

    /// What its owner does to let an item be filled in on one more origin, to follow "the user can".
    fn how_to_add_origin(&self, _item: &Summary, origin: &Origin) -> String {
        format!("add {origin} to the item")
    }

    /// Whether it can be read now.
    async fn lock(&self) -> Result<Lock> {
        Ok(Lock::Open)
    }

    /// Opens it until the process ends.
    async fn unlock(&self, _passphrase: Secret) -> Result<()> {
        Ok(())
    }

    /// Whether [`save`](Self::save) works.
    fn is_writable(&self) -> bool {
        false
    }

    /// Adds an item. A login for an origin and username that it has already updates that one.
    async fn save(&self, _item: Item) -> Result<Summary> {
        Err(read_only())
    }
}

pub(crate) fn read_only() -> Error {
    Error::new(ErrorCode::Unsupported, "tabyard only reads this store", "Ask the user to save the login there")
}

/// The error for a locked store, which `variable` would open without a prompt.
pub(crate) fn locked(store: &str, variable: &str) -> Error {
    let hint = format!("Call browser_vault with action=unlock, or have the user set {variable}");
    Error::new(ErrorCode::Unavailable, format!("{store} is locked"), hint)
}
