//! A session's downloads as the `Browser` domain tells of them, and where their files lie.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tabyard_core::action::MAX_FILE_BYTES;
use tabyard_core::internal::lock;
use tabyard_engine::{Attempt, Download, DownloadStage, MediaTypes, Navigation, TabEvent, TabOwnership};
use tokio::time::{Instant, sleep_until};

use super::{Session, Shared};
use crate::download_redirect::Redirected;
use crate::{Disk, Jar};

/// Blink drops a frame's download, without a word, if this many began within the second before it.
const BURST_SIZE: usize = 10;
const BURST_TIME: Duration = Duration::from_millis(1050);
/// Beyond this many names in a store, a download cannot be told from its namesakes, and counts as failed.
const MAX_STORED_NAMES: usize = 10_000;

#[derive(Default)]
pub(super) struct DownloadNotes {
    /// How many of each name have completed, where a store knows them by name alone.
    completed: HashMap<String, usize>,
    /// When the last [`BURST_SIZE`] began, newest first.
    latest_starts: VecDeque<Instant>,
    media_types: MediaTypes,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Stage {
    InProgress,
    Completed,
    Canceled,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Begun {
    frame_id: String,
    /// The browser's id for it, which is also its file's name.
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

impl Session {
    pub(super) fn on_download_begun(&self, Begun { frame_id, guid, suggested_filename, url }: Begun) -> Option<()> {
        let tab = self.tab_of_frame(&frame_id)?;
        if !crate::is_plain_id(&guid) || tab.leaves_downloads_to_owner() {
            return None;
        }
        lock(&self.shared.link.downloads).insert(guid.clone());
        // A tab that was opened only for a download closes again, so its opener is told.
        let opener = tab.opener.as_ref().filter(|_| tab.state.read(|status| !status.page.is_committed));
        let tab = opener.and_then(|opener| self.own_tab(opener)).unwrap_or(tab);
        let media_type = {
            let mut notes = lock(&self.shared.memory.downloads);
            notes.latest_starts.truncate(BURST_SIZE - 1);
            notes.latest_starts.push_front(Instant::now());
            notes.media_types.of(&url)
        };
        let download = Download { id: guid, name: suggested_filename, media_type, ..Download::default() };
        tab.state.apply(TabEvent::DownloadBegan(download));
        if tab.is_top_frame(&frame_id) && tab.state.read(|status| status.navigation == Navigation::Requested) {
            tab.state.apply(TabEvent::NavigationEnded);
        }
        Some(())
    }
}

impl Shared {
    pub(crate) async fn direct_downloads(&self) -> Attempt<()> {
        // Where it may, the browser names each file by its id, so that a page chooses no path.
        let naming = if self.has_store() { "allow" } else { "allowAndName" };
        let mut behaviour =
            json!({ "behavior": naming, "downloadPath": self.download_folder(), "eventsEnabled": true });
        if self.link.has_peer_as_coordinator() {
            let tabs = self.link.sessions.all().into_iter().flat_map(|session| session.own_tabs());
            let in_use =
                tabs.filter(|tab| tab.state.ownership == TabOwnership::Adopted && !tab.state.is_left_to_person());
            behaviour["adoptedTargets"] = in_use.map(|tab| json!(tab.state.id)).collect();
        }
        self.link.browser.send("Browser.setDownloadBehavior", self.in_context(behaviour)).await
    }

    /// In a person's profile, takes over downloads until the guard and all like it are dropped.
    pub(crate) async fn redirect_downloads(&self) -> Attempt<Option<Arc<Redirected>>> {
        if self.link.traits.jar != Jar::Borrowed {
            return Ok(None);
        }
        let guard = self.link.take_turn_at_downloads().await?;
        self.direct_downloads().await?;
        Ok(Some(guard))
    }

    pub(super) fn on_download_progress(&self, update: &Progressed) -> Option<()> {
        let excess = self.memory.engine.downloads.update(&update.guid, |download| {
            (download.size, download.place) = (update.received_bytes as u64, update.file_path.clone());
            download.stage = match update.state {
                Stage::InProgress => DownloadStage::InProgress,
                Stage::Completed if !self.has_store() || self.count_namesakes(download) => DownloadStage::Completed,
                Stage::Completed | Stage::Canceled => DownloadStage::Failed,
            };
            if update.total_bytes.max(update.received_bytes) > MAX_FILE_BYTES as f64 {
                self.discard(download);
                download.stage = DownloadStage::TooLarge;
            }
        })?;
        excess.iter().for_each(|download| self.discard(download));
        Some(())
    }

    /// Says whether there was room to count this download.
    fn count_namesakes(&self, download: &mut Download) -> bool {
        let completed = &mut lock(&self.memory.downloads).completed;
        let has_room = completed.len() < MAX_STORED_NAMES;
        if has_room {
            let count = completed.entry(download.name.clone()).or_default();
            (download.earlier_namesakes, *count) = (*count, *count + 1);
        }
        has_room
    }

    pub(crate) fn note_media_type(&self, url: &str, media_type: Option<&str>) {
        lock(&self.memory.downloads).media_types.record(url, media_type);
    }

    /// Resolves once Blink would let another download begin. The page library holds back those of a burst too, but
    /// cannot see them in a document whose origin is opaque.
    pub(crate) async fn end_of_burst(&self) {
        let first = lock(&self.memory.downloads).latest_starts.get(BURST_SIZE - 1).copied();
        if let Some(first) = first {
            sleep_until(first + BURST_TIME).await;
        }
    }

    pub(super) fn discard_downloads(&self) {
        self.memory.engine.downloads.abandon().iter().for_each(|download| self.discard(download));
    }

    pub(crate) fn discard(&self, download: &Download) {
        if download.stage == DownloadStage::InProgress {
            self.cancel_download(&download.id);
        }
        lock(&self.link.downloads).remove(&download.id);
        let _ = std::fs::remove_file(self.our_path_of(download));
    }

    pub(crate) fn cancel_download(&self, guid: &str) {
        self.link.browser.post("Browser.cancelDownload", self.in_context(json!({ "guid": guid })));
    }

    /// Where the file is if the browser's disk is ours. Nothing that the browser says can change this.
    pub(crate) fn our_path_of(&self, download: &Download) -> PathBuf {
        self.link.staging.join(&download.id)
    }

    pub(crate) fn browsers_path_of(&self, download: &Download) -> String {
        download.place.clone().unwrap_or_else(|| format!("{}/{}", self.download_folder(), download.id))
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
}
