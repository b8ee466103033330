//! Keeping a page open after its run, for someone who is watching.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use tabyard_core::internal::lock;
use tabyard_tools::Activity;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};

const AFTER_THE_LAST_VIEWER: Duration = Duration::from_secs(20);
const WITHOUT_INPUT: Duration = Duration::from_mins(5);
const AT_MOST: Duration = Duration::from_mins(30);

/// Each user's one held page. Dropping its sender ends the hold.
#[derive(Debug, Default)]
pub(crate) struct Holds(Mutex<HashMap<String, oneshot::Sender<()>>>);

impl Holds {
    /// Lets go of the user's earlier page at once. The future resolves when this one is to close.
    pub(crate) fn begin(&self, user: &str, activity: Activity) -> impl Future<Output = ()> + use<> {
        let (holder, replaced) = oneshot::channel();
        let mut all = lock(&self.0);
        all.retain(|_, holder| !holder.is_closed());
        all.insert(user.to_owned(), holder);
        let began = Instant::now();
        async move {
            tokio::select! {
                _ = replaced => {}
                () = interest_ends(&activity, began) => {}
            }
        }
    }
}

async fn interest_ends(activity: &Activity, began: Instant) {
    let (mut changes, mut deserted) = (activity.subscribe(), None);
    loop {
        let end = {
            let now = changes.borrow_and_update();
            deserted = (now.viewers == 0).then(|| deserted.unwrap_or_else(Instant::now));
            let end = (began + AT_MOST).min(now.last_input.unwrap_or(began).max(began) + WITHOUT_INPUT);
            deserted.map_or(end, |since| end.min(since + AFTER_THE_LAST_VIEWER))
        };
        if timeout_at(end, changes.changed()).await.is_err() {
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    /// For how many seconds a page is held whose viewer does this.
    async fn held_for(viewer: impl AsyncFnOnce(&Holds, &Activity)) -> u64 {
        let (holds, activity, began) = (Holds::default(), Activity::default(), Instant::now());
        tokio::select! {
            biased;
            () = holds.begin("ada", activity.clone()) => {}
            () = async { viewer(&holds, &activity).await; std::future::pending().await } => {}
        }
        began.elapsed().as_secs()
    }

    async fn watch_for(activity: &Activity, seconds: u64) {
        let _viewer = activity.attend();
        sleep(Duration::from_secs(seconds)).await;
    }

    #[tokio::test(start_paused = true)]
    async fn a_page_is_held_as_long_as_someone_takes_an_interest() {
        assert_eq!(held_for(async |_, page| watch_for(page, 60).await).await, 80);
        let reloads = async |_: &Holds, page: &Activity| {
            watch_for(page, 60).await;
            sleep(Duration::from_secs(19)).await;
            watch_for(page, 21).await;
        };
        assert_eq!(held_for(reloads).await, 120);
        assert_eq!(held_for(async |_, page| watch_for(page, 9000).await).await, 300);
        let keeps_typing = async |_: &Holds, page: &Activity| {
            let viewer = page.attend();
            viewer.take_control();
            while viewer.may_act() {
                sleep(Duration::from_secs(299)).await;
            }
        };
        assert_eq!(held_for(keeps_typing).await, 1800);
    }

    #[tokio::test(start_paused = true)]
    async fn a_user_has_one_held_page() {
        let others_end = async |holds: &Holds, page: &Activity| {
            for user in ["bob", "ada"] {
                watch_for(page, 5).await;
                drop(holds.begin(user, Activity::default()));
            }
        };
        assert_eq!(held_for(others_end).await, 10);
    }
}
