//! Handles that cannot enter a secret.

use super::Browser;
use crate::action::{Click, MouseButton, UseMouse};
use crate::{Action, Error, ErrorCode, Result};

/// They leave a field or submit its form, and put nothing in.
const HARMLESS_KEYS: [&str; 3] = ["Enter", "Escape", "Tab"];

impl Browser {
    /// A handle that puts text into no password, card or security-code field, and runs no script, which could.
    /// [`FillSecret`](crate::action::FillSecret) still works. Every handle made from it is the same.
    #[must_use]
    pub fn sparing_secrets(&self) -> Self {
        Self { spares_secrets: true, ..self.clone() }
    }

    pub(super) fn spare(&self, action: Action) -> Result<Action> {
        Ok(match action {
            action if !self.spares_secrets => action,
            Action::Type(typing) => typing.spare_secrets(true).into(),
            Action::Press(press) if !HARMLESS_KEYS.contains(&press.chord.key.value.as_str()) => {
                press.spare_secrets(true).into()
            }
            Action::Drag(drag) => drag.spare_secrets(true).into(),
            Action::Click(Click { button: MouseButton::Middle, .. })
            | Action::UseMouse(UseMouse { button: Some(MouseButton::Middle), .. }) => {
                let message = "This caller may not use the middle button, which pastes on some systems";
                return Err(Error::new(ErrorCode::Blocked, message, "For a new tab, click with ControlOrMeta held"));
            }
            Action::Evaluate(_) | Action::SendCdp(_) => {
                let message = "This caller may run no scripts or raw commands";
                return Err(Error::new(ErrorCode::Blocked, message, "Use snapshots and actions"));
            }
            action => action,
        })
    }
}
