//! Taking turns at the focus. A page gets focus events only while its tab is the browser's frontmost.

use std::pin::pin;
use std::time::Duration;

use serde_json::json;
use tabyard_core::internal::lock;
use tokio::time::timeout;

use super::BidiTab;

/// A tab that waits, hangs or shows a dialog keeps the others waiting no longer than this.
const LONGEST_TURN: Duration = Duration::from_millis(500);
/// Firefox waits for the tab that it hides, which may hang.
const ACTIVATION_PATIENCE: Duration = Duration::from_secs(2);

impl BidiTab {
    pub(crate) async fn take_focus(&self) {
        self.with_focus(async {}).await;
    }

    /// Begins the work once the tab has the focus, which no other takes meanwhile.
    pub(super) async fn with_focus<T>(&self, work: impl Future<Output = T>) -> T {
        let (link, mut work) = (&self.shared.link, pin!(work));
        let turn = link.input_turn.lock().await;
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
}
