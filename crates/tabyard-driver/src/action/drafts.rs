//! Reading what has been entered in a page and its frames, and entering it again.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use tabyard_page::{Call, Drafts};

use super::ActionRun;
use super::hands::InDocument;
use crate::document::Document;
use crate::fault::Step;

impl ActionRun {
    pub(crate) async fn save_drafts(self) -> Step<Drafts> {
        self.drafts_within(self.tab.top_document()).await
    }

    fn drafts_within(&self, document: Arc<Document>) -> BoxFuture<'_, Step<Drafts>> {
        Box::pin(async move {
            let own = self.once_revealed(&document, || document.call(Call::save_drafts())).await?;
            let inner = self.in_frames(&document, &own.frames, |frame| self.drafts_within(frame)).await;
            Ok(Drafts::new(own, inner))
        })
    }

    /// Gives how many fields hold their draft again.
    pub(crate) async fn restore_drafts(self, drafts: Drafts) -> usize {
        let (mut unvisited, mut restored) = (vec![(self.tab.top_document(), drafts)], 0);
        while let Some((document, drafts)) = unvisited.pop() {
            let _ = self.reveal(&document).await;
            let Ok((count, frames)) = drafts.restore(&InDocument(&self, &document)).await else { continue };
            restored += count;
            for (frame, drafts) in frames {
                unvisited.extend(self.tab.document_in(document.element(frame)).await.ok().zip(Some(drafts)));
            }
        }
        self.tab.update(|state| state.loaded.has_input |= restored > 0);
        restored
    }
}
