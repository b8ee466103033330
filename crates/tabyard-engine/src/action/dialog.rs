//! Answering a dialog.

use tabyard_core::action::AnswerDialog;
use tabyard_core::internal::names_a_secret;
use tabyard_core::outcome::DialogKind;
use tabyard_core::{Error, ErrorCode, Provenance, Secret};

use super::ActionRun;
use crate::Attempt;

impl ActionRun<'_> {
    pub(super) async fn answer_dialog(&self, answer: &AnswerDialog) -> Attempt<()> {
        let open = self.tab.read(|status| status.dialog.clone());
        let Some(dialog) = open.filter(|dialog| answer.dialog.is_none_or(|id| id == dialog.id)) else {
            let message = answer.dialog.map_or("No dialog is open".to_owned(), |id| format!("Dialog {id} is not open"));
            let hint = "Answer a dialog after a reply has described it";
            return Err(Error::new(ErrorCode::NotFound, message, hint).into());
        };
        let text = answer.prompt_text.as_ref().map(Secret::expose);
        if text.is_some_and(|text| !text.is_empty()) && dialog.kind != DialogKind::Prompt {
            let message = format!("The open dialog is of the kind `{}` and takes no text", dialog.kind);
            return Err(Error::invalid(message, "Answer without one").into());
        }
        if let Some(secret) = answer.prompt_text.as_ref().filter(|_| names_a_secret(&dialog.message)) {
            self.tab.session.secrets.add(secret, Provenance::Found);
        }
        self.progress.deliver();
        self.tab.answer_dialog(&dialog, answer.accept, text).await.map_err(|fault| fault.cut_short(true))
    }
}
