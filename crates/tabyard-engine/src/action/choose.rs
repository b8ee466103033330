//! Choosing among a control's options: by script in a `<select>`, and by clicking in a drawn control.

use std::time::Duration;

use tabyard_core::Secret;
use tabyard_core::action::{SelectOption, Type};
use tabyard_page::{Call, FoundOption, ListState, Reason, Removal, Selection};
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
const MOST_REMOVED_CHOICES: usize = 100;
const MOST_SCREENS: usize = 500;

/// A control that is drawn by its page.
struct DrawnList<'a> {
    control: Element,
    subject: Subject<'a>,
    spare_secrets: bool,
}

impl DrawnList<'_> {
    async fn state(&self) -> Attempt<ListState> {
        self.control.document.call(Call::list_state(self.control.id)).await
    }

    async fn option(&self, wanted: &str) -> Attempt<FoundOption> {
        self.control.document.call(Call::find_option(self.control.id, wanted)).await
    }

    /// Scrolls a list that draws only some of its options until it has this one, or ends.
    async fn scroll_to(&self, wanted: &str) -> Attempt<()> {
        for screen in 0..MOST_SCREENS {
            let has_more = self.control.document.call(Call::scroll_options(self.control.id, screen == 0)).await?;
            if !has_more || self.absence_after(Duration::ZERO, wanted).await?.is_none() {
                break;
            }
        }
        Ok(())
    }

    /// Waits for an option to be listed, and gives the refusal if it is not.
    async fn absence_after(&self, patience: Duration, wanted: &str) -> Attempt<Option<Fault>> {
        let limit = Instant::now() + patience;
        let is_unlisted = |fault: &Fault| fault.is_for(Reason::ListClosed) || fault.is_for(Reason::NoSuchOption);
        loop {
            match self.option(wanted).await.err().filter(is_unlisted) {
                Some(_) if Instant::now() < limit => self.control.document.call(Call::changed()).await?,
                absence => return Ok(absence),
            }
        }
    }
}

