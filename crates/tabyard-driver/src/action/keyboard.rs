//! Keys and text.

use serde_json::{Value, json};
use tabyard_core::Named;
use tabyard_core::action::{Key, KeyChord, Modifier, Press, Type};
use tabyard_page::{Call, Clipboard, Reason, Subject, TypingMethod};

use super::ActionRun;
use super::hands::InDocument;
use crate::document::Element;
use crate::fault::Step;
use crate::tab::Tab;
use crate::{Gap, Undo};

const ALT: u8 = 1;
const CONTROL: u8 = 2;
const META: u8 = 4;
const SHIFT: u8 = 8;

/// Modifier keys that are down until this is dropped.
pub(super) struct HeldKeys<'a> {
    tab: &'a Tab,
    held: Vec<(Key, u8)>,
}

impl<'a> HeldKeys<'a> {
    pub(super) async fn press(tab: &'a Tab, modifiers: &[Modifier]) -> Step<Self> {
        let mut keys = Self { tab, held: Vec::new() };
        for modifier in modifiers {
            let (modifier, bit) = on_this_keyboard(tab, *modifier);
            let key: Key = modifier.name().parse()?;
            keys.held.push((key.clone(), bit));
            tab.channel.send("Input.dispatchKeyEvent", key_event("rawKeyDown", &key, keys.mask())).await?;
        }
        Ok(keys)
    }

    pub(super) fn mask(&self) -> u8 {
        self.held.iter().fold(0, |mask, (_, bit)| mask | bit)
    }
}

impl Drop for HeldKeys<'_> {
    fn drop(&mut self) {
        while let Some((key, _)) = self.held.pop() {
            self.tab.channel.post("Input.dispatchKeyEvent", key_event("keyUp", &key, self.mask()));
        }
    }
}

/// The key that a modifier is where the browser runs, and its bit in an event's mask.
pub(super) fn on_this_keyboard(tab: &Tab, modifier: Modifier) -> (Modifier, u8) {
    match modifier {
        Modifier::Alt => (Modifier::Alt, ALT),
        Modifier::Shift => (Modifier::Shift, SHIFT),
        Modifier::Meta => (Modifier::Meta, META),
        Modifier::ControlOrMeta if tab.shared.link.is_mac => (Modifier::Meta, META),
        _ => (Modifier::Control, CONTROL),
    }
}

fn key_event(kind: &str, key: &Key, modifiers: u8) -> Value {
    let is_modifier = Modifier::from_name(&key.value).is_some();
    json!({
        "type": kind,
        "key": key.value,
        "code": key.code,
        "windowsVirtualKeyCode": key.key_code,
        "modifiers": modifiers,
        "isKeypad": key.code.starts_with("Numpad"),
        "location": if is_modifier { 1 + u8::from(key.code.ends_with("Right")) } else { 0 },
    })
}

/// On macOS the system, not the page's engine, turns these shortcuts into edits.
fn mac_command(key: &Key, modifiers: u8) -> Option<&'static str> {
    Some(match (modifiers, key.code.as_str()) {
        (META, "KeyA") => "selectAll",
        (META, "KeyC") => "copy",
        (META, "KeyV") => "paste",
        (META, "KeyX") => "cut",
        (META, "KeyZ") => "undo",
        (modifiers, "KeyZ") if modifiers == META | SHIFT => "redo",
        _ => return None,
    })
}

impl ActionRun {
    pub(super) async fn press(&self, press: &Press) -> Step<()> {
        let document = match &press.selector {
            Some(selector) => self.on_element(selector, |element, _| self.focus(element)).await?.document,
            None => self.progress.retry(Subject::Focus, |_| self.focused()).await?.document,
        };
        if press.spare_secrets {
            self.progress.retry(Subject::Focus, |_| self.require_plain_focus()).await?;
        }
        let shared = &self.tab.shared;
        if Clipboard::is_pasted_by(&press.chord) && !shared.link.has_own_clipboard() {
            self.change(&document, Call::paste(&shared.memory.clipboard.contents()?)).await?;
        } else {
            self.verify(&document, Call::expect_keys(!press.by_person)).await?;
            self.progress.deliver();
            self.strike(&press.chord).await?;
        }
        self.let_page_react(&document).await
    }

    async fn require_plain_focus(&self) -> Step<()> {
        loop {
            let Element { document, id } = self.focused().await?;
            // What is no field may be the host of one that is in a closed shadow root.
            if document.call(Call::spare_secret(id)).await? || !self.reveal(&document).await? {
                return Ok(());
            }
        }
    }

