//! Uploading.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use tabyard_core::action::{File, Upload};
use tabyard_core::{Effect, Error, ErrorCode, Selector};
use tabyard_page::{Call, InlineFile};
use tokio::time::timeout;

use super::ActionRun;
use super::pointer::Buttons;
use crate::document::Element;
use crate::progress::Subject;
use crate::{Attempt, Document, OnDrop};

/// A browser lets a page open a chooser only within five seconds of a click.
const CHOOSER_TIMEOUT: Duration = Duration::from_secs(5);
/// With no chooser by then, the element is asked whether it takes drops.
const DROP_ZONE_AFTER: Duration = Duration::from_secs(1);
const PARTS_UNDER_WAY: usize = 8;

enum Receiver {
    /// The input that this document's page library has noted.
    InputIn(Arc<Document>),
    DropZone(Element),
}

impl ActionRun<'_> {
    pub(super) async fn upload(&self, Upload { selector, files, .. }: &Upload) -> Attempt<()> {
        let find_input = |Element { document, id }, _| async move {
            Ok((document.call(Call::note_file_input_of(id)).await?, document))
        };
        let receiver = match self.on_element(selector, find_input).await? {
            (true, document) => Receiver::InputIn(document),
            (false, document) => self.open_chooser(selector, &document).await?,
        };
        let subject = Subject::Element(selector);
        let given = match receiver {
            Receiver::InputIn(document) => self.give_to_input(subject, &document, files).await,
            Receiver::DropZone(zone) => self.drop_on(&zone, files).await,
        };
        given.map_err(|fault| subject.explain(fault))
    }

    async fn give_to_input(&self, subject: Subject<'_>, document: &Document, files: &[File]) -> Attempt<()> {
        self.progress.retry(subject, |_| document.call(Call::expect_files(files.len()))).await?;
        self.progress.deliver();
        let hint = if self.protocol.give_files(document.id, files).await? {
            "Check that the browser may read the temporary folder; a snap or flatpak may not"
        } else {
            self.progress.retract();
            let inline = self.send_parts(document, files).await?;
            self.change(document, Call::assign_files(&inline)).await?;
            "Take a snapshot to see what it made of them"
        };
        let sent: Vec<_> = files.iter().map(|file| file.bytes.len() as u64).collect();
        match self.tab.verify(document, Call::received_sizes()).await? {
            Some(received) if received != sent => {
                let message = format!("Files of {sent:?} bytes were sent, but the page has {received:?}");
                Err(Error::new(ErrorCode::ProviderError, message, hint).into())
            }
            _ => Ok(()),
        }
    }

    async fn drop_on(&self, Element { document, id }: &Element, files: &[File]) -> Attempt<()> {
        let inline = self.send_parts(document, files).await?;
        self.change(document, Call::drop_files(*id, &inline)).await?;
        self.tab.report([Effect::FilesDropped]);
        Ok(())
    }

    /// Clicks what should open a file chooser, and finds the input behind that, unless the element only takes drops.
    async fn open_chooser(&self, selector: &Selector, document: &Document) -> Attempt<Receiver> {
        let _release = OnDrop(|| self.protocol.release_choosers(document.id));
        self.protocol.intercept_choosers(document.id).await?;
        let clicked = self.on_element(selector, |element, tries| async move {
            self.click_element(&element, Buttons::PLAIN, tries).await.map(|()| element)
        });
        let clicked = clicked.await?;
        let no_chooser = Error::new(
            ErrorCode::NotActionable,
            format!("`{selector}` was clicked, but is no file input or drop zone and opened no file chooser"),
            "Name the file input, as in `input[type=file]`, or the button that opens its chooser",
        );
        self.progress.retract();
        self.progress.if_overdue(no_chooser.clone());

        let mut opened = timeout(DROP_ZONE_AFTER, self.protocol.opened_chooser(clicked.document.id)).await;
        if opened.is_err() {
            if self.abilities.has_layout
                && matches!(clicked.document.call(Call::takes_drops(clicked.id)).await, Ok(true))
            {
                return Ok(Receiver::DropZone(clicked));
            }
            opened =
                timeout(CHOOSER_TIMEOUT - DROP_ZONE_AFTER, self.protocol.opened_chooser(clicked.document.id)).await;
        }
        let found = opened.ok().filter(|opened| !opened.as_ref().is_err_and(|fault| fault.is_gone())).transpose()?;
        Ok(Receiver::InputIn(found.and_then(|id| self.tab.known_document(id)).ok_or(no_chooser)?))
    }

    /// Sends the files' bytes ahead, in parts that the protocol takes.
    async fn send_parts(&self, document: &Document, files: &[File]) -> Attempt<Vec<InlineFile>> {
        let part_bytes = self.abilities.part_bytes;
        for (at, file) in files.iter().enumerate() {
            let parts: Vec<_> = file.bytes.chunks(part_bytes).enumerate().collect();
            for batch in parts.chunks(PARTS_UNDER_WAY) {
                let send =
                    |&(index, part): &(_, &[u8])| document.call(Call::add_part(at, index, &part.to_vec().into()));
                try_join_all(batch.iter().map(send)).await?;
            }
        }
        Ok(InlineFile::list(files, part_bytes))
    }
}
