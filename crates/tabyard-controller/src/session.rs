//! A session whose browser is a controller's.

use std::sync::Arc;
use std::time::Duration;

use tabyard_core::event::{EventFilter, EventLog, Events};
use tabyard_core::{
    BrowserSession, Error, ErrorCode, Kept, Outcome, RefCounter, Request, Result, SessionSpec, async_trait,
};
use tokio::time::{Instant, timeout};

use crate::framing::Disconnect;
use crate::lent_session::Borrower;
use crate::peer::Peer;
use crate::wire::{Demands, Id, ToController, pack, unpack};

/// How long a browser may go on starting after the call that needed it has given up.
const OPENING_GRACE: Duration = Duration::from_secs(60);

pub(crate) struct RemoteSession {
    peer: Arc<Peer>,
    id: Id,
    inbox: Arc<EventLog>,
    refs: RefCounter,
}

impl RemoteSession {
    pub(crate) async fn open(peer: Arc<Peer>, spec: SessionSpec, demands: Demands) -> Result<Self> {
        let (call, borrower, time_left) = (peer.next_id(), Borrower::of(&spec), time_until(spec.deadline));
        // Made first, so that an opening which fails midway is closed on the controller too.
        let session = Self { inbox: peer.inbox_for(call), peer, id: call, refs: spec.refs };
        let asked = session.peer.ask(call, ToController::Open { call, borrower, demands, time_left });
        let failed = |code, why: &str, hint: &str| {
            let name = &session.peer.grant.controller;
            Error::new(code, format!("The controller `{name}` opened no browser. {why}"), hint)
        };
        match timeout(time_left + OPENING_GRACE, asked).await.map(|asked| asked.map(|answer| answer.result)) {
            Ok(Ok(Ok(_))) => Ok(session),
            Ok(Ok(Err(error))) => {
                Err(failed(error.code(), error.message(), &format!("On its machine: {}", error.hint())))
            }
            Ok(Err(disconnect)) => {
                Err(failed(ErrorCode::NotConnected, &format!("It {}", disconnect.describe()), REJOIN))
            }
            Err(_) => Err(failed(ErrorCode::Timeout, "It gave no answer in time", "Look at its machine")),
        }
    }

    pub(crate) fn is_online(&self) -> bool {
        self.peer.is_online()
    }

    fn loss(&self, disconnect: Disconnect) -> Error {
        let loss = Error::lost(format!(
            "went offline when the controller `{}` {}",
            self.peer.grant.controller,
            disconnect.describe()
        ));
        Error::new(loss.code(), loss.message(), format!("{REJOIN}, then navigate"))
    }
}

const REJOIN: &str = "Have it join again with a new ticket";

/// A remote session while it is in use. Between uses only `kept` holds it.
pub(crate) struct OpenSession {
    pub(crate) remote: Arc<RemoteSession>,
    pub(crate) kept: Kept,
}

#[async_trait]
impl BrowserSession for OpenSession {
    async fn perform(&self, request: Request) -> Result<Outcome> {
        self.remote.peer.grant.admit(&request.action)?;
        let (call, action) = (self.remote.peer.next_id(), pack(&request.action)?);
        let (time_left, refs) = (time_until(request.deadline), self.remote.refs.issued());
        let order = ToController::Perform {
            call,
            session: self.remote.id,
            tab: request.tab,
            time_left,
            options: request.options,
            refs,
            action,
        };
        let answer = self.remote.peer.ask(call, order).await.map_err(|disconnect| self.remote.loss(disconnect))?;
        self.remote.refs.catch_up(answer.refs);
        unpack(&answer.result?)
    }

    fn subscribe(&self, filter: EventFilter) -> Events {
        self.remote.inbox.subscribe(filter)
    }

    async fn lost(&self) -> Error {
        self.remote.loss(self.remote.peer.ended().await)
    }

    /// The controller puts its own browser to sleep, and keeps the session's state until a close or a disconnect.
    async fn suspend(&self) -> Result<()> {
        if !self.remote.is_online() {
            self.kept.clear();
        }
        Ok(())
    }

    async fn close(&self) -> Result<()> {
        let call = self.remote.peer.next_id();
        // A controller that has lost the connection closes its sessions by itself.
        let answer = self.remote.peer.ask(call, ToController::Close { call, session: self.remote.id }).await;
        answer.map_or(Ok(()), |answer| answer.result.map(drop))
    }
}

/// Closing twice does no harm.
impl Drop for RemoteSession {
    fn drop(&mut self) {
        self.peer.post(ToController::Close { call: self.peer.next_id(), session: self.id });
    }
}

fn time_until(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now())
}
