//! Keys, and the focus that they go to.

use std::sync::Arc;

use tabyard_core::action::{Key, KeyChord, Modifier, Press, Type};
use tabyard_core::{Error, ErrorCode, Named};
use tabyard_page::{Call, Reason};

use super::ActionRun;
use crate::clipboard::Clipboard;
use crate::document::Element;
use crate::progress::Subject;
use crate::{Attempt, Document, EventInput, Input, KeyInput, OnDrop};

/// Few enough that typing stops soon after its caller does, where each request for keys is slow.
const KEYS_A_COMMAND: usize = 50;

/// Modifier keys that are down until this is dropped.
#[derive(Default)]
pub(super) struct HeldKeys<'a> {
    keys: Vec<(Key, &'a dyn EventInput)>,
    modifiers: Vec<Modifier>,
}

impl HeldKeys<'_> {
    pub(super) fn modifiers(&self) -> &[Modifier] {
        &self.modifiers
    }
}

impl Drop for HeldKeys<'_> {
    fn drop(&mut self) {
        while let Some((key, input)) = self.keys.pop() {
            self.modifiers.pop();
            drop(input.send_key(KeyInput { key: &key, is_down: false, modifiers: &self.modifiers }));
        }
    }
}

impl ActionRun<'_> {
    pub(super) async fn press(&self, press: &Press) -> Attempt<()> {
        let document = match &press.selector {
            Some(selector) => self.on_element(selector, |element, _| self.focus(element)).await?.document,
            None => self.progress.retry(Subject::Focus, |_| self.focused()).await?.document,
        };
        if press.spare_secrets {
            self.progress.retry(Subject::Focus, |_| self.require_plain_focus()).await?;
        }
        let may_choose = !matches!(press.chord.key.code.as_str(), "Escape" | "Tab");
        if may_choose && !self.abilities.has_keys_in_lists && document.call(Call::has_open_picker()).await? {
            let message = "This browser's open list takes no keys, so none was pressed";
            return Err(Error::new(ErrorCode::Unsupported, message, "Choose with browser_select_option").into());
        }
        if Clipboard::is_pasted_by(&press.chord) && !self.abilities.has_own_clipboard {
            self.change(&document, Call::paste(&self.tab.session.memory.clipboard.contents()?)).await?;
        } else {
            self.tab.verify(&document, Call::expect_keys(true)).await?;
            let reload = self.as_reload(&press.chord);
            if reload.is_some() {
                self.tab.verify(&document, Call::watch_shortcut()).await?;
            }
            self.progress.deliver();
            self.strike(&press.chord).await?;
            if let Some(ignore_cache) = reload {
                self.reload_for_shortcut(&document, ignore_cache).await?;
            }
        }
        self.let_page_react(&document).await
    }

    /// Until the guard is dropped, what keys put into the focused field counts as the caller's own.
    pub async fn claim_keys(&self) -> Attempt<impl Drop + Send + use<>> {
        let document: Option<Arc<Document>> = self.focused().await.ok().map(|field| field.document);
        if let Some(document) = &document {
            self.tab.verify(document, Call::expect_keys(true)).await?;
        }
        Ok(OnDrop(move || document.iter().for_each(|document| document.post(Call::expect_keys(false)))))
    }

    pub(super) async fn require_plain_focus(&self) -> Attempt<()> {
        loop {
            let Element { document, id } = self.focused().await?;
            // An element that is no field may be the host of one in a closed shadow root.
            if document.call(Call::spare_secret(id)).await? || !self.reveal(&document).await? {
                return Ok(());
            }
        }
    }

    pub(super) async fn focus(&self, element: Element) -> Attempt<Element> {
        element.document.call(Call::focus(element.id)).await?;
        self.require_frames_focused(&element).await.map(|()| element)
    }

    /// Focus crosses into another process a moment later, and keys sent before that go to the old field.
    pub(super) async fn require_frames_focused(&self, element: &Element) -> Attempt<()> {
        for frame in element.document.frames() {
            if frame.document.call(Call::focused()).await?.is_none_or(|focused| focused.id != frame.id) {
                return Err(Reason::Unfocused.into());
            }
        }
        Ok(())
    }

    /// The key that a modifier is where the browser runs.
    pub(super) fn on_this_keyboard(&self, modifier: Modifier) -> Modifier {
        match modifier {
            Modifier::ControlOrMeta if self.abilities.is_mac => Modifier::Meta,
            Modifier::ControlOrMeta => Modifier::Control,
            modifier => modifier,
        }
    }

    pub(super) async fn hold_keys(&self, modifiers: &[Modifier]) -> Attempt<HeldKeys<'_>> {
        let mut held = HeldKeys::default();
        for modifier in modifiers {
            let (modifier, input) = (self.on_this_keyboard(*modifier), self.events()?);
            let key: Key = modifier.name().parse()?;
            held.modifiers.push(modifier);
            held.keys.push((key.clone(), input));
            input.send_key(KeyInput { key: &key, is_down: true, modifiers: &held.modifiers }).await?;
        }
        Ok(held)
    }

    /// Presses and releases keys.
    pub(super) async fn strike(&self, chord: &KeyChord) -> Attempt<()> {
        let input = match self.protocol.input() {
            Input::Events(input) => input,
            Input::Commands(input) => return input.press(chord).await,
        };
        let held = self.hold_keys(&chord.modifiers).await?;
        let send = |is_down| input.send_key(KeyInput { key: &chord.key, is_down, modifiers: held.modifiers() });
        let down = send(true);
        if chord.key.value != "Enter" {
            let up = send(false);
            return down.await.and(up.await);
        }
        // A form is sent a task later. A release before that looks like a new edit to a guard against leaving.
        let release_unawaited = OnDrop(|| drop(send(false)));
        down.await?;
        if self.tab.verify(&self.tab.top_document(), Call::next_task()).await?.is_none() {
            return Ok(());
        }
        std::mem::forget(release_unawaited);
        send(false).await
    }

    /// Puts the text in place of the selection, as keyboard input.
    pub(super) async fn enter_text(&self, document: &Document, typing: &Type) -> Attempt<()> {
        let text = typing.text.expose();
        let pause = match typing.key_by_key {
            _ if text.is_empty() && typing.clear => return self.strike(&"Delete".parse()?).await,
            _ if text.is_empty() => return Ok(()),
            None => return self.protocol.insert_text(document.id, text, typing.clear).await,
            Some(pause) => pause,
        };
        let is_batched =
            matches!(self.protocol.input(), Input::Commands(_)) && pause.is_zero() && !typing.spare_secrets;
        let characters: Vec<_> = text.replace("\r\n", "\n").chars().collect();
        let runs = characters.chunk_by(|one, next| *one != '\t' && *next != '\t');
        let batches: Vec<_> = runs.flat_map(|run| run.chunks(if is_batched { KEYS_A_COMMAND } else { 1 })).collect();
        for (at, batch) in batches.into_iter().enumerate() {
            if at > 0 && !pause.is_zero() {
                tokio::time::sleep(pause).await;
            }
            if at > 0 && typing.spare_secrets {
                self.require_plain_focus().await?;
            }
            let (keys, key) = (String::from_iter(batch), Key::for_char(batch[0]));
            match self.protocol.input() {
                // Tab would move the focus, and the rest of the text with it.
                Input::Commands(input) if keys != "\t" => input.type_keys(&keys).await?,
                Input::Events(_) if keys != "\t" && (!key.code.is_empty() || self.abilities.has_layout) => {
                    self.strike(&key.into()).await?
                }
                _ => self.protocol.insert_text(document.id, &keys, false).await?,
            }
        }
        Ok(())
    }
}
