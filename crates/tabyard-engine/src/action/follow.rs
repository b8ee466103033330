//! Waiting for the work that an action has set off in its page: requests, timers, frames, and what those lead to.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use tabyard_core::Effect;
use tabyard_core::internal::lock;
use tabyard_page::{Call, Rested, WorkStep};
use tokio::time::{Instant, sleep_until, timeout, timeout_at};

use super::ActionRun;
use crate::{Document, Navigation, Protocol, Status};

/// After this long a reply names what is still under way.
const WORK_PATIENCE: Duration = Duration::from_secs(5);
/// Kept back from the deadline for reading the page.
pub(super) const REPORTING_TIME: Duration = Duration::from_millis(400);
/// A request may come to count as ended with no event.
const RECHECK_PAUSE: Duration = Duration::from_millis(50);
/// A frame that takes longer hangs, and the action's own calls will say so.
const WRAPPING_PATIENCE: Duration = Duration::from_secs(1);
/// The timers of a page that is loading are not wrapped, since it would keep the wrappers. So their delays are not
/// known, and they get this long.
const LOAD_TIMER_TIME: Duration = Duration::from_millis(500);

/// The documents whose timers are wrapped, until this is dropped.
pub(super) struct WorkWatch<'a> {
    protocol: &'a dyn Protocol,
    /// `None` while the action is not one that follows its work.
    documents: Mutex<Option<Vec<Arc<Document>>>>,
}

impl<'a> WorkWatch<'a> {
    pub(super) fn new(protocol: &'a dyn Protocol) -> Self {
        Self { protocol, documents: Mutex::default() }
    }

    fn documents(&self) -> Vec<Arc<Document>> {
        lock(&self.documents).iter().flatten().filter(|document| !document.is_gone()).cloned().collect()
    }

    pub(super) fn end(&self) {
        self.documents().iter().for_each(|document| _ = self.protocol.post_work_step(document.id, &WorkStep::End));
        *lock(&self.documents) = None;
    }
}

impl Drop for WorkWatch<'_> {
    fn drop(&mut self) {
        self.end();
    }
}

impl ActionRun<'_> {
    /// From now on, follows the timers of the top document and of each that the action comes to.
    pub(super) async fn begin_work_watch(&self) {
        *lock(&self.work.documents) = Some(Vec::new());
        self.watch_work_in(&self.tab.top_document()).await;
    }

    pub(super) async fn watch_work_in(&self, document: &Arc<Document>) {
        match &mut *lock(&self.work.documents) {
            Some(watched) if watched.iter().all(|known| known.id != document.id) => watched.push(document.clone()),
            _ => return,
        }
        let lifetime_ms = millis(self.deadline - Instant::now());
        let begin = WorkStep::Begin { lifetime_ms, follows_requests: !self.abilities.reports_requests };
        if !self.protocol.post_work_step(document.id, &begin) {
            // A page can break the script, and is then waited for as one without timers.
            let _ = timeout(WRAPPING_PATIENCE, self.protocol.watch_work(document.id, begin)).await;
        }
    }

    /// Resolves when the page is done with the action, or is being left. Says whether there was anything to wait for.
    pub(super) async fn follow_work(&self, needs_frame: bool) -> bool {
        let documents = self.work.documents();
        let (limit, since) = (self.work_limit(), self.progress.retried_at().unwrap_or(self.began));
        let in_frame = documents.iter().any(|document| !document.is_in_top_process());
        let following = async {
            let (mut rested, mut heard_until) = (Rested::AtOnce, since);
            loop {
                let answers = self.tab.read(|status| status.answers_after(heard_until));
                heard_until = Instant::now();
                let rest = |document: &Arc<Document>| {
                    let step = WorkStep::Rest {
                        patience_ms: millis(limit - Instant::now()),
                        answered_ms_ago: answers.iter().map(|time| millis(time.elapsed())).collect(),
                        needs_frame: needs_frame && rested == Rested::AtOnce,
                    };
                    self.protocol.watch_work(document.id, step)
                };
                let endings = join_all(documents.iter().map(rest).collect::<Vec<_>>()).await;
                rested = endings.into_iter().flatten().fold(rested, Rested::max);
                self.requests_ended(since, in_frame, limit).await;
                if Instant::now() >= limit || self.tab.read(|status| status.answers_after(heard_until).is_empty()) {
                    return rested;
                }
                rested = rested.max(Rested::Waited);
            }
        };
        let is_going = |status: &Status| status.is_leaving() || status.is_interrupted();
        let rested = tokio::select! {
            biased;
            () = self.tab.until(is_going) => return true,
            rested = following => rested,
            // The page is in a long task.
            () = sleep_until(limit + REPORTING_TIME / 4) => Rested::Busy,
        };
        if rested != Rested::AtOnce {
            documents.iter().for_each(|document| document.post(Call::review_late_effects()));
        }
        self.report_pending(since, in_frame, rested == Rested::Busy) || rested != Rested::AtOnce
    }

    /// Waits for what a page that has just arrived does next. Says whether it may have changed meanwhile.
    pub(super) async fn follow_load(&self, limit: Instant) -> bool {
        let (top, commits) = (self.tab.top_document(), self.tab.read(|status| status.recent.commits));
        let began = Instant::now();
        let following = async {
            let (mut has_waited, mut timers_due, mut may_have_timers) = (false, None, true);
            loop {
                let heard_until = Instant::now();
                if may_have_timers && top.call(Call::has_set_timers()).await.unwrap_or(false) {
                    timers_due = Some(Instant::now() + LOAD_TIMER_TIME);
                }
                self.requests_ended(self.began, false, limit).await;
                // An answer may set timers of its own. Those that timers set would never end on a page with a clock.
                may_have_timers = self.tab.read(|status| !status.answers_after(heard_until).is_empty());
                if !may_have_timers {
                    match timers_due.filter(|due| *due > Instant::now()) {
                        Some(due) => sleep_until(due).await,
                        None => return has_waited,
                    }
                } else {
                    let _ = top.call(Call::painted()).await;
                }
                has_waited = true;
            }
        };
        let is_superseded = |status: &Status| status.navigation != Navigation::None || status.recent.commits != commits;
        tokio::select! {
            biased;
            () = self.tab.until(is_superseded) => true,
            has_waited = timeout_at(limit, following) => {
                self.report_pending(self.began, false, false);
                has_waited.unwrap_or(began < limit)
            }
        }
    }

    pub(super) fn work_limit(&self) -> Instant {
        (Instant::now() + WORK_PATIENCE).min(self.deadline - REPORTING_TIME)
    }

    async fn requests_ended(&self, since: Instant, in_frame: bool, limit: Instant) {
        let have_ended = |status: &Status| status.pending_requests(since, in_frame).next().is_none();
        while Instant::now() < limit && timeout(RECHECK_PAUSE, self.tab.until(have_ended)).await.is_err() {}
    }

    /// Says whether there was anything to report.
    fn report_pending(&self, since: Instant, in_frame: bool, is_busy: bool) -> bool {
        let requests = self.tab.update(|status| status.name_pending_requests(since, in_frame));
        let is_pending = is_busy || !requests.is_empty();
        self.tab.report(is_pending.then_some(Effect::Pending(requests)));
        is_pending
    }
}

fn millis(time: Duration) -> u64 {
    time.as_millis().try_into().unwrap_or(u64::MAX)
}
