//! The input of a person who has taken control.

use tabyard_core::action::{Key, KeyboardInput, MouseButton, MouseEvent, Scene, UseKeyboard, UseMouse};
use tabyard_core::outcome::Point;
use tabyard_core::{Effect, Error, ErrorCode, Provenance};
use tabyard_page::{Call, ChangeAtPoint, Clipping, FoundPicker, KeyTarget};

use super::ActionRun;
use crate::clipboard::Clipboard;
use crate::document::Element;
use crate::progress::Subject;
use crate::{Attempt, Document, Fault, KeyInput, MouseInput};

/// A shorter secret is also a part of ordinary text.
const SHORTEST_HIDDEN_EVERYWHERE: usize = 6;

impl ActionRun<'_> {
    pub(super) async fn use_mouse(&self, mouse: &UseMouse) -> Attempt<()> {
        let UseMouse { event, at, button, count, delta, shown, .. } = *mouse;
        self.require_no_paste(button)?;
        if event == MouseEvent::Down {
            if let Some(scene) = shown
                && self.retry_on_page(|| self.has_changed_at(at, scene)).await?
            {
                let message = "The page had changed there since that picture, so nothing was clicked";
                return Err(Error::new(ErrorCode::StaleRef, message, "Look, and click again").into());
            }
            // The press would go to what lies under an open list.
            if self.pass_on_picker(false).await {
                return Ok(());
            }
        }
        let modifiers: Vec<_> = mouse.modifiers.iter().map(|modifier| self.on_this_keyboard(*modifier)).collect();
        let (button, count) = match event {
            MouseEvent::Down | MouseEvent::Up => (button.or(Some(MouseButton::Left)), count),
            MouseEvent::Wheel => (None, 0),
            _ => (button, 0),
        };
        self.progress.deliver();
        self.events()?.send_mouse(MouseInput { event, at, button, count, modifiers: &modifiers, delta }).await?;
        if event == MouseEvent::Up {
            self.pass_on_picker(true).await;
            self.tab.stream.repeat_frame();
        }
        Ok(())
    }

    async fn has_changed_at(&self, mut at: Point, scene: Scene) -> Attempt<bool> {
        let mut document = self.tab.top_document();
        loop {
            let ChangeAtPoint { has_changed, frame } = document.call(Call::change_at(at, scene)).await?;
            let Some(frame) = frame.filter(|_| !has_changed) else { return Ok(has_changed) };
            at = document.call(Call::frame_transform(frame)).await?.undo(at);
            let Some(inner) = self.enter_frame(document.element(frame)).await? else { return Ok(false) };
            document = inner;
        }
    }

    pub(super) async fn use_keyboard(&self, UseKeyboard { input, spare_secrets, .. }: &UseKeyboard) -> Attempt<()> {
        let ready = |_| async {
            if *spare_secrets {
                self.require_plain_focus().await?;
            }
            let Element { document, id } = self.focused().await?;
            Ok((document.call(Call::begin_persons_keys(id, input.text())).await?, document))
        };
        let (KeyTarget { is_sensitive, secret }, document) = self.progress.retry(Subject::Focus, ready).await?;
        let _no_script_meanwhile = self.tab.session.filling.write().await;
        if is_sensitive {
            self.require_private(input, &document).await?;
            if let Some(secret) = secret {
                let is_short = secret.expose().chars().count() < SHORTEST_HIDDEN_EVERYWHERE;
                self.tab.session.secrets.add(&secret, if is_short { Provenance::Found } else { Provenance::Entered });
            }
        }
        self.send_input(input, &document).await?;
        self.tab.report(self.tab.verify(&document, Call::end_persons_keys()).await?.flatten().map(Effect::Copied));
        if input.text().trim().is_empty() {
            self.pass_on_picker(true).await;
        }
        self.tab.stream.repeat_frame();
        Ok(())
    }

    /// Refuses the input for a sensitive field if the caller could come by its text.
    async fn require_private(&self, input: &KeyboardInput, document: &Document) -> Attempt<()> {
        if matches!(input, KeyboardInput::Chord(chord) if Clipboard::is_filled_by(chord)) {
            return Err(Error::new(ErrorCode::Blocked, "A sensitive field cannot be copied", "Type it again").into());
        }
        let origin = self.protocol.origin(document.id).await?;
        match self.watcher_of(document, &origin).await? {
            Some(watcher) if !input.text().is_empty() => Err(watcher.as_refusal_of_a_person().into()),
            _ => Ok(()),
        }
    }

    async fn send_input(&self, input: &KeyboardInput, document: &Document) -> Attempt<()> {
        match input {
            KeyboardInput::Chord(chord) if Clipboard::is_pasted_by(chord) => {
                Err(Error::invalid("The browser's clipboard is not the person's", "Send their text as a paste").into())
            }
            KeyboardInput::Paste(text) => {
                self.change(document, Call::paste(&Clipping::of_text(text.clone()))).await.map(drop)
            }
            KeyboardInput::Chord(chord) => {
                self.progress.deliver();
                self.strike(chord).await
            }
            _ => {
                self.progress.deliver();
                self.protocol.insert_text(document.id, input.text(), false).await
            }
        }
    }

    /// Reports the browser's own list or picker, and closes it. Says whether there was one.
    async fn pass_on_picker(&self, is_after_input: bool) -> bool {
        let close = async {
            let (input, escape) = (self.events()?, "Escape".parse::<Key>()?);
            let found = self.focused().await?.document.call(Call::take_picker(is_after_input)).await?;
            let Some(FoundPicker { picker, is_open }) = found else { return Ok(false) };
            self.tab.report([Effect::PickerOpened(picker.into())]);
            if !is_open {
                return Ok(true);
            }
            // The picker takes the key, and the page would get its release.
            input.send_key(KeyInput { key: &escape, is_down: true, modifiers: &[] }).await.map(|()| true)
        };
        matches!(self.tab.unless_leaving(close).await, Ok(Some(true)))
    }

    pub(super) async fn answer_picker(&self, value: &str) -> Attempt<()> {
        let document = self.progress.retry(Subject::Focus, |_| self.focused()).await?.document;
        match self.change(&document, Call::answer_picker(value)).await {
            Err(Fault::Refused(_) | Fault::Overtaken) => {
                Err(Error::new(ErrorCode::StaleRef, "The page has replaced that list or field", "Open it again").into())
            }
            answered => answered.map(drop),
        }
    }
}
