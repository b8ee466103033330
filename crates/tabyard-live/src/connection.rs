//! One viewer, from the opening of their socket to its end.

use axum::extract::ws::{Message, WebSocket};
use futures_util::{SinkExt, StreamExt};
use tabyard_tools::ActivityState;
use tokio::sync::{Notify, mpsc};
use tokio::time::{sleep, timeout};

use crate::state::{POLL, ViewState, WatchedSession};
use crate::wire::{ChangeSender, FromViewer, ToViewer};
use crate::{input, pictures};

const PENDING_REQUESTS: usize = 256;

struct Connection<'a> {
    state: &'a ViewState,
    /// The session that the viewer has asked for, if not any.
    wanted: Option<String>,
    outbox: mpsc::Sender<Message>,
    is_drawn: Notify,
}

pub(crate) async fn serve(socket: WebSocket, state: &ViewState, wanted: Option<String>) {
    let ((mut sink, mut stream), mut has_ended) = (socket.split(), state.has_ended.subscribe());
    let ((outbox, mut outgoing), (inbox, requests)) = (mpsc::channel(1), mpsc::channel(PENDING_REQUESTS));
    let connection = Connection { state, wanted, outbox, is_drawn: Notify::new() };
    let write = async {
        while let Some(message) = outgoing.recv().await
            && sink.send(message).await.is_ok()
        {}
    };
    let read = async {
        while let Some(Ok(message)) = stream.next().await {
            match message.to_text().map(serde_json::from_str) {
                Ok(Ok(FromViewer::Next)) => connection.is_drawn.notify_one(),
                Ok(Ok(request)) => drop(inbox.send(request).await),
                _ => {}
            }
        }
    };
    tokio::select! {
        () = write => {}
        () = read => {}
        () = connection.show_sessions(requests) => {}
        _ = has_ended.wait_for(|has_ended| *has_ended) => {}
    }
}

impl Connection<'_> {
    async fn show_sessions(&self, mut requests: mpsc::Receiver<FromViewer>) {
        let mut sender = ChangeSender::new(&self.outbox);
        loop {
            // What was meant for another session, or for none, must not reach this one.
            while requests.try_recv().is_ok() {}
            let Some(session) = self.choose() else {
                sender.send(self.message(None, ActivityState::default())).await;
                sleep(POLL).await;
                continue;
            };
            let viewer = session.activity.attend();
            tokio::select! {
                () = self.send_activity(&session, &mut sender) => {}
                () = pictures::stream(&session, &self.outbox, &self.is_drawn) => {}
                () = input::serve(&session, &viewer, self.state.options, &mut requests, &self.outbox) => {}
            }
        }
    }

    fn choose(&self) -> Option<WatchedSession> {
        let is_wanted = |session: &WatchedSession| self.wanted.as_ref().is_none_or(|name| name == session.name());
        self.state.open_sessions().into_iter().find(is_wanted)
    }

    /// Resolves once the session has closed and there is another to show. Until then its steps stay.
    async fn send_activity(&self, session: &WatchedSession, sender: &mut ChangeSender<'_>) {
        let mut changes = session.activity.subscribe();
        while session.browser.is_open() || self.choose().is_none() {
            let now = changes.borrow_and_update().clone();
            sender.send(self.message(Some(session), now)).await;
            let _ = timeout(POLL, changes.changed()).await;
        }
    }

    fn message(&self, session: Option<&WatchedSession>, now: ActivityState) -> ToViewer {
        let (control, mut steps) = (now.control(), now.steps);
        for text in steps.iter_mut().flat_map(|step| step.subject.iter_mut().chain(&mut step.outcome)) {
            session.iter().for_each(|session| *text = session.browser.redact(text));
        }
        ToViewer::Activity {
            sessions: self.state.open_sessions().iter().map(|open| open.name().to_owned()).collect(),
            session: session.map(|session| session.name().to_owned()).or_else(|| self.wanted.clone()),
            is_open: session.is_some_and(|session| session.browser.is_open()),
            control,
            steps,
        }
    }
}
