//! One action on one tab, from its first check to the report of what it caused.

mod boxes;
mod choose;
mod describe;
mod dialog;
mod download;
mod drafts;
mod drag;
mod evaluate;
mod exposure;
mod follow;
mod glance;
mod imitation;
mod keyboard;
mod locate;
mod mouse;
mod navigate;
mod observe;
mod operate;
mod page_tools;
mod patience;
mod pdf;
mod person;
mod pointer;
mod read;
mod reload;
mod requests;
mod rows;
mod screenshot;
mod scroll;
mod secrets;
mod settle;
mod typing;
mod upload;
mod value;

use std::fmt;
use std::sync::{Arc, Mutex};

pub(crate) use drafts::Drafts;
pub use exposure::Reach;
use futures_util::future::{BoxFuture, OptionFuture};
pub use navigate::EMPTY_PAGE_PATH;
use tabyard_core::action::{Aim, Click, Hover, SelectOption, SetValue, SubmitForm, Type};
use tabyard_core::internal::{ActionClass, lock};
use tabyard_core::outcome::Point;
use tabyard_core::policy::Route;
use tabyard_core::{
    Action, ActionKind, CallOptions, Describe, Effect, Error, ErrorCode, Feature, Outcome, Output, Selector,
};
use tabyard_page::{BoxState, Wanted};
use tokio::time::{Instant, sleep_until, timeout_at};

use self::follow::WorkWatch;
use crate::document::Element;
use crate::progress::{ActionProgress, Subject};
use crate::tab::{Cause, InputKind};
use crate::{Abilities, Attempt, Fault, Health, Navigation, OnDrop, Protocol, Status, TabState, Topic};

/// One action on one tab.
pub struct ActionRun<'a> {
    protocol: &'a dyn Protocol,
    tab: &'a TabState,
    abilities: Abilities,
    deadline: Instant,
    began: Instant,
    options: CallOptions,
    progress: ActionProgress,
    work: WorkWatch<'a>,
    /// The selector that the latest search has found no single match for.
    unmatched: Mutex<Option<Selector>>,
    clicked_box: Mutex<Option<(Element, BoxState)>>,
    targets: Mutex<Vec<describe::Describing>>,
    pictures_targets: bool,
}

impl<'a> ActionRun<'a> {
    /// A run in this tab that gives up at the deadline.
    pub fn new(protocol: &'a dyn Protocol, deadline: Instant) -> Self {
        let (tab, abilities) = (protocol.state(), protocol.abilities());
        Self {
            protocol,
            tab,
            abilities,
            deadline,
            began: Instant::now(),
            options: CallOptions::new(),
            progress: ActionProgress::default(),
            work: WorkWatch::new(protocol),
            unmatched: Mutex::default(),
            clicked_box: Mutex::default(),
            targets: Mutex::default(),
            pictures_targets: false,
        }
    }

    /// The same with the options of the caller's [`Request`](tabyard_core::Request).
    #[must_use]
    pub fn with_options(self, options: CallOptions) -> Self {
        Self { options, ..self }
    }

