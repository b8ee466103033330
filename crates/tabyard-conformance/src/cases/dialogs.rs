//! Dialogs.

use tabyard_core::action::AnswerDialog;
use tabyard_core::outcome::DialogKind;
use tabyard_core::{Effect, ErrorCode};

use crate::trial::{Checked, Trial, demand, fails_with, same};

cases! {
    a_dialog_waits_for_its_answer_and_gives_it_to_the_page: [AnswerDialog];
}

async fn a_dialog_waits_for_its_answer_and_gives_it_to_the_page(trial: &Trial<'_>) -> Checked {
    let (accept, dismiss) = (AnswerDialog::new(true), AnswerDialog::new(false));
    for (kind, answer, result) in [
        (DialogKind::Alert, accept.clone(), "undefined"),
        (DialogKind::Confirm, accept.clone(), "true"),
        (DialogKind::Confirm, dismiss.clone(), "false"),
        (DialogKind::Prompt, accept.clone().prompt_text(Some("Ada \"é\"".into())), "Ada \"é\""),
        (DialogKind::Prompt, accept.clone(), "offered"),
        (DialogKind::Prompt, dismiss, "null"),
    ] {
        let button = format!("<button onclick=\"tell('got ' + {kind}('Sure & é?', 'offered'))\">Ask</button>");
        trial.open(&button).await?;
        let effects = trial.browser.click("button").await?;
        demand!(
            matches!(&effects[..], [Effect::DialogOpened(open)] if open.kind == kind && open.message == "Sure & é?"),
            "raising a {kind} had the effects {effects:?}"
        );
        fails_with(ErrorCode::DialogOpen, trial.browser.snapshot().await)?;
        same("the number of early results", trial.times_told(&format!("got {result}")), 0)?;
        trial.run(answer).await?;
        trial.told(&format!("got {result}")).await?;
    }
    fails_with(ErrorCode::NotFound, trial.browser.run(accept).await).map(drop)
}
