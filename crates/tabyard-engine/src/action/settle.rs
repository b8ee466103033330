//! Waiting for what an action set off: a new page, a frame's new page, a popup.

use std::time::Duration;

use serde::de::DeserializeOwned;
use tabyard_core::Effect;
use tabyard_core::action::WaitUntil;
use tabyard_core::outcome::Page;
use tabyard_core::policy::displayed_url;
use tabyard_page::Call;
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};

use super::ActionRun;
use crate::{Attempt, Document, Fault, Navigation, Status, Topic};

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
const POLL_PAUSE: Duration = Duration::from_millis(50);

impl ActionRun<'_> {
    /// Resolves once the tab's status meets the condition, and polls meanwhile if the protocol needs that.
    pub(super) async fn until(&self, condition: impl FnMut(&Status) -> bool) -> Attempt<()> {
        tokio::select! {
            biased;
            () = self.tab.until(condition) => Ok(()),
            fault = self.keep_polling(Topic::Page, POLL_PAUSE) => Err(fault),
        }
    }

    /// Resolves only if a poll fails.
    pub(super) async fn keep_polling(&self, topic: Topic, pause: Duration) -> Fault {
        if !self.abilities.is_polled {
            return std::future::pending().await;
        }
        loop {
            sleep(pause).await;
            if let Err(fault) = self.protocol.poll(topic).await {
                return fault;
            }
        }
    }

    /// Makes a call that changes the page, unless it is refused beforehand. `None` if it is taking the page away.
    pub(super) async fn change<T: DeserializeOwned>(&self, document: &Document, call: Call<T>) -> Attempt<Option<T>> {
        self.progress.deliver();
        match self.tab.unless_leaving(document.call(call)).await {
            Err(Fault::Overtaken) => Ok(None),
            Err(fault @ Fault::Refused(_)) => {
                self.progress.retract();
                Err(fault)
            }
            answer => answer,
        }
    }

    /// Returns once the page's handlers have run and the events that they caused have arrived.
    pub(super) async fn let_page_react(&self, document: &Document) -> Attempt<()> {
        self.tab.report(self.tab.verify(document, Call::reaction()).await?.flatten().map(Effect::SubmitStopped));
        Ok(())
    }

    /// Where the action has taken the tab, if anywhere. The action itself has already worked.
    pub(super) async fn settle(&self) -> Option<Effect> {
        let page = tokio::select! {
            biased;
            () = self.tab.until(Status::is_interrupted) => None,
            page = self.destination_page() => page.ok().flatten(),
            () = sleep_until(self.deadline.min(Instant::now() + NAVIGATION_PATIENCE)) => None,
        };
        let page = match page {
            Some(page) if self.tab.read(|status| status.recent.commits > 0) => tokio::select! {
            biased;
            () = self.tab.until(Status::is_interrupted) => Some(page),
            page = self.once_at_rest(page.clone()) => Some(page),
            },
            page => page,
        };
        self.tab.read(|status| match &status.page.unreachable {
            _ if status.navigation == Navigation::InFlight && status.dialog.is_none() => {
                Some(Effect::NavigationPending)
            }
            _ if !status.has_moved() => status.unanswered_page().map(Effect::RequestUnanswered),
            Some(url) => Some(Effect::NavigationFailed(displayed_url(url))),
            None => Some(Effect::Navigated(page.unwrap_or_else(|| {
                Page::new(displayed_url(&status.url), String::new()).loading(true).replaced(status.recent.commits > 0)
            }))),
        })
    }

    async fn destination_page(&self) -> Attempt<Option<Page>> {
        self.protocol.poll(Topic::Page).await?;
        let has_rested = |status @ Status { recent, .. }: &Status| {
            let has_popups = recent.popups_arrived >= recent.popups_announced.len();
            (has_popups && recent.loading_frames.is_empty()) || status.is_leaving()
        };
        let _ = timeout(ANNOUNCEMENT_PATIENCE, self.until(has_rested)).await;
        self.navigation_concluded().await?;
        // A request that led to no page may be a download, which is announced a moment later.
        let is_explained = |status @ Status { recent, .. }: &Status| {
            !recent.has_requested_page || status.has_moved() || recent.is_downloading || status.is_blocked()
        };
        let _ = timeout(DOWNLOAD_PATIENCE, self.until(is_explained)).await;
        if self.tab.read(Status::has_moved) { self.arrival(None).await.map(Some) } else { Ok(None) }
    }

    /// Waits for the work of a page that has arrived, and gives the page that the tab then shows.
    pub(super) async fn once_at_rest(&self, mut page: Page) -> Page {
        let limit = self.work_limit();
        loop {
            let commits = self.tab.read(|status| status.recent.commits);
            if !self.follow_load(limit).await {
                return page;
            }
            match timeout_at((limit + ANNOUNCEMENT_PATIENCE).min(self.deadline - REPORTING_TIME), self.arrival(None))
                .await
            {
                Ok(Ok(later)) => page = later,
                _ => return page.loading(true),
            }
            if self.tab.read(|status| status.recent.commits) == commits {
                return page;
            }
        }
    }

    /// Follows redirects of every kind to a page that has loaded far enough.
    pub(super) async fn arrival(&self, wanted: Option<WaitUntil>) -> Attempt<Page> {
        loop {
            self.navigation_concluded().await?;
            let commits = self.tab.read(|status| status.recent.commits);
            let is_superseded =
                |status: &Status| status.navigation != Navigation::None || status.recent.commits != commits;
            let page = tokio::select! {
                page = self.loaded_page(wanted) => page,
                () = self.tab.until(is_superseded) => continue,
            };
            if !(self.tab.read(is_superseded) || page.as_ref().is_err_and(Fault::is_gone)) {
                return page;
            }
        }
    }

    async fn loaded_page(&self, wanted: Option<WaitUntil>) -> Attempt<Page> {
        let library = self.protocol.load_library(self.tab.top_document().id);
        tokio::join!(library, self.wait_for_load(wanted)).1?;
        // The answer also shows that a redirect on load would have been announced by now.
        let about = self.tab.top_document().call(Call::about()).await?;
        let enough = wanted.unwrap_or(WaitUntil::Load).max(WaitUntil::Load);
        Ok(self.tab.read(|Status { page, recent, .. }| {
            Page::new(displayed_url(page.unreachable.as_ref().unwrap_or(&about.url)), about.title)
                .status(about.status.or(page.http_status))
                .loading(page.stage < enough)
                .replaced(recent.commits > 0)
        }))
    }

    async fn wait_for_load(&self, wanted: Option<WaitUntil>) -> Attempt<()> {
        let stages: &[_] = match wanted {
            None if self.tab.read(|status| status.recent.commits == 0) => &[],
            None => &[(WaitUntil::DomContentLoaded, PARSE_PATIENCE), (WaitUntil::Load, LOAD_PATIENCE)],
            Some(WaitUntil::NetworkIdle) => &[(WaitUntil::NetworkIdle, IDLE_PATIENCE)],
            Some(stage) => return self.until(|status| status.page.stage >= stage).await,
        };
        for (stage, patience) in stages {
            self.reaches(*stage, Instant::now() + *patience).await?;
        }
        Ok(())
    }

    /// Says whether the page has loaded this far by the limit.
    async fn reaches(&self, stage: WaitUntil, limit: Instant) -> Attempt<bool> {
        let reached = self.until(|status| status.page.stage >= stage);
        Ok(timeout_at(limit.min(self.deadline - REPORTING_TIME), reached).await.ok().transpose()?.is_some())
    }

    /// Gives a document that has only just arrived a moment to be parsed. Says whether it is.
    pub(super) async fn parsed(&self) -> Attempt<bool> {
        self.reaches(WaitUntil::DomContentLoaded, self.tab.read(|status| status.page.since + PARSE_PATIENCE)).await
    }

    /// Resolves when no navigation is under way, whether or not one has led anywhere.
    async fn navigation_concluded(&self) -> Attempt<()> {
        loop {
            let present = self.tab.read(|status| status.navigation);
            if present == Navigation::None {
                return Ok(());
            }
            let lapsed = async {
                match present {
                    Navigation::Requested => sleep(ANNOUNCEMENT_PATIENCE).await,
                    _ => self.protocol.navigation_lapsed().await,
                }
            };
            tokio::select! {
                biased;
                changed = self.until(|status| status.navigation != present) => changed?,
                () = lapsed => self.tab.update(|status| {
                    if status.navigation == present {
                        status.navigation = Navigation::None;
                    }
                }),
            }
        }
    }
}
