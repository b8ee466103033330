//! Uploading.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use serde_json::json;
use tabyard_core::action::{Aim, Click, File, Upload};
use tabyard_core::{Effect, Selector};
use tabyard_page::{CHOOSER_TIMEOUT, Call, DROP_ZONE_AFTER, InlineFile, Reason, Subject, no_chooser, require_whole};
use tokio::time::timeout;

use super::ActionRun;
use super::download::{PART_BYTES, PARTS_UNDER_WAY};
use crate::document::{Document, Element};
use crate::fault::{Fault, Step};
use crate::remote::Remote;
use crate::{Disk, Gap, Undo, lock};

enum Receiver {
    Input(Arc<Document>, Remote),
    DropZone(Element),
}

impl ActionRun {
    pub(super) async fn upload(&self, Upload { selector, files, .. }: &Upload) -> Step<()> {
        let direct = self.on_element(selector, |element, _| async move {
            Ok(element.document.node(Call::file_input_of(element.id)).await?.map(|input| (element.document, input)))
        });
        let (document, input) = match direct.await? {
            Some(found) => found,
            None => match self.open_chooser(selector).await? {
                Receiver::Input(document, input) => (document, input),
                Receiver::DropZone(zone) => {
                    return self.drop_on(&zone, files).await.map_err(|fault| Subject::Element(selector).explain(fault));
                }
            },
        };
        let input = [input];
        self.progress
            .retry(Subject::Element(selector), |_| document.call_with(Call::expect_files(files.len()), &input))
            .await?;

        if matches!(self.tab.shared.link.traits.disk, Disk::Shared) {
            let paths = self.stage(files).await.map_err(|error| Fault::disk("stage the upload", &error))?;
            self.progress.deliver();
            document.channel.send("DOM.setFileInputFiles", json!({ "objectId": input[0].id, "files": paths })).await?;
        } else {
            carry(&document, files).await.map_err(|fault| Subject::Element(selector).explain(fault))?;
            self.progress.deliver();
            self.verify(&document, Call::assign_files(&InlineFile::list(files, PART_BYTES))).await?;
        }
        let Some(received) = self.verify(&document, Call::received_sizes()).await? else { return Ok(()) };
        let hint = "Check that the browser may read the temporary folder; a snap or flatpak may not";
        Ok(require_whole(files, &received, hint)?)
    }

    async fn drop_on(&self, Element { document, id }: &Element, files: &[File]) -> Step<()> {
        carry(document, files).await?;
        self.change(document, Call::drop_files(*id, &InlineFile::list(files, PART_BYTES))).await?;
        self.report(Effect::FilesDropped);
        Ok(())
    }

    /// Clicks what should open a file chooser, and gives the input behind that, unless it only takes drops.
    async fn open_chooser(&self, selector: &Selector) -> Step<Receiver> {
        let channels = self.tab.channels();
        let intercept = |enabled: bool| -> Vec<_> {
            channels
                .iter()
                .map(|channel| channel.send("Page.setInterceptFileChooserDialog", json!({ "enabled": enabled })))
                .collect()
        };
        let _stop_intercepting = Undo(|| drop(intercept(false)));
        // A frame that hangs or has gone opens no chooser anyway.
        let _ = timeout(Duration::from_secs(1), try_join_all(intercept(true))).await;
        let click = &Click::new(Aim::Element(selector.clone()));
        let clicked = self.on_element(selector, |element, tries| async move {
            self.click_element(element.clone(), click, tries).await.map(|()| element)
        });
        let clicked = clicked.await?;

        let no_chooser = no_chooser(selector);
        self.progress.retract();
        self.progress.if_overdue(no_chooser.clone());
        let opened = || self.tab.until(|state| state.recent.chooser.is_some());
        if timeout(DROP_ZONE_AFTER, opened()).await.is_err()
            && !self.tab.shared.lacks(Gap::Layout)
            && matches!(clicked.document.call(Call::takes_drops(clicked.id)).await, Ok(true))
        {
            return Ok(Receiver::DropZone(clicked));
        }
        let _ = timeout(CHOOSER_TIMEOUT - DROP_ZONE_AFTER, opened()).await;
        let chooser = self.tab.update(|state| state.recent.chooser.take()).ok_or(no_chooser)?;
        let document = self.tab.known_document(&chooser.frame).unwrap_or(clicked.document);
        let input = document.resolve(&[chooser.input]).await?.pop().ok_or(Reason::Gone)?;
        Ok(Receiver::Input(document, input))
    }

    /// Writes the files where the browser can read them, each in a folder of its own so that names may repeat.
    async fn stage(&self, files: &[File]) -> std::io::Result<Vec<String>> {
        let mut paths = Vec::new();
        for file in files {
            let folder = tempfile::tempdir_in(&self.tab.shared.link.staging)?;
            let is_plain = Path::new(&file.name).file_name().is_some_and(|name| name == file.name.as_str());
            let path = folder.path().join(if is_plain { file.name.clone() } else { file.safe_name() });
            tokio::fs::write(&path, &file.bytes).await?;
            lock(&self.tab.shared.uploads).push(folder);
            paths.push(path.to_string_lossy().into_owned());
        }
        Ok(paths)
    }
}

/// Sends the files' bytes ahead, in parts that any service's socket takes.
async fn carry(document: &Document, files: &[File]) -> Step<()> {
    let parts: Vec<_> = files
        .iter()
        .enumerate()
        .flat_map(|(file, File { bytes, .. })| {
            bytes.chunks(PART_BYTES).enumerate().map(move |(index, part)| (file, index, part))
        })
        .collect();
    for batch in parts.chunks(PARTS_UNDER_WAY) {
        let send =
            |&(file, index, part): &(_, _, &[u8])| document.call(Call::add_part(file, index, &part.to_vec().into()));
        try_join_all(batch.iter().map(send)).await?;
    }
    Ok(())
}
