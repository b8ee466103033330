//! A page's dialogs: noticing them, and answering those that nobody else will.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::future::Either;
use serde::Deserialize;
use serde_json::json;
use tabyard_core::event::{EventKind, MAX_EVENT_TEXT};
use tabyard_core::outcome::{Dialog, DialogKind};
use tabyard_core::{DialogPolicy, Effect};

use super::{Navigation, Tab};
use crate::fault::Step;
use crate::lock;

const UNANSWERED_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Opening {
    #[serde(rename = "type")]
    pub(super) kind: DialogKind,
    pub(super) message: String,
    #[serde(default)]
    pub(super) default_prompt: String,
}

#[derive(Deserialize)]
pub(super) struct Closed {
    result: bool,
}

impl Tab {
    fn note_dialog(&self, Opening { kind, mut message, mut default_prompt }: Opening) -> Dialog {
        for text in [&mut message, &mut default_prompt] {
            text.truncate(text.floor_char_boundary(MAX_EVENT_TEXT));
        }
        let id = self.shared.memory.dialog_count.fetch_add(1, Ordering::Relaxed) + 1;
        let dialog = Dialog::new(id, kind, message).default_text(default_prompt);
        self.log(EventKind::Dialog, format!("opened: {dialog}"));
        dialog
    }

    pub(super) fn on_dialog_dismissed_at_once(&self, opening: Opening) {
        let dialog = self.note_dialog(opening);
        self.log_answer(false);
        self.update(|state| state.report(answered(dialog, false)));
    }

    pub(super) fn on_dialog_opened(self: &Arc<Self>, opening: Opening) {
        let dialog = self.note_dialog(opening);
        match self.shared.dialogs {
            _ if self.is_left_to_person() => self.update(|state| state.dialog = Some(dialog)),
            DialogPolicy::AutoAccept => self.answer_unasked(dialog, true),
            DialogPolicy::AutoDismiss => self.answer_unasked(dialog, false),
            _ => {
                self.update(|state| state.dialog = Some(dialog.clone()));
                let tab = self.clone();
                tokio::spawn(async move {
                    let answered = tab.until(|state| state.dialog.as_ref() != Some(&dialog));
                    if tokio::time::timeout(UNANSWERED_TIMEOUT, answered).await.is_err() {
                        tab.answer_unasked(dialog, false);
                    }
                });
            }
        }
    }

    pub(super) fn on_dialog_closed(&self, Closed { result: accept }: Closed) {
        self.log_answer(accept);
        // One that we answered is no longer open here. This one was answered by a person or a service.
        self.update(|state| state.dialog.take().map(|dialog| state.report(answered(dialog, accept))));
    }

    fn log_answer(&self, accept: bool) {
        self.log(EventKind::Dialog, if accept { "accepted" } else { "dismissed" }.to_owned());
    }

    fn answer_unasked(&self, dialog: Dialog, accept: bool) {
        drop(self.answer_dialog(&dialog, accept, None));
        self.update(|state| state.report(answered(dialog, accept)));
    }

    pub(crate) fn answer_dialog(
        &self,
        dialog: &Dialog,
        accept: bool,
        text: Option<&str>,
    ) -> impl Future<Output = Step<()>> + use<> {
        self.update(|state| {
            state.dialog = None;
            match (dialog.kind, accept) {
                (DialogKind::BeforeUnload, false) => state.navigation = Navigation::None,
                (DialogKind::BeforeUnload, true) if state.navigation == Navigation::None => {
                    state.navigation = Navigation::Requested
                }
                _ => {}
            }
        });
        let text = text.unwrap_or(&dialog.default_text);
        match lock(&self.bridged).take() {
            Some(held) => {
                self.log_answer(accept);
                Either::Left(held.answer(accept, text))
            }
            None => Either::Right(
                self.channel.send("Page.handleJavaScriptDialog", json!({ "accept": accept, "promptText": text })),
            ),
        }
    }
}

fn answered(dialog: Dialog, accept: bool) -> Effect {
    if accept { Effect::DialogAccepted(dialog) } else { Effect::DialogDismissed(dialog) }
}
