//! Uploading and downloading.

use std::time::Duration;

use tabyard_core::action::{File, Upload};
use tabyard_core::{Error, ErrorCode, Selector};
use tabyard_page::{CHOOSER_TIMEOUT, Call, InlineFile, Subject, no_chooser, require_whole};
use tokio::time::{Instant, sleep};

use super::{POLL, Turn};
use crate::fault::Step;
use crate::host::{Document, Operation};

/// In base64, a part fits one request.
const PART_BYTES: usize = 85_000;
const DOWNLOAD_POLL: Duration = Duration::from_millis(200);

impl Turn<'_> {
    /// The server's own route takes only paths on its disk, so the bytes go into the page by script.
    pub(super) async fn upload(&self, Upload { selector, files, .. }: &Upload) -> Step<()> {
        let found = self.on_element(selector, |element, _| async move {
            Ok((self.call(&element.document, Operation::find_file_input(element.id)).await?, element.document))
        });
        let (is_input, document) = found.await?;
        if !is_input {
            let opened = self.open_chooser(selector, &document).await;
            self.verify(&document, Operation::stop_intercepting()).await?;
            opened?;
        }
        let expect = |_| self.call(&document, Operation::with_file_input(Call::expect_files(files.len())));
        self.effort.retry(Subject::Element(selector), expect).await?;

        for (at, file) in files.iter().enumerate() {
            for (index, part) in file.bytes.chunks(PART_BYTES).enumerate() {
                self.call(&document, Call::add_part(at, index, &part.to_vec().into())).await?;
            }
        }
        self.effort.deliver();
        self.verify(&document, Call::assign_files(&InlineFile::list(files, PART_BYTES))).await?;
        let Some(received) = self.verify(&document, Call::received_sizes()).await? else { return Ok(()) };
        let hint = "Take a snapshot to see what it made of them";
        Ok(require_whole(files, &received, hint)?)
    }

    /// Clicks what should open a file chooser, and waits until the input behind that is known.
    async fn open_chooser(&self, selector: &Selector, document: &Document) -> Step<()> {
        self.click(selector).await?;
        let no_chooser = no_chooser(selector);
        self.effort.if_overdue(no_chooser.clone());
        let clicked = Instant::now();
        loop {
            match self.verify(document, Operation::has_file_input()).await? {
                Some(true) => return Ok(()),
                Some(false) if clicked.elapsed() < CHOOSER_TIMEOUT => sleep(POLL).await,
                _ => return Err(no_chooser.into()),
            }
        }
    }

    pub(super) async fn download(&self, selector: Option<&Selector>) -> Step<File> {
        let mut earlier = Vec::new();
        let mut cause = "No download finished in time";
        if let Some(selector) = selector {
            earlier = self.session.unclaimed_downloads().await?;
            cause = "The element was clicked, but no download finished in time";
            self.click(selector).await?;
        }
        let hint = "If one is still arriving, ask for it again without a selector";
        self.effort.if_overdue(Error::new(ErrorCode::Timeout, cause, hint));
        loop {
            let unclaimed = self.session.unclaimed_downloads().await?;
            if let Some(id) = unclaimed.iter().rfind(|id| !earlier.contains(id))
                && let Some(file) = self.session.claim_download(id).await?
            {
                return Ok(file);
            }
            self.tab.listed().await?;
            sleep(DOWNLOAD_POLL).await;
        }
    }
}