    /// Carries out the action, and reports what it has caused.
    // An `async fn` is compiled into each crate that awaits it. A boxed future is compiled once, here.
    pub fn perform(self, action: Action) -> BoxFuture<'a, Attempt<Outcome>> {
        Box::pin(self.carry_out(action))
    }

    async fn carry_out(mut self, action: Action) -> Attempt<Outcome> {
        let memory = &self.tab.session.memory;
        *lock(&memory.latest_tab) = Some(memory.aliases.known(&self.tab.id));
        let (kind, class) = (action.kind(), action.class());
        // The picture scrolls to its element, which would leave a scroll nothing to do.
        self.pictures_targets = self.options.describe == Describe::WithPicture
            && self.abilities.has_layout
            && class == ActionClass::Handles
            && kind != ActionKind::Scroll;
        let ready = async {
            let exclusive = if class.is_exclusive() { Some(self.tab.exclusive.lock().await) } else { None };
            // Navigation and collecting a download must work on a page that does not answer.
            if !(kind.feature() == Feature::Navigate || (kind == ActionKind::Download && class == ActionClass::Reads)) {
                self.protocol.poll(Topic::Page).await?;
            }
            Attempt::Ok(exclusive)
        };
        let _exclusive = timeout_at(self.deadline, ready).await.map_err(|_| self.overdue())??;
        let earlier = self.tab.read(|status| status.cause.clone());
        self.begin(&action, class)?;
        let _replied = OnDrop(|| self.tab.update(|status| status.is_following &= !follows_its_work(kind, class)));
        if let Action::AnswerDialog(answer) = &action {
            self.answer_dialog(answer).await?;
        }
        match self.act_in_time(action).await {
            Ok(output) => self.conclude(kind, class, output, earlier.map(|cause| cause.words.clone())).await,
            Err(fault) => {
                // An action that has not reached the page is the cause of nothing.
                if !self.progress.has_delivered() {
                    self.tab.update(|status| status.cause = earlier);
                }
                Err(fault.cut_short(self.progress.has_delivered()))
            }
        }
    }

    async fn act_in_time(&self, action: Action) -> Attempt<Output> {
        let (kind, class) = (action.kind(), action.class());
        let acting = async {
            if follows_its_work(kind, class) && class != ActionClass::Navigates {
                let observes = self.options.observe.begins() && class == ActionClass::Handles;
                tokio::join!(self.begin_work_watch(), OptionFuture::from(observes.then(|| self.begin_observing())));
            }
            self.act(action).await
        };
        let may_give_up_early = !self.options.waits_in_full && kind != ActionKind::WaitFor;
        let obstacle = tokio::select! {
            biased;
            () = self.tab.until(Status::is_interrupted), if kind != ActionKind::ReadRequests => return self.interrupted(),
            output = acting => return match output {
                // A command that fails because its tab has just closed says less than the closing does.
                Err(_) if self.tab.read(Status::is_interrupted) => self.interrupted(),
                output => output,
            },
            loss = self.protocol.disconnected() => return Err(loss),
            () = sleep_until(self.deadline) => return Err(self.give_up(kind).into()),
            obstacle = self.until_hopeless(), if may_give_up_early => obstacle,
        };
        Err(self.with_similar_controls(obstacle).await.into())
    }

    /// Waits for what an action that has worked has set off, and gathers what there is to say of it.
    async fn conclude(
        &self,
        kind: ActionKind,
        class: ActionClass,
        output: Output,
        earlier_action: Option<String>,
    ) -> Attempt<Outcome> {
        let needs_frame = matches!(
            kind,
            ActionKind::Scroll | ActionKind::Resize | ActionKind::Hover | ActionKind::Drag | ActionKind::OperateMouse
        );
        let has_waited =
            follows_its_work(kind, class) && class != ActionClass::Navigates && self.follow_work(needs_frame).await;
        let ticked = self.box_effect(has_waited).await;
        let arrival = if class.may_move_the_tab() && !is_a_persons(kind) { self.settle().await } else { None };
        let wanted = match (class, &output) {
            (ActionClass::Navigates, _) => Wanted::Screen,
            (_, Output::Scrolled(scrolled)) if scrolled.moved != Point::default() => Wanted::ScreenIfUnchanged,
            _ if kind.feature() == Feature::Evaluate && arrival.is_none() => Wanted::Mutations,
            _ => Wanted::Changes,
        };
        let changes = OptionFuture::from(self.options.observe.ends().then(|| self.end_observing(wanted)));
        // The page is asked first, since nothing waits for the end of the watch.
        let (changes, ()) = tokio::join!(biased; changes, async { self.work.end() });

        let mut outcome = Outcome::new(output);
        self.tab.update(|status| {
            outcome.effects = ticked.into_iter().chain(status.take_effects()).chain(arrival).collect();
            outcome.effects.extend(status.dialog.clone().map(Effect::DialogOpened));
            outcome.effects.extend((status.health == Health::Closed).then_some(Effect::TabClosed));
        });
        outcome.effects.splice(0..0, self.target_effects().await);
        outcome.effects.extend(changes.map(|changes| Effect::Changed(changes.earlier_action(earlier_action).into())));
        outcome.tab = Some(self.tab.id.clone());
        Ok(outcome)
    }

    /// For [`Protocol::act`]: to be called just before sending what must never be sent twice, with the error to
    /// give if the deadline comes after that.
    pub fn deliver(&self, if_overdue: Error) {
        self.progress.deliver();
        self.progress.if_overdue(if_overdue);
    }

    /// For [`Protocol::act`]: repeats an attempt while the page is not ready, or gives way to another.
    pub async fn retry_on_page<T, F: Future<Output = Attempt<T>>>(&self, attempt: impl Fn() -> F) -> Attempt<T> {
        self.progress.retry(Subject::Page, |_| attempt()).await
    }

    async fn act(&self, action: Action) -> Attempt<Output> {
        let done = |()| Output::None;
        match action {
            Action::Navigate(navigate) => self.navigate(&navigate).await.map(Output::Page),
            Action::Traverse(traverse) => self.traverse(traverse.forward).await.map(Output::Page),
            Action::Reload(reload) => self.reload_as_asked(&reload).await.map(Output::Page),
            Action::Authenticate(login) => self.authenticate(login).await.map(Output::Page),
            Action::ReadRequests(read) => self.read_requests(&read).await.map(Output::Requests),
            Action::FindCandidates(find) => self.find_candidates(&find).await.map(Output::Candidates),
            Action::ReadElement(read) => self.read_element(read.selector.as_ref()).await.map(Output::Element),
            Action::ReadVitals(_) => self.vitals().await.map(Output::Vitals),
            Action::ListPageTools(_) => self.list_page_tools().await.map(Output::PageTools),
            Action::CallPageTool(call) => self.call_page_tool(&call).await.map(Output::Value),
            Action::OperateMouse(mouse) => self.operate_mouse(&mouse).await.map(Output::Pointer),
            Action::PrintPdf(print) => self.print(&print).await.map(Output::File),
            Action::TakeSnapshot(options) => self.snapshot(&options).await.map(Output::Snapshot),
            Action::ReadContent(options) => self.content(&options).await.map(Output::Content),
            Action::ReadRows(options) => self.read_rows(&options).await.map(Output::Rows),
            Action::WaitFor(wait) => self.wait_for(&wait).await.map(done),
            Action::Click(click) => self.click(&click).await.map(done),
            Action::Hover(hover) => self.hover(&hover.selector).await.map(done),
            Action::Drag(drag) => self.drag(&drag).await.map(done),
            Action::Type(typing) => self.type_text(&typing).await.map(done),
            Action::Press(press) => self.press(&press).await.map(done),
            Action::SelectOption(select) => self.select(&select).await.map(Output::Selected),
            Action::SetValue(setting) => self.set_value(&setting).await.map(done),
            Action::SubmitForm(submit) => self.submit_form(&submit.selector).await.map(done),
            Action::Scroll(scroll) => self.scroll(&scroll).await.map(Output::Scrolled),
            Action::UseMouse(mouse) => self.use_mouse(&mouse).await.map(done),
            Action::UseKeyboard(keyboard) => self.use_keyboard(&keyboard).await.map(done),
            Action::AnswerPicker(answer) => self.answer_picker(&answer.value).await.map(done),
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
            (Health::Crashed, Action::Navigate(_) | Action::Reload(_)) => {
                self.tab.update(|status| status.health = Health::Alive)
            }
            // The log may tell why the page has stopped.
            (_, Action::ReadRequests(_)) => {}
            (Health::Crashed, _) => return Err(crashed().into()),
            (Health::Alive, Action::AnswerDialog(_)) => {}
            (Health::Alive, _) => self.tab.require_no_dialog()?,
        }
        if class == ActionClass::Reads {
            return Ok(());
        }
        self.tab.update(|status| {
            status.page.has_input |= class == ActionClass::Handles;
            let is_followed = follows_its_work(action.kind(), class);
            status.begin_action((is_followed || class == ActionClass::Handles).then(|| cause_of(action)));
            status.is_following = is_followed;
            status.downloads_before = Some(self.tab.session.memory.downloads.begun());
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

/// A script awaits what it needs itself, and a person must not be held up.
fn follows_its_work(kind: ActionKind, class: ActionClass) -> bool {
    match class {
        ActionClass::Reads => false,
        ActionClass::Scripts => kind == ActionKind::AnswerDialog,
        ActionClass::Handles => !(is_a_persons(kind) || matches!(kind, ActionKind::Download | ActionKind::FindFields)),
        ActionClass::Navigates => true,
    }
}

fn is_a_persons(kind: ActionKind) -> bool {
    matches!(kind, ActionKind::UseMouse | ActionKind::UseKeyboard | ActionKind::AnswerPicker)
}

fn cause_of(action: &Action) -> Arc<Cause> {
    let selector = match action {
        Action::Click(Click { aim: Aim::Element(selector), .. })
        | Action::Hover(Hover { selector, .. })
        | Action::SelectOption(SelectOption { selector, .. })
        | Action::SetValue(SetValue { selector, .. })
        | Action::SubmitForm(SubmitForm { selector, .. })
        | Action::Type(Type { selector: Some(selector), .. }) => format!(" {selector}"),
        _ => String::new(),
    };
    let input = match action {
        Action::Click(_)
        | Action::Press(_)
        | Action::UseMouse(_)
        | Action::UseKeyboard(_)
        | Action::AnswerDialog(_)
        | Action::Download(_) => Some(InputKind::Press),
        Action::Type(Type { submit: true, .. })
        | Action::SubmitForm(_)
        | Action::OperateMouse(_)
        | Action::CallPageTool(_) => Some(InputKind::Press),
        _ => (action.class() == ActionClass::Handles).then_some(InputKind::Entry),
    };
    Cause::new(format!("{}{selector}", action.kind()), input)
}

/// For a variant that a later `tabyard-core` has added.
fn unknown(what: &str) -> Fault {
    Fault::unsupported(&format!("use {what}"), "Use matching versions of the tabyard crates")
}

fn crashed() -> Error {
    let message = "The tab has crashed, and its page and refs were lost";
    Error::new(ErrorCode::TabDestroyed, message, "Navigate to load a page in it again")
}
