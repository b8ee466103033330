//! Keys and text.

use tabyard_core::action::{KeyChord, Press, Type};
use tabyard_core::{Effect, Error, ErrorCode};
use tabyard_page::{Call, Clipboard, Subject, TypingMethod};
use tokio::time::sleep;

use super::ActionRun;
use super::hands::InDocument;
use crate::api::Command;
use crate::fault::{Fault, Step};
use crate::host::{Document, Element, Operation};

/// The server takes 100 KB a request, and JSON may write a byte as six.
const LONGEST_FILL: usize = 16_000;
/// Few enough that typing stops soon after its caller does.
const KEYS_A_REQUEST: usize = 50;

impl ActionRun<'_> {
    pub(super) async fn press(&self, press: &Press) -> Step<()> {
        let Press { chord, selector, spare_secrets, .. } = press;
        let lacks_key = chord.key.code.is_empty();
        if lacks_key && !chord.modifiers.is_empty() {
            let message = "The provider `camofox` holds modifiers only for the keys of a US keyboard";
            return Err(Error::new(ErrorCode::Unsupported, message, "Press the key by itself").into());
        }
        if let Some(selector) = selector {
            let focus = |field: Element, _| async move { self.call(&field.document, Call::focus(field.id)).await };
            self.on_element(selector, focus).await?;
        }
        if *spare_secrets {
            self.progress.retry(Subject::Focus, |_| self.require_plain_focus()).await?;
        }
        // Keys also reach a frame that no script can enter, and the page around it then hears nothing of them.
        let document = match self.focused().await {
            Ok(focused) => focused.document,
            Err(_) => self.top().await?,
        };
        // The server's browser has one clipboard for all of its users.
        if Clipboard::is_pasted_by(chord) {
            self.change(&document, Call::paste(&self.session.user.clipboard.contents()?)).await?;
        } else {
            self.call(&document, Call::expect_keys(!press.by_person)).await?;
            let keys =
                if lacks_key { Command::TypeKeys(chord.key.value.clone()) } else { Command::Press(chord.clone()) };
            self.send(keys).await?;
        }
        self.let_page_react(&document).await
    }

    async fn let_page_react(&self, document: &Document) -> Step<()> {
        self.report(self.verify(document, Call::reaction()).await?.flatten().map(Effect::SubmitStopped));
        Ok(())
    }

    async fn require_plain_focus(&self) -> Step<()> {
        let Element { document, id } = self.focused().await?;
        self.call(&document, Call::spare_secret(id)).await.map(drop)
    }

    pub(super) async fn strike(&self, chord: &KeyChord) -> Step<()> {
        self.send(Command::Press(chord.clone())).await
    }

    pub(super) async fn type_text(&self, typing: &Type) -> Step<()> {
        let subject = typing.selector.as_ref().map_or(Subject::Focus, Subject::Element);
        let (Element { document, .. }, method) = self.progress.retry(subject, |_| self.ready_field(typing)).await?;

        let filled = self.progress.fill(&InDocument(self, &document), method, typing).await;
        self.report(filled.map_err(|fault| subject.explain(fault))?);
        if typing.submit {
            self.strike(&"Enter".parse()?).await?;
            self.let_page_react(&document).await?;
        }
        Ok(())
    }

    async fn ready_field(&self, typing: &Type) -> Step<(Element, TypingMethod)> {
        let field = match &typing.selector {
            Some(selector) => self.locate(selector).await?,
            None => self.focused().await?,
        };
        let method = self.call(&field.document, Call::begin_typing(field.id, typing)).await?;
        if typing.spare_secrets {
            self.require_plain_focus().await?;
        }
        Ok((field, method))
    }

    /// The text replaces the selection.
    pub(super) async fn enter_text(&self, document: &Document, typing: &Type) -> Step<()> {
        let text = typing.text.expose();
        match typing.key_by_key {
            _ if text.is_empty() && typing.clear => self.strike(&"Delete".parse()?).await,
            _ if text.is_empty() => Ok(()),
            Some(_) => self.type_keys(document, typing).await,
            None if typing.clear && text.len() <= LONGEST_FILL => self.fill(document, text).await,
            // The server cannot add text but key by key, and a line break would then submit the form.
            None if text.len() <= KEYS_A_REQUEST && !text.contains(char::is_control) => {
                self.type_keys(document, typing).await
            }
            None => self.change(document, Operation::insert_text(text)).await,
        }
    }

    async fn fill(&self, document: &Document, text: &str) -> Step<()> {
        let Some(selector) = self.call(document, Operation::mark_focus()).await? else {
            return self.change(document, Operation::insert_text(text)).await;
        };
        let filled = self.send(Command::Fill { selector, text: text.to_owned() }).await;
        if matches!(filled, Ok(()) | Err(Fault::Rejected(_))) {
            self.verify(document, Operation::unmark()).await?;
        }
        filled
    }

    async fn type_keys(&self, document: &Document, typing: &Type) -> Step<()> {
        let pause = typing.key_by_key.unwrap_or_default();
        let at_once = if pause.is_zero() && !typing.spare_secrets { KEYS_A_REQUEST } else { 1 };
        let characters: Vec<_> = typing.text.expose().replace("\r\n", "\n").chars().collect();
        let runs = characters.chunk_by(|one, next| *one != '\t' && *next != '\t');
        let batches: Vec<_> = runs.flat_map(|run| run.chunks(at_once)).collect();
        for (at, batch) in batches.into_iter().enumerate() {
            if at > 0 {
                sleep(pause).await;
            }
            if at > 0 && typing.spare_secrets {
                self.require_plain_focus().await?;
            }
            match batch {
                // Tab would move the focus, and the rest of the text with it.
                ['\t'] => self.change(document, Operation::insert_text("\t")).await?,
                keys => self.send(Command::TypeKeys(keys.iter().collect())).await?,
            }
        }
        Ok(())
    }
}
