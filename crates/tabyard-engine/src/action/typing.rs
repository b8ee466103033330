//! Getting text into a field, and finding out what the field then holds.

use std::time::Duration;

use tabyard_core::Effect;
use tabyard_core::action::Type;
use tabyard_page::{Call, Reason, TypingMethod};

use super::ActionRun;
use crate::document::Element;
use crate::progress::Subject;
use crate::{Attempt, Document};

/// How often an editor is read before its text counts as final, since some take a paste in steps.
const READINGS: usize = 3;
const LONGEST_QUOTE: usize = 500;

impl ActionRun<'_> {
    pub(super) async fn type_text(&self, typing: &Type) -> Attempt<()> {
        let subject = typing.selector.as_ref().map_or(Subject::Focus, Subject::Element);
        let (Element { document, .. }, method) = self.progress.retry(subject, |_| self.ready_field(typing)).await?;
        self.tab.report(self.fill(&document, method, typing).await.map_err(|fault| subject.explain(fault))?);
        if typing.submit {
            self.strike(&"Enter".parse()?).await?;
            self.let_page_react(&document).await?;
        }
        Ok(())
    }

    async fn ready_field(&self, typing: &Type) -> Attempt<(Element, TypingMethod)> {
        let field = match &typing.selector {
            Some(selector) => self.find(selector).await?,
            None => self.focused().await?,
        };
        let method = field.document.call(Call::begin_typing(field.id, typing)).await?;
        if !typing.clear && method == TypingMethod::Input && !self.abilities.has_layout {
            field.document.call(Call::put_caret_last()).await?;
        }
        self.require_frames_focused(&field).await?;
        if typing.spare_secrets {
            self.require_plain_focus().await?;
        }
        Ok((field, method))
    }

    /// Sends the text in the way that the field needs. Gives what there is to say of the result.
    async fn fill(&self, document: &Document, method: TypingMethod, typing: &Type) -> Attempt<Option<Effect>> {
        self.progress.deliver();
        let ending = match method {
            TypingMethod::Code => {
                let written = self.write_code(document, typing).await;
                // The library takes what has changed up to here for the text's own effect.
                return self.tab.verify(document, Call::reaction()).await.and(written);
            }
            TypingMethod::Assigned => {
                self.tab.verify(document, Call::assign_value()).await.map(|_| Call::end_typing())?
            }
            TypingMethod::Sections(count) => {
                for at in 0..count {
                    let keys = document.call(Call::enter_section(at)).await?;
                    self.enter_text(document, &Type::new(keys.into()).key_by_key(Some(Duration::ZERO))).await?;
                }
                Call::end_sections()
            }
            TypingMethod::Input | TypingMethod::Editor => {
                if method == TypingMethod::Editor && typing.clear {
                    self.select_all().await?;
                }
                self.enter_text(document, typing).await.map(|()| Call::end_typing())?
            }
        };
        Ok(self.tab.verify(document, ending).await?.flatten().map(Effect::ValueAltered))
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
