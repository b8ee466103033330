//! One action on one tab, from its first check to the report of what it caused.

mod choose;
mod drafts;
mod evaluate;
mod exposure;
mod files;
mod hands;
mod keyboard;
mod locate;
mod navigate;
mod pointer;
mod read;
mod secrets;
mod settle;
mod view;

use std::sync::{Arc, Mutex};
use std::time::Duration;

pub(crate) use exposure::Scripted;
use serde::de::DeserializeOwned;
use tabyard_core::action::{Aim, Click};
use tabyard_core::policy::Route;
use tabyard_core::{Action, ActionKind, Effect, Error, ErrorCode, Outcome, Output};
use tabyard_page::{ActionClass, ActionProgress};
use tokio::time::{Instant, sleep, timeout_at};

use crate::api::Command;
use crate::fault::{Fault, Step};
use crate::host::{Document, Operation, State};
use crate::lock;
use crate::session::Session;
use crate::tab::Tab;

/// The pause between two questions about something that the server does not announce.
const POLL: Duration = Duration::from_millis(50);

pub(crate) struct ActionRun<'a> {
    session: &'a Session,
    tab: &'a Tab,
    deadline: Instant,
    progress: ActionProgress,
    effects: Mutex<Vec<Effect>>,
}

impl<'a> ActionRun<'a> {
    pub(crate) fn new(session: &'a Session, tab: &'a Tab, deadline: Instant) -> Self {
        Self { session, tab, deadline, progress: ActionProgress::default(), effects: Mutex::default() }
    }

    pub(crate) async fn take(self, action: Action) -> Step<Outcome> {
        let (kind, class) = (action.kind(), ActionClass::of(&action));
        let acted = timeout_at(self.deadline, async {
            let hands = if class.is_exclusive() { Some(self.tab.hands.lock().await) } else { None };
            let uses_the_page = match class {
                ActionClass::Navigates => false,
                ActionClass::Reads => kind != ActionKind::Download,
                _ => true,
            };
            let before = if uses_the_page { Some(self.allowed_page().await?) } else { None };
            Step::Ok((self.act(action).await?, before, hands))
        });
        let (output, before, _hands) = acted.await.map_err(|_| self.give_up(kind))??;
        if class != ActionClass::Reads {
            self.settle(before.as_ref()).await?;
        }
        let mut outcome = Outcome::new(output);
        outcome.tab = Some(self.tab.id.clone());
        outcome.effects = std::mem::take(&mut lock(&self.effects));
        Ok(outcome)
    }

    async fn act(&self, action: Action) -> Step<Output> {
        let done = |()| Output::None;
        match action {
            Action::Navigate(navigate) => self.navigate(navigate).await.map(Output::Page),
            Action::Traverse(traverse) => self.traverse(traverse.forward).await.map(Output::Page),
            Action::TakeSnapshot(options) => self.snapshot(&options).await.map(Output::Snapshot),
            Action::ReadContent(options) => self.content(&options).await.map(Output::Content),
            Action::WaitFor(wait) => self.wait_for(&wait).await.map(done),
            Action::Click(Click { aim: Aim::Element(selector), .. }) => self.click(&selector).await.map(done),
            Action::Hover(hover) => self.hover(&hover.selector).await.map(done),
            Action::Type(typing) => self.type_text(&typing).await.map(done),
            Action::Press(press) => self.press(&press).await.map(done),
            Action::SelectOption(select) => self.select(&select).await.map(Output::Selected),
            Action::Scroll(scroll) => self.scroll(&scroll).await.map(Output::Scrolled),
            Action::FindFields(find) => self.find_fields(&find).await.map(Output::Fields),
            Action::FillSecret(fill) => self.fill_secret(&fill).await.map(done),
            Action::Upload(upload) => self.upload(&upload).await.map(done),
            Action::Download(download) => self.download(download.selector.as_ref()).await.map(Output::File),
            Action::Evaluate(evaluate) => self.evaluate(&evaluate.expression).await.map(Output::Value),
            Action::Screenshot(options) => self.screenshot(options.full_page).await.map(Output::Image),
            Action::Resize(resize) => self.resize(resize.size).await.map(done),
            action => {
                let message = format!("The provider `camofox` cannot do `{}`", action.kind());
                Err(Error::new(ErrorCode::Unsupported, message, "Use another action").into())
            }
        }
    }

    /// Where the tab is now.
    async fn look(&self) -> Step<State> {
        let state = self.session.host.look(self.tab).await?;
        self.session.refs.note_document(&self.tab.id, &state.document);
        Ok(state)
    }

    /// [`look`](Self::look), tried again while one document gives way to the next.
    async fn steady_look(&self) -> Step<State> {
        loop {
            match self.look().await {
                Err(fault) if fault.is_gone() => sleep(POLL).await,
                state => return state,
            }
        }
    }

    /// Where the tab is, unless a redirect or a link has taken it where the policy forbids.
    async fn allowed_page(&self) -> Step<State> {
        let state = self.steady_look().await?;
        self.session.policy.check_reached(&state.about.url, Route::Auto).await?;
        Ok(state)
    }

    async fn top(&self) -> Step<Arc<Document>> {
        Ok(self.look().await?.top())
    }

    async fn call<T: DeserializeOwned>(&self, document: &Document, operation: impl Into<Operation<T>>) -> Step<T> {
        self.session.host.ask(self.tab, document, operation.into()).await.map_err(|fault| match fault {
            Fault::Refused(refusal) => {
                Fault::Refused(refusal.with_new_ref(|id| self.ref_of(&Arc::new(document.clone()), id)))
            }
            fault => fault,
        })
    }

    /// A call that changes the page, unless the library refuses it beforehand.
    async fn change<T: DeserializeOwned>(&self, document: &Document, operation: impl Into<Operation<T>>) -> Step<T> {
        self.progress.deliver();
        self.call(document, operation).await.inspect_err(|fault| {
            if matches!(fault, Fault::Refused(_)) {
                self.progress.retract();
            }
        })
    }

    /// Sends what must never be sent twice.
    async fn send(&self, command: Command) -> Step<()> {
        self.tab.run(command, || self.progress.deliver()).await.map(drop)
    }

    fn report(&self, effects: impl IntoIterator<Item = Effect>) {
        lock(&self.effects).extend(effects);
    }

    /// Says why the deadline passed, and leaves the tab usable.
    fn give_up(&self, kind: ActionKind) -> Error {
        if self.progress.has_delivered()
            && matches!(kind, ActionKind::Navigate | ActionKind::Traverse | ActionKind::Evaluate)
        {
            self.tab.abandon();
        }
        self.progress.give_up("The page did not answer in time")
    }
}
