//! Taking turns at the focus. A page gets focus events only while its tab is the browser's frontmost.

use std::pin::pin;
use std::time::Duration;

use serde_json::json;
use tabyard_core::internal::lock;
use tokio::sync::MutexGuard;
use tokio::time::{Instant, timeout, timeout_at};

use super::BidiTab;

/// A tab that waits, hangs or shows a dialog keeps the others waiting no longer than this.
const LONGEST_TURN: Duration = Duration::from_millis(500);
/// A button may be left down for good, so a drag keeps the focus only this long after each of its inputs.
const LONGEST_PAUSE_IN_DRAG: Duration = Duration::from_secs(2);
/// Firefox waits for the tab that it hides, which may hang.
const ACTIVATION_PATIENCE: Duration = Duration::from_secs(2);

impl BidiTab {
    pub(crate) async fn take_focus(&self) {
        self.with_focus(async {}).await;
    }

    /// Begins the work once the tab has the focus, which no other takes meanwhile.
    pub(super) async fn with_focus<T>(&self, work: impl Future<Output = T>) -> T {
        let (link, mut work) = (&self.shared.link, pin!(work));
        let turn = self.wait_for_turn().await;
        if lock(&link.front).replace(self.state.id.clone()).as_ref() != Some(&self.state.id) {
            let _ = timeout(
                ACTIVATION_PATIENCE,
                link.client.send("browsingContext.activate", json!({ "context": self.context() })),
            )
            .await;
        }
        let in_time = timeout(LONGEST_TURN, &mut work).await;
        drop(turn);
        match in_time {
            Ok(result) => result,
            Err(_) => work.await,
        }
    }

    /// Other tabs wait for the focus while this one has a button down. Call it during the tab's turn.
    pub(super) fn note_button(&self, is_down: bool) {
        self.shared.link.dragging.send_replace(is_down.then(|| (self.state.id.clone(), Instant::now())));
    }

    async fn wait_for_turn(&self) -> MutexGuard<'_, ()> {
        let link = &self.shared.link;
        loop {
            let turn = link.input_turn.lock().await;
            let mut dragging = link.dragging.subscribe();
            let anothers = dragging.borrow().clone().filter(|(tab, _)| *tab != self.state.id);
            let free_at = anothers.map(|(_, latest)| latest + LONGEST_PAUSE_IN_DRAG);
            let Some(free_at) = free_at.filter(|time| *time > Instant::now()) else { return turn };
            drop(turn);
            let _ = timeout_at(free_at, dragging.changed()).await;
        }
    }
}