impl ActionRun<'_> {
    /// Gives the labels of the chosen options.
    pub(super) async fn select(&self, choice: &SelectOption) -> Attempt<Vec<String>> {
        let SelectOption { selector, options, spare_secrets, .. } = choice;
        // A `<select>`'s list is drawn by the system, out of the pointer's reach, so it is set by script.
        let by_script = |Element { document, id }, _| async move {
            Ok((self.change(&document, Call::select_options(id, options)).await?, document))
        };
        let control = match self.on_element(selector, by_script).await? {
            (None, _) => return Ok(options.clone()),
            (Some(Selection::Made(labels)), _) => return Ok(labels),
            (Some(Selection::Drawn(id)), document) => document.element(id),
        };
        let list = DrawnList { control, subject: Subject::Element(selector), spare_secrets: *spare_secrets };
        let was_open = list.state().await.map_err(|gone| list.subject.explain(gone))?.is_open;
        let labels = self.choose_exactly(&list, options).await;
        // An open list would cover whatever is acted on next. After a single choice, Escape may undo that.
        if !was_open
            && let Ok(Some(state)) = self.tab.unless_leaving(list.state()).await
            && state.is_open
            && (state.takes_several || labels.is_err())
        {
            match state.is_in_a_dialog {
                true => drop(self.tab.verify(&list.control.document, Call::blur()).await?),
                false => self.strike(&"Escape".parse()?).await?,
            }
        }
        labels
    }

    async fn choose_exactly(&self, list: &DrawnList<'_>, options: &[String]) -> Attempt<Vec<String>> {
        let mut chosen: Vec<FoundOption> = Vec::new();
        for wanted in options {
            match self.choose(list, wanted).await {
                Ok(option) => chosen.push(option),
                Err(fault) => {
                    for added in chosen.iter().filter(|option| !option.is_marked) {
                        let _ = self.take_back(list, &added.label).await;
                    }
                    return Err(fault);
                }
            }
        }
        let labels: Vec<_> = chosen.into_iter().map(|option| option.label).collect();
        let Element { document, id } = &list.control;
        let remove_one = |tries| {
            let surplus = self.tab.verify(document, Call::surplus_choice(*id, &labels));
            async move {
                let Some(removal) = surplus.await?.flatten() else { return Ok(false) };
                self.remove_choice(list, removal, tries).await?;
                self.tab.verify(document, Call::painted()).await.map(|_| true)
            }
        };
        for _ in 0..MOST_REMOVED_CHOICES {
            if !self.progress.retry(list.subject, remove_one).await? {
                self.progress.deliver();
                return Ok(labels);
            }
        }
        Err(list.subject.explain(Reason::KeepsOthers.into()))
    }

    async fn take_back(&self, list: &DrawnList<'_>, label: &str) -> Attempt<()> {
        let Element { document, id } = &list.control;
        let click = |tries| async move {
            match document.call(Call::remover_of_choice(*id, label)).await? {
                Some(removal) => self.remove_choice(list, removal, tries).await,
                None => Ok(()),
            }
        };
        self.progress.retry(list.subject, click).await
    }

    async fn remove_choice(&self, list: &DrawnList<'_>, removal: Removal, tries: u32) -> Attempt<()> {
        self.click_element(&list.control.document.element(removal.id), Buttons::PLAIN, tries).await?;
        if removal.needs_delete { self.strike(&"Delete".parse()?).await } else { Ok(()) }
    }

    /// Clicks one option, after opening or searching the control if need be.
    async fn choose(&self, list: &DrawnList<'_>, wanted: &str) -> Attempt<FoundOption> {
        let Element { document, id } = &list.control;
        if list.option(wanted).await.is_err_and(|fault| fault.is_for(Reason::ListClosed)) {
            let open = |tries| async move {
                let state = list.state().await?;
                match state {
                    ListState { is_open: true, .. } => Ok(()),
                    ListState { is_under_its_choices: true, .. } => {
                        self.focus(document.element(*id)).await?;
                        self.strike(&"ArrowDown".parse()?).await
                    }
                    _ => self.click_element(&document.element(state.opener), Buttons::PLAIN, tries).await,
                }
            };
            self.progress.retry(list.subject, open).await?;
        }
        self.search_if_unlisted(list, wanted).await.map_err(|fault| list.subject.explain(fault))?;
        let pick = |tries| async move {
            let option = list.option(wanted).await?;
            if let Some(id) = option.id {
                self.click_element(&document.element(id), Buttons::PLAIN, tries).await?;
            }
            Ok(option)
        };
        let option = self.progress.retry(list.subject, pick).await?;
        if option.is_marked && option.id.is_some() {
            self.tab.verify(document, Call::painted()).await?;
            // It was chosen after all, and the click has undone that.
            if list.option(wanted).await.is_ok_and(|now| !now.is_marked) {
                self.progress.retry(list.subject, pick).await?;
            }
        }
        let confirm = |_| self.tab.verify(document, Call::confirm_choice(*id, &option.label));
        self.progress.retry(list.subject, confirm).await?;
        Ok(option)
    }

    /// A long list draws only some of its options, and a server's has none until asked. If the wanted one does not
    /// come up, the search box gets back the text that it had.
    async fn search_if_unlisted(&self, list: &DrawnList<'_>, wanted: &str) -> Attempt<()> {
        // This refusal lists what there is to choose from.
        let Some(absence) = list.absence_after(OPENING_PATIENCE, wanted).await? else { return Ok(()) };
        let Some((search_box, before)) = list.state().await?.search else { return list.scroll_to(wanted).await };
        let write = |text: Secret| async move {
            let typing = Type::new(text).spare_secrets(list.spare_secrets);
            self.write(&self.make_ready(list.control.document.element(search_box), &typing).await?, &typing).await
        };
        write(wanted.into()).await?;
        if list.absence_after(SEARCH_PATIENCE, wanted).await?.is_none() {
            return Ok(());
        }
        write(before.into()).await.and(Err(absence))
    }
}
