//! Finding the server's finished downloads, and fetching them.

use std::collections::{HashMap, HashSet};

use tabyard_core::action::MAX_FILE_BYTES;
use tabyard_core::internal::lock;
use tabyard_core::policy::Route;
use tabyard_core::{Error, ErrorCode, TabId};
use tabyard_engine::{Attempt, Download, DownloadStage, Fault, TabEvent};

use super::Session;
use crate::api::ListedDownload;
use crate::tab::CamofoxTab;

/// The server sends a download only along with all smaller ones, so past this much they are erased.
const MOST_BYTES_KEPT: u64 = 16 << 20;

#[derive(Default)]
pub(super) struct KnownDownloads {
    seen: HashSet<String>,
    /// The server's tab that holds each download which is still needed.
    holders: HashMap<String, TabId>,
}

impl Session {
    /// Asks every tab what it has downloaded, and reports what is new to `acting`.
    pub(crate) async fn poll_downloads(&self, acting: &CamofoxTab) -> Attempt<()> {
        for tab in self.open_tabs() {
            let listed = match self.api.downloads(&tab.remote.id).await {
                Err(Fault::Detached) => continue,
                listed => listed?,
            };
            for download in listed {
                if lock(&self.downloads).seen.insert(download.id.clone()) {
                    lock(&self.downloads).holders.insert(download.id.clone(), tab.remote.id.clone());
                    acting.state.apply(TabEvent::DownloadBegan(ended(download)));
                }
            }
        }
        Ok(())
    }

    pub(crate) async fn fetch_download(&self, download: &Download) -> Attempt<Vec<u8>> {
        let fetched = match self.fetch_up_to(download).await {
            Err(Fault::Detached) => Vec::new(),
            fetched => fetched?,
        };
        let found = fetched.into_iter().find(|each| each.id == download.id);
        let Some(ListedDownload { url, data_base64: Some(bytes), .. }) = found else {
            let message = "The Camofox server no longer has the download";
            return Err(Error::new(ErrorCode::NotFound, message, "Start it again").into());
        };
        self.engine.policy.check_reached(&url, Route::Auto).await?;
        Ok(bytes.to_vec())
    }

    pub(crate) fn release_download(&self, download: &Download) {
        lock(&self.downloads).holders.remove(&download.id);
    }

    async fn fetch_up_to(&self, download: &Download) -> Attempt<Vec<ListedDownload>> {
        let tab = lock(&self.downloads).holders.get(&download.id).cloned().ok_or(Fault::Detached)?;
        let is_last = lock(&self.downloads).holders.values().filter(|holder| **holder == tab).count() == 1;
        // Erasing takes all of a tab's downloads, even one that ends meanwhile, so it is done seldom.
        let held = self.api.downloads(&tab).await?.iter().filter_map(|each| each.bytes).fold(0, u64::saturating_add);
        self.api.fetch_downloads(&tab, download.size, is_last && held > MOST_BYTES_KEPT).await
    }
}

fn ended(ListedDownload { id, suggested_filename: name, bytes, failure, .. }: ListedDownload) -> Download {
    let size = bytes.unwrap_or_default();
    let stage = match failure {
        Some(_) => DownloadStage::Failed,
        None if size > MAX_FILE_BYTES => DownloadStage::TooLarge,
        None => DownloadStage::Completed,
    };
    Download { id, name, size, stage, failure, ..Download::default() }
}
