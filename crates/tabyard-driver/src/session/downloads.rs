//! Downloads, from the moment they begin until a caller takes the file.

use std::any::Any;
use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use tabyard_core::action::{File, MAX_FILE_BYTES};
use tabyard_core::{Effect, Error, ErrorCode};
use tokio::sync::watch;

use super::{Session, Shared};
use crate::fault::{Fault, Step};
use crate::tab::Navigation;
use crate::{Jar, Undo, lock};

/// Beyond this many unclaimed downloads, the oldest is deleted.
const MAX_UNCLAIMED: usize = 20;

#[derive(Default)]
pub(crate) struct Downloads(watch::Sender<Ledger>);

#[derive(Default)]
struct Ledger {
    begun: u64,
    unclaimed: VecDeque<Entry>,
}

#[derive(Clone)]
struct Entry {
    number: u64,
    /// The browser's id for it, which is also its file's name.
    guid: String,
    name: String,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Stage {
    InProgress,
    Completed,
    Canceled,
    #[serde(skip)]
    TooLarge,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Begun {
    frame_id: String,
    guid: String,
    suggested_filename: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Progressed {
    guid: String,
    total_bytes: f64,
    received_bytes: f64,
    state: Stage,
}

impl Session {
    pub(super) fn on_download_begun(&self, begun: Begun) -> Option<()> {
        let tab = self.tab_of_frame(&begun.frame_id)?;
        // The id becomes a file name, and an attached browser is a peer like any other.
        if begun.guid.is_empty() || !begun.guid.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
            return None;
        }
        let mut evicted = None;
        self.shared.downloads.0.send_modify(|ledger| {
            ledger.begun += 1;
            let name = begun.suggested_filename.clone();
            ledger.unclaimed.push_back(Entry {
                number: ledger.begun,
                guid: begun.guid,
                name,
                stage: Stage::InProgress,
            });
            evicted = (ledger.unclaimed.len() > MAX_UNCLAIMED).then(|| ledger.unclaimed.pop_front()).flatten();
        });
        evicted.iter().for_each(|entry| self.shared.discard(entry));
        // A tab that was opened only for a download closes again, so its opener is told.
        let opener = tab.opener.as_ref().filter(|_| tab.read(|state| state.loaded.loader.is_empty()));
        let tab = opener.and_then(|opener| self.own_tab(opener)).unwrap_or(tab);
        tab.update(|state| {
            state.report(Effect::DownloadStarted(begun.suggested_filename));
            state.recent.downloading = true;
            if begun.frame_id == tab.id.as_str() && state.navigation == Navigation::Requested {
                state.navigation = Navigation::None;
            }
        });
        Some(())
    }
}

impl Shared {
    /// The browser names each file by its id, so that a page chooses no path.
    pub(super) async fn send_downloads_to_staging(&self) -> Step<()> {
        let folder = self.link.staging.to_string_lossy();
        let behaviour = json!({ "behavior": "allowAndName", "downloadPath": folder, "eventsEnabled": true });
        self.link.browser.send("Browser.setDownloadBehavior", self.in_context(behaviour)).await
    }

    pub(super) fn on_download_progress(&self, update: &Progressed) -> Option<()> {
        let mut found = None;
        self.downloads.0.send_if_modified(|ledger| {
            let running = |entry: &&mut Entry| entry.guid == update.guid && entry.stage == Stage::InProgress;
            let Some(entry) = ledger.unclaimed.iter_mut().find(running) else { return false };
            entry.stage = update.state;
            if update.total_bytes.max(update.received_bytes) > MAX_FILE_BYTES as f64 {
                self.discard(entry);
                entry.stage = Stage::TooLarge;
            }
            found = Some(());
            true
        });
        found
    }

    /// How many downloads have begun so far.
    pub(crate) fn downloads_begun(&self) -> u64 {
        self.downloads.0.borrow().begun
    }

    /// Resolves once more than `count` have begun.
    pub(crate) async fn download_after(&self, count: u64) {
        let _ = self.downloads.0.subscribe().wait_for(|ledger| ledger.begun > count).await;
    }

    /// Whether an unclaimed download that began after the first `count` is still arriving.
    pub(crate) fn is_downloading(&self, count: u64) -> bool {
        self.downloads.0.borrow().unclaimed.iter().any(|entry| entry.number > count && entry.stage == Stage::InProgress)
    }

    /// Waits for the latest unclaimed download that began after the first `count`, and hands it over.
    pub(crate) async fn claim_download(&self, count: u64) -> Step<File> {
        let is_ready = |ledger: &Ledger| {
            ledger.unclaimed.back().is_some_and(|entry| entry.number > count && entry.stage != Stage::InProgress)
        };
        let mut claimed = None;
        let entry = loop {
            let _ = self.downloads.0.subscribe().wait_for(is_ready).await;
            self.downloads
                .0
                .send_modify(|ledger| claimed = is_ready(ledger).then(|| ledger.unclaimed.pop_back()).flatten());
            if let Some(entry) = claimed.take() {
                break entry;
            }
        };
        let _cleanup = Undo(|| self.discard(&entry));
        let failure =
            |code, message: &str, hint| Err(Error::new(code, message, hint).with_page_text(&entry.name).into());
        match entry.stage {
            Stage::TooLarge => failure(
                ErrorCode::QuotaExceeded,
                "The download is larger than 100 MiB and was cancelled",
                "Fetch it another way",
            ),
            Stage::Canceled => failure(ErrorCode::NavigationFailed, "The download broke off", "Start it again"),
            _ => match tokio::fs::read(self.path_of(&entry)).await {
                Ok(bytes) => Ok(File::new(entry.name.clone(), bytes.into())),
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => failure(
                    ErrorCode::Unsupported,
                    "The browser saved the download on a disk that tabyard cannot read",
                    "Use a browser on this machine, outside any container",
                ),
                Err(error) => Err(Fault::disk("read the download", &error)),
            },
        }
    }

    /// In a person's profile, takes over downloads until the guard and all like it are dropped.
    pub(crate) async fn divert_downloads(&self) -> Step<Option<Arc<dyn Any + Send + Sync>>> {
        if self.link.traits.jar != Jar::Borrowed {
            return Ok(None);
        }
        let guard = {
            let mut diversion = lock(&self.link.diversion);
            let browser = self.link.browser.clone();
            let restore = move || browser.post("Browser.setDownloadBehavior", json!({ "behavior": "default" }));
            let guard = diversion.upgrade().unwrap_or_else(|| Arc::new(Undo(restore)));
            *diversion = Arc::downgrade(&guard);
            guard
        };
        self.send_downloads_to_staging().await?;
        Ok(Some(guard))
    }

    pub(super) fn discard_downloads(&self) {
        self.downloads.0.send_modify(|ledger| ledger.unclaimed.drain(..).for_each(|entry| self.discard(&entry)));
    }

    fn discard(&self, entry: &Entry) {
        if entry.stage == Stage::InProgress {
            self.link.browser.post("Browser.cancelDownload", self.in_context(json!({ "guid": entry.guid })));
        }
        let _ = std::fs::remove_file(self.path_of(entry));
    }

    fn path_of(&self, entry: &Entry) -> PathBuf {
        self.link.staging.join(&entry.guid)
    }
}
