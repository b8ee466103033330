//! Putting text into the focused field, for which BiDi has no command.

use futures_util::future::try_join_all;
use tabyard_core::action::Key;
use tabyard_engine::{Attempt, EventInput, KeyInput};
use tabyard_page::{Call, Reason};

use super::BidiTab;
use crate::realm::Realm;
use crate::remote::{data, text};

/// Each key takes some 4 ms.
const MOST_KEYS: usize = 300;

impl BidiTab {
    pub(super) async fn edit(&self, realm: &Realm, edit: &str) -> Attempt<()> {
        let field = realm.call(Call::focused(), &[]).await?.ok_or(Reason::Unfocused)?;
        let arguments =
            vec![realm.node(Call::element(field.id)).await?, text(edit), data(&is_safe_as_keys(edit).into())];
        if self.with_focus(realm.command("insertText", arguments)).await?.value == true {
            return Ok(());
        }
        let strokes = edit.chars().map(Key::for_char).flat_map(|key| {
            [true, false].map(|is_down| self.send_key(KeyInput { key: &key, is_down, modifiers: &[] }))
        });
        try_join_all(strokes.collect::<Vec<_>>()).await.map(drop)
    }
}

/// Whether no editor would take a part of it for a command, as many do `- `, `1. `, `@`, `*` or a line break.
fn is_safe_as_keys(text: &str) -> bool {
    let is_plain = |character: char| character.is_alphanumeric() || " .,;!?".contains(character);
    text.starts_with(char::is_alphabetic) && text.chars().all(is_plain) && text.chars().nth(MOST_KEYS).is_none()
}
