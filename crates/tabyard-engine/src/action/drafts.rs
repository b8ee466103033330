//! Reading what has been entered in a page and its frames, and entering it again.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tabyard_page::{Call, DocumentDrafts, ElementId, LeftDrafts};
use tokio::time::Instant;

use super::ActionRun;
use crate::{Attempt, Document, Topic};

/// How long an application gets to draw the controls that its drafts are for.
const CONTROL_PATIENCE: Duration = Duration::from_secs(3);

/// A document's drafts with those of its frames.
pub(crate) struct Drafts {
    own: DocumentDrafts,
    /// In the order of `own.frames`. `None` for a frame that could not be read.
    inner: Vec<Option<Self>>,
}

impl Drafts {
    /// How many fields had been changed, whether or not they were kept.
    pub(crate) fn changed_fields(&self) -> usize {
        self.own.drafts.len() + self.own.left_out + self.inner.iter().flatten().map(Self::changed_fields).sum::<usize>()
    }

    /// Enters the document's own drafts. Gives how many that worked for, and each frame that has drafts with those.
    async fn enter(self, document: &Document) -> Attempt<(usize, Vec<(ElementId, Self)>)> {
        let Self { mut own, inner } = self;
        let has_drafts = |frame: &Option<Self>| frame.as_ref().is_some_and(|frame| frame.changed_fields() > 0);
        let needed_frames = inner.iter().rposition(has_drafts).map_or(0, |last| last + 1);
        let (wanted, limit) = (own.drafts.len(), Instant::now() + CONTROL_PATIENCE);
        loop {
            let LeftDrafts { drafts, frames, .. } = document.call(Call::restore_drafts(&own)).await?;
            own.drafts = drafts;
            if (own.drafts.is_empty() && frames.len() >= needed_frames) || Instant::now() >= limit {
                let inner = frames.into_iter().zip(inner).filter(|(_, drafts)| has_drafts(drafts));
                let inner = inner.filter_map(|(frame, drafts)| Some((frame, drafts?))).collect();
                return Ok((wanted.saturating_sub(own.drafts.len()), inner));
            }
            document.call(Call::changed()).await?;
        }
    }
}

impl ActionRun<'_> {
    pub(crate) async fn save_drafts(&self) -> Attempt<Drafts> {
        self.protocol.poll(Topic::Page).await?;
        self.drafts_within(self.tab.top_document()).await
    }

    fn drafts_within(&self, document: Arc<Document>) -> BoxFuture<'_, Attempt<Drafts>> {
        Box::pin(async move {
            let mut own = self.once_revealed(&document, || document.call(Call::save_drafts())).await?;
            self.tab.read(|status| {
                for draft in &mut own.drafts {
                    draft.would_be_resent |= status.requests.have_answered(draft, status.page.since);
                }
            });
            let inner = self.in_frames(&document, &own.frames, |frame| self.drafts_within(frame)).await;
            Ok(Drafts { own, inner })
        })
    }

    /// Gives how many fields hold their draft again.
    pub(crate) async fn restore_drafts(self, drafts: Drafts) -> usize {
        let (mut unvisited, mut restored) = (vec![(self.tab.top_document(), drafts)], 0);
        while let Some((document, drafts)) = unvisited.pop() {
            let _ = self.reveal(&document).await;
            let Ok((count, frames)) = drafts.enter(&document).await else { continue };
            restored += count;
            for (frame, drafts) in frames {
                unvisited.extend(self.enter_frame(document.element(frame)).await.ok().flatten().zip(Some(drafts)));
            }
        }
        self.tab.update(|status| status.page.has_input |= restored > 0);
        restored
    }
}
