//! One action on one tab, from its first check to the report of what it caused.

mod blind;
mod choose;
mod download;
mod drafts;
mod drag;
mod evaluate;
mod exposure;
mod glance;
mod hands;
mod keyboard;
mod locate;
mod mouse;
mod navigate;
mod pointer;
mod raw;
mod read;
mod screenshot;
mod scroll;
mod secrets;
mod settle;
mod unseen;
mod upload;

use std::sync::Arc;

pub(crate) use exposure::Sight;

use tabyard_core::action::AnswerDialog;
use tabyard_core::outcome::{Dialog, DialogKind};
use tabyard_core::policy::Route;
use tabyard_core::{Action, ActionKind, Effect, Error, ErrorCode, Feature, Outcome, Output, Secret};
use tabyard_page::{ActionClass, ActionProgress};
use tokio::time::{Instant, sleep_until};

use crate::fault::{Fault, Step};
use crate::tab::{Health, Navigation, Recent, State, Tab};

pub(crate) struct ActionRun {
    tab: Arc<Tab>,
    deadline: Instant,
    progress: ActionProgress,
}

impl ActionRun {
    pub(crate) fn new(tab: Arc<Tab>, deadline: Instant) -> Self {
        Self { tab, deadline, progress: ActionProgress::default() }
    }

    pub(crate) async fn take(self, action: Action) -> Step<Outcome> {
        *crate::lock(&self.tab.shared.memory.latest_tab) = Some(self.tab.shared.memory.aliases.known(&self.tab.id));
        let (kind, class) = (action.kind(), ActionClass::of(&action));
        let _hands = if class.is_exclusive() { Some(self.tab.hands.lock().await) } else { None };
        self.tab.update(|state| begin(state, &action, class))?;
        if let Action::AnswerDialog(answer) = &action {
            self.answer_dialog(answer).await.map_err(|fault| fault.cut_short(true))?;
        }

        let output = tokio::select! {
            biased;
            () = self.interruption() => self.interrupted(),
            output = self.act(action) => match output {
                // A command that fails because its tab has just closed says less than the closing does.
                Err(_) if self.tab.read(is_interrupted) => self.interrupted(),
                output => output,
            },
            () = self.tab.channel.closed() => Err(self.tab.channel.silence()),
            () = sleep_until(self.deadline) => Err(self.give_up(kind).into()),
        };
        let mut outcome = Outcome::new(output.map_err(|fault| fault.cut_short(self.progress.has_delivered()))?);
        if class.may_move_the_tab() {
            outcome.effects.extend(self.settle().await);
        }
        self.tab.update(|state| {
            outcome.effects.splice(0..0, state.take_effects());
            outcome.effects.extend(state.dialog.clone().map(Effect::DialogOpened));
            outcome.effects.extend((state.health == Health::Closed).then_some(Effect::TabClosed));
        });
        outcome.tab = Some(self.tab.id.clone());
        Ok(outcome)
    }

    async fn act(&self, action: Action) -> Step<Output> {
        let done = |()| Output::None;
        match action {
            Action::Navigate(navigate) => self.navigate(&navigate).await.map(Output::Page),
            Action::Traverse(traverse) => self.traverse(traverse.forward).await.map(Output::Page),
            Action::TakeSnapshot(options) => self.snapshot(&options).await.map(Output::Snapshot),
            Action::ReadContent(options) => self.content(&options).await.map(Output::Content),
            Action::WaitFor(wait) => self.wait_for(&wait).await.map(done),
            Action::Click(click) => self.click(&click).await.map(done),
            Action::Hover(hover) => self.hover(&hover.selector).await.map(done),
            Action::Drag(drag) => self.drag(&drag).await.map(done),
            Action::Type(typing) => self.type_text(&typing).await.map(done),
            Action::Press(press) => self.press(&press).await.map(done),
            Action::SelectOption(select) => self.select(&select).await.map(Output::Selected),
            Action::Scroll(scroll) => self.scroll(&scroll).await.map(Output::Scrolled),
            Action::UseMouse(mouse) => self.use_mouse(&mouse).await.map(done),
            Action::FindFields(find) => self.find_fields(&find).await.map(Output::Fields),
            Action::FillSecret(fill) => self.fill_secret(&fill).await.map(done),
            Action::Upload(upload) => self.upload(&upload).await.map(done),
            Action::Download(download) => self.download(download.selector).await.map(Output::File),
            Action::Evaluate(evaluate) => self.evaluate(&evaluate.expression).await.map(Output::Value),
            Action::Screenshot(options) => self.screenshot(&options).await.map(Output::Image),
            Action::Resize(resize) => self.resize(resize.size).await.map(done),
            Action::SendCdp(command) => self.send_cdp(command).await.map(Output::Cdp),
            Action::AnswerDialog(_) => self.let_page_react(&self.tab.top_document()).await.map(done),
            action => Err(unknown(&format!("`{}`", action.kind()))),
        }
    }

