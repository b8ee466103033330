//! The messages that wait for a peer, bounded by their size since a page chooses that.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

/// Twice the largest message.
const ROOM_BYTES: usize = 512 << 20;
/// What each message counts for besides its text, so that tiny ones cannot pile up by the million.
const OVERHEAD_BYTES: usize = 4 << 10;

pub(super) struct Outbox {
    sender: mpsc::UnboundedSender<(String, OwnedSemaphorePermit)>,
    room: Arc<Semaphore>,
}

pub(super) struct Inbox(mpsc::UnboundedReceiver<(String, OwnedSemaphorePermit)>);

pub(super) fn mailbox() -> (Outbox, Inbox) {
    with_room(ROOM_BYTES)
}

fn with_room(bytes: usize) -> (Outbox, Inbox) {
    let (sender, receiver) = mpsc::unbounded_channel();
    (Outbox { sender, room: Arc::new(Semaphore::new(bytes)) }, Inbox(receiver))
}

impl Outbox {
    /// `None` if the peer has gone, or has fallen too far behind.
    pub(super) fn post(&self, text: String) -> Option<()> {
        let share = self.room.clone().try_acquire_many_owned((text.len() + OVERHEAD_BYTES).try_into().ok()?).ok()?;
        self.sender.send((text, share)).ok()
    }
}

impl Inbox {
    /// `None` once the outbox is dropped and nothing is left.
    pub(super) async fn next(&mut self) -> Option<String> {
        self.0.recv().await.map(|(text, _share)| text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_peer_that_reads_nothing_is_given_only_so_many_bytes() {
        let ((outbox, mut inbox), large) = (with_room(1 << 20), "x".repeat(600 << 10));
        assert_eq!([outbox.post(large.clone()), outbox.post(large.clone())], [Some(()), None]);
        assert_eq!(inbox.next().await.as_ref(), Some(&large));
        assert_eq!(outbox.post(large), Some(()));
    }
}
