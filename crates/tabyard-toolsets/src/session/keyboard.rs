//! Keys, which also do what the browser's own window would: answer a dialog, and go back.

use serde_json::json;
use tabyard_core::action::{KeyChord, Modifier};
use tabyard_core::{ErrorCode, Named};

use super::{DIALOG_KEYS, Session, Told};
use crate::step::unsupported;

impl Session<'_> {
    pub(super) async fn press(&mut self, chord: String) -> Result<(), Told> {
        let chord = self.state.held.iter().fold(chord, |chord, modifier| format!("{modifier}+{chord}"));
        let is = |key: &str| chord.parse::<KeyChord>().ok() == key.parse().ok();
        if is("Alt+Left") || is("Alt+Right") {
            return self.call("browser_back", json!({ "forward": is("Alt+Right") })).await;
        }
        let reply = self.send("browser_press", json!({ "key": chord })).await;
        match reply.error {
            Some(ErrorCode::DialogOpen) if is("y") || is("Y") => self.answer_dialog("accept").await,
            Some(ErrorCode::DialogOpen) if is("Escape") => self.answer_dialog("dismiss").await,
            _ => self.tell(reply).await,
        }
    }

    async fn answer_dialog(&mut self, action: &str) -> Result<(), Told> {
        let text = self.state.dialog_text.take().filter(|_| action == "accept");
        self.call("browser_dialog", json!({ "action": action, "promptText": text })).await
    }

    pub(super) fn hold(&mut self, key: &str, is_down: bool) -> Result<(), Told> {
        let modifier = Modifier::from_name(key).ok_or_else(|| unsupported("key_down", "Only modifiers can be held"));
        let modifier = self.checked(modifier)?.to_string();
        let _ = if is_down { self.state.held.insert(modifier) } else { self.state.held.remove(&modifier) };
        Ok(())
    }

    /// A tab or a line break in the text is that key.
    pub(super) async fn type_text(&mut self, text: &str) -> Result<(), Told> {
        for (at, part) in text.split('\t').enumerate() {
            if at > 0 {
                self.press("Tab".to_owned()).await?;
            }
            let (part, submit) = part.strip_suffix('\n').map_or((part, false), |part| (part, true));
            let reply = self.send("browser_type", json!({ "text": part, "atCaret": true, "submit": submit })).await;
            self.state.dialog_text = (reply.error == Some(ErrorCode::DialogOpen)).then(|| part.to_owned());
            if self.state.dialog_text.is_some() {
                let lead = "A dialog is open, so the page got no keys. The text is kept as the dialog's answer.";
                self.done.words.push(format!("{lead} {DIALOG_KEYS}"));
                self.done.has_news = true;
                break;
            }
            self.tell(reply).await?;
        }
        Ok(())
    }
}
