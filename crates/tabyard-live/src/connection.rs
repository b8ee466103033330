//! One viewer, from the opening of their socket to its end.

use std::sync::OnceLock;
use std::time::Duration;

use axum::extract::ws::{Message, WebSocket};
use futures_util::{SinkExt, StreamExt};
use tabyard_tools::ActivityState;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use crate::pictures::Screen;
use crate::state::{Ending, POLL, ViewState, WatchedSession};
use crate::wire::{ChangeSender, FromViewer, Input, ListedSession, Presence, ToViewer};
use crate::{input, pictures};

const PENDING_REQUESTS: usize = 256;
const LAST_WORDS_PATIENCE: Duration = Duration::from_secs(1);

struct Connection<'a> {
    state: &'a ViewState,
    /// The session that the viewer has asked for, or else the first that they were shown. They are shown no other.
    wanted: OnceLock<String>,
    outbox: mpsc::Sender<Message>,
    screen: Screen,
}

pub(crate) async fn serve(socket: WebSocket, state: &ViewState, wanted: Option<String>) {
    let ((mut sink, mut stream), mut ending, permit) = (socket.split(), state.ending.subscribe(), state.permit());
    let ((outbox, mut outgoing), (inbox, requests)) = (mpsc::channel(1), mpsc::channel(PENDING_REQUESTS));
    let wanted = wanted.map(OnceLock::from).unwrap_or_default();
    let connection = Connection { state, wanted, outbox, screen: Screen::default() };
    let write = async {
        while let Some(message) = outgoing.recv().await {
            let _ = sink.send(message).await;
        }
    };
    let read = async {
        while let Some(Ok(message)) = stream.next().await {
            match message.to_text().map(serde_json::from_str) {
                Ok(Ok(FromViewer::Next)) => connection.screen.note_drawn(),
                Ok(Ok(mut request)) => {
                    if let FromViewer::Input(Input::Mouse { shown, .. }) = &mut request {
                        *shown = connection.screen.shown();
                    }
                    let _ = inbox.send(request).await;
                }
                _ => {}
            }
        }
        // What the viewer asked for just before they left, such as handing back, is still done.
        drop(inbox);
        std::future::pending().await
    };
    let why = tokio::select! {
        biased;
        () = async {}, if permit.is_none() => Some(Ending::Full),
        why = ending.wait_for(Option::is_some) => why.ok().and_then(|why| *why),
        () = write => None,
        () = read => None,
        () = connection.show_sessions(requests) => None,
    };
    if let Some(why) = why {
        let _ = timeout(LAST_WORDS_PATIENCE, sink.send(ToViewer::Ended { why }.to_message())).await;
    }
}

impl Connection<'_> {
    /// Resolves once the viewer has left.
    async fn show_sessions(&self, mut requests: mpsc::Receiver<FromViewer>) {
        let mut sender = ChangeSender::new(&self.outbox);
        while !requests.is_closed() {
            // What was meant for an earlier session, or for none, must not reach this one.
            while requests.try_recv().is_ok() {}
            let Some(session) = self.choose() else {
                sender.send(self.message(None, ActivityState::default())).await;
                sleep(POLL).await;
                continue;
            };
            self.wanted.get_or_init(|| session.name().to_owned());
            let viewer = session.activity.attend();
            tokio::select! {
                () = self.send_activity(&session, &mut sender) => {}
                () = pictures::stream(&session, &self.outbox, &self.screen) => {}
                () = input::serve(self.state, &session, &viewer, &mut requests, &self.outbox) => {}
            }
        }
    }

    /// A session that waits for a person comes first.
    fn choose(&self) -> Option<WatchedSession> {
        let mut sessions = self.state.open_sessions();
        sessions.retain(|session| self.wanted.get().is_none_or(|name| name == session.name()));
        sessions.into_iter().min_by_key(|session| !(session.is_paused() || session.wants_help()))
    }

    /// Resolves once the session has closed and another has its name. Until then its steps stay.
    async fn send_activity(&self, session: &WatchedSession, sender: &mut ChangeSender<'_>) {
        let mut changes = session.activity.subscribe();
        while session.browser.is_open() || self.choose().is_none() {
            let now = changes.borrow_and_update().clone();
            sender.send(self.message(Some(session), now)).await;
            let _ = timeout(POLL, changes.changed()).await;
        }
    }

    fn message(&self, session: Option<&WatchedSession>, now: ActivityState) -> ToViewer {
        let (control, reason, mut steps) = (now.control(), now.help_wanted().map(str::to_owned), now.steps);
        for text in steps.iter_mut().flat_map(|step| step.subject.iter_mut().chain(&mut step.outcome)) {
            session.iter().for_each(|session| *text = session.browser.redact(text));
        }
        let presence = match session {
            Some(session) if session.browser.is_open() => Presence::Open,
            _ if self.wanted.get().is_some_and(|name| self.state.is_asleep(name)) => Presence::Asleep,
            Some(_) => Presence::Closed,
            None => Presence::Unknown,
        };
        let listed = |open: &WatchedSession| ListedSession {
            name: open.name().to_owned(),
            is_paused: open.is_paused(),
            wants_help: open.wants_help(),
        };
        ToViewer::Activity {
            sessions: self.state.open_sessions().iter().map(listed).collect(),
            session: self.wanted.get().cloned(),
            presence,
            control,
            reason,
            sensitive_input: session.is_none_or(|session| self.state.allows_sensitive_input(session)),
            steps,
        }
    }
}
