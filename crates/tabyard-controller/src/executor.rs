//! Carries out the agent's orders on the controller. Each is checked against the grant here, whatever the agent's
//! side has checked.

use std::collections::HashMap;
use std::mem::take;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde::Serialize;
use tabyard_core::event::{Delivery, Events};
use tabyard_core::{Browser, Error, ErrorCode, Feature, Result, Role};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};

use crate::Grant;
use crate::lent_session::{Borrower, LentSession};
use crate::wire::{CallResult, Demands, FromController, Id, ToController, pack, unpack};

const MAX_SESSIONS: usize = 32;
const MAX_CALLS: usize = 256;
/// An agent that leaves this many unread gets no more, and those calls end by their deadlines.
const MAX_REFUSALS: usize = 4096;

pub(crate) struct Executor {
    browser: Browser,
    grant: Grant,
    reports: Reports,
    /// Each with the task that opens it and then watches it.
    sessions: HashMap<Id, (Arc<LentSession>, AbortHandle)>,
    calls: HashMap<Id, AbortHandle>,
    work: JoinSet<()>,
    /// Apart from `work`, since these run to their end even when the connection has gone.
    closing: JoinSet<()>,
    /// The answers to orders that started no work.
    refusing: JoinSet<()>,
}

#[derive(Clone)]
struct Reports(mpsc::Sender<FromController>);

impl Reports {
    async fn send(&self, report: FromController) {
        let _ = self.0.send(report).await;
    }

    async fn answer(&self, call: Id, refs: u64, result: Result<impl Serialize>) {
        let answer = CallResult { refs, result: result.and_then(|value| pack(&value)) };
        self.send(FromController::Answer { call, answer }).await;
    }
}

impl Executor {
    pub(crate) fn new(browser: Browser, grant: Grant, reports: mpsc::Sender<FromController>) -> Self {
        let (sessions, calls, work, closing, refusing) = Default::default();
        Self { browser, grant, reports: Reports(reports), sessions, calls, work, closing, refusing }
    }

    /// Starts on an order. It never waits, or a connection that is full would keep silence from being noticed.
    pub(crate) fn take(&mut self, order: ToController) {
        for tasks in [&mut self.work, &mut self.closing, &mut self.refusing] {
            while tasks.try_join_next().is_some() {}
        }
        self.calls.retain(|_, task| !task.is_finished());
        if let Err((call, result)) = self.start(order)
            && self.refusing.len() < MAX_REFUSALS
        {
            let reports = self.reports.clone();
            self.refusing.spawn(async move { reports.answer(call, 0, result).await });
        }
    }

    /// Ends every session, and waits until their browsers are released.
    pub(crate) async fn close(mut self) -> Result<()> {
        self.work.shutdown().await;
        let closed = join_all(self.sessions.values().map(|(lent, _)| lent.close())).await;
        while self.closing.join_next().await.is_some() {}
        closed.into_iter().collect()
    }

    /// The error is the answer to an order that has no task to give one.
    fn start(&mut self, order: ToController) -> Result<(), (Id, Result<()>)> {
        let reports = self.reports.clone();
        match order {
            ToController::Open { call, borrower, demands, time_left } => {
                let lent = self.lend(call, borrower, demands).map_err(|error| (call, Err(error)))?;
                let events = self.grant.capabilities.contains(&Feature::Inspect).then(|| lent.subscribe());
                let task = self.work.spawn(open_and_report_events(call, lent.clone(), time_left, events, reports));
                self.sessions.insert(call, (lent, task));
            }
            ToController::Perform { call, session, tab, time_left, options, refs, action } => {
                let admitted = self.session_for_call(session).and_then(|lent| {
                    let action = unpack(&action)?;
                    self.grant.admit(&action).map(|()| (lent, action))
                });
                let (lent, action) = admitted.map_err(|error| (call, Err(error)))?;
                let keeps_tabs = self.browser.scope().role != Role::Main;
                let task = self.work.spawn(async move {
                    lent.refs().catch_up(refs);
                    let outcome =
                        lent.perform(tab, time_left, options, action).await.map_err(|error| match error.code() {
                            ErrorCode::AdoptNotAllowed if keeps_tabs => tabs_are_not_shared(),
                            _ => error,
                        });
                    reports.answer(call, lent.refs().issued(), outcome).await;
                });
                self.calls.insert(call, task);
            }
            ToController::Cancel { call } => self.calls.remove(&call).iter().for_each(AbortHandle::abort),
            ToController::Close { call, session } => {
                let (lent, task) = self.sessions.remove(&session).ok_or((call, Ok(())))?;
                task.abort();
                self.closing.spawn(async move { reports.answer(call, 0, lent.close().await).await });
            }
        }
        Ok(())
    }

    fn lend(&self, id: Id, borrower: Borrower, demands: Demands) -> Result<Arc<LentSession>> {
        let (provider, offered) = (self.browser.provider(), self.browser.capabilities());
        let falls_short = |how: &str, setting: &str| {
            let message = format!("Its provider `{provider}` {how}, and the agent's `{setting}` asks for more");
            Err(Error::new(ErrorCode::Unsupported, message, "Join with another provider"))
        };
        if !self.grant.has_session(&borrower.session) || self.sessions.contains_key(&id) {
            let message = format!("It has not joined to open the session {:?}", borrower.session);
            Err(Error::new(ErrorCode::Blocked, message, "Join with a ticket for that session"))
        } else if self.sessions.len() + self.closing.len() >= MAX_SESSIONS {
            let message = format!("It keeps at most {MAX_SESSIONS} sessions");
            Err(Error::new(ErrorCode::QuotaExceeded, message, "Wait for one to close"))
        } else if offered.guard < demands.guard {
            falls_short(&format!("guards only `{}`", offered.guard), "controller.guard")
        } else if demands.isolated_cookies && !offered.isolated_cookies {
            falls_short("shares cookies between sessions", "controller.isolated")
        } else {
            Ok(Arc::new(LentSession::new(&self.browser, borrower)))
        }
    }

    fn session_for_call(&self, session: Id) -> Result<Arc<LentSession>> {
        if self.work.len() >= self.sessions.len() + MAX_CALLS {
            let message = format!("A controller takes at most {MAX_CALLS} calls at once");
            return Err(Error::new(ErrorCode::QuotaExceeded, message, "Wait for one to end"));
        }
        self.sessions.get(&session).map(|(lent, _)| lent.clone()).ok_or_else(|| Error::lost("was closed"))
    }
}

/// The backend would speak of a child session, which the agent's need not be.
fn tabs_are_not_shared() -> Error {
    Error::new(
        ErrorCode::AdoptNotAllowed,
        "The controller does not share its user's tabs",
        "Open a tab of your own, or have it join with --share-tabs, the capability `tabs` and the role `main`",
    )
}

/// Opens a session, then reports its events, over all of its browsers.
async fn open_and_report_events(
    session: Id,
    lent: Arc<LentSession>,
    patience: Duration,
    events: Option<Events>,
    reports: Reports,
) {
    let opened = lent.open(patience).await;
    reports.answer(session, 0, opened).await;
    let (mut events, mut missed) = (events.unwrap_or_else(Events::none), 0_u64);
    while let Some(delivery) = events.next().await {
        match delivery {
            Delivery::Item(event) => {
                reports.send(FromController::Event { session, event, missed: take(&mut missed) }).await
            }
            Delivery::Missed(count) => missed = missed.saturating_add(count),
        }
    }
}
