//! Reading what has been entered in a page and its frames, and entering it again.

use std::sync::Arc;

use tabyard_page::{Call, Drafts};

use super::ActionRun;
use super::hands::InDocument;
use crate::fault::Step;
use crate::host::Document;

impl ActionRun<'_> {
    pub(crate) async fn save_drafts(self) -> Step<Drafts> {
        self.drafts_within(self.allowed_page().await?.top()).await
    }

    async fn drafts_within(&self, document: Arc<Document>) -> Step<Drafts> {
        let (own, mut inner) = (self.call(&document, Call::save_drafts()).await?, Vec::new());
        for frame in &own.frames {
            inner.push(match self.enter(&document.element(*frame)).await? {
                Some(frame) => Box::pin(self.drafts_within(frame)).await.ok(),
                None => None,
            });
        }
        Ok(Drafts::new(own, inner))
    }

    /// Gives how many fields hold their draft again.
    pub(crate) async fn restore_drafts(self, drafts: Drafts) -> Step<usize> {
        let (mut unvisited, mut restored) = (vec![(self.top().await?, drafts)], 0);
        while let Some((document, drafts)) = unvisited.pop() {
            let (count, frames) = drafts.restore(&InDocument(&self, &document)).await?;
            restored += count;
            for (frame, drafts) in frames {
                unvisited.extend(self.enter(&document.element(frame)).await?.zip(Some(drafts)));
            }
        }
        Ok(restored)
    }
}
