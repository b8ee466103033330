//! Getting text into a field, and finding out what the field then holds.

use std::sync::Arc;
use std::time::Duration;

use tabyard_core::Effect;
use tabyard_core::action::Type;
use tabyard_page::{Call, Reason, Steps, TypingMethod};

use super::ActionRun;
use crate::document::Element;
use crate::progress::Subject;
use crate::{Attempt, Document};

/// How often an editor is read before its text counts as final, since some take a paste in steps.
const READINGS: usize = 3;
const LONGEST_QUOTE: usize = 500;
/// No mask takes more characters than this, and each key costs a round trip.
const MOST_KEYS: usize = 64;

/// A field that has the focus, with what is to be replaced selected.
pub(super) struct ReadyField {
    document: Arc<Document>,
    method: TypingMethod,
    hears_keys: bool,
}

impl ActionRun<'_> {
    pub(super) async fn type_text(&self, typing: &Type) -> Attempt<()> {
        let subject = typing.selector.as_ref().map_or(Subject::Focus, Subject::Element);
        if typing.at_caret {
            return self.type_at_caret(typing).await;
        }
        let field = self.progress.retry(subject, |_| self.ready_field(typing)).await?;
        self.tab.report(self.fill(&field, typing).await.map_err(|fault| subject.explain(fault))?);
        if typing.submit {
            self.strike(&"Enter".parse()?).await?;
            self.let_page_react(&field.document).await?;
        }
        Ok(())
    }

    async fn type_at_caret(&self, typing: &Type) -> Attempt<()> {
        let document = self.progress.retry(Subject::Focus, |_| self.focused()).await?.document;
        if typing.spare_secrets {
            self.progress.retry(Subject::Focus, |_| self.require_plain_focus()).await?;
        }
        self.tab.verify(&document, Call::expect_keys(true)).await?;
        self.progress.deliver();
        let keys = typing.clone().clear(false).key_by_key(Some(typing.key_by_key.unwrap_or_default()));
        self.enter_text(&document, &keys).await?;
        if typing.submit {
            self.strike(&"Enter".parse()?).await?;
        }
        self.let_page_react(&document).await
    }

    async fn ready_field(&self, typing: &Type) -> Attempt<ReadyField> {
        match &typing.selector {
            Some(selector) => self.make_ready(self.find(selector).await?, typing).await,
            None => self.make_ready(self.focused().await?, typing).await,
        }
    }

    pub(super) async fn make_ready(&self, field: Element, typing: &Type) -> Attempt<ReadyField> {
        let hears_keys = async { field.document.owner.is_some() || self.protocol.hears_keys().await };
        let (method, hears_keys) =
            tokio::join!(biased; field.document.call(Call::begin_typing(field.id, typing)), hears_keys);
        let method = method?;
        if !typing.clear && method == TypingMethod::Input && !self.abilities.has_layout {
            field.document.call(Call::put_caret_last()).await?;
        }
        self.require_frames_focused(&field).await?;
        if typing.spare_secrets {
            self.require_plain_focus().await?;
        }
        Ok(ReadyField { document: field.document, method, hears_keys })
    }

    /// Sends the text in the way that the field needs. Gives what there is to say of the result.
    async fn fill(&self, field: &ReadyField, typing: &Type) -> Attempt<Option<Effect>> {
        let document = &field.document;
        self.progress.deliver();
        let ending = match field.method {
            TypingMethod::Code => {
                let written = self.write_code(document, typing).await;
                // The library takes what has changed up to here for the text's own effect.
                return self.tab.verify(document, Call::reaction()).await.and(written);
            }
            TypingMethod::Assigned => {
                self.tab.verify(document, Call::assign_value()).await.map(|_| Call::end_typing(false))?
            }
            TypingMethod::Sections(count) => {
                for at in 0..count {
                    let keys = document.call(Call::enter_section(at)).await?;
                    self.enter_text(document, &Type::new(keys.into()).key_by_key(Some(Duration::ZERO))).await?;
                }
                Call::end_sections()
            }
            TypingMethod::Steps => {
                while let Some(Steps { key, presses }) = self.tab.verify(document, Call::next_steps()).await?.flatten()
                {
                    for _ in 0..presses {
                        self.strike(&key).await?;
                    }
                }
                Call::end_steps()
            }
            TypingMethod::Input | TypingMethod::Editor => {
                self.write(field, typing).await?;
                // Enter completes a text by itself, and whoever sends single keys may not be done.
                Call::end_typing(!typing.submit && typing.key_by_key.is_none())
            }
        };
        Ok(self.tab.verify(document, ending).await?.flatten().map(Effect::ValueAltered))
    }

    /// Sends keys where the page listens for them, and otherwise one edit.
    pub(super) async fn write(&self, field: &ReadyField, typing: &Type) -> Attempt<()> {
        let (document, text) = (&field.document, typing.text.expose());
        if field.method == TypingMethod::Editor && typing.clear {
            self.select_all().await?;
        }
        if !field.hears_keys || typing.key_by_key.is_some() {
            return self.enter_text(document, typing).await;
        }
        // As a key, a line break would send a message, and a `-` would start a list in an editor.
        if field.method == TypingMethod::Editor
            || text.chars().nth(MOST_KEYS).is_some()
            || text.contains(char::is_control)
        {
            self.enter_text(document, typing).await?;
            // What waits for a key to look at the text does so for one that writes nothing too.
            return self.strike(&"Shift".parse()?).await;
        }
        let keys = typing.clone().key_by_key(Some(Duration::ZERO));
        self.enter_text(document, &keys).await?;
        let left_over = if typing.clear { self.tab.verify(document, Call::count_left_over()).await? } else { None };
        let Some(count @ 1..) = left_over else { return Ok(()) };
        for key in std::iter::once("End").chain(std::iter::repeat_n("Backspace", count.min(4 * MOST_KEYS))) {
            self.strike(&key.parse()?).await?;
        }
        self.enter_text(document, &keys).await
    }

    /// An editor with a model of its own follows the shortcut, not the document's selection.
    async fn select_all(&self) -> Attempt<()> {
        self.strike(&"ControlOrMeta+a".parse()?).await
    }

    async fn write_code(&self, document: &Document, typing: &Type) -> Attempt<Option<Effect>> {
        let text = typing.text.expose();
        let before = self.read_code(document, !typing.clear).await?;
        // An editor may take a paste without saying so.
        let needs_keys = text.is_empty()
            || typing.key_by_key.is_some()
            || (!document.call(Call::paste_code(text)).await?
                && self.read_code(document, !typing.clear).await? == before);
        if needs_keys {
            self.enter_text(document, typing).await?;
        }

        let kept = before.as_deref().filter(|_| !typing.clear).unwrap_or_default();
        let (wanted, mut held) = (kept.to_owned() + &text.replace("\r\n", "\n"), None);
        for _ in 0..READINGS {
            // Selecting would cancel a paste that is still under way.
            self.tab.verify(document, Call::painted()).await?;
            held = self.read_code(document, true).await?;
            if held.as_ref() == Some(&wanted) {
                return Ok(None);
            }
        }
        match held {
            None => Ok(Some(Effect::ValueUnknown)),
            held if held == before => Err(Reason::Rejected.into()),
            Some(held) => Ok(Some(Effect::ValueAltered(held.chars().take(LONGEST_QUOTE).collect()))),
        }
    }

    /// Leaves all of the code selected, or else the caret at its end.
    async fn read_code(&self, document: &Document, ends_at_end: bool) -> Attempt<Option<String>> {
        self.select_all().await?;
        let code = self.tab.verify(document, Call::copy_code()).await?.flatten();
        if ends_at_end {
            self.strike(&"ArrowRight".parse()?).await?;
        }
        Ok(code)
    }
}
