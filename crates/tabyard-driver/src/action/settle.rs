//! Waiting for what an action set off: a new page, a frame's new page, a popup.

use std::time::Duration;

use serde::de::DeserializeOwned;
use tabyard_core::Effect;
use tabyard_core::action::WaitUntil;
use tabyard_core::outcome::Page;
use tabyard_core::policy::displayed_url;
use tabyard_page::Call;
use tokio::time::{Instant, sleep_until, timeout, timeout_at};

use super::ActionRun;
use crate::Gap;
use crate::document::Document;
use crate::fault::{Fault, Step};
use crate::tab::{Navigation, State};

/// How long an action waits for a page that it set loading, before saying that it still is.
const NAVIGATION_PATIENCE: Duration = Duration::from_secs(10);
/// How long something that a page has only announced may take to begin.
const ANNOUNCEMENT_PATIENCE: Duration = Duration::from_secs(1);
const DOWNLOAD_PATIENCE: Duration = Duration::from_millis(300);
/// A stalled script withholds DOM ready, and a stalled image `load`, from a page that works.
const PARSE_PATIENCE: Duration = Duration::from_secs(8);
const LOAD_PATIENCE: Duration = Duration::from_secs(1);
/// A page that polls is never idle.
const IDLE_PATIENCE: Duration = Duration::from_secs(10);
/// Time to read the page's title when patience ends at the deadline.
const REPORTING_TIME: Duration = Duration::from_millis(100);

impl ActionRun {
    /// Asks the page how an action went. `None` if the action is taking the page away, since it
    /// then answers late or never.
    pub(super) async fn verify<T: DeserializeOwned>(&self, document: &Document, call: Call<T>) -> Step<Option<T>> {
        tokio::select! {
            biased;
            answer = document.call(call) => match answer {
                Err(fault) if fault.is_gone() => Ok(None),
                answer => answer.map(Some),
            },
            () = self.tab.until(State::is_leaving) => Ok(None),
        }
    }

    /// [`verify`](Self::verify) for a call that changes the page, unless the library refuses it beforehand.
    pub(super) async fn change<T: DeserializeOwned>(&self, document: &Document, call: Call<T>) -> Step<Option<T>> {
        self.progress.deliver();
        self.verify(document, call).await.inspect_err(|fault| {
            if matches!(fault, Fault::Refused(_)) {
                self.progress.retract();
            }
        })
    }

    /// Returns once the page's handlers have run and the events that they caused have arrived.
    pub(super) async fn let_page_react(&self, document: &Document) -> Step<()> {
        let stopped = self.verify(document, Call::reaction()).await?.flatten();
        stopped.into_iter().for_each(|why| self.report(Effect::SubmitStopped(why)));
        Ok(())
    }

    /// Where the action has taken the tab, if anywhere. The action itself has already worked.
    pub(super) async fn settle(&self) -> Option<Effect> {
        let has_moved = |state: &State| state.recent.commits + state.recent.moves > 0;
        let settled = async {
            let side_effects_done = |state: &State| {
                state.recent.popups_arrived >= state.recent.popups_announced.len()
                    && state.recent.loading_frames.is_empty()
            };
            let _ =
                timeout(ANNOUNCEMENT_PATIENCE, self.tab.until(|state| side_effects_done(state) || state.is_leaving()))
                    .await;
            self.navigation_concluded().await;
            // A request that led to no page may be a download, which is announced a moment later.
            let is_explained = |state: &State| {
                !state.recent.requested
                    || has_moved(state)
                    || state.recent.downloading
                    || state.recent.blocked.is_some()
            };
            let _ = timeout(DOWNLOAD_PATIENCE, self.tab.until(is_explained)).await;
            if self.tab.read(has_moved) { self.arrival(None).await.ok() } else { None }
        };
        let page = tokio::select! {
            biased;
            () = self.interruption() => None,
            page = settled => page,
            () = sleep_until(self.deadline.min(Instant::now() + NAVIGATION_PATIENCE)) => None,
        };
        self.tab.read(|state| match &state.loaded.unreachable {
            _ if state.navigation == Navigation::InFlight && state.dialog.is_none() => Some(Effect::NavigationPending),
            _ if !has_moved(state) => None,
            Some(url) => Some(Effect::NavigationFailed(displayed_url(url))),
            None => Some(Effect::Navigated(
                page.unwrap_or_else(|| Page::new(displayed_url(&state.url), String::new()).loading(true)),
            )),
        })
    }