    async fn focus(&self, element: Element) -> Step<Element> {
        element.document.call(Call::focus(element.id)).await?;
        self.require_frames_focused(&element).await.map(|()| element)
    }

    /// Focus crosses into another process a moment later, and keys sent before go to the old field.
    async fn require_frames_focused(&self, element: &Element) -> Step<()> {
        for frame in element.frames() {
            if frame.document.call(Call::focused()).await?.is_none_or(|focused| focused.id != frame.id) {
                return Err(Reason::Unfocused.into());
            }
        }
        Ok(())
    }

    pub(super) async fn strike(&self, KeyChord { modifiers, key, .. }: &KeyChord) -> Step<()> {
        let held = HeldKeys::press(&self.tab, modifiers).await?;
        let mask = held.mask() | if key.shifted { SHIFT } else { 0 };
        let text = if key.value == "Enter" { Some("\r") } else { key.text() }.filter(|_| mask & !SHIFT == 0);
        let mut down = key_event(if text.is_some() { "keyDown" } else { "rawKeyDown" }, key, mask);
        down["text"] = text.unwrap_or_default().into();
        if self.tab.shared.link.is_mac {
            down["commands"] = mac_command(key, mask).into_iter().collect();
        }
        let channel = &self.tab.channel;
        let (down, up) = (channel.send("Input.dispatchKeyEvent", down), key_event("keyUp", key, mask));
        if key.value != "Enter" {
            let up = channel.send("Input.dispatchKeyEvent", up);
            return down.await.and(up.await);
        }
        // A form is sent a task later. A release before that looks like a new edit to a guard against leaving.
        let release = Undo(|| channel.post("Input.dispatchKeyEvent", up.clone()));
        down.await?;
        if self.verify(&self.tab.top_document(), Call::next_task()).await?.is_none() {
            return Ok(());
        }
        std::mem::forget(release);
        channel.send("Input.dispatchKeyEvent", up).await
    }

    pub(super) async fn type_text(&self, typing: &Type) -> Step<()> {
        let subject = typing.selector.as_ref().map_or(Subject::Focus, Subject::Element);
        let (field, method) = self.progress.retry(subject, |_| self.ready_field(typing)).await?;

        let filled = self.progress.fill(&InDocument(self, &field.document), method, typing).await;
        filled.map_err(|fault| subject.explain(fault))?.into_iter().for_each(|effect| self.report(effect));
        if typing.submit {
            self.strike(&"Enter".parse()?).await?;
            self.let_page_react(&field.document).await?;
        }
        Ok(())
    }

    async fn ready_field(&self, typing: &Type) -> Step<(Element, TypingMethod)> {
        let field = match &typing.selector {
            Some(selector) => self.find(selector).await?,
            None => self.focused().await?,
        };
        let method = field.document.call(Call::begin_typing(field.id, typing)).await?;
        if !typing.clear && method == TypingMethod::Input && self.tab.shared.lacks(Gap::Layout) {
            field.document.call(Call::put_caret_last()).await?;
        }
        self.require_frames_focused(&field).await?;
        if typing.spare_secrets {
            self.require_plain_focus().await?;
        }
        Ok((field, method))
    }

    /// The text replaces the selection.
    pub(super) async fn enter_text(&self, typing: &Type) -> Step<()> {
        let insert = |text: &str| self.tab.channel.send("Input.insertText", json!({ "text": text }));
        let text = typing.text.expose();
        match typing.key_by_key {
            _ if text.is_empty() && typing.clear => self.strike(&"Delete".parse()?).await,
            _ if text.is_empty() => Ok(()),
            None => insert(text).await,
            Some(pause) => {
                for (at, character) in text.replace("\r\n", "\n").chars().enumerate() {
                    if at > 0 && !pause.is_zero() {
                        tokio::time::sleep(pause).await;
                    }
                    if at > 0 && typing.spare_secrets {
                        self.require_plain_focus().await?;
                    }
                    match Key::for_char(character) {
                        // Tab would move the focus, and the rest of the text with it.
                        key if key.code.is_empty() || character == '\t' => {
                            insert(character.encode_utf8(&mut [0; 4])).await?
                        }
                        key => self.strike(&key.into()).await?,
                    }
                }
                Ok(())
            }
        }
    }
}
