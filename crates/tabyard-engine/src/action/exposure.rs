//! Running no script where it could read a secret, and filling no secret where a script could be watching.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use tabyard_core::internal::lock;
use tabyard_core::{Effect, Error, ErrorCode, Provenance, Result};
use tabyard_page::{Call, Exposure};
use tokio::time::timeout;

use super::ActionRun;
use crate::progress::Subject;
use crate::tab::Watcher;
use crate::{Attempt, Document, Health, TabOwnership, shown_url};

/// How long another tab gets to say what it holds.
const TAB_PATIENCE: Duration = Duration::from_secs(2);

/// How far code of the caller's can see.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// A script sees the documents of the top one's origin.
    Origin,
    /// A raw command sees every frame and closed shadow root, and can leave something for later pages.
    Tab,
    /// A raw picture shows as much, and leaves nothing.
    TabOnce,
}

impl ActionRun<'_> {
    /// Refuses if a secret is within reach, and otherwise notes that code has run here. Gives the top document.
    pub fn admit_code(&self, reach: Reach) -> BoxFuture<'_, Attempt<Arc<Document>>> {
        Box::pin(async move {
            let _no_fill_meanwhile = self.tab.session.filling.read().await;
            let (top, own) = self.progress.retry(Subject::Page, |_| self.exposures(reach, &[])).await?;
            let seen = if reach == Reach::Origin { &own[..1] } else { &own[..] };
            let origins: Vec<_> =
                seen.iter().map(|each| each.origin.as_str()).filter(|origin| *origin != "null").collect();
            let within_reach = own.iter().filter(|each| origins.contains(&each.origin.as_str()));
            seen.iter().chain(within_reach).try_for_each(|document| self.require_no_secret(document))?;

            let neighbours = self.protocol.neighbours();
            let others: Vec<_> = neighbours.iter().map(|tab| ActionRun::new(&**tab, self.deadline)).collect();
            let looks: Vec<_> = others.iter().map(|other| other.require_no_secret_of(&origins)).collect();
            join_all(looks).await.into_iter().collect::<Result<()>>()?;

            if reach != Reach::TabOnce {
                self.tab.note_script(&origins, reach == Reach::Tab);
                lock(&self.tab.session.memory.scripted_origins).extend(origins.into_iter().map(str::to_owned));
            }
            Ok(top)
        })
    }

    /// Refuses a script in another tab if this one holds a secret of one of its origins.
    async fn require_no_secret_of(&self, origins: &[&str]) -> Result<()> {
        let shown = self.tab.read(|status| shown_url(&status.url)).map(|url| url.origin().ascii_serialization());
        let may_show_one =
            shown.is_none_or(|shown| origins.contains(&shown.as_str())) || self.protocol.may_frame(origins);
        if origins.is_empty() || !may_show_one {
            return Ok(());
        }
        let patience = match self.tab.read(|status| status.is_interrupted()) {
            true => Duration::ZERO,
            // There a look is several requests in a queue, so that slowness says nothing of the page.
            false if self.abilities.is_polled => Duration::MAX,
            false => TAB_PATIENCE,
        };
        match timeout(patience, self.progress.retry(Subject::Page, |_| self.exposures(Reach::Origin, origins))).await {
            Ok(Ok((_, documents))) => {
                let mut within_reach = documents.iter().filter(|each| origins.contains(&each.origin.as_str()));
                within_reach.try_for_each(|document| self.require_no_secret(document))
            }
            _ if self.knows_a_secret() && self.tab.read(|status| status.health == Health::Alive) => {
                let message = format!("targetId={} may hold a secret of this site's, and does not answer", self.tab.id);
                Err(Error::new(ErrorCode::Blocked, message, "Answer its dialog or close it first"))
            }
            _ => Ok(()),
        }
    }

    fn require_no_secret(&self, document: &Exposure) -> Result<()> {
        let (place, way_out) = if document.holds_secret {
            ("A sensitive field", "Submit the form, empty the field or leave the page")
        } else if self.has_secret(document.addresses.expose()) {
            ("An address", "Navigate to another page")
        } else if self.has_secret(document.earlier_addresses.expose()) {
            ("The history", "Open a new tab, and close that one")
        } else {
            return Ok(());
        };
        let tab = &self.tab.id;
        let message = format!("{place} in targetId={tab} holds a secret, so its site takes no scripts or raw commands");
        Err(Error::new(ErrorCode::Blocked, message, format!("{way_out} first. Snapshots and actions still work")))
    }

    fn knows_a_secret(&self) -> bool {
        self.tab.session.secrets.has(Provenance::Found)
    }

    fn has_secret(&self, address: &str) -> bool {
        self.tab.session.secrets.are_in(address, Provenance::Found)
    }

    /// The top document, and what could be learnt in it and then in its frames. For a script, the frames are left out
    /// unless one may be of the top one's origin or of `origins`. A history that holds a secret is cleared.
    async fn exposures(&self, reach: Reach, origins: &[&str]) -> Attempt<(Arc<Document>, Vec<Exposure>)> {
        if self.knows_a_secret()
            && let Ok(Some(history)) = self.protocol.history().await
            && history.addresses.iter().any(|address| self.has_secret(address))
        {
            self.protocol.clear_history().await?;
        }
        let top = self.tab.top_document();
        let own = self.exposure_of(&top, reach).await?;
        // Most frames are other sites', and looking into each would cost more than the script.
        let skips_frames = reach == Reach::Origin && !self.protocol.may_frame(&[origins, &[&own.origin]].concat());
        let exposures = if skips_frames { vec![own] } else { self.with_frames(&top, own, reach).await? };
        Ok((top, exposures))
    }

    async fn exposure_of(&self, document: &Document, reach: Reach) -> Attempt<Exposure> {
        if reach != Reach::Origin && self.knows_a_secret() {
            self.reveal(document).await?;
        }
        let exposure = document.call(Call::exposure(self.knows_a_secret())).await?;
        if !self.has_secret(exposure.earlier_addresses.expose()) {
            return Ok(exposure);
        }
        document.call(Call::forget_requests()).await?;
        document.call(Call::exposure(true)).await
    }

    fn with_frames<'a>(
        &'a self,
        document: &'a Arc<Document>,
        own: Exposure,
        reach: Reach,
    ) -> BoxFuture<'a, Attempt<Vec<Exposure>>> {
        let visit = move |frame: Arc<Document>| -> BoxFuture<'a, _> {
            Box::pin(async move {
                let inner = async { self.with_frames(&frame, self.exposure_of(&frame, reach).await?, reach).await };
                match inner.await {
                    // A frame that is there, and that a script may reach, does not pass unseen.
                    Err(fault) if fault.is_gone() || !frame.is_in_top_process() => Err(fault),
                    exposures => Ok(exposures),
                }
            })
        };
        Box::pin(async move {
            let inner: Attempt<Vec<_>> =
                self.in_frames(document, &own.frames, visit).await.into_iter().flatten().collect();
            Ok([own].into_iter().chain(inner?.into_iter().flatten()).collect())
        })
    }

    /// The next page of an origin can read the address that its tab came from.
    pub(super) async fn forget_secret_query(&self) {
        if self.tab.read(|status| self.has_secret(&status.url)) {
            let _ = timeout(TAB_PATIENCE, self.tab.top_document().call(Call::forget_query())).await;
            self.tab.update(|status| status.recent.moves = 0);
        }
    }

    /// What could see a secret that is filled into this document.
    pub(super) async fn watcher_of(&self, document: &Document, origin: &str) -> Attempt<Option<Watcher>> {
        if !self.tab.session.memory.mocks.is_empty() {
            return Ok(Some(Watcher::Mocks));
        }
        let scripted_origins = &self.tab.session.memory.scripted_origins;
        if !self.tab.read(|status| status.is_made_by_script()) && lock(scripted_origins).contains(origin) {
            let may_remove = !self.abilities.is_persons_profile;
            if document.call(Call::leave_workers(may_remove)).await? {
                return Ok(self.tab.watcher(origin).or(Some(Watcher::ThisPage)));
            }
            if may_remove && self.tab.watcher(origin).is_none() {
                lock(scripted_origins).remove(origin);
            }
        }
        Ok(self.tab.watcher(origin))
    }

    /// Loads the page again if that ends a script of the caller's, and loses nothing.
    pub(super) async fn end_scripts(&self) -> Attempt<()> {
        let would_lose =
            self.tab.read(|status| status.page.has_input || status.was_posted() || status.is_made_by_script());
        if would_lose
            || self.tab.ownership == TabOwnership::Adopted
            || lock(&self.tab.session.memory.scripted_origins).is_empty()
        {
            return Ok(());
        }
        let look = |_| async {
            let top = self.tab.top_document();
            self.watcher_of(&top, &self.protocol.origin(top.id).await?).await
        };
        if self.progress.retry(Subject::Page, look).await? == Some(Watcher::ThisPage)
            && self.reload_past_cache().await?
        {
            self.tab.report([Effect::Reloaded]);
        }
        Ok(())
    }
}
