//! Finding out what an action set off: a new page, a popup, a download. The server announces none.

use std::time::Duration;

use serde::de::DeserializeOwned;
use tabyard_core::Effect;
use tabyard_core::action::WaitUntil;
use tabyard_core::outcome::Page;
use tabyard_core::policy::displayed_url;
use tokio::time::{Instant, sleep, timeout_at};

use super::{ActionRun, POLL};
use crate::fault::{Fate, Fault, Step};
use crate::host::{Document, Operation, Stage, State};
use crate::lock;

/// How long an action waits for a page that it set loading, before saying that it still is.
const NAVIGATION_PATIENCE: Duration = Duration::from_secs(10);
/// How long a navigation that has set out may take to show.
const DEPARTURE_PATIENCE: Duration = Duration::from_millis(500);
/// The server lists a popup only once its page has answered.
const POPUP_PATIENCE: Duration = Duration::from_secs(5);
/// A stalled script withholds DOM ready, and a stalled image `load`, from a page that works.
const PARSE_PATIENCE: Duration = Duration::from_secs(8);
const LOAD_PATIENCE: Duration = Duration::from_secs(1);
/// Time to ask for the rest of the report when patience ends at the deadline.
const REPORTING_TIME: Duration = Duration::from_millis(200);
/// How long a question may go unanswered before a navigation is suspected.
const SUSPICION_AFTER: Duration = Duration::from_millis(250);

impl ActionRun<'_> {
    /// Asks the page how an action went. `None` if the action is taking the page away.
    pub(super) async fn verify<T: DeserializeOwned>(
        &self,
        document: &Document,
        operation: impl Into<Operation<T>>,
    ) -> Step<Option<T>> {
        match self.unless_leaving(self.call(document, operation)).await {
            Err(Fault::TabEnded(Fate::ClosedItself)) => Ok(None),
            answer => answer,
        }
    }

    /// A page that is being left answers late or never, and the server closes a tab that is slow to answer.
    async fn unless_leaving<T>(&self, question: impl Future<Output = Step<T>>) -> Step<Option<T>> {
        let is_leaving = async || Step::Ok(self.tab.listed().await?.is_some_and(|listed| listed.is_leaving()));
        let departure = async {
            loop {
                sleep(SUSPICION_AFTER).await;
                if is_leaving().await? {
                    return Ok(None);
                }
            }
        };
        if is_leaving().await? {
            return Ok(None);
        }
        tokio::select! {
            biased;
            answer = question => match answer {
                Err(fault) if fault.is_gone() => Ok(None),
                answer => answer.map(Some),
            },
            departed = departure => departed,
        }
    }

    /// Reports what an action that has worked set off. `before` is where the tab was, if a move is news.
    pub(super) async fn settle(&self, before: Option<&State>) -> Step<()> {
        let reporting = async {
            match self.follow(before).await {
                Err(Fault::TabEnded(Fate::ClosedItself)) => {
                    self.report([Effect::TabClosed]);
                    self.session.retire(self.tab).await?;
                }
                followed => self.report(followed?),
            }
            self.report_new_tabs_and_files().await.map(drop)
        };
        timeout_at(self.deadline, reporting).await.unwrap_or(Ok(()))
    }

    /// Says whether there were any.
    async fn report_new_tabs_and_files(&self) -> Step<bool> {
        let before = lock(&self.effects).len();
        self.report(self.session.new_popups().await?.into_iter().map(Effect::TabOpened));
        self.report(self.session.new_downloads().await?.into_iter().map(Effect::DownloadStarted));
        Ok(lock(&self.effects).len() > before)
    }

    /// Where the action has taken the tab, if anywhere.
    async fn follow(&self, before: Option<&State>) -> Step<Option<Effect>> {
        let Some(before) = before else { return Ok(None) };
        let began = Instant::now();
        let mut news = None;
        let mut last_dialog = before.dialogs.last().map_or(0, |dialog| dialog.id);
        let following = async {
            loop {
                let now = self.unless_leaving(self.look()).await?;
                for dialog in now.iter().filter(|now| now.document == before.document).flat_map(|now| &now.dialogs) {
                    if dialog.id > last_dialog {
                        last_dialog = dialog.id;
                        self.report([Effect::DialogDismissed(dialog.clone())]);
                    }
                }
                match now {
                    None => news = Some(Effect::NavigationPending),
                    Some(now) if now.has_moved_from(before) => {
                        news = Some(Effect::Navigated(page_of(&now)));
                        let now = if now.document == before.document { now } else { self.arrival(None).await? };
                        return Ok(Some(match &now.unreachable {
                            Some(url) => Effect::NavigationFailed(displayed_url(url)),
                            None => Effect::Navigated(page_of(&now)),
                        }));
                    }
                    Some(now) if now.departures != before.departures && began.elapsed() < DEPARTURE_PATIENCE => {
                        news = None;
                    }
                    Some(now) if now.popups != before.popups && began.elapsed() < POPUP_PATIENCE => {
                        news = None;
                        if self.report_new_tabs_and_files().await? {
                            return Ok(None);
                        }
                    }
                    Some(_) => return Ok(None),
                }
                sleep(POLL).await;
            }
        };
        timeout_at(self.within_deadline(NAVIGATION_PATIENCE), following).await.unwrap_or(Ok(news))
    }

    /// Follows redirects of every kind to a page that has loaded far enough.
    pub(super) async fn arrival(&self, wanted: Option<WaitUntil>) -> Step<State> {
        if wanted == Some(WaitUntil::NetworkIdle) {
            self.session.api.wait(&self.tab.remote, PARSE_PATIENCE, true).await?;
        }
        let (parsed_by, mut loaded_by) = (self.within_deadline(PARSE_PATIENCE), None);
        loop {
            if let Some(state) = self.unless_leaving(self.look()).await? {
                let is_enough = match (wanted, state.stage) {
                    (_, Stage::Complete) | (Some(WaitUntil::Commit), _) => true,
                    (Some(WaitUntil::DomContentLoaded), stage) => stage >= Stage::Interactive,
                    (Some(WaitUntil::Load), _) => false,
                    (_, Stage::Loading) => Instant::now() >= parsed_by,
                    (_, Stage::Interactive) => {
                        Instant::now() >= *loaded_by.get_or_insert_with(|| self.within_deadline(LOAD_PATIENCE))
                    }
                };
                if is_enough {
                    return Ok(state);
                }
            }
            sleep(POLL).await;
        }
    }

    fn within_deadline(&self, patience: Duration) -> Instant {
        (Instant::now() + patience).min(self.deadline - REPORTING_TIME)
    }
}

pub(super) fn page_of(State { about, stage, .. }: &State) -> Page {
    Page::new(displayed_url(&about.url), about.title.clone()).status(about.status).loading(*stage < Stage::Complete)
}
