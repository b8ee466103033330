//! The tab's events, worked out from one look at its page to the next. The server announces none.

use std::collections::VecDeque;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tabyard_core::action::WaitUntil;
use tabyard_core::internal::lock;
use tabyard_core::policy::Route;
use tabyard_engine::{Attempt, Commit, DialogOpening, Navigation, TabEvent, shown_url};
use tokio::time::{Instant, sleep};

use super::{CamofoxTab, POLL_PAUSE};
use crate::host::{DismissedDialog, PageState, Stage};

/// How long a request may go unanswered before a navigation is suspected.
const SUSPICION_AFTER: Duration = Duration::from_millis(250);
/// More than any browser's back/forward cache holds.
const REMEMBERED_DOCUMENTS: usize = 32;

#[derive(Default)]
pub(super) struct LastLook {
    page: Option<PageState>,
    /// The ids of the documents that the tab showed before, newest first.
    earlier: VecDeque<String>,
}

/// A place in a tab's history.
#[derive(PartialEq)]
pub(super) struct Place {
    document: String,
    entry: Option<String>,
    url: String,
}

impl Place {
    fn of(page: &PageState) -> Self {
        Self { document: page.document.clone(), entry: page.entry.clone(), url: page.about.url.clone() }
    }
}

impl CamofoxTab {
    pub(super) async fn poll_page(&self) -> Attempt<()> {
        if self.is_leaving().await? {
            return Ok(());
        }
        self.posts_sent().await;
        match self.look().await {
            Err(fault) if fault.is_gone() => self.state.apply(TabEvent::NavigationStarted),
            looked => drop(looked?),
        }
        Ok(())
    }

    /// Applies what has changed since the last look, and says where the tab is.
    pub(super) async fn look(&self) -> Attempt<Place> {
        let mut last = self.last_look.lock().await;
        let now = self.once_at_rest(self.host.look(&self.remote)).await?;
        let refusal = self.session()?.engine.policy.check_reached(&now.about.url, Route::Auto).await.err();
        lock(&self.documents).refusal = refusal;
        match last.page.take() {
            Some(before) if before.document == now.document => self.apply_changes(&before, &now),
            before => {
                self.apply_commit(&now, last.earlier.contains(&now.document));
                last.earlier.truncate(REMEMBERED_DOCUMENTS);
                before.into_iter().for_each(|before| last.earlier.push_front(before.document));
            }
        }
        self.state.apply(TabEvent::Reached(match now.stage {
            Stage::Loading => WaitUntil::Commit,
            Stage::Interactive => WaitUntil::DomContentLoaded,
            Stage::Complete => WaitUntil::Load,
        }));
        Ok(Place::of(last.page.insert(now)))
    }

    /// [`look`](Self::look), tried again while one document gives way to the next.
    pub(super) async fn steady_look(&self) -> Attempt<Place> {
        loop {
            match self.look().await {
                Err(fault) if fault.is_gone() => sleep(POLL_PAUSE).await,
                place => return place,
            }
        }
    }

    /// Sends a request once no navigation is in flight: a page that is being left answers late or never, and the
    /// server closes a tab that is slow to answer.
    pub(super) async fn once_at_rest<T>(&self, request: impl Future<Output = Attempt<T>>) -> Attempt<T> {
        while self.may_be_leaving.load(Ordering::Relaxed) && self.is_leaving().await? {
            sleep(POLL_PAUSE).await;
        }
        let keep_asking = async {
            loop {
                sleep(SUSPICION_AFTER).await;
                self.is_leaving().await?;
            }
        };
        tokio::select! {
            biased;
            answer = self.noting_closure(request) => answer,
            failure = keep_asking => failure,
        }
    }

    /// Asks the server, which does not touch the page for that.
    async fn is_leaving(&self) -> Attempt<bool> {
        let is_leaving = self.remote.listed().await?.is_some_and(|listed| listed.is_leaving());
        self.may_be_leaving.store(is_leaving, Ordering::Relaxed);
        if is_leaving {
            self.state.apply(TabEvent::NavigationStarted);
        }
        Ok(is_leaving)
    }

    fn apply_commit(&self, now: &PageState, is_from_cache: bool) {
        let replaced = lock(&self.documents).replace_top(now.document.clone());
        replaced.into_iter().for_each(|document| self.state.apply(TabEvent::DocumentEnded(document)));
        self.state.apply(TabEvent::Committed(Commit {
            url: now.about.url.clone(),
            origin: shown_url(&now.about.url).map(|url| url.origin().ascii_serialization()).unwrap_or_default(),
            unreachable: now.unreachable.clone(),
            http_status: now.about.status,
            is_from_cache,
        }));
    }

    fn apply_changes(&self, before: &PageState, now: &PageState) {
        if self.state.read(|status| status.navigation == Navigation::InFlight) {
            self.state.apply(TabEvent::NavigationEnded);
        } else if now.departures != before.departures {
            self.state.apply(TabEvent::NavigationRequested);
        }
        if Place::of(now) != Place::of(before) {
            self.state.apply(TabEvent::Moved(now.about.url.clone()));
        }
        if now.popups != before.popups {
            *lock(&self.popup_announced) = Some(Instant::now());
        }
        let told = before.dialogs.last().map_or(0, |dialog| dialog.id);
        for DismissedDialog { kind, message, default_text, .. } in now.dialogs.iter().filter(|dialog| dialog.id > told)
        {
            let opening = DialogOpening { kind: *kind, message: message.clone(), default_text: default_text.clone() };
            self.state.apply(TabEvent::DialogDismissed(opening));
        }
    }
}
