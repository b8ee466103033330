//! Downloads, from the moment they begin until a caller takes the file.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tabyard_core::action::{File, MAX_FILE_BYTES};
use tabyard_core::{Effect, Error, ErrorCode};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use super::media_types::MediaTypes;
use super::{Session, Shared};
use crate::diversion::Diverted;
use crate::fault::Step;
use crate::tab::{Navigation, Tenure};
use crate::{Disk, Jar, lock};

/// Beyond this many unclaimed downloads, the oldest is deleted, as long as pages start them unprompted.
const MAX_UNPROMPTED: usize = 20;
/// The same once the caller has started or asked for one, since a click may start a whole series.
const MAX_UNCLAIMED: usize = 500;
const MAX_UNCLAIMED_BYTES: u64 = 20 * MAX_FILE_BYTES;
/// How much of them a sleeping session keeps in memory.
const MAX_KEPT_BYTES: u64 = 2 * MAX_FILE_BYTES;
/// Blink drops a frame's download, without a word, if this many began within the second before it.
const BURST_SIZE: usize = 10;
const BURST_TIME: Duration = Duration::from_millis(1050);
/// Beyond this many names in a store, a download cannot be told from its namesakes, and counts as failed.
const MAX_STORED_NAMES: usize = 10_000;

#[derive(Default)]
pub(crate) struct Downloads(watch::Sender<Ledger>);

#[derive(Default)]
struct Ledger {
    begun: u64,
    unclaimed: VecDeque<Entry>,
    /// How many of each name have completed, where a store knows them by name alone.
    completed: HashMap<String, usize>,
    /// Whether the caller has started or asked for a download.
    is_prompted: bool,
    /// When the last [`BURST_SIZE`] began, newest first.
    latest_starts: VecDeque<Instant>,
    media_types: MediaTypes,
    /// The unclaimed files of earlier browsers, each with its number, oldest first.
    kept: BTreeMap<u64, File>,
    /// Whether an unclaimed one has ended with its browser.
    has_lost_one: bool,
}

impl Ledger {
    /// Takes out the oldest unclaimed downloads until the rest are within the limits.
    fn take_excess(&mut self) -> Vec<Entry> {
        let most = if self.is_prompted { MAX_UNCLAIMED } else { MAX_UNPROMPTED };
        let totals = self.unclaimed.iter().rev().take(most).scan(0, |total, entry| {
            *total += entry.size.min(MAX_FILE_BYTES);
            Some(*total)
        });
        let excess = self.unclaimed.len() - totals.take_while(|total| *total <= MAX_UNCLAIMED_BYTES).count();
        self.unclaimed.drain(..excess).collect()
    }
}

#[derive(Clone)]
struct Entry {
    number: u64,
    /// The browser's id for it, which is also its file's name.
    guid: String,
    name: String,
    media_type: Option<String>,
    stage: Stage,
    size: u64,
    /// Where the browser says that it put the file.
    path: Option<String>,
    earlier_namesakes: usize,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Stage {
    InProgress,
    Completed,
    Canceled,
    #[serde(skip)]
    TooLarge,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Begun {
    frame_id: String,
    pub(crate) guid: String,
    pub(crate) suggested_filename: String,
    #[serde(default)]
    url: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Progressed {
    pub(crate) guid: String,
    total_bytes: f64,
    received_bytes: f64,
    pub(crate) state: Stage,
    file_path: Option<String>,
}

/// A download that has ended. Unless it is [settled](Self::settle), it can be claimed again.
pub(crate) struct Finished<'a> {
    shared: &'a Shared,
    entry: Entry,
    is_settled: bool,
}

impl Finished<'_> {
    pub(crate) fn name(&self) -> &str {
        &self.entry.name
    }

    pub(crate) fn media_type(&self) -> Option<String> {
        self.entry.media_type.clone()
    }

    /// The size that the browser counted, or why there is no file.
    pub(crate) fn size(&self) -> Result<u64, Error> {
        let (code, message, hint) = match self.entry.stage {
            Stage::Completed => return Ok(self.entry.size),
            Stage::TooLarge => (
                ErrorCode::QuotaExceeded,
                "The download is larger than 100 MiB and was cancelled",
                "Fetch it another way",
            ),
            Stage::Canceled | Stage::InProgress => (
                ErrorCode::NavigationFailed,
                "The download broke off, its server refused it, or the browser's disk is full",
                "Start it again",
            ),
        };
        Err(Error::new(code, message, hint).with_page_text(self.name()))
    }

    pub(crate) fn earlier_namesakes(&self) -> usize {
        self.entry.earlier_namesakes
    }

    /// Where it is if the browser's disk is ours. Nothing that the browser says can change this.
    pub(crate) fn our_path(&self) -> PathBuf {
        self.shared.path_of(&self.entry)
    }

    pub(crate) fn browsers_path(&self) -> String {
        self.entry.path.clone().unwrap_or_else(|| format!("{}/{}", self.shared.download_folder(), self.entry.guid))
    }

    /// Holds the file for a later browser of the session, if there is room.
    pub(crate) fn keep(self, file: File) {
        self.shared.memory.downloads.0.send_modify(|ledger| {
            let size: usize = ledger.kept.values().chain([&file]).map(|file| file.bytes.len()).sum();
            if size as u64 <= MAX_KEPT_BYTES {
                ledger.kept.insert(self.entry.number, file);
            } else {
                ledger.has_lost_one = true;
            }
        });
        self.settle();
    }

    pub(crate) fn settle(mut self) {
        self.is_settled = true;
    }
}

impl Drop for Finished<'_> {
    fn drop(&mut self) {
        if self.is_settled {
            return self.shared.discard(&self.entry);
        }
        self.shared.memory.downloads.0.send_modify(|ledger| {
            let at = ledger.unclaimed.partition_point(|entry| entry.number < self.entry.number);
            ledger.unclaimed.insert(at, self.entry.clone());
        });
    }
}

