//! A viewer's taking of control, and their input on its way to the page.

use std::time::Duration;

use axum::extract::ws::Message;
use tabyard_core::action::{
    ActivateTab, AnswerDialog, AnswerPicker, Key, KeyChord, KeyboardInput, MouseEvent, PickerKind, Reload, Scene,
    Traverse, UseKeyboard, UseMouse,
};
use tabyard_core::{Action, Browser, Detail, Effect, Error, ErrorCode, Result};
use tabyard_tools::{Control, Viewer};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout};

use crate::state::{POLL, ViewState, WatchedSession};
use crate::wire::{FromViewer, Input, ToViewer};

const PATIENCE: Duration = Duration::from_secs(5);
/// On a page that never rests every press would be refused, so one that is made again within this time is not.
const TIME_TO_INSIST: Duration = Duration::from_secs(3);

/// Releases a button that is still down when it is dropped, so that the agent's next move is no drag.
struct InputForwarder {
    browser: Browser,
    release: Option<UseMouse>,
    /// Whether the viewer has been sent a picker. Until they answer, their input was aimed at what that has replaced.
    is_picking: bool,
    /// When a press was last refused, and on which picture.
    refused_press: Option<(Instant, Option<Scene>)>,
    /// Whether the field that has the focus lacks keys that were refused.
    has_refused_typing: bool,
}

