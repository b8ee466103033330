//! How input is limited for a handle that may enter no secret.

use super::{
    Click, Drag, KeyChord, KeyboardInput, MouseButton, OperateMouse, Press, SelectOption, SetValue, Type, UseKeyboard,
    UseMouse,
};
use crate::{Error, ErrorCode, Result};

/// These keys leave a field or submit its form, and put nothing in.
fn is_harmless(chord: &KeyChord) -> bool {
    ["Enter", "Escape", "Tab"].contains(&chord.key.value.as_str())
}

impl Type {
    pub(super) fn without_secrets(self) -> Result<Self> {
        Ok(self.spare_secrets(true))
    }
}

impl SetValue {
    pub(super) fn without_secrets(self) -> Result<Self> {
        Ok(self.spare_secrets(true))
    }
}

impl SelectOption {
    pub(super) fn without_secrets(self) -> Result<Self> {
        Ok(self.spare_secrets(true))
    }
}

impl Press {
    pub(super) fn without_secrets(self) -> Result<Self> {
        Ok(if is_harmless(&self.chord) { self } else { self.spare_secrets(true) })
    }
}

impl UseKeyboard {
    pub(super) fn without_secrets(self) -> Result<Self> {
        let is_harmless = matches!(&self.input, KeyboardInput::Chord(chord) if is_harmless(chord));
        Ok(self.spare_secrets(!is_harmless))
    }
}

impl Drag {
    pub(super) fn without_secrets(self) -> Result<Self> {
        Ok(self.spare_secrets(true))
    }
}

impl Click {
    pub(super) fn without_secrets(self) -> Result<Self> {
        if self.button == MouseButton::Middle { Err(refuse_middle_button()) } else { Ok(self) }
    }
}

impl OperateMouse {
    pub(super) fn without_secrets(self) -> Result<Self> {
        if self.button == MouseButton::Middle { Err(refuse_middle_button()) } else { Ok(self.spare_secrets(true)) }
    }
}

impl UseMouse {
    pub(super) fn without_secrets(self) -> Result<Self> {
        if self.button == Some(MouseButton::Middle) { Err(refuse_middle_button()) } else { Ok(self) }
    }
}

fn refuse_middle_button() -> Error {
    let message = "This caller may not use the middle button, which pastes on some systems";
    Error::new(ErrorCode::Blocked, message, "For a new tab, click with ControlOrMeta held")
}

pub(super) fn refuse_script() -> Error {
    Error::new(
        ErrorCode::Blocked,
        "This caller may run no scripts or raw commands, and handle no secrets",
        "Use snapshots and actions",
    )
}
