//! The pictures. One is taken only when the viewer has drawn the last, so none ever waits in a queue.

use std::sync::Mutex;
use std::time::Duration;

use axum::extract::ws::Message;
use tabyard_core::action::{ActivateTab, Glance, Scene, View};
use tabyard_core::internal::lock;
use tabyard_core::outcome::{Image, Tab};
use tabyard_core::{Browser, TabId};
use tabyard_tools::Control;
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

/// What a viewer sees.
#[derive(Default)]
pub(crate) struct Screen {
    /// The scene that is drawn, and that of the picture on its way.
    scenes: Mutex<[Option<Scene>; 2]>,
    is_drawn: Notify,
}

impl Screen {
    pub(crate) fn shown(&self) -> Option<Scene> {
        lock(&self.scenes)[0]
    }

    pub(crate) fn note_drawn(&self) {
        let mut scenes = lock(&self.scenes);
        scenes[0] = scenes[1];
        self.is_drawn.notify_one();
    }
}

/// What a viewer has been sent of a session.
struct Sent<'a> {
    outbox: &'a mpsc::Sender<Message>,
    screen: &'a Screen,
    news: ChangeSender<'a>,
    image: Option<Image>,
    tabs: Vec<Tab>,
}

/// Never resolves.
pub(crate) async fn stream(session: &WatchedSession, outbox: &mpsc::Sender<Message>, screen: &Screen) {
    let (browser, mut changes) = (session.browser.with_timeout(PATIENCE), session.activity.subscribe());
    let mut sent = Sent { outbox, screen, news: ChangeSender::new(outbox), image: None, tabs: Vec::new() };
    let (mut frame, mut equal) = (None, 0);
    loop {
        let began = Instant::now();
        // A stream costs the browser more than is fair while an agent needs it.
        let has_control = changes.borrow_and_update().control() == Control::Person;
        let seen =
            browser.run(Glance::new().for_input(true).after_frame(has_control.then(|| frame.unwrap_or(0)))).await;
        // However many watch, the browser spends at most half of its time on them.
        let viewers = changes.borrow().viewers.max(1) as u32;
        let rested = Instant::now() + (began.elapsed() * (2 * viewers - 1)).min(LONGEST_REST);
        frame = seen.as_ref().ok().and_then(|outcome| outcome.value.frame);
        match seen.map(|outcome| outcome.value) {
            Ok(view) => {
                if has_control {
                    follow_tabs(&browser, &sent.tabs, &view.tabs).await;
                }
                equal = if sent.show(view).await { 0 } else { equal + 1 };
            }
            Err(error) => {
                sent.news.send(ToViewer::Blank { why: error.message().to_owned() }).await;
                sleep(STILL_PAUSE).await;
            }
        }
        if frame.is_none() {
            sleep_until(if has_control { began + SHORTEST_PERIOD } else { rested.max(began + SHORTEST_PERIOD) }).await;
            if equal >= STILL_AFTER && timeout(STILL_PAUSE, changes.changed()).await.is_ok() {
                equal = 0;
            }
        }
    }
}

/// Goes to a popup that has opened, and back from one that has closed, as the person's own browser would.
async fn follow_tabs(browser: &Browser, before: &[Tab], now: &[Tab]) {
    let is_among = |tabs: &[Tab], tab: &Tab| tabs.iter().any(|known| known.id == tab.id);
    let has_lost_its_tab = before.iter().any(|tab| tab.active && !is_among(now, tab));
    let opened = now.iter().rfind(|tab| !before.is_empty() && !is_among(before, tab));
    if let Some(tab) = opened.or(now.iter().find(|tab| tab.active && has_lost_its_tab)) {
        let _ = browser.tab(tab.id.clone()).run(ActivateTab::new()).await;
    }
}

fn active_among(tabs: &[Tab]) -> Option<&TabId> {
    tabs.iter().find(|tab| tab.active).map(|tab| &tab.id)
}

impl Sent<'_> {
    /// Says whether the picture was a new one.
    async fn show(&mut self, View { tabs, image, scene, covered, dialog, .. }: View) -> bool {
        // Input goes to the active tab, so no other's picture may stay.
        if active_among(&tabs) != active_among(&self.tabs) {
            (self.image, *lock(&self.screen.scenes)) = (None, [None; 2]);
            let blank = ToViewer::Browser { tabs: tabs.clone(), dialog: None, viewport: None, covered: Vec::new() };
            self.news.send(blank).await;
        }
        let is_new = image.is_some() && image != self.image;
        if image.is_some() {
            lock(&self.screen.scenes)[usize::from(is_new)..].fill(scene);
        }
        (self.image, self.tabs) = (image.or(self.image.take()), tabs.clone());
        let viewport = self.image.as_ref().map(|image| image.viewport);
        self.news.send(ToViewer::Browser { tabs, dialog, viewport, covered }).await;
        if let Some(image) = self.image.as_ref().filter(|_| is_new) {
            let _ = self.outbox.send(image.bytes.to_vec().into()).await;
            self.screen.is_drawn.notified().await;
        }
        is_new
    }
}
