//! A viewer's taking of control, and their input on its way to the page.

use std::time::Duration;

use axum::extract::ws::Message;
use tabyard_core::action::{ActivateTab, AnswerDialog, Key, KeyChord, MouseDeed, Press, Type, UseMouse};
use tabyard_core::{Action, Browser, Error, ErrorCode, Result};
use tabyard_tools::{Control, Viewer};
use tokio::sync::mpsc;
use tokio::time::timeout;

use crate::Options;
use crate::state::{POLL, Session};
use crate::wire::{Channel, Input, News, Wish};

const PATIENCE: Duration = Duration::from_secs(5);

/// Releases a button that is still down when it is dropped, so that the agent's next move is no drag.
struct Hands {
    browser: Browser,
    release: Option<UseMouse>,
}

/// Resolves only when the viewer has gone.
pub(crate) async fn serve(
    session: &Session,
    viewer: &Viewer,
    options: Options,
    wishes: &mut mpsc::Receiver<Wish>,
    outbox: &mpsc::Sender<Message>,
) {
    let browser = session.browser.with_timeout(PATIENCE);
    let browser = if options.sensitive_input { browser } else { browser.sparing_secrets() };
    let (mut hands, mut batch) = (Hands { browser, release: None }, Vec::new());
    while wishes.recv_many(&mut batch, usize::MAX).await > 0 {
        batch.dedup_by(merge);
        for wish in batch.drain(..) {
            match wish {
                Wish::Take => take_control(session, viewer),
                Wish::Resume => {
                    hands.let_go().await;
                    viewer.hand_back();
                }
                // Any other action would open a closed session anew.
                Wish::Input(input) if session.browser.is_open() && viewer.may_act() => {
                    if let Err(error) = hands.pass_on(input).await {
                        Channel::new(outbox).tell(News::Refusal { why: explain(&error) }).await;
                    }
                }
                Wish::Input(_) | Wish::Next => {}
            }
        }
    }
}

/// Control outlasts the connection, so that a reload does not set the agent going.
fn take_control(session: &Session, viewer: &Viewer) {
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
fn merge(later: &mut Wish, earlier: &mut Wish) -> bool {
    let (
        Wish::Input(Input::Mouse { deed: next, at: to, delta: more, .. }),
        Wish::Input(Input::Mouse { deed: deed @ (MouseDeed::Move | MouseDeed::Wheel), at, delta, .. }),
    ) = (later, earlier)
    else {
        return false;
    };
    if next == deed {
        (*at, delta.x, delta.y) = (*to, delta.x + more.x, delta.y + more.y);
    }
    next == deed
}

fn explain(error: &Error) -> String {
    match error.code() {
        ErrorCode::Blocked => format!("{} See the setting `live.sensitive_input`.", error.message()),
        _ => error.message().to_owned(),
    }
}

impl Hands {
    async fn pass_on(&mut self, input: Input) -> Result<()> {
        let press = |key: Key, modifiers| {
            let mut chord = KeyChord::from(key);
            chord.modifiers = modifiers;
            Action::from(Press::new(chord).by_person(true))
        };
        let action = match input {
            Input::Mouse { deed, at, button, count, modifiers, delta } => {
                match deed {
                    MouseDeed::Down => self.release = Some(UseMouse::new(MouseDeed::Up, at).button(button)),
                    MouseDeed::Up => self.release = None,
                    _ => {}
                }
                UseMouse::new(deed, at).button(button).count(count).modifiers(modifiers).delta(delta).into()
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

    fn let_go(&mut self) -> impl Future<Output = ()> + use<> {
        let (browser, release) = (self.browser.clone(), self.release.take());
        async move {
            if let Some(release) = release.filter(|_| browser.is_open()) {
                let _ = browser.run(release).await;
            }
        }
    }
}

impl Drop for Hands {
    fn drop(&mut self) {
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(self.let_go());
        }
    }
}
