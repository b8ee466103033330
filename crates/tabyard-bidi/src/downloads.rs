//! Downloads, of which BiDi tells only the beginning and the end.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures_util::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use tabyard_core::Error;
use tabyard_core::action::MAX_FILE_BYTES;
use tabyard_core::internal::lock;
use tabyard_engine::{Attempt, Download, DownloadStage, SessionContext, TabEvent};
use tabyard_page::Call;
use tokio::time::sleep;

use crate::connection::Link;
use crate::realm::Realm;
use crate::tab::{BidiTab, PART_BYTES};

const SIZE_CHECK_PAUSE: Duration = Duration::from_millis(250);

/// A browser's downloads that have yet to end, oldest first.
#[derive(Default)]
pub(crate) struct Arriving {
    downloads: Mutex<Vec<Entry>>,
    count: AtomicU64,
}

struct Entry {
    id: String,
    /// No event has an id for the download itself.
    source: Source,
    name: String,
    /// Firefox calls a download complete that has ended short of this.
    declared_size: Option<u64>,
    session: Arc<SessionContext>,
    tab: Weak<BidiTab>,
}

#[derive(PartialEq, Deserialize)]
pub(crate) struct Source {
    pub(crate) navigation: Option<String>,
    url: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Begun {
    #[serde(flatten)]
    pub(crate) source: Source,
    suggested_filename: String,
}

#[derive(Deserialize)]
pub(crate) struct Ended {
    #[serde(flatten)]
    source: Source,
    /// Absent if it has failed.
    filepath: Option<String>,
}

impl Link {
    pub(crate) fn on_download_begun(
        self: &Arc<Self>,
        tab: Arc<BidiTab>,
        Begun { source, suggested_filename: name }: Begun,
        declared_size: Option<u64>,
    ) {
        let id = self.arriving.count.fetch_add(1, Ordering::Relaxed).to_string();
        let media_type = lock(&tab.shared.media_types).of(&source.url);
        tab.state.apply(TabEvent::DownloadBegan(Download {
            id: id.clone(),
            name: name.clone(),
            media_type,
            ..Download::default()
        }));
        if declared_size > Some(MAX_FILE_BYTES) {
            tab.shared.memory().downloads.update(&id, |download| download.stage = DownloadStage::TooLarge);
        }
        let mut downloads = lock(&self.arriving.downloads);
        if downloads.is_empty() && self.traits.remote_folder.is_none() {
            tokio::spawn(keep_sizes_bounded(Arc::downgrade(self)));
        }
        downloads.push(Entry {
            id,
            source,
            name,
            declared_size,
            session: tab.shared.engine.clone(),
            tab: Arc::downgrade(&tab),
        });
    }

    pub(crate) fn on_download_ended(self: Arc<Self>, Ended { source, filepath }: Ended) -> Option<()> {
        let Entry { id, declared_size, session, tab, .. } = {
            let mut downloads = lock(&self.arriving.downloads);
            let at = downloads.iter().position(|entry| entry.source == source)?;
            downloads.remove(at)
        };
        let is_whole = move |(_, size): &(String, u64)| Some(*size) >= declared_size;
        match filepath {
            None => self.conclude(&session, &id, None),
            Some(path) if self.traits.remote_folder.is_none() => {
                self.conclude(&session, &id, self.set_aside(&path, &id).filter(is_whole))
            }
            Some(path) => drop(tokio::spawn(async move {
                let size = async { tab.upgrade()?.top_realm().size_of(&path).await.ok() }.await;
                self.conclude(&session, &id, size.map(|size| (path, size)).filter(is_whole));
            })),
        }
        Some(())
    }

    /// Frees a file's name, or the next download of that name would get another. Gives its new path and its size.
    fn set_aside(&self, path: &str, id: &str) -> Option<(String, u64)> {
        let (folder, kept) = (Path::new(&self.download_folder), self.kept_path(id));
        fs::create_dir_all(kept.parent()?).ok()?;
        // The browser is a peer like any other, and gets to name no file outside the folder.
        fs::rename(folder.join(Path::new(path).file_name()?), &kept).ok()?;
        Some((kept.to_str()?.to_owned(), kept.metadata().ok()?.len()))
    }