/// Resolves only when the viewer has gone.
pub(crate) async fn serve(
    state: &ViewState,
    session: &WatchedSession,
    viewer: &Viewer,
    requests: &mut mpsc::Receiver<FromViewer>,
    outbox: &mpsc::Sender<Message>,
) {
    let browser = session.browser.clone();
    let mut forwarder =
        InputForwarder { browser, release: None, is_picking: false, refused_press: None, has_refused_typing: false };
    let mut batch = Vec::new();
    while requests.recv_many(&mut batch, usize::MAX).await > 0 {
        batch.dedup_by(merge);
        for request in batch.drain(..) {
            match request {
                FromViewer::Take => take_control(session, viewer),
                FromViewer::Resume => {
                    forwarder.release_button().await;
                    viewer.hand_back();
                }
                FromViewer::Decline => {
                    forwarder.release_button().await;
                    viewer.decline();
                }
                // Any other action would open a closed session anew.
                FromViewer::Input(input) if session.browser.is_open() && viewer.may_act() => {
                    for news in forwarder.pass_on(input, state.allows_sensitive_input(session)).await {
                        let _ = outbox.send(news.to_message()).await;
                    }
                }
                FromViewer::Input(_) => forwarder.is_picking = false,
                FromViewer::Next => {}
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

/// Most hints are for a model, and name its tools.
fn explain(error: &Error, may_enter_secrets: bool) -> String {
    match error.code() {
        ErrorCode::Blocked if !may_enter_secrets => {
            format!("{} See the setting `live.sensitive_input`.", error.message())
        }
        ErrorCode::Blocked | ErrorCode::StaleRef => format!("{} {}", error.message(), error.hint()),
        _ => error.message().to_owned(),
    }
}

impl InputForwarder {
    /// Gives what the viewer is to be told of it.
    async fn pass_on(&mut self, input: Input, may_enter_secrets: bool) -> Vec<ToViewer> {
        let (pressed_on, is_typing) = match &input {
            Input::Key { key, .. } if key == "Enter" && self.has_refused_typing => {
                let why = "Enter was not sent, since the field lacks what you typed. Reload the page, and type again.";
                return vec![ToViewer::Refusal { why: why.to_owned() }];
            }
            Input::Key { key, modifiers } => (None, key.chars().count() == 1 && modifiers.is_empty()),
            Input::Text { .. } | Input::Paste { .. } => (None, true),
            Input::Mouse { kind: MouseEvent::Down, shown, .. } => (Some(*shown), false),
            _ => (None, false),
        };
        let moves_on =
            pressed_on.is_some() || matches!(input, Input::Reload | Input::Back | Input::Forward | Input::Tab { .. });
        let done = self.perform(input, may_enter_secrets).await;
        if is_typing || moves_on {
            self.has_refused_typing = is_typing && done.as_ref().is_err_and(|error| error.code() == ErrorCode::Blocked);
        }
        let news = |effect| match effect {
            Effect::PickerOpened(picker) if picker.kind == PickerKind::File => {
                let why = "A file cannot be chosen from here. Hand back, and tell the agent which one to upload.";
                Some(ToViewer::Refusal { why: why.to_owned() })
            }
            Effect::PickerOpened(picker) => Some(ToViewer::Picker(*picker)),
            Effect::Copied(text) => Some(ToViewer::Copied { text }),
            Effect::Blocked(error) => Some(ToViewer::Refusal { why: error.message().to_owned() }),
            _ => None,
        };
        match done {
            Ok(effects) => {
                let news = Vec::from_iter(effects.into_iter().filter_map(news));
                if news.iter().any(|news| matches!(news, ToViewer::Picker(_))) {
                    (self.is_picking, self.release) = (true, None);
                }
                news
            }
            // The view shows the dialog, and the tab that has taken a closed one's place.
            Err(error) if matches!(error.code(), ErrorCode::DialogOpen | ErrorCode::TabDestroyed) => Vec::new(),
            Err(error) => {
                if let Some(shown) = pressed_on.filter(|_| error.code() == ErrorCode::StaleRef) {
                    (self.release, self.refused_press) = (None, Some((Instant::now(), shown)));
                }
                vec![ToViewer::Refusal { why: explain(&error, may_enter_secrets) }]
            }
        }
    }

    async fn perform(&mut self, input: Input, may_enter_secrets: bool) -> Result<Vec<Effect>> {
        let mut browser = self.browser.with_timeout(PATIENCE);
        let keyboard = |input| Action::from(UseKeyboard::new(input));
        let action = match input {
            Input::Pick { value } => {
                self.is_picking = false;
                let Some(value) = value else { return Ok(Vec::new()) };
                AnswerPicker::new(value).into()
            }
            _ if self.is_picking => return Ok(Vec::new()),
            Input::Mouse { kind, at, button, count, modifiers, delta, shown } => {
                let mouse = UseMouse::new(kind, at).button(button).count(count).modifiers(modifiers).delta(delta);
                match kind {
                    MouseEvent::Down => self.press(mouse, shown)?.into(),
                    // Its press was refused.
                    MouseEvent::Up if self.release.take().is_none() => return Ok(Vec::new()),
                    _ => mouse.into(),
                }
            }
            Input::Key { key, modifiers } => {
                let mut chord = KeyChord::from(key.parse::<Key>()?);
                chord.modifiers = modifiers;
                keyboard(KeyboardInput::Chord(chord))
            }
            Input::Text { text } => keyboard(KeyboardInput::Text(text)),
            Input::Paste { text } => keyboard(KeyboardInput::Paste(text)),
            Input::Dialog { accept, text } => AnswerDialog::new(accept).prompt_text(text).into(),
            Input::Tab { id } => {
                browser = browser.tab(id);
                ActivateTab::new().into()
            }
            // A navigation that runs out of time is stopped, so these get the usual time.
            Input::Back | Input::Forward | Input::Reload => {
                browser = self.browser.clone();
                match input {
                    Input::Reload => Reload::new().ignore_cache(self.has_hard_reload()).into(),
                    _ => Traverse::new().forward(matches!(input, Input::Forward)).into(),
                }
            }
        };
        let browser = if may_enter_secrets { browser } else { browser.sparing_secrets() };
        Ok(browser.perform(action).await?.effects)
    }

    /// The press, held to the picture that it was made on. The second of a double click, and a second try on a newer
    /// picture, are held only to its document, or a page that never rests could not be clicked.
    fn press(&mut self, mouse: UseMouse, shown: Option<Scene>) -> Result<UseMouse> {
        let refused_on = self.refused_press.filter(|(at, _)| at.elapsed() < TIME_TO_INSIST).map(|(_, scene)| scene);
        let stale = |message| Err(Error::new(ErrorCode::StaleRef, message, "Look, and click again"));
        let held_to = match (shown, refused_on, mouse.count) {
            (None, ..) => return stale("There was no picture yet, so nothing was clicked"),
            (_, Some(_), 2..) => return stale("The page had changed there, so nothing was clicked"),
            (Some(scene), Some(Some(earlier)), _) if earlier != scene => Scene::new(scene.document, f64::MAX),
            (Some(scene), _, 2..) => Scene::new(scene.document, f64::MAX),
            (Some(scene), ..) => scene,
        };
        (self.release, self.refused_press) = (Some(UseMouse::new(MouseEvent::Up, mouse.at).button(mouse.button)), None);
        Ok(mouse.shown(Some(held_to)))
    }

    /// Only that ends a service worker, which a script of the agent's may have left.
    fn has_hard_reload(&self) -> bool {
        self.browser.capabilities().has(Detail::HardReload)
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
