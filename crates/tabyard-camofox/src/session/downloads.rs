//! Which of the server's finished downloads have been told of, and which handed over.

use std::collections::HashSet;

use tabyard_core::action::{File, MAX_FILE_BYTES};
use tabyard_core::policy::Route;
use tabyard_core::{Error, ErrorCode, TabId};

use super::Session;
use crate::api::Download;
use crate::fault::{Fault, Step};
use crate::lock;

/// The server sends a download only along with all smaller ones, so past this much they are erased.
const MOST_BYTES_KEPT: u64 = 16 << 20;

#[derive(Default)]
pub(super) struct Ledger {
    seen: HashSet<String>,
    /// Each with the server's tab that holds it, oldest first.
    unclaimed: Vec<(TabId, Download)>,
    /// The ids of those that no reply has told of.
    unannounced: HashSet<String>,
}

impl Session {
    /// Asks every tab what it has downloaded, and gives the ids of all that are not handed over yet.
    pub(crate) async fn unclaimed_downloads(&self) -> Step<Vec<String>> {
        for tab in self.open_tabs() {
            let listed = match self.api.downloads(&tab.remote).await {
                Err(Fault::TabUnknown) => continue,
                listed => listed?,
            };
            let mut ledger = lock(&self.downloads);
            for download in listed {
                if ledger.seen.insert(download.id.clone()) {
                    ledger.unannounced.insert(download.id.clone());
                    ledger.unclaimed.push((tab.remote.clone(), download));
                }
            }
        }
        Ok(lock(&self.downloads).unclaimed.iter().map(|(_, download)| download.id.clone()).collect())
    }

    /// The names of the downloads since a reply last told of any.
    pub(crate) async fn new_downloads(&self) -> Step<Vec<String>> {
        self.unclaimed_downloads().await?;
        let mut ledger = lock(&self.downloads);
        let unannounced = std::mem::take(&mut ledger.unannounced);
        let new = ledger.unclaimed.iter().filter(|(_, download)| unannounced.contains(&download.id));
        Ok(new.map(|(_, download)| download.suggested_filename.clone()).collect())
    }

    /// Hands a download over. `None` if another call has.
    pub(crate) async fn claim_download(&self, id: &str) -> Step<Option<File>> {
        let (tab, size, is_last) = {
            let ledger = lock(&self.downloads);
            let Some((tab, download)) = ledger.unclaimed.iter().find(|(_, each)| each.id == id) else {
                return Ok(None);
            };
            let is_last = ledger.unclaimed.iter().filter(|(other, _)| other == tab).count() == 1;
            (tab.clone(), download.bytes.unwrap_or_default(), is_last)
        };
        let fetched = match self.fetch(&tab, size, is_last).await {
            Err(Fault::TabUnknown) => Vec::new(),
            fetched => fetched?,
        };
        lock(&self.downloads).unclaimed.retain(|(_, each)| each.id != id);

        let failure = match fetched.into_iter().find(|each| each.id == id) {
            Some(Download { url, suggested_filename, data_base64: Some(bytes), .. }) => {
                self.policy.check_reached(&url, Route::Auto).await?;
                return Ok(Some(File::new(suggested_filename, bytes)));
            }
            Some(Download { failure: Some(failure), .. }) => {
                Error::new(ErrorCode::NavigationFailed, "The download failed", "Start it again").with_page_text(failure)
            }
            _ if size > MAX_FILE_BYTES => {
                let message = format!("The download has {size} bytes, and the most is {MAX_FILE_BYTES}");
                Error::new(ErrorCode::QuotaExceeded, message, "Fetch it another way")
            }
            _ => Error::new(ErrorCode::NotFound, "The Camofox server no longer has the download", "Start it again"),
        };
        Err(failure.into())
    }

    async fn fetch(&self, tab: &TabId, size: u64, is_last: bool) -> Step<Vec<Download>> {
        if size > MAX_FILE_BYTES {
            return Ok(Vec::new());
        }
        // Erasing takes all of a tab's downloads, even one that ends meanwhile, so it is done seldom.
        let held = self.api.downloads(tab).await?.iter().filter_map(|each| each.bytes).fold(0, u64::saturating_add);
        self.api.fetch_downloads(tab, size, is_last && held > MOST_BYTES_KEPT).await
    }
}
