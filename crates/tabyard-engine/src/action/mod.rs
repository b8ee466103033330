//! One action on one tab, from its first check to the report of what it caused.

mod choose;
mod dialog;
mod download;
mod drafts;
mod drag;
mod evaluate;
mod exposure;
mod glance;
mod imitation;
mod keyboard;
mod locate;
mod mouse;
mod navigate;
mod pointer;
mod read;
mod screenshot;
mod scroll;
mod secrets;
mod settle;
mod typing;
mod upload;

use std::fmt;

pub(crate) use drafts::Drafts;
pub use exposure::Reach;
use tabyard_core::internal::{ActionClass, lock};
use tabyard_core::policy::Route;
use tabyard_core::{Action, ActionKind, Effect, Error, ErrorCode, Feature, Outcome, Output};
use tokio::time::{Instant, sleep_until, timeout_at};

use crate::progress::ActionProgress;
use crate::tab::Cause;
use crate::{Abilities, Attempt, Fault, Health, Navigation, Protocol, Status, TabState, Topic};

/// One action on one tab.
pub struct ActionRun<'a> {
    protocol: &'a dyn Protocol,
    tab: &'a TabState,
    abilities: Abilities,
    deadline: Instant,
    progress: ActionProgress,
}

impl<'a> ActionRun<'a> {
    /// A run in this tab that gives up at the deadline.
    pub fn new(protocol: &'a dyn Protocol, deadline: Instant) -> Self {
        let (tab, abilities) = (protocol.state(), protocol.abilities());
        Self { protocol, tab, abilities, deadline, progress: ActionProgress::default() }
    }

    /// Carries out the action, and reports what it has caused.
    pub async fn perform(self, action: Action) -> Attempt<Outcome> {
        let memory = &self.tab.session.memory;
        *lock(&memory.latest_tab) = Some(memory.aliases.known(&self.tab.id));
        let (kind, class) = (action.kind(), action.class());
        let ready = async {
            let exclusive = if class.is_exclusive() { Some(self.tab.exclusive.lock().await) } else { None };
            // These two must work on a page that does not answer.
            if !(kind.feature() == Feature::Navigate || (kind == ActionKind::Download && class == ActionClass::Reads)) {
                self.protocol.poll(Topic::Page).await?;
            }
            Attempt::Ok(exclusive)
        };
        let _exclusive = timeout_at(self.deadline, ready).await.map_err(|_| self.overdue())??;
        self.begin(&action, class)?;
        if let Action::AnswerDialog(answer) = &action {
            self.answer_dialog(answer).await?;
        }

        let output = tokio::select! {
            biased;
            () = self.tab.until(Status::is_interrupted) => self.interrupted(),
            output = self.act(action) => match output {
                // A command that fails because its tab has just closed says less than the closing does.
                Err(_) if self.tab.read(Status::is_interrupted) => self.interrupted(),
                output => output,
            },
            loss = self.protocol.disconnected() => Err(loss),
            () = sleep_until(self.deadline) => Err(self.give_up(kind).into()),
        };
        let mut outcome = Outcome::new(output.map_err(|fault| fault.cut_short(self.progress.has_delivered()))?);
        let arrival = if class.may_move_the_tab() { self.settle().await } else { None };
        self.tab.update(|status| {
            outcome.effects = status.take_effects();
            outcome.effects.extend(arrival);
            outcome.effects.extend(status.dialog.clone().map(Effect::DialogOpened));
            outcome.effects.extend((status.health == Health::Closed).then_some(Effect::TabClosed));
        });
        outcome.tab = Some(self.tab.id.clone());
        Ok(outcome)
    }

    /// For [`Protocol::act`]: to be called just before sending what must never be sent twice, with the error to
    /// give if the deadline comes after that.
    pub fn deliver(&self, if_overdue: Error) {
        self.progress.deliver();
        self.progress.if_overdue(if_overdue);
    }

    async fn act(&self, action: Action) -> Attempt<Output> {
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
            Action::Download(download) => self.download(download.selector.as_ref()).await.map(Output::File),
            Action::Evaluate(evaluate) => self.evaluate(&evaluate.expression).await.map(Output::Value),
            Action::Screenshot(options) => self.screenshot(&options).await.map(Output::Image),
            Action::Resize(resize) => self.resize(resize.size).await.map(done),
            Action::AnswerDialog(_) => self.let_page_react(&self.tab.top_document()).await.map(done),
            action => self.protocol.act(self, action).await,
        }
    }

    /// Refuses an action that the tab cannot take now, and starts the record of what it causes.
    fn begin(&self, action: &Action, class: ActionClass) -> Attempt<()> {
        match (self.tab.read(|status| status.health), action) {
            (Health::Closed, _) => return Err(Fault::Detached),
            (Health::Crashed, Action::Navigate(_)) => self.tab.update(|status| status.health = Health::Alive),
            (Health::Crashed, _) => return Err(crashed().into()),
            (Health::Alive, Action::AnswerDialog(_)) => {}
            (Health::Alive, _) => self.tab.require_no_dialog()?,
        }
        if class == ActionClass::Reads {
            return Ok(());
        }
        self.tab.update(|status| {
            status.page.has_input |= class == ActionClass::Handles;
            status.begin_action(match action {
                Action::Click(_) | Action::Press(_) | Action::UseMouse(_) => Some(Cause::Press),
                Action::Type(typing) if typing.submit => Some(Cause::Press),
                _ => (action.kind().feature() == Feature::Interact).then_some(Cause::Entry),
            });
            status.route = match action {
                Action::Navigate(navigate) => navigate.route,
                // The dialog may be what holds that navigation up.
                Action::AnswerDialog(_) => status.route,
                _ if status.navigation != Navigation::None => status.route,
                _ => Route::Auto,
            };
        });
        Ok(())
    }

    /// An action that raised a dialog or closed its tab has worked. One that was cut short before has not.
    fn interrupted(&self) -> Attempt<Output> {
        if self.tab.read(|status| status.health == Health::Crashed) {
            return Err(crashed().into());
        }
        if self.progress.has_delivered() {
            return Ok(Output::None);
        }
        self.tab.require_no_dialog()?;
        Err(Fault::Detached)
    }

    /// Says why the deadline has passed, and leaves the tab usable.
    fn give_up(&self, kind: ActionKind) -> Error {
        let error = self.overdue();
        let is_waiting_for_server = self.tab.read(|status| status.navigation == Navigation::InFlight);
        match kind.feature() {
            Feature::Navigate if is_waiting_for_server => {
                self.stop_loading();
                self.tab.update(|status| status.page.was_not_left = true);
            }
            Feature::Evaluate | Feature::RawCdp if self.progress.has_delivered() && !is_waiting_for_server => {
                self.protocol.stop_script();
            }
            _ => {}
        }
        error
    }

    fn overdue(&self) -> Error {
        self.progress.give_up(match self.tab.read(|status| status.navigation) {
            Navigation::InFlight => "The tab is still waiting for a server",
            _ => "The page did not answer in time",
        })
    }
}

impl fmt::Debug for ActionRun<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ActionRun").field(self.tab).finish()
    }
}

/// For a variant that a later `tabyard-core` has added.
fn unknown(what: &str) -> Fault {
    Fault::unsupported(&format!("use {what}"), "Use matching versions of the tabyard crates")
}

fn crashed() -> Error {
    let message = "The tab has crashed, and its page and refs were lost";
    Error::new(ErrorCode::TabDestroyed, message, "Navigate to load a page in it again")
}
