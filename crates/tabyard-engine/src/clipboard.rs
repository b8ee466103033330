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
    pub(crate) fn is_pasted_by(chord @ KeyChord { modifiers, key, .. }: &KeyChord) -> bool {
        (key.key_code == b'V' && is_a_command(chord)) || (key.value == "Insert" && modifiers.contains(&Modifier::Shift))
    }

    /// Whether it takes them for a copy or a cut.
    pub(crate) fn is_filled_by(chord @ KeyChord { modifiers, key, .. }: &KeyChord) -> bool {
        ((matches!(key.key_code, b'C' | b'X') || key.value == "Insert") && is_a_command(chord))
            || (key.value == "Delete" && modifiers.contains(&Modifier::Shift))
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

fn is_a_command(chord: &KeyChord) -> bool {
    chord.modifiers.iter().any(|held| matches!(held, Modifier::Control | Modifier::Meta | Modifier::ControlOrMeta))
}
