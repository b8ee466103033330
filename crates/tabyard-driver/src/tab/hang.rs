//! A page that does not answer: telling an endless script from a slow machine, and ending it.

use std::pin::pin;
use std::time::Duration;

use serde_json::json;
use tabyard_engine::{Navigation, TabOwnership};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::CdpTab;

/// A script that has kept the page from answering for this long is taken to be endless.
const ENDLESS_AFTER: Duration = Duration::from_secs(1);
const RECOVERY_PATIENCE: Duration = Duration::from_secs(5);
/// Time for a page to get to the tasks that are waiting.
const TASK_TIME: Duration = Duration::from_millis(100);

impl CdpTab {
    /// Ends an endless script if there is one. Says whether the page can be expected to let a navigation by.
    pub(crate) async fn stop_hung_script(&self) -> bool {
        let is_revived = self.try_to_revive().await;
        self.details.send_modify(|details| _ = details.hung_since.take_if(|_| is_revived));
        is_revived
    }

    async fn try_to_revive(&self) -> bool {
        let mut answer = pin!(self.ping());
        let has_other_cause =
            || self.state.read(|status| status.dialog.is_some() || status.navigation != Navigation::None);
        if timeout(ENDLESS_AFTER, &mut answer).await.is_ok() || has_other_cause() {
            return true;
        }
        let recovery = async {
            tokio::select! {
                biased;
                _ = &mut answer => return true,
                () = self.shared.link.dialect().until_interruptible(self) => self.channel.post("Runtime.terminateExecution", json!({})),
            }
            let _ = answer.await;
            // A timer may start it again.
            sleep(TASK_TIME).await;
            let _ = self.ping().await;
            // So may the next attempt to leave, if the last did.
            self.state.read(|status| !status.page.was_not_left)
        };
        // Calls with short deadlines add up.
        let since = self.details.borrow().hung_since.unwrap_or_else(Instant::now);
        self.details.send_modify(|details| details.hung_since = Some(since));
        timeout_at(since + RECOVERY_PATIENCE, recovery).await.unwrap_or(false)
    }

    /// Whether a new tab may stand in for it. One that has had no page is merely slow.
    pub(crate) fn can_be_replaced(&self) -> bool {
        self.state.ownership == TabOwnership::Opened
            && self.shared.link.has_tabs()
            && self.state.read(|status| status.page.is_committed)
    }
}
