//! How input is limited for a handle that may enter no secret.

use super::{Click, Drag, MouseButton, OperateMouse, Press, SelectOption, SetValue, Type, UseMouse};
use crate::{Error, ErrorCode, Result};

/// These keys leave a field or submit its form, and put nothing in.
const HARMLESS_KEYS: [&str; 3] = ["Enter", "Escape", "Tab"];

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
        Ok(if HARMLESS_KEYS.contains(&self.chord.key.value.as_str()) { self } else { self.spare_secrets(true) })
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
