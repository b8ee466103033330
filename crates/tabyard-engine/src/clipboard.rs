//! A session's own clipboard, for a browser whose clipboard others use too.

use std::sync::Mutex;

use tabyard_core::action::{KeyChord, Modifier};
use tabyard_core::internal::lock;
use tabyard_core::{Error, ErrorCode, Result};
use tabyard_page::Clipping;

#[derive(Debug, Default)]
pub(crate) struct Clipboard(Mutex<Option<Clipping>>);

impl Clipboard {
    /// Whether a browser on any system takes these keys for a paste.
    pub(crate) fn is_pasted_by(KeyChord { modifiers, key, .. }: &KeyChord) -> bool {
        let is_command = |held| matches!(held, &Modifier::Control | &Modifier::Meta | &Modifier::ControlOrMeta);
        (key.key_code == b'V' && modifiers.iter().any(is_command))
            || (key.value == "Insert" && modifiers.contains(&Modifier::Shift))
    }

    pub(crate) fn set(&self, clipping: Clipping) {
        *lock(&self.0) = Some(clipping);
    }

    pub(crate) fn contents(&self) -> Result<Clipping> {
        lock(&self.0).clone().ok_or_else(|| {
            let message = "This session has copied nothing with keys, and the browser's clipboard is not its alone";
            Error::new(ErrorCode::NotFound, message, "Type the text, or select it and press ControlOrMeta+c first")
        })
    }
}
