//! A joined controller, as the agent's side sees it.
//!
//! Calls and sessions are kept by the peer that they were sent to, so no other socket can answer them.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

use tabyard_core::event::EventLog;
use tabyard_core::internal::lock;
use tokio::sync::{SetOnce, mpsc, oneshot};

use crate::Grant;
use crate::framing::Disconnect;
use crate::wire::{CallResult, FromController, Id, ToController};

pub(crate) struct Peer {
    pub(crate) grant: Grant,
    orders: mpsc::UnboundedSender<ToController>,
    ids: AtomicU64,
    waiting: Mutex<HashMap<Id, oneshot::Sender<CallResult>>>,
    inboxes: Mutex<HashMap<Id, Weak<EventLog>>>,
    disconnect: SetOnce<Disconnect>,
}

impl Peer {
    /// A peer, and the orders that its connection must carry.
    pub(crate) fn new(grant: Grant) -> (Self, mpsc::UnboundedReceiver<ToController>) {
        let (orders, to_carry) = mpsc::unbounded_channel();
        let (ids, waiting, inboxes, disconnect) = Default::default();
        (Self { grant, orders, ids, waiting, inboxes, disconnect }, to_carry)
    }

    pub(crate) fn next_id(&self) -> Id {
        Id(self.ids.fetch_add(1, Ordering::Relaxed))
    }

    pub(crate) fn inbox_for(&self, session: Id) -> Arc<EventLog> {
        let (inbox, mut inboxes) = (Arc::default(), lock(&self.inboxes));
        inboxes.retain(|_, inbox| inbox.strong_count() > 0);
        inboxes.insert(session, Arc::downgrade(&inbox));
        inbox
    }

    /// Sends an order whose answer nobody awaits.
    pub(crate) fn post(&self, order: ToController) {
        let _ = self.orders.send(order);
    }

    /// Sends the order for this call and waits for its answer. Dropping the future cancels the call.
    pub(crate) async fn ask(&self, call: Id, order: ToController) -> Result<CallResult, Disconnect> {
        let (answer, answered) = oneshot::channel();
        lock(&self.waiting).insert(call, answer);
        let _cancel = CancelUnlessAnswered(self, call);
        self.post(order);
        tokio::select! {
            biased;
            Ok(answer) = answered => Ok(answer),
            disconnect = self.ended() => Err(disconnect),
        }
    }

    /// Whether the caller gave up while the order was queued. It must then not happen after all.
    pub(crate) fn is_withdrawn(&self, order: &ToController) -> bool {
        matches!(order, ToController::Perform { call, .. } if !lock(&self.waiting).contains_key(call))
    }

    /// Takes in what this peer's socket has said. What concerns nothing of its own is dropped.
    pub(crate) fn receive(&self, report: FromController) {
        let inbox = |session| lock(&self.inboxes).get(&session).and_then(Weak::upgrade);
        match report {
            FromController::Answer { call, answer } => {
                if let Some(caller) = lock(&self.waiting).remove(&call) {
                    let _ = caller.send(answer);
                }
            }
            FromController::Event { session, event, missed } => {
                if let Some(inbox) = inbox(session) {
                    inbox.skip(missed);
                    inbox.record(event);
                }
            }
        }
    }

    /// The first reason given is the one that stays.
    pub(crate) fn end(&self, disconnect: Disconnect) {
        let _ = self.disconnect.set(disconnect);
    }

    pub(crate) fn is_online(&self) -> bool {
        !self.disconnect.initialized()
    }

    pub(crate) async fn ended(&self) -> Disconnect {
        *self.disconnect.wait().await
    }
}

struct CancelUnlessAnswered<'a>(&'a Peer, Id);

impl Drop for CancelUnlessAnswered<'_> {
    fn drop(&mut self) {
        let Self(peer, call) = *self;
        if lock(&peer.waiting).remove(&call).is_some() {
            peer.post(ToController::Cancel { call });
        }
    }
}
