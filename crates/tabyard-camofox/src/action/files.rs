//! Uploading and downloading.

use std::time::Duration;

use tabyard_core::action::{File, Upload};
use tabyard_core::{Effect, Error, ErrorCode, Selector};
use tabyard_page::{CHOOSER_TIMEOUT, Call, DROP_ZONE_AFTER, ElementId, InlineFile, Subject, no_chooser, require_whole};
use tokio::time::{Instant, sleep};

use super::{ActionRun, POLL};
use crate::fault::Step;
use crate::host::{Document, Element, Operation};

/// In base64, a part fits one request.
const PART_BYTES: usize = 85_000;
const DOWNLOAD_POLL: Duration = Duration::from_millis(200);

#[derive(PartialEq)]
enum Receiver {
    Input,
    DropZone,
}

impl ActionRun<'_> {
    /// The server's own route takes only paths on its disk, so the bytes go into the page by script.
    pub(super) async fn upload(&self, Upload { selector, files, .. }: &Upload) -> Step<()> {
        let found = self.on_element(selector, |element, _| async move {
            Ok((self.call(&element.document, Operation::find_file_input(element.id)).await?, element))
        });
        let (is_input, Element { document, id }) = found.await?;
        if !is_input {
            let opened = self.open_chooser(selector, &document, id).await;
            self.verify(&document, Operation::stop_intercepting()).await?;
            if opened? == Receiver::DropZone {
                self.carry(&document, files).await?;
                let dropped = self.change(&document, Call::drop_files(id, &InlineFile::list(files, PART_BYTES))).await;
                dropped.map_err(|fault| Subject::Element(selector).explain(fault))?;
                self.report([Effect::FilesDropped]);
                return Ok(());
            }
        }
        let expect = |_| self.call(&document, Operation::with_file_input(Call::expect_files(files.len())));
        self.progress.retry(Subject::Element(selector), expect).await?;

        self.carry(&document, files).await?;
        self.progress.deliver();
        self.verify(&document, Call::assign_files(&InlineFile::list(files, PART_BYTES))).await?;
        let Some(received) = self.verify(&document, Call::received_sizes()).await? else { return Ok(()) };
        let hint = "Take a snapshot to see what it made of them";
        Ok(require_whole(files, &received, hint)?)
    }

    async fn carry(&self, document: &Document, files: &[File]) -> Step<()> {
        for (at, file) in files.iter().enumerate() {
            for (index, part) in file.bytes.chunks(PART_BYTES).enumerate() {
                self.call(document, Call::add_part(at, index, &part.to_vec().into())).await?;
            }
        }
        Ok(())
    }

    /// Clicks what should open a file chooser, and waits until the input behind that is known, unless it only takes drops.
    async fn open_chooser(&self, selector: &Selector, document: &Document, element: ElementId) -> Step<Receiver> {
        self.click(selector).await?;
        let no_chooser = no_chooser(selector);
        self.progress.if_overdue(no_chooser.clone());
        let (clicked, mut was_asked) = (Instant::now(), false);
        loop {
            match self.verify(document, Operation::has_file_input()).await? {
                Some(true) => return Ok(Receiver::Input),
                Some(false) if !was_asked && clicked.elapsed() > DROP_ZONE_AFTER => {
                    was_asked = true;
                    if matches!(self.call(document, Call::takes_drops(element)).await, Ok(true)) {
                        return Ok(Receiver::DropZone);
                    }
                }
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
        self.progress.if_overdue(Error::new(ErrorCode::Timeout, cause, hint));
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