    /// Firefox gives no download a name that begins with a dot.
    fn kept_path(&self, id: &str) -> PathBuf {
        Path::new(&self.download_folder).join(".done").join(id)
    }

    fn conclude(&self, session: &SessionContext, id: &str, file: Option<(String, u64)>) {
        let has_failed = file.is_none();
        let excess = session.memory.downloads.update(id, |download| {
            download.stage = match file {
                None => DownloadStage::Failed,
                Some((_, size)) if size > MAX_FILE_BYTES => DownloadStage::TooLarge,
                Some(_) => DownloadStage::Completed,
            };
            (download.place, download.size) = file.map_or((None, 0), |(path, size)| (Some(path), size));
        });
        if has_failed || excess.is_none() {
            self.discard(id);
        }
        excess.iter().flatten().for_each(|download| self.discard(&download.id));
    }

    /// A file on another machine goes with its browser.
    pub(crate) fn discard(&self, id: &str) {
        if self.traits.remote_folder.is_none() {
            let _ = fs::remove_file(self.kept_path(id));
        }
    }
}

/// No command cancels a download, so one that has grown too large is failed, and emptied again and again until it ends.
async fn keep_sizes_bounded(link: Weak<Link>) -> Option<()> {
    loop {
        sleep(SIZE_CHECK_PAUSE).await;
        let link = link.upgrade()?;
        let downloads = lock(&link.arriving.downloads);
        downloads.first()?;
        let files = fs::read_dir(&link.download_folder).ok()?.flatten();
        for file in files.filter(|file| file.metadata().is_ok_and(|it| it.is_file() && it.len() > MAX_FILE_BYTES)) {
            let name = file.file_name().to_string_lossy().into_owned();
            for entry in downloads.iter().filter(|entry| is_partial_file_of(&name, &entry.name)) {
                entry.session.memory.downloads.update(&entry.id, |download| download.stage = DownloadStage::TooLarge);
                let _ = File::options().write(true).truncate(true).open(file.path());
            }
        }
    }
}

/// Firefox writes `a.tar.gz` to such a file as `a.Xy12ab34.tar.gz.part`.
fn is_partial_file_of(file: &str, download: &str) -> bool {
    let mut parts = Vec::from_iter(file.split('.'));
    parts.pop_if(|last| *last == "part").is_some()
        && parts.len() > 1
        && [&parts[..1], &parts[2..]].concat().join(".") == download
}

impl BidiTab {
    pub(crate) async fn collect(&self, download: &Download) -> Attempt<Vec<u8>> {
        let link = &self.shared.link;
        if link.traits.remote_folder.is_none() {
            let read = tokio::fs::read(link.kept_path(&download.id)).await;
            return Ok(read.map_err(|error| Error::disk("read the download", "the temporary folder", &error))?);
        }
        let realm = self.top_realm();
        let input = [realm.input_with(download.place.as_deref().unwrap_or_default()).await?];
        let parts =
            (0..download.size).step_by(PART_BYTES).map(|start| realm.call(Call::read_part(start, PART_BYTES), &input));
        Ok(try_join_all(parts.collect::<Vec<_>>()).await?.iter().flat_map(|part| part.iter().copied()).collect())
    }
}

impl Realm {
    /// A file input is the protocol's only way to the browser's disk. Ours is in no document, and the page cannot see it.
    async fn input_with(&self, path: &str) -> Attempt<Value> {
        let input = self.node(Call::new_file_input()).await?;
        self.client()
            .send("input.setFiles", json!({ "context": self.context, "element": input, "files": [path] }))
            .await?;
        Ok(input)
    }

    async fn size_of(&self, path: &str) -> Attempt<u64> {
        let size = self.in_sandbox("(input) => input.files[0].size", vec![self.input_with(path).await?]).await?;
        Ok(size.value.as_u64().unwrap_or_default())
    }
}
