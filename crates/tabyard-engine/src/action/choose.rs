//! Choosing among a control's options: by script in a `<select>`, and by clicking in an ARIA control.

use std::time::Duration;

use tabyard_core::Secret;
use tabyard_core::action::{SelectOption, Type};
use tabyard_page::{Call, FoundOption, ListState, Reason};
use tokio::time::Instant;

use super::ActionRun;
use super::pointer::Buttons;
use crate::document::Element;
use crate::progress::Subject;
use crate::{Attempt, Fault};

/// How long a list gets to open before it is searched, which would hide an option that is named by its value.
const OPENING_PATIENCE: Duration = Duration::from_millis(500);
/// How long a control gets to bring up what has been typed into it.
const SEARCH_PATIENCE: Duration = Duration::from_secs(4);

impl ActionRun<'_> {
    /// Gives the labels of the chosen options.
    pub(super) async fn select(&self, choice: &SelectOption) -> Attempt<Vec<String>> {
        let SelectOption { selector, options, spare_secrets, .. } = choice;
        let (control, chosen) = self.on_element(selector, |control, _| self.select_natively(control, options)).await?;
        if let Some(labels) = chosen {
            return Ok(labels);
        }
        let (subject, list_state, mut labels) =
            (Subject::Element(selector), || Call::list_state(control.id), Vec::new());
        let was_open = control.document.call(list_state()).await.map_err(|gone| subject.explain(gone))?.is_open;
        for wanted in options {
            labels.push(self.choose(subject, &control, wanted, *spare_secrets).await?);
        }
        // An open list would cover whatever is acted on next.
        if !was_open
            && matches!(self.tab.verify(&control.document, list_state()).await, Ok(Some(list)) if list.needs_escape)
        {
            self.strike(&"Escape".parse()?).await?;
        }
        Ok(labels)
    }

    /// A `<select>`'s list is drawn by the system, out of the pointer's reach, so it is set by script.
    async fn select_natively(&self, control: Element, options: &[String]) -> Attempt<(Element, Option<Vec<String>>)> {
        let chosen = self.change(&control.document, Call::select_options(control.id, options)).await?;
        Ok((control, chosen.unwrap_or_else(|| Some(options.to_vec()))))
    }

    /// Clicks one option, after opening or searching the control if need be.
    async fn choose(
        &self,
        subject: Subject<'_>,
        control: &Element,
        wanted: &str,
        spare_secrets: bool,
    ) -> Attempt<String> {
        let Element { document, id } = control;
        if find_option(control, wanted).await.is_err_and(|fault| fault.is_for(Reason::ListClosed)) {
            self.progress.retry(subject, |tries| self.click_element(control, Buttons::PLAIN, tries)).await?;
        }
        if let Ok(ListState { search_text: Some(before), .. }) = document.call(Call::list_state(*id)).await {
            self.search_list(control, wanted, &before, spare_secrets).await.map_err(|fault| subject.explain(fault))?;
        }
        let pick = |tries| async move {
            let option = find_option(control, wanted).await?;
            // In a list of several choices, a second click would undo this one.
            if !(option.selected && option.toggles) {
                self.click_element(&document.element(option.id), Buttons::PLAIN, tries).await?;
            }
            Ok(option.label)
        };
        let label = self.progress.retry(subject, pick).await?;
        self.progress.retry(subject, |_| self.tab.verify(document, Call::confirm_choice(*id, &label))).await?;
        Ok(label)
    }

    /// A long list draws only some of its options, and a server's has none until asked. If the wanted one does not
    /// come up, the control gets back the text that it had `before`.
    async fn search_list(&self, control: &Element, wanted: &str, before: &str, spare_secrets: bool) -> Attempt<()> {
        // This refusal lists what there is to choose from.
        let Some(absence) = absence_after(OPENING_PATIENCE, control, wanted).await? else { return Ok(()) };
        let write = |text: Secret| async move {
            let typing = Type::new(text).spare_secrets(spare_secrets);
            control.document.call(Call::begin_typing(control.id, &typing)).await?;
            if spare_secrets {
                self.require_plain_focus().await?;
            }
            self.enter_text(&control.document, &typing).await
        };
        write(wanted.into()).await?;
        if absence_after(SEARCH_PATIENCE, control, wanted).await?.is_none() {
            return Ok(());
        }
        write(before.into()).await.and(Err(absence))
    }
}

async fn find_option(control: &Element, wanted: &str) -> Attempt<FoundOption> {
    control.document.call(Call::find_option(control.id, wanted)).await
}

/// Waits for an option to be listed, and gives the refusal if it is not.
async fn absence_after(patience: Duration, control: &Element, wanted: &str) -> Attempt<Option<Fault>> {
    let limit = Instant::now() + patience;
    let is_unlisted = |fault: &Fault| fault.is_for(Reason::ListClosed) || fault.is_for(Reason::NoSuchOption);
    loop {
        match find_option(control, wanted).await.err().filter(is_unlisted) {
            Some(_) if Instant::now() < limit => control.document.call(Call::changed()).await?,
            absence => return Ok(absence),
        }
    }
}
