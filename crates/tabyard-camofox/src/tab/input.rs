//! The server's routes for clicks, keys and text.

use std::sync::atomic::Ordering;

use tabyard_core::action::KeyChord;
use tabyard_core::outcome::Point;
use tabyard_core::{Error, ErrorCode, async_trait};
use tabyard_engine::{Attempt, CommandInput, DocumentId, Fault, PointerCommand, PointerResult};
use tabyard_page::ElementId;

use super::CamofoxTab;
use crate::api::Command;
use crate::host::Operation;

/// The server takes 100 KB a request, and JSON may write a byte as six.
const LONGEST_FILL: usize = 16_000;
/// Longer text is too slow to add key by key.
const LONGEST_TYPED: usize = 50;

#[async_trait]
impl CommandInput for CamofoxTab {
    async fn point_at(
        &self,
        document: DocumentId,
        element: ElementId,
        at: Point,
        wanted: PointerCommand,
    ) -> Attempt<PointerResult> {
        let marked = self.ask(document, Operation::mark_point(element, at, wanted == PointerCommand::Click)).await?;
        let command = match (marked, wanted) {
            (None, _) => return Ok(PointerResult::Impossible),
            (Some(selector), PointerCommand::Click) => Command::Click { selector },
            (Some(selector), PointerCommand::Hover) => Command::Hover { selector },
        };
        match self.send_input(command).await {
            Err(Fault::Rejected(rejection)) if matches!(rejection.status, Some(409 | 422)) => {
                // The server fails a click whose navigation is slow. Unless it is in production, its log tells.
                let was_made = rejection.text.contains("click action done");
                Ok(if was_made { PointerResult::Made } else { PointerResult::Doubted(Fault::Rejected(rejection)) })
            }
            sent => sent.map(|()| PointerResult::Made),
        }
    }

    async fn press(&self, chord: &KeyChord) -> Attempt<()> {
        match (chord.key.code.is_empty(), chord.modifiers.is_empty()) {
            (false, _) => self.send_input(Command::Press(chord.clone())).await,
            (true, true) => self.type_keys(&chord.key.value).await,
            (true, false) => {
                let message = "The provider `camofox` holds modifiers only for the keys of a US keyboard";
                Err(Error::new(ErrorCode::Unsupported, message, "Press the key by itself").into())
            }
        }
    }

    async fn type_keys(&self, characters: &str) -> Attempt<()> {
        self.send_input(Command::TypeKeys(characters.to_owned())).await
    }
}

impl CamofoxTab {
    pub(super) async fn enter_text(&self, document: DocumentId, text: &str, replaces_all: bool) -> Attempt<()> {
        if replaces_all
            && text.len() <= LONGEST_FILL
            && let Some(selector) = self.ask(document, Operation::mark_focus()).await?
        {
            let filled = self.send_input(Command::Fill { selector, text: text.to_owned() }).await;
            self.post_operation(document, Operation::unmark());
            return filled;
        }
        // The server cannot add text but key by key, and a line break would then submit the form.
        if !replaces_all && text.len() <= LONGEST_TYPED && !text.contains(char::is_control) {
            return self.type_keys(text).await;
        }
        self.ask(document, Operation::insert_text(text)).await
    }

    async fn send_input(&self, command: Command) -> Attempt<()> {
        self.posts_sent().await;
        let sent = self.noting_closure(self.remote.run(command)).await;
        self.may_be_leaving.store(true, Ordering::Relaxed);
        sent.map(drop)
    }
}
