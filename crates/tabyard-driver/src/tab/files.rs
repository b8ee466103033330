//! Files on their way to a page's input, and from wherever the browser has put a download.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use futures_util::future::try_join_all;
use serde_json::{Value, json};
use tabyard_core::action::File;
use tabyard_core::internal::lock;
use tabyard_engine::{Attempt, DocumentId, Download};
use tabyard_page::{Call, Reason};
use tokio::time::{sleep, timeout};

use super::CdpTab;
use crate::{Disk, disk_failure};

/// A file travels in parts, since some browsers and services take no message above a mebibyte.
pub(super) const PART_BYTES: usize = 512 << 10;
const PARTS_UNDER_WAY: usize = 8;
/// A frame that takes longer hangs, and opens no chooser anyway.
const INTERCEPTION_PATIENCE: Duration = Duration::from_secs(1);
/// The pause before a download is read again in the tab's next document.
const REREAD_PAUSE: Duration = Duration::from_millis(20);

impl CdpTab {
    pub(super) async fn start_intercepting_choosers(&self) {
        self.details.send_modify(|details| details.chooser = None);
        let _ = timeout(INTERCEPTION_PATIENCE, self.set_chooser_interception(true)).await;
    }

    /// The commands are sent at once.
    pub(super) fn set_chooser_interception(&self, is_on: bool) -> impl Future + use<> {
        let params = json!({ "enabled": is_on });
        let sent =
            self.channels().into_iter().map(|each| each.send("Page.setInterceptFileChooserDialog", params.clone()));
        try_join_all(sent.collect::<Vec<_>>())
    }

    pub(super) async fn note_chooser_input(&self, clicked_in: DocumentId) -> Attempt<DocumentId> {
        let mut details = self.details.subscribe();
        let opened = details.wait_for(|details| details.chooser.is_some()).await.ok().and_then(|it| it.chooser.clone());
        let (frame, input) = opened.ok_or(Reason::Gone)?;
        let realm = self.known_realm(&frame).map_or_else(|| self.realm(clicked_in), Ok)?;
        realm.call(Call::note_file_input(), &realm.resolve(&[input]).await?).await.map(|()| realm.id)
    }

    pub(super) async fn give_files_by_path(&self, document: DocumentId, files: &[File]) -> Attempt<bool> {
        if !matches!(self.shared.link.traits.disk, Disk::Shared) {
            return Ok(false);
        }
        let paths = self.stage(files).await.map_err(|error| disk_failure("stage the upload", &error))?;
        let realm = self.realm(document)?;
        let input = realm.node(Call::file_input()).await?;
        realm.channel.send("DOM.setFileInputFiles", json!({ "objectId": input.id, "files": paths })).await?;
        Ok(true)
    }

    /// Writes the files where the browser can read them, each in a folder of its own so that names may repeat.
    async fn stage(&self, files: &[File]) -> io::Result<Vec<String>> {
        let mut paths = Vec::new();
        for file in files {
            let folder = tempfile::tempdir_in(&self.shared.link.staging)?;
            let is_plain = Path::new(&file.name).file_name().is_some_and(|name| name == file.name.as_str());
            let path = folder.path().join(if is_plain { file.name.clone() } else { file.safe_name() });
            tokio::fs::write(&path, &file.bytes).await?;
            lock(&self.shared.uploads).push(folder);
            paths.push(path.to_string_lossy().into_owned());
        }
        Ok(paths)
    }

    pub(super) async fn collect(&self, download: &Download) -> Attempt<Vec<u8>> {
        match &self.shared.link.traits.disk {
            Disk::Stored(store) => return Ok(store.fetch(&download.name, download.earlier_namesakes).await?),
            Disk::Remote(_) => {}
            Disk::Shared | Disk::Unknown => match tokio::fs::read(self.shared.our_path_of(download)).await {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                read => return Ok(read.map_err(|error| disk_failure("read the download", &error))?),
            },
        }
        loop {
            match self.read_through_browser(download).await {
                Err(fault) if fault.is_gone() => sleep(REREAD_PAUSE).await,
                read => return read,
            }
        }
    }

    /// A file input is the protocol's only way to the browser's disk. Ours is in no document, and in a world that the
    /// page cannot see.
    async fn read_through_browser(&self, download: &Download) -> Attempt<Vec<u8>> {
        let (realm, starts) = (self.top_realm(), Vec::from_iter((0..download.size).step_by(PART_BYTES)));
        let input = [realm.node(Call::new_file_input()).await?];
        let file = json!({ "objectId": input[0].id, "files": [self.shared.browsers_path_of(download)] });
        realm.ask::<Value>("DOM.setFileInputFiles", file).await?;
        let mut bytes = Vec::new();
        for batch in starts.chunks(PARTS_UNDER_WAY) {
            let ask = |start: &u64| realm.call(Call::read_part(*start, PART_BYTES), &input);
            bytes.extend(try_join_all(batch.iter().map(ask)).await?.iter().flat_map(|part| part.iter()));
        }
        Ok(bytes)
    }
}
