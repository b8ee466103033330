//! Running no script where it could read a secret, and filling no secret where a script could be watching.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use serde_json::json;
use tabyard_core::{Error, ErrorCode, Provenance};
use tabyard_page::{Call, Exposure, Subject, Watcher, is_made_by_script};
use tokio::time::timeout;

use super::ActionRun;
use crate::document::Document;
use crate::fault::Step;
use crate::tab::{Health, Tab, Tenure};
use crate::{Jar, lock};

/// How long another tab gets to say what it holds.
const TAB_PATIENCE: Duration = Duration::from_secs(2);

/// How far code of the caller's can see.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sight {
    /// A script sees the documents of the top one's origin.
    Origin,
    /// A raw command sees every frame and closed shadow root, and can leave something for later pages.
    Tab,
    /// Raw events and pictures show as much, and leave nothing.
    TabOnce,
}

impl ActionRun {
    /// Refuses if a secret is in sight, and otherwise notes that code has run here.
    pub(crate) async fn admit_code(&self, sight: Sight) -> Step<()> {
        let shared = &self.tab.shared;
        let _no_fill_meanwhile = shared.filling.read().await;
        let own = self.progress.retry(Subject::Page, |_| self.exposures(sight, &[])).await?;
        let seen = if sight == Sight::Origin { &own[..1] } else { &own[..] };
        let origins: Vec<_> =
            seen.iter().map(|document| document.origin.as_str()).filter(|origin| *origin != "null").collect();
        let is_in_sight = |document: &&Exposure| origins.contains(&document.origin.as_str());
        for document in seen.iter().chain(own.iter().filter(is_in_sight)) {
            document.require_no_secret(&shared.secrets, &self.tab.id)?;
        }
        let others = shared.tabs_on_profile().into_iter().filter(|tab| tab.id != self.tab.id && tab.may_show(&origins));
        let look = async |tab: Arc<Tab>| {
            let can_answer = tab.read(|state| state.dialog.is_none() && state.health == Health::Alive);
            let run = Self::new(tab.clone(), self.deadline);
            let look = run.progress.retry(Subject::Page, |_| run.exposures(Sight::Origin, &origins));
            match timeout(if can_answer { TAB_PATIENCE } else { Duration::ZERO }, look).await {
                Ok(Ok(documents)) => {
                    let mut documents = documents.iter().filter(is_in_sight);
                    documents.try_for_each(|document| document.require_no_secret(&tab.shared.secrets, &tab.id))
                }
                _ if tab.shared.secrets.has(Provenance::Found) && tab.read(|state| state.health == Health::Alive) => {
                    let message = format!("targetId={} may hold a secret of this site's, and does not answer", tab.id);
                    Err(Error::new(ErrorCode::Blocked, message, "Answer its dialog or close it first"))
                }
                _ => Ok(()),
            }
        };
        join_all(others.map(look)).await.into_iter().collect::<Result<(), _>>()?;
        if sight != Sight::TabOnce {
            self.tab.note_script(&origins, sight == Sight::Tab);
            lock(&shared.memory.scripted_origins).extend(origins.into_iter().map(str::to_owned));
        }
        Ok(())
    }

    /// The top document's comes first. A script's frames are left out unless one may be of its origin or of these.
    /// A history that holds a secret is cleared.
    async fn exposures(&self, sight: Sight, origins: &[&str]) -> Step<Vec<Exposure>> {
        let (tab, secrets) = (&self.tab, &self.tab.shared.secrets);
        if secrets.has(Provenance::Found) {
            let history: serde_json::Value =
                tab.channel.ask("Page.getNavigationHistory", json!({})).await.unwrap_or_default();
            let mut addresses =
                history["entries"].as_array().into_iter().flatten().filter_map(|entry| entry["url"].as_str());
            if addresses.any(|address| secrets.are_in(address, Provenance::Found)) {
                // It fails while a navigation is under way, which the next try outlasts.
                tab.top_document().ask::<serde_json::Value>("Page.resetNavigationHistory", json!({})).await?;
            }
        }
        let top = tab.top_document();
        let own = self.exposure_of(&top, sight).await?;
        // Most frames are other sites', and looking into each would cost more than the script.
        if sight == Sight::Origin && !tab.may_frame(&[origins, &[&own.origin]].concat()) {
            return Ok(vec![own]);
        }
        Ok(self.with_frames(&top, own, sight).await)
    }

    async fn exposure_of(&self, document: &Document, sight: Sight) -> Step<Exposure> {
        let secrets = &self.tab.shared.secrets;
        if sight != Sight::Origin && secrets.has(Provenance::Found) {
            self.reveal(document).await?;
        }
        let exposure = document.call(Call::exposure(secrets)).await?;
        if !exposure.has_secret_in_history(secrets) {
            return Ok(exposure);
        }
        document.call(Call::forget_requests()).await?;
        document.call(Call::exposure(secrets)).await
    }

    fn with_frames<'a>(
        &'a self,
        document: &'a Arc<Document>,
        own: Exposure,
        sight: Sight,
    ) -> BoxFuture<'a, Vec<Exposure>> {
        let visit = move |frame: Arc<Document>| -> BoxFuture<'a, _> {
            Box::pin(async move { Ok(self.with_frames(&frame, self.exposure_of(&frame, sight).await?, sight).await) })
        };
        Box::pin(async move {
            let inner = self.in_frames(document, &own.frames, visit).await;
            [own].into_iter().chain(inner.into_iter().flatten().flatten()).collect()
        })
    }

    /// The next page of an origin can read the address that its tab came from.
    pub(super) async fn forget_secret_query(&self) {
        let address = self.tab.read(|state| state.url.clone());
        if self.tab.shared.secrets.are_in(&address, Provenance::Found) {
            let _ = timeout(TAB_PATIENCE, self.tab.top_document().call(Call::forget_query())).await;
            self.tab.update(|state| state.recent.moves = 0);
        }
    }

    /// What could see a secret that is filled into this document.
    pub(super) async fn watcher_of(&self, document: &Document, origin: &str) -> Step<Option<Watcher>> {
        let shared = &self.tab.shared;
        let is_made_by_script = self.tab.read(|state| is_made_by_script(&state.url));
        if !is_made_by_script && lock(&shared.memory.scripted_origins).contains(origin) {
            // A person's own workers may hold their subscriptions and offline work.
            let may_remove = shared.link.traits.jar != Jar::Borrowed;
            if document.call(Call::leave_workers(may_remove)).await? {
                return Ok(self.tab.watcher(origin).or(Some(Watcher::ThisPage)));
            }
            if may_remove && self.tab.watcher(origin).is_none() {
                lock(&shared.memory.scripted_origins).remove(origin);
            }
        }
        Ok(self.tab.watcher(origin))
    }

    /// Loads the page again if that ends a script of the caller's, and loses nothing.
    pub(super) async fn end_scripts(&self) -> Step<()> {
        let is_untouched =
            self.tab.read(|state| !state.loaded.has_input && !state.was_posted() && !is_made_by_script(&state.url));
        if !is_untouched
            || self.tab.tenure == Tenure::Adopted
            || lock(&self.tab.shared.memory.scripted_origins).is_empty()
        {
            return Ok(());
        }
        let look = |_| async {
            let top = self.tab.top_document();
            self.watcher_of(&top, &top.origin().await?).await
        };
        if self.progress.retry(Subject::Page, look).await? == Some(Watcher::ThisPage) {
            self.reload().await?;
            self.report(tabyard_core::Effect::Reloaded);
        }
        Ok(())
    }
}
