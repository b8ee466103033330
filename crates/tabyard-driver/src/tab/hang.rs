//! A page that does not answer: telling an endless script from a slow machine, and ending it.

use std::pin::pin;
use std::time::Duration;

use serde_json::json;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::{Navigation, Tab, Tenure};
use crate::Gap;

/// A script that has kept the page from answering for this long is taken to be endless.
const ENDLESS_AFTER: Duration = Duration::from_secs(1);
const RECOVERY_PATIENCE: Duration = Duration::from_secs(5);
/// Time for a page to get to the tasks that are waiting.
const BREATH: Duration = Duration::from_millis(100);

impl Tab {
    /// Ends an endless script if there is one. Says whether the page can be expected to let a navigation by.
    pub(crate) async fn revive(&self) -> bool {
        let is_revived = self.try_to_revive().await;
        self.update(|state| state.loaded.hung_since.take_if(|_| is_revived));
        is_revived
    }

    async fn try_to_revive(&self) -> bool {
        let mut answer = pin!(self.ping());
        let has_other_cause = || self.read(|state| state.dialog.is_some() || state.navigation != Navigation::None);
        if timeout(ENDLESS_AFTER, &mut answer).await.is_ok() || has_other_cause() {
            return true;
        }
        let recovery = async {
            tokio::select! {
                biased;
                _ = &mut answer => return true,
                () = self.until_inside_script() => self.channel.post("Runtime.terminateExecution", json!({})),
            }
            let _ = answer.await;
            // A timer may start it again.
            sleep(BREATH).await;
            let _ = self.ping().await;
            // So may the next attempt to leave, if the last did.
            self.read(|state| !state.loaded.was_not_left)
        };
        // Calls with short deadlines add up.
        let since = self.update(|state| *state.loaded.hung_since.get_or_insert_with(Instant::now));
        timeout_at(since + RECOVERY_PATIENCE, recovery).await.unwrap_or(false)
    }

    /// Terminating with no script running would end the next one, and crashes a renderer that is only
    /// slow to start. Unlike a ping, this command is answered from within a script.
    async fn until_inside_script(&self) {
        if self.shared.lacks(Gap::Inspection) {
            return;
        }
        let interrupt = || self.channel.send("Performance.getMetrics", json!({}));
        let _ = interrupt().await;
        // A page that has just woken may answer that before the ping.
        sleep(BREATH).await;
        let _ = interrupt().await;
    }

    /// Whether a new tab may stand in for it. One that has had no page is merely slow.
    pub(crate) fn can_be_replaced(&self) -> bool {
        self.tenure == Tenure::Opened
            && !self.shared.lacks(Gap::SecondPage)
            && self.read(|state| !state.loaded.loader.is_empty())
    }
}
