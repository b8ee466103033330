//! One action on one tab, from its first check to the report of what it caused.

mod choose;
mod evaluate;
mod files;
mod keyboard;
mod locate;
mod navigate;
mod pointer;
mod read;
mod retry;
mod settle;
mod view;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde::de::DeserializeOwned;
use tabyard_core::action::{Aim, Click};
use tabyard_core::{Action, ActionKind, Effect, Error, ErrorCode, Outcome, Output};
use tokio::time::{Instant, timeout_at};

use crate::api::Command;
use crate::fault::{Fault, Step};
use crate::host::{Document, Operation, State};
use crate::session::Session;
use crate::tab::Tab;
use crate::util::lock;

pub(crate) struct Turn<'a> {
    session: &'a Session,
    tab: &'a Tab,
    deadline: Instant,
    /// Whether something that cannot be taken back may have reached the page.
    delivered: AtomicBool,
    /// The error to give if the deadline comes now.
    overdue: Mutex<Option<Error>>,
    effects: Mutex<Vec<Effect>>,
}

/// How an action bears on the tab.
#[derive(Clone, Copy, PartialEq)]
enum Manner {
    /// It changes nothing.
    Reads,
    /// It uses the mouse or the keyboard, and may set off anything.
    Handles,
    /// It may set off anything, and may wait for what another action does.
    Scripts,
    /// It replaces the page and waits for the new one itself.
    Navigates,
}

impl Manner {
    fn of(action: &Action) -> Self {
        match action {
            Action::TakeSnapshot(_) | Action::ReadContent(_) | Action::WaitFor(_) | Action::Screenshot(_) => {
                Self::Reads
            }
            Action::Download(download) if download.selector.is_none() => Self::Reads,
            Action::Navigate(_) | Action::Traverse(_) => Self::Navigates,
            Action::Evaluate(_) => Self::Scripts,
            _ => Self::Handles,
        }
    }
}

impl<'a> Turn<'a> {
    pub(crate) fn new(session: &'a Session, tab: &'a Tab, deadline: Instant) -> Self {
        let (delivered, overdue, effects) = Default::default();
        Self { session, tab, deadline, delivered, overdue, effects }
    }

    pub(crate) async fn take(self, action: Action) -> Step<Outcome> {
        let (kind, manner) = (action.kind(), Manner::of(&action));
        let acted = timeout_at(self.deadline, async {
            let hands = match manner {
                Manner::Handles | Manner::Navigates => Some(self.tab.hands.lock().await),
                Manner::Reads | Manner::Scripts => None,
            };
            let before = match manner {
                Manner::Handles | Manner::Scripts => Some(self.steady_look().await?),
                Manner::Reads | Manner::Navigates => None,
            };
            Step::Ok((self.act(action).await?, before, hands))
        });
        let (output, before, _hands) = acted.await.map_err(|_| self.give_up(kind))??;
        if manner != Manner::Reads {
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

    async fn top(&self) -> Step<Arc<Document>> {
        Ok(self.look().await?.top())
    }

    async fn call<T: DeserializeOwned>(&self, document: &Document, operation: impl Into<Operation<T>>) -> Step<T> {
        self.session.host.ask(self.tab, document, operation.into()).await
    }

    /// A call that changes the page, unless the library refuses it beforehand.
    async fn change<T: DeserializeOwned>(&self, document: &Document, operation: impl Into<Operation<T>>) -> Step<T> {
        self.deliver();
        self.call(document, operation).await.inspect_err(|fault| {
            if matches!(fault, Fault::Refused(_)) && !fault.is_gone() {
                self.retract();
            }
        })
    }

    /// Sends what must never be sent twice.
    async fn send(&self, command: Command) -> Step<()> {
        self.tab.run(command, || self.deliver()).await.map(drop)
    }

    fn deliver(&self) {
        self.delivered.store(true, Ordering::Relaxed);
        *lock(&self.overdue) = None;
    }

    /// To be called once it is certain that the page got nothing after all.
    fn retract(&self) {
        self.delivered.store(false, Ordering::Relaxed);
    }

    fn has_delivered(&self) -> bool {
        self.delivered.load(Ordering::Relaxed)
    }

    fn if_overdue(&self, error: Error) {
        *lock(&self.overdue) = Some(error);
    }

    fn report(&self, effects: impl IntoIterator<Item = Effect>) {
        lock(&self.effects).extend(effects);
    }

    /// Says why the deadline passed, and leaves the tab usable.
    fn give_up(&self, kind: ActionKind) -> Error {
        if self.has_delivered() && matches!(kind, ActionKind::Navigate | ActionKind::Traverse | ActionKind::Evaluate) {
            self.tab.abandon();
        }
        lock(&self.overdue).take().unwrap_or_else(|| {
            let result = if self.has_delivered() { "the action may have happened" } else { "nothing was done" };
            Error::new(
                ErrorCode::Timeout,
                format!("The page did not answer in time, and {result}"),
                "Look at the page with a longer timeout, or navigate",
            )
        })
    }
}
