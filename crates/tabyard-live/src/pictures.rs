//! The pictures. One is taken only when the viewer has drawn the last, so none ever waits in a queue.

use std::time::Duration;

use axum::extract::ws::Message;
use tabyard_core::action::{Glance, View};
use tokio::sync::{Notify, mpsc};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::state::WatchedSession;
use crate::wire::{ChangeSender, ToViewer};

const PATIENCE: Duration = Duration::from_secs(5);
const SHORTEST_PERIOD: Duration = Duration::from_millis(66);
const LONGEST_REST: Duration = Duration::from_secs(2);
/// After so many equal pictures a page counts as still, and is looked at less often unless something is done.
const STILL_AFTER: u32 = 5;
const STILL_PAUSE: Duration = Duration::from_millis(400);

/// Never resolves.
pub(crate) async fn stream(session: &WatchedSession, outbox: &mpsc::Sender<Message>, is_drawn: &Notify) {
    let (browser, mut changes) = (session.browser.with_timeout(PATIENCE), session.activity.subscribe());
    let (mut sender, mut shown, mut shown_tab, mut equal) = (ChangeSender::new(outbox), None, None, 0);
    loop {
        let began = Instant::now();
        let seen = browser.run(Glance::new()).await;
        // However many watch, the browser spends at most half of its time on them.
        let viewers = changes.borrow_and_update().viewers.max(1) as u32;
        let rested = Instant::now() + (began.elapsed() * (2 * viewers - 1)).min(LONGEST_REST);
        equal += 1;
        match seen.map(|outcome| outcome.value) {
            Ok(View { tabs, image, dialog, .. }) => {
                // Input goes to the active tab, so no other's picture may stay.
                let active = tabs.iter().find(|tab| tab.active).map(|tab| tab.id.clone());
                if std::mem::replace(&mut shown_tab, active) != shown_tab {
                    shown = None;
                    sender.send(ToViewer::Browser { tabs: tabs.clone(), dialog: None, viewport: None }).await;
                }
                let is_new = image.is_some() && image != shown;
                shown = image.or(shown);
                sender
                    .send(ToViewer::Browser { tabs, dialog, viewport: shown.as_ref().map(|image| image.viewport) })
                    .await;
                if let Some(image) = shown.as_ref().filter(|_| is_new) {
                    let _ = outbox.send(image.bytes.to_vec().into()).await;
                    is_drawn.notified().await;
                    equal = 0;
                }
            }
            Err(error) => {
                sender.send(ToViewer::Blank { why: error.message().to_owned() }).await;
                sleep(STILL_PAUSE).await;
            }
        }
        sleep_until(rested.max(began + SHORTEST_PERIOD)).await;
        if equal >= STILL_AFTER && timeout(STILL_PAUSE, changes.changed()).await.is_ok() {
            equal = 0;
        }
    }
}