    async fn answer_dialog(&self, answer: &AnswerDialog) -> Step<()> {
        let open = self.tab.read(|state| state.dialog.clone());
        let Some(dialog) = open.filter(|dialog| answer.dialog.is_none_or(|id| id == dialog.id)) else {
            let message = answer.dialog.map_or("No dialog is open".to_owned(), |id| format!("Dialog {id} is not open"));
            return Err(
                Error::new(ErrorCode::NotFound, message, "Answer a dialog after a reply has described it").into()
            );
        };
        if answer.prompt_text.as_ref().is_some_and(|text| !text.expose().is_empty())
            && dialog.kind != DialogKind::Prompt
        {
            return Err(Error::invalid(
                format!("The open dialog is of the kind `{}` and takes no text", dialog.kind),
                "Answer without one",
            )
            .into());
        }
        self.progress.deliver();
        self.tab.answer_dialog(&dialog, answer.accept, answer.prompt_text.as_ref().map(Secret::expose)).await
    }

    fn report(&self, effect: Effect) {
        self.tab.update(|state| state.report(effect));
    }

    /// Resolves when the page stops answering for a reason that no waiting cures.
    async fn interruption(&self) {
        self.tab.until(is_interrupted).await;
    }

    /// An action that raised a dialog or closed its tab has worked; one that was cut short has not.
    fn interrupted(&self) -> Step<Output> {
        match self.tab.read(|state| (state.health, state.dialog.clone())) {
            (Health::Crashed, _) => Err(crashed().into()),
            _ if self.progress.has_delivered() => Ok(Output::None),
            (_, Some(dialog)) => Err(blocked_by(&dialog).into()),
            (_, None) => Err(Fault::Detached),
        }
    }

    /// Says why the deadline passed, and leaves the tab usable.
    fn give_up(&self, kind: ActionKind) -> Error {
        let is_waiting_for_server = self.tab.read(|state| state.navigation == Navigation::InFlight);
        match kind {
            ActionKind::Navigate | ActionKind::Traverse if is_waiting_for_server => {
                self.stop_loading();
                self.tab.update(|state| state.loaded.was_not_left = true);
            }
            ActionKind::Evaluate | ActionKind::SendCdp if self.progress.has_delivered() && !is_waiting_for_server => {
                let tab = self.tab.clone();
                tokio::spawn(async move { tab.revive().await });
            }
            _ => {}
        }
        self.progress.give_up(if is_waiting_for_server {
            "The tab is still waiting for a server"
        } else {
            "The page did not answer in time"
        })
    }
}

/// Refuses an action that the tab cannot take now, and starts the record of what it causes.
fn begin(state: &mut State, action: &Action, class: ActionClass) -> Step<()> {
    match (&state.dialog, state.health) {
        (_, Health::Closed) => return Err(Fault::Detached),
        (_, Health::Crashed) if matches!(action, Action::Navigate(_)) => state.health = Health::Alive,
        (_, Health::Crashed) => return Err(crashed().into()),
        (Some(dialog), _) if action.kind() != ActionKind::AnswerDialog => {
            return Err(blocked_by(dialog).into());
        }
        _ => {}
    }
    state.loaded.has_input |= class == ActionClass::Handles;
    if class != ActionClass::Reads {
        state.recent.blocked.take().into_iter().for_each(|late| state.report(Effect::Blocked(late)));
        state.recent = Recent { is_input: action.kind().feature() == Feature::Interact, ..Recent::default() };
        state.route = match action {
            Action::Navigate(navigate) => navigate.route,
            // The dialog may be what holds that navigation up.
            Action::AnswerDialog(_) => state.route,
            _ if state.navigation != Navigation::None => state.route,
            _ => Route::Auto,
        };
    }
    Ok(())
}

/// For what a later `tabyard-core` has added.
fn unknown(what: &str) -> Fault {
    let message = format!("This driver cannot do {what}");
    Error::new(ErrorCode::Unsupported, message, "Use matching versions of the tabyard crates").into()
}

fn is_interrupted(state: &State) -> bool {
    state.dialog.is_some() || state.health != Health::Alive
}

fn crashed() -> Error {
    Error::new(
        ErrorCode::TabDestroyed,
        "The tab has crashed, and its page and refs were lost",
        "Navigate to load a page in it again",
    )
}

pub(crate) fn blocked_by(dialog: &Dialog) -> Error {
    let message = format!("Dialog {} blocks the page, so nothing was done", dialog.id);
    Error::new(ErrorCode::DialogOpen, message, "Accept or dismiss the dialog first").with_page_text(dialog.to_string())
}
