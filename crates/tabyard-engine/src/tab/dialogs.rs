//! A page's dialogs: noticing them, and answering those that nobody else will.

use std::sync::atomic::Ordering;
use std::time::Duration;

use tabyard_core::event::{EventKind, MAX_EVENT_TEXT};
use tabyard_core::outcome::{Dialog, DialogKind};
use tabyard_core::{DialogPolicy, Effect, Error, ErrorCode};

use super::{Navigation, TabState};
use crate::{Fault, Sent};

const UNANSWERED_TIMEOUT: Duration = Duration::from_secs(300);

/// A dialog as its page has opened it.
#[derive(Debug)]
pub struct DialogOpening {
    /// Its kind.
    pub kind: DialogKind,
    /// Its text.
    pub message: String,
    /// What a prompt offers.
    pub default_text: String,
}

impl TabState {
    /// Refuses an action while a dialog blocks the page.
    pub fn require_no_dialog(&self) -> tabyard_core::Result<()> {
        let Some(dialog) = self.read(|status| status.dialog.clone()) else { return Ok(()) };
        let message = format!("Dialog {} blocks the page, so nothing was done", dialog.id);
        let error = Error::new(ErrorCode::DialogOpen, message, "Accept or dismiss the dialog first");
        Err(error.with_page_text(dialog.to_string()))
    }

    pub(super) fn on_dialog_dismissed(&self, opening: DialogOpening) {
        let dialog = self.note_dialog(opening);
        self.on_dialog_closed(false);
        self.report([answered(dialog, false)]);
    }

    pub(super) fn on_dialog_opened(&self, opening: DialogOpening) {
        let dialog = self.note_dialog(opening);
        match self.session.dialogs {
            _ if self.is_left_to_person() => self.update(|status| status.dialog = Some(dialog)),
            DialogPolicy::AutoAccept => self.answer_unasked(dialog, true),
            DialogPolicy::AutoDismiss => self.answer_unasked(dialog, false),
            _ => {
                self.update(|status| status.dialog = Some(dialog.clone()));
                let Some(protocol) = self.protocol.upgrade() else { return };
                tokio::spawn(async move {
                    let answered = protocol.state().until(|status| status.dialog.as_ref() != Some(&dialog));
                    if tokio::time::timeout(UNANSWERED_TIMEOUT, answered).await.is_err() {
                        protocol.state().answer_unasked(dialog, false);
                    }
                });
            }
        }
    }

    pub(super) fn on_dialog_closed(&self, accept: bool) {
        self.log(EventKind::Dialog, if accept { "accepted" } else { "dismissed" }.to_owned());
        // A dialog that is still open here was answered by a person or a service, and not by the session.
        self.update(|status| status.dialog.take().map(|dialog| status.report(answered(dialog, accept))));
    }

    pub(crate) fn answer_dialog(&self, dialog: &Dialog, accept: bool, text: Option<&str>) -> Sent {
        self.update(|status| {
            status.dialog = None;
            match (dialog.kind, accept) {
                (DialogKind::BeforeUnload, false) => status.navigation = Navigation::None,
                (DialogKind::BeforeUnload, true) if status.navigation == Navigation::None => {
                    status.navigation = Navigation::Requested;
                }
                _ => {}
            }
        });
        match self.protocol.upgrade() {
            Some(protocol) => protocol.answer_dialog(dialog, accept, text.unwrap_or(&dialog.default_text)),
            None => Box::pin(async { Err(Fault::Detached) }),
        }
    }

    fn answer_unasked(&self, dialog: Dialog, accept: bool) {
        drop(self.answer_dialog(&dialog, accept, None));
        self.report([answered(dialog, accept)]);
    }

    fn note_dialog(&self, DialogOpening { kind, mut message, mut default_text }: DialogOpening) -> Dialog {
        for text in [&mut message, &mut default_text] {
            text.truncate(text.floor_char_boundary(MAX_EVENT_TEXT));
        }
        let id = self.session.memory.dialog_count.fetch_add(1, Ordering::Relaxed) + 1;
        let dialog = Dialog::new(id, kind, message).default_text(default_text);
        self.log(EventKind::Dialog, format!("opened: {dialog}"));
        dialog
    }
}

fn answered(dialog: Dialog, accept: bool) -> Effect {
    if accept { Effect::DialogAccepted(dialog) } else { Effect::DialogDismissed(dialog) }
}
