//! The PDF that a tab shows, or that a browser without a viewer has begun to download instead.

use std::sync::Arc;

use tabyard_core::action::File;
use tabyard_core::{Error, ErrorCode};
use tabyard_page::Call;
use tokio::time::sleep;

use super::ActionRun;
use super::download::POLL_PAUSE;
use crate::{Attempt, Navigation, Protocol};

impl ActionRun<'_> {
    /// A download stays unclaimed, so that it can still be saved.
    pub(super) async fn opened_pdf(&self) -> Attempt<Option<File>> {
        let (downloads, earlier) =
            (&self.tab.session.memory.downloads, self.tab.read(|status| status.downloads_before));
        let Some(earlier) = earlier.filter(|earlier| downloads.is_latest_a_pdf(*earlier)) else {
            return self.shown_pdf().await;
        };
        self.progress.if_overdue(Error::new(ErrorCode::Timeout, "The PDF is still arriving", "Ask for it again"));
        let claimed = downloads.claim(earlier, self.protocol).await;
        claimed.download.require_completed()?;
        self.file_of(&claimed.download).await.map(Some)
    }

    pub(super) async fn shown_pdf(&self) -> Attempt<Option<File>> {
        let top = self.tab.top_document();
        let Some(name) = top.call(Call::name_of_pdf()).await? else { return Ok(None) };
        let bytes = match self.protocol.kept_pdf() {
            Some(bytes) => bytes,
            None if !self.tab.read(|status| status.was_posted())
                && let Some(file) = top.call(Call::fetch_shown()).await? =>
            {
                return self.read_fetched(&top, file).await.map(Some);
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
                match ActionRun::new(tab, self.deadline).shown_pdf().await {
                    Ok(Some(file)) => return Ok(file),
                    Err(fault @ crate::Fault::Final(_)) => return Err(fault),
                    _ => {}
                }
            }
        }
    }
}