impl Downloads {
    pub(super) fn take_loss(&self) -> bool {
        let mut has_lost_one = false;
        self.0.send_modify(|ledger| has_lost_one = std::mem::take(&mut ledger.has_lost_one));
        has_lost_one
    }
    /// A new connection hears nothing of the downloads that began under the last.
    pub(super) fn write_off_unfinished(&self) {
        self.0.send_modify(|ledger| {
            let unfinished = ledger.unclaimed.iter_mut().filter(|entry| entry.stage == Stage::InProgress);
            unfinished.for_each(|entry| entry.stage = Stage::Canceled);
        });
    }
}

impl Session {
    pub(super) fn on_download_begun(&self, begun: Begun) -> Option<()> {
        let tab = self.tab_of_frame(&begun.frame_id)?;
        if !crate::is_plain_id(&begun.guid) || tab.leaves_downloads_to_owner() {
            return None;
        }
        lock(&self.shared.link.downloads).insert(begun.guid.clone());
        // A tab that was opened only for a download closes again, so its opener is told.
        let opener = tab.opener.as_ref().filter(|_| tab.read(|state| state.loaded.loader.is_empty()));
        let tab = opener.and_then(|opener| self.own_tab(opener)).unwrap_or(tab);
        let follows_input = tab.read(|state| state.recent.is_input);
        self.shared.memory.downloads.0.send_modify(|ledger| {
            ledger.begun += 1;
            ledger.is_prompted |= follows_input;
            ledger.latest_starts.truncate(BURST_SIZE - 1);
            ledger.latest_starts.push_front(Instant::now());
            let name = begun.suggested_filename.clone();
            ledger.unclaimed.push_back(Entry {
                number: ledger.begun,
                guid: begun.guid,
                name,
                media_type: ledger.media_types.of(&begun.url),
                stage: Stage::InProgress,
                size: 0,
                path: None,
                earlier_namesakes: 0,
            });
            ledger.take_excess().iter().for_each(|entry| self.shared.discard(entry));
        });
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
    pub(super) async fn direct_downloads(&self) -> Step<()> {
        // Where it may, the browser names each file by its id, so that a page chooses no path.
        let naming = if self.has_store() { "allow" } else { "allowAndName" };
        let mut behaviour =
            json!({ "behavior": naming, "downloadPath": self.download_folder(), "eventsEnabled": true });
        if self.link.has_peer_as_warden() {
            let tabs = self.link.sessions().into_iter().flat_map(|session| session.own_tabs());
            let in_use = tabs.filter(|tab| tab.tenure == Tenure::Adopted && !tab.is_left_to_person());
            behaviour["adoptedTargets"] = in_use.map(|tab| json!(tab.id)).collect();
        }
        self.link.browser.send("Browser.setDownloadBehavior", self.in_context(behaviour)).await
    }

    fn has_store(&self) -> bool {
        matches!(self.link.traits.disk, Disk::Stored(_))
    }

    fn download_folder(&self) -> String {
        match &self.link.traits.disk {
            Disk::Shared | Disk::Unknown => self.link.staging.to_string_lossy().into_owned(),
            Disk::Remote(folder) => folder.clone(),
            Disk::Stored(store) => store.folder().to_owned(),
        }
    }

    pub(super) fn on_download_progress(&self, update: &Progressed) -> Option<()> {
        let mut found = None;
        self.memory.downloads.0.send_if_modified(|ledger| {
            let running = |entry: &&mut Entry| entry.guid == update.guid && entry.stage == Stage::InProgress;
            let Some(entry) = ledger.unclaimed.iter_mut().find(running) else { return false };
            (entry.stage, entry.size, entry.path) =
                (update.state, update.received_bytes as u64, update.file_path.clone());
            if entry.stage == Stage::Completed && ledger.completed.len() >= MAX_STORED_NAMES {
                entry.stage = Stage::Canceled;
            } else if entry.stage == Stage::Completed && self.has_store() {
                let count = ledger.completed.entry(entry.name.clone()).or_default();
                (entry.earlier_namesakes, *count) = (*count, *count + 1);
            }
            if update.total_bytes.max(update.received_bytes) > MAX_FILE_BYTES as f64 {
                self.discard(entry);
                entry.stage = Stage::TooLarge;
            }
            ledger.take_excess().iter().for_each(|entry| self.discard(entry));
            found = Some(());
            true
        });
        found
    }

    pub(crate) fn note_media_type(&self, url: &str, media_type: Option<&str>) {
        self.memory.downloads.0.send_modify(|ledger| ledger.media_types.record(url, media_type));
    }

    /// Notes that the caller asks for a download.
    pub(crate) fn expect_download(&self) {
        self.memory.downloads.0.send_modify(|ledger| ledger.is_prompted = true);
    }

    /// Resolves once Blink would let another download begin. The page library holds back those of a burst too, but
    /// cannot see them in a document whose origin is opaque.
    pub(crate) async fn end_of_burst(&self) {
        let first = self.memory.downloads.0.borrow().latest_starts.get(BURST_SIZE - 1).copied();
        if let Some(first) = first {
            sleep_until(first + BURST_TIME).await;
        }
    }

    /// How many downloads have begun so far.
    pub(crate) fn downloads_begun(&self) -> u64 {
        self.memory.downloads.0.borrow().begun
    }

    /// Resolves once more than `count` have begun.
    pub(crate) async fn download_after(&self, count: u64) {
        let _ = self.memory.downloads.0.subscribe().wait_for(|ledger| ledger.begun > count).await;
    }

    /// Whether an unclaimed download that began after the first `count` is still arriving.
    pub(crate) fn is_downloading(&self, count: u64) -> bool {
        self.memory
            .downloads
            .0
            .borrow()
            .unclaimed
            .iter()
            .any(|entry| entry.number > count && entry.stage == Stage::InProgress)
    }

    pub(crate) fn has_unclaimed_download(&self) -> bool {
        !self.memory.downloads.0.borrow().unclaimed.is_empty()
    }

    /// The latest file that an earlier browser has downloaded.
    pub(crate) fn take_kept_download(&self) -> Option<File> {
        let mut latest = None;
        self.memory.downloads.0.send_modify(|ledger| latest = ledger.kept.pop_last());
        latest.map(|(_, file)| file)
    }

    /// Waits for the latest unclaimed download that began after the first `count` to end.
    pub(crate) async fn claim_download(&self, count: u64) -> Finished<'_> {
        let is_ready = |ledger: &Ledger| {
            ledger.unclaimed.back().is_some_and(|entry| entry.number > count && entry.stage != Stage::InProgress)
        };
        let mut claimed = None;
        loop {
            let _ = self.memory.downloads.0.subscribe().wait_for(is_ready).await;
            self.memory
                .downloads
                .0
                .send_modify(|ledger| claimed = is_ready(ledger).then(|| ledger.unclaimed.pop_back()).flatten());
            if let Some(entry) = claimed.take() {
                return Finished { shared: self, entry, is_settled: false };
            }
        }
    }

    /// In a person's profile, takes over downloads until the guard and all like it are dropped.
    pub(crate) async fn divert_downloads(&self) -> Step<Option<Arc<Diverted>>> {
        if self.link.traits.jar != Jar::Borrowed {
            return Ok(None);
        }
        let guard = self.link.take_turn_at_downloads().await?;
        self.direct_downloads().await?;
        Ok(Some(guard))
    }

    pub(super) fn discard_downloads(&self) {
        self.memory.downloads.0.send_modify(|ledger| {
            ledger.has_lost_one |= !ledger.unclaimed.is_empty();
            ledger.unclaimed.drain(..).for_each(|entry| self.discard(&entry));
        });
    }

    fn discard(&self, entry: &Entry) {
        if entry.stage == Stage::InProgress {
            self.cancel_download(&entry.guid);
        }
        lock(&self.link.downloads).remove(&entry.guid);
        let _ = std::fs::remove_file(self.path_of(entry));
    }

    pub(crate) fn cancel_download(&self, guid: &str) {
        self.link.browser.post("Browser.cancelDownload", self.in_context(json!({ "guid": guid })));
    }

    fn path_of(&self, entry: &Entry) -> PathBuf {
        self.link.staging.join(&entry.guid)
    }
}