    /// Follows redirects of every kind to a page that has loaded far enough.
    pub(super) async fn arrival(&self, wanted: Option<WaitUntil>) -> Step<Page> {
        loop {
            self.navigation_concluded().await;
            let commits = self.tab.read(|state| state.recent.commits);
            let is_superseded =
                move |state: &State| state.navigation != Navigation::None || state.recent.commits != commits;
            let reached = |stage| self.tab.until(move |state| state.loaded.stage >= stage);
            let give_up_after = |patience| (Instant::now() + patience).min(self.deadline - REPORTING_TIME);
            let loaded = async {
                match wanted {
                    None if commits == 0 => {}
                    None => {
                        let _ = timeout_at(give_up_after(PARSE_PATIENCE), reached(WaitUntil::DomContentLoaded)).await;
                        let _ = timeout_at(give_up_after(LOAD_PATIENCE), reached(WaitUntil::Load)).await;
                    }
                    Some(WaitUntil::NetworkIdle) => {
                        drop(timeout_at(give_up_after(IDLE_PATIENCE), reached(WaitUntil::NetworkIdle)).await)
                    }
                    Some(stage) => reached(stage).await,
                }
            };
            let about = async {
                let top = self.tab.top_document();
                tokio::join!(top.get_ready(), loaded);
                // The answer also shows that a redirect on load would have been announced by now.
                self.tab.top_document().call(Call::about()).await
            };
            let about = tokio::select! {
                about = about => about,
                () = self.tab.until(is_superseded) => continue,
            };
            match about {
                Err(fault) if fault.is_gone() => {}
                _ if self.tab.read(is_superseded) => {}
                about => {
                    let (about, enough) = (about?, wanted.unwrap_or(WaitUntil::Load).max(WaitUntil::Load));
                    let (url, status, loading) = self.tab.read(|State { loaded, .. }| {
                        (loaded.unreachable.clone(), loaded.status, loaded.stage < enough)
                    });
                    return Ok(Page::new(displayed_url(&url.unwrap_or(about.url)), about.title)
                        .status(about.status.or(status))
                        .loading(loading));
                }
            }
        }
    }

    /// Resolves when no navigation is under way, whether or not one has led anywhere.
    pub(super) async fn navigation_concluded(&self) {
        loop {
            let (present, is_loading) = self.tab.read(|state| (state.navigation, state.loaded.stage < WaitUntil::Load));
            let changed = self.tab.until(|state| state.navigation != present);
            let lapsed = match present {
                Navigation::None => return,
                Navigation::Requested => timeout(ANNOUNCEMENT_PATIENCE, changed).await.is_err(),
                // While the old page still loads, no event marks a navigation that leads nowhere.
                // But the page answers again once it is over.
                Navigation::InFlight if is_loading && !self.tab.shared.lacks(Gap::LoadReports) => tokio::select! {
                    biased;
                    () = changed => false,
                    answered = self.tab.ping() => answered.is_ok(),
                },
                Navigation::InFlight => {
                    changed.await;
                    false
                }
            };
            self.tab.update(|state| {
                if lapsed && state.navigation == present {
                    state.navigation = Navigation::None;
                }
            });
        }
    }

    /// Gives a document that has only just arrived a moment to be parsed. Says whether it is.
    pub(super) async fn parsed(&self) -> bool {
        let limit = self.tab.read(|state| state.loaded.since + PARSE_PATIENCE).min(self.deadline - REPORTING_TIME);
        timeout_at(limit, self.tab.until(|state| state.loaded.stage >= WaitUntil::DomContentLoaded)).await.is_ok()
    }
}
