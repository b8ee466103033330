//! The PDF that a tab shows, or that a browser without a viewer has begun to download instead.

use std::sync::Arc;

use tabyard_core::action::File;
use tabyard_core::{Error, ErrorCode, Selector};
use tabyard_page::Call;
use tokio::time::sleep;

use super::ActionRun;
use super::download::POLL_PAUSE;
use crate::{Attempt, Document, Fault, Navigation, Protocol};

impl ActionRun<'_> {
    /// With a selector, only that of a frame which it names. A download stays unclaimed, so that it can still be saved.
    pub(super) async fn opened_pdf(&self, frame: Option<&Selector>) -> Attempt<Option<File>> {
        if let Some(selector) = frame {
            let element = self.locate(selector).await?;
            let is_frame = element.document.call(Call::is_frame(element.id)).await?;
            return match if is_frame { self.enter_frame(element).await? } else { None } {
                Some(inner) => self.shown_pdf(&inner).await,
                None => Ok(None),
            };
        }
        let (downloads, earlier) =
            (&self.tab.session.memory.downloads, self.tab.read(|status| status.downloads_before));
        let Some(earlier) = earlier.filter(|earlier| downloads.is_latest_a_pdf(*earlier)) else {
            return self.shown_pdf(&self.tab.top_document()).await;
        };
        self.progress.if_overdue(Error::new(ErrorCode::Timeout, "The PDF is still arriving", "Ask for it again"));
        let claimed = downloads.claim(earlier, self.protocol).await;
        claimed.download.require_completed()?;
        self.file_of(&claimed.download).await.map(Some)
    }

    pub(super) async fn shown_pdf(&self, document: &Document) -> Attempt<Option<File>> {
        let is_top = document.owner.is_none();
        let Some(name) = document.call(Call::name_of_pdf()).await? else { return Ok(None) };
        let bytes = match self.protocol.kept_pdf().filter(|_| is_top) {
            Some(bytes) => bytes,
            None if !(is_top && self.tab.read(|status| status.was_posted()))
                && let Some(file) = document.call(Call::fetch_shown()).await? =>
            {
                return self.read_fetched(document, file).await.map(Some);
            }
            None => {
                let message = "The tab shows a PDF that cannot be had a second time";
                let hint = "Take a screenshot of it, or have its page download it";
                return Err(Error::new(ErrorCode::NotFound, message, hint).into());
            }
        };
        Ok(Some(File::new(name, bytes).media_type(Some("application/pdf".to_owned()))))
    }

    /// Resolves once a click has brought up a PDF in this tab, or in one that is not among `earlier`.
    pub(super) async fn pdf_after_click(&self, earlier: &[Arc<dyn Protocol>]) -> Attempt<File> {
        loop {
            sleep(POLL_PAUSE).await;
            let mut relatives = self.protocol.relatives();
            relatives.retain(|tab| earlier.iter().all(|known| known.state().id != tab.state().id));
            let moved = self.tab.read(|status| status.recent.commits > 0).then_some(self.protocol);
            let tabs: Vec<&dyn Protocol> = moved.into_iter().chain(relatives.iter().map(Arc::as_ref)).collect();
            for tab in tabs {
                if tab.state().read(|status| status.navigation != Navigation::None || status.is_interrupted()) {
                    continue;
                }
                match ActionRun::new(tab, self.deadline).shown_pdf(&tab.state().top_document()).await {
                    Ok(Some(file)) => return Ok(file),
                    Err(fault @ Fault::Final(_)) => return Err(fault),
                    _ => {}
                }
            }
        }
    }
}
