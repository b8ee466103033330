//! Uploading.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use serde_json::json;
use tabyard_core::action::{Aim, Click, File, Upload};
use tabyard_core::{Error, ErrorCode, Selector};
use tabyard_page::{Call, InlineFile, Reason};
use tokio::time::timeout;

use super::Turn;
use super::download::{PART_BYTES, PARTS_UNDER_WAY};
use super::retry::Subject;
use crate::document::Document;
use crate::fault::{Fault, Step};
use crate::remote::Remote;
use crate::{Disk, Undo, lock};

/// A browser lets a page open a chooser only within five seconds of a click.
const CHOOSER_TIMEOUT: Duration = Duration::from_secs(5);

impl Turn {
    pub(super) async fn upload(&self, Upload { selector, files, .. }: &Upload) -> Step<()> {
        let direct = self.on_element(selector, |element, _| async move {
            Ok(element.document.node(Call::file_input_of(element.id)).await?.map(|input| (element.document, input)))
        });
        let (document, input) = match direct.await? {
            Some(found) => found,
            None => self.open_chooser(selector).await?,
        };
        let input = [input];
        self.retry(Subject::Element(selector), |_| document.call_with(Call::expect_files(files.len()), &input)).await?;

        if matches!(self.tab.shared.link.traits.disk, Disk::Shared) {
            let paths = self.stage(files).await.map_err(|error| Fault::disk("stage the upload", &error))?;
            self.deliver();
            document.channel.send("DOM.setFileInputFiles", json!({ "objectId": input[0].id, "files": paths })).await?;
        } else {
            carry(&document, files).await.map_err(|fault| Subject::Element(selector).explain(fault))?;
            self.deliver();
            self.verify(&document, Call::assign_files(&files.iter().map(inline).collect::<Vec<_>>())).await?;
        }
        let sent: Vec<_> = files.iter().map(|file| file.bytes.len() as u64).collect();
        match self.verify(&document, Call::received_sizes()).await? {
            Some(received) if received != sent => Err(Error::new(
                ErrorCode::ProviderError,
                format!("Files of {sent:?} bytes were sent, but the page has {received:?}"),
                "Check that the browser may read the temporary folder; a snap or flatpak may not",
            )
            .into()),
            _ => Ok(()),
        }
    }

    /// Clicks what should open a file chooser, and gives the input behind that.
    async fn open_chooser(&self, selector: &Selector) -> Step<(Arc<Document>, Remote)> {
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
            self.click_element(element.clone(), click, tries).await.map(|()| element.document)
        });
        let clicked = clicked.await?;

        let no_chooser = Error::new(
            ErrorCode::NotActionable,
            format!("`{selector}` was clicked, but is no file input and opened no file chooser"),
            "Name the file input, as in `input[type=file]`, or the button that opens its chooser",
        );
        self.retract();
        self.if_overdue(no_chooser.clone());
        let _ = timeout(CHOOSER_TIMEOUT, self.tab.until(|state| state.recent.chooser.is_some())).await;
        let chooser = self.tab.update(|state| state.recent.chooser.take()).ok_or(no_chooser)?;
        let document = self.tab.known_document(&chooser.frame).unwrap_or(clicked);
        let input = document.resolve(&[chooser.input]).await?.pop().ok_or(Reason::Gone)?;
        Ok((document, input))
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

/// A file that a script makes gets no type from its name, and pages check the common ones.
fn inline(file: &File) -> InlineFile {
    let extension = file.name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default();
    let media_type = match extension.as_str() {
        "jpg" | "jpeg" => "image/jpeg".to_owned(),
        "svg" => "image/svg+xml".to_owned(),
        "txt" => "text/plain".to_owned(),
        "png" | "gif" | "webp" | "avif" => format!("image/{extension}"),
        "csv" | "html" | "css" | "xml" => format!("text/{extension}"),
        "pdf" | "json" | "zip" => format!("application/{extension}"),
        "mp4" | "webm" => format!("video/{extension}"),
        _ => String::new(),
    };
    InlineFile { name: file.name.clone(), media_type, parts: file.bytes.len().div_ceil(PART_BYTES) }
}
