//! A viewer's taking of control, and their input on its way to the page.

use std::time::Duration;

use axum::extract::ws::Message;
use tabyard_core::action::{ActivateTab, AnswerDialog, Key, KeyChord, MouseEvent, Press, Type, UseMouse};
use tabyard_core::{Action, Browser, Error, ErrorCode, Result};
use tabyard_tools::{Control, Viewer};
use tokio::sync::mpsc;
use tokio::time::timeout;

use crate::Options;
use crate::state::{POLL, WatchedSession};
use crate::wire::{ChangeSender, FromViewer, Input, ToViewer};

const PATIENCE: Duration = Duration::from_secs(5);

/// Releases a button that is still down when it is dropped, so that the agent's next move is no drag.
struct InputForwarder {
    browser: Browser,
    release: Option<UseMouse>,
}

/// Resolves only when the viewer has gone.
pub(crate) async fn serve(
    session: &WatchedSession,
    viewer: &Viewer,
    options: Options,
    requests: &mut mpsc::Receiver<FromViewer>,
    outbox: &mpsc::Sender<Message>,
) {
    let browser = session.browser.with_timeout(PATIENCE);
    let browser = if options.sensitive_input { browser } else { browser.sparing_secrets() };
    let (mut forwarder, mut batch) = (InputForwarder { browser, release: None }, Vec::new());
    while requests.recv_many(&mut batch, usize::MAX).await > 0 {
        batch.dedup_by(merge);
        for request in batch.drain(..) {
            match request {
                FromViewer::Take => take_control(session, viewer),
                FromViewer::Resume => {
                    forwarder.release_button().await;
                    viewer.hand_back();
                }
                // Any other action would open a closed session anew.
                FromViewer::Input(input) if session.browser.is_open() && viewer.may_act() => {
                    if let Err(error) = forwarder.pass_on(input).await {
                        ChangeSender::new(outbox).send(ToViewer::Refusal { why: explain(&error) }).await;
                    }
                }
                FromViewer::Input(_) | FromViewer::Next => {}
            }
        }
    }
}

/// Control outlasts the connection, so that a reload does not set the agent going.
fn take_control(session: &WatchedSession, viewer: &Viewer) {
    let (activity, browser, kept_open) =
        (session.activity.clone(), session.browser.clone(), session.browser.keep_open());
    let is_taken_already = activity.subscribe().borrow().control() != Control::Agent;
    viewer.take_control();
    if !is_taken_already {
        tokio::spawn(async move {
            while timeout(POLL, activity.handed_back()).await.is_err() {
                if !browser.is_open() {
                    activity.forget_control();
                }
            }
            drop(kept_open);
        });
    }
}

/// Makes one of two moves or turns of the wheel that have piled up, so that the page does not lag behind.
fn merge(later: &mut FromViewer, earlier: &mut FromViewer) -> bool {
    let (
        FromViewer::Input(Input::Mouse { kind: next, at: to, delta: more, .. }),
        FromViewer::Input(Input::Mouse { kind: kind @ (MouseEvent::Move | MouseEvent::Wheel), at, delta, .. }),
    ) = (later, earlier)
    else {
        return false;
    };
    if next == kind {
        (*at, delta.x, delta.y) = (*to, delta.x + more.x, delta.y + more.y);
    }
    next == kind
}

fn explain(error: &Error) -> String {
    match error.code() {
        ErrorCode::Blocked => format!("{} See the setting `live.sensitive_input`.", error.message()),
        _ => error.message().to_owned(),
    }
}

impl InputForwarder {
    async fn pass_on(&mut self, input: Input) -> Result<()> {
        let press = |key: Key, modifiers| {
            let mut chord = KeyChord::from(key);
            chord.modifiers = modifiers;
            Action::from(Press::new(chord).by_person(true))
        };
        let action = match input {
            Input::Mouse { kind, at, button, count, modifiers, delta } => {
                match kind {
                    MouseEvent::Down => self.release = Some(UseMouse::new(MouseEvent::Up, at).button(button)),
                    MouseEvent::Up => self.release = None,
                    _ => {}
                }
                UseMouse::new(kind, at).button(button).count(count).modifiers(modifiers).delta(delta).into()
            }
            Input::Key { key, modifiers } => press(key.parse()?, modifiers),
            Input::Text { text } => Type::new(text).clear(false).by_person(true).into(),
            Input::Dialog { accept, text } => AnswerDialog::new(accept).prompt_text(text).into(),
            Input::Tab { id } => return self.browser.tab(id).run(ActivateTab::new()).await.map(drop),
        };
        match self.browser.perform(action).await {
            // The view shows the dialog.
            Err(error) if error.code() != ErrorCode::DialogOpen => Err(error),
            _ => Ok(()),
        }
    }

    fn release_button(&mut self) -> impl Future<Output = ()> + use<> {
        let (browser, release) = (self.browser.clone(), self.release.take());
        async move {
            if let Some(release) = release.filter(|_| browser.is_open()) {
                let _ = browser.run(release).await;
            }
        }
    }
}

impl Drop for InputForwarder {
    fn drop(&mut self) {
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(self.release_button());
        }
    }
}
