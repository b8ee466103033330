//! A session's downloads, from the moment that they begin until a caller takes the file.

use std::collections::{BTreeMap, VecDeque};

use tabyard_core::action::{File, MAX_FILE_BYTES};
use tabyard_core::{Error, ErrorCode, Result};
use tokio::sync::watch;

use crate::Protocol;

/// Beyond this many unclaimed downloads, the oldest is deleted, as long as pages start them unprompted.
const MAX_UNPROMPTED: usize = 20;
/// The limit once the caller has started or asked for a download, since a click may start a whole series.
const MAX_UNCLAIMED: usize = 500;
const MAX_UNCLAIMED_BYTES: u64 = 20 * MAX_FILE_BYTES;
/// How many bytes of unclaimed downloads a sleeping session keeps in memory.
const MAX_KEPT_BYTES: u64 = 2 * MAX_FILE_BYTES;

/// One download.
#[derive(Debug, Clone, Default)]
pub struct Download {
    /// The browser's id for it.
    pub id: String,
    /// The name that its server or its link suggests.
    pub name: String,
    /// Its `Content-Type`.
    pub media_type: Option<String>,
    /// How far it is.
    pub stage: DownloadStage,
    /// Why it has failed, if the browser says.
    pub failure: Option<String>,
    /// How many bytes have arrived.
    pub size: u64,
    /// Where the browser keeps it, in the adapter's own terms.
    pub place: Option<String>,
    /// How many downloads of the same name were completed before it, where a store knows them by name alone.
    pub earlier_namesakes: usize,
}

/// How far a download is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum DownloadStage {
    /// It is arriving.
    #[default]
    InProgress,
    /// It is whole.
    Completed,
    /// It broke off.
    Failed,
    /// It is larger than a caller may be given.
    TooLarge,
}

impl Download {
    pub(crate) fn require_completed(&self) -> Result<()> {
        let (code, message, hint) = match self.stage {
            DownloadStage::Completed => return Ok(()),
            DownloadStage::TooLarge => {
                (ErrorCode::QuotaExceeded, "The download is larger than 100 MiB", "Fetch it another way")
            }
            DownloadStage::Failed | DownloadStage::InProgress => (
                ErrorCode::NavigationFailed,
                "The download broke off, its server refused it, or the browser's disk is full",
                "Start it again",
            ),
        };
        let cause = self.failure.iter().map(|failure| format!(": {failure}")).collect::<String>();
        Err(Error::new(code, message, hint).with_page_text(format!("{}{cause}", self.name)))
    }
}

/// The downloads that no call has taken yet. A method that gives downloads leaves their removal to the adapter.
#[derive(Debug, Default)]
pub struct Downloads(watch::Sender<Ledger>);

#[derive(Debug, Default)]
struct Ledger {
    begun: u64,
    /// Each with its number among all that have begun, oldest first.
    unclaimed: VecDeque<(u64, Download)>,
    /// Whether the caller has started or asked for a download.
    is_prompted: bool,
    /// The unclaimed files of earlier browsers, by their numbers.
    kept: BTreeMap<u64, File>,
    /// Whether an unclaimed download has ended with its browser.
    has_lost_one: bool,
}

impl Ledger {
    /// Takes out the oldest unclaimed downloads until the rest are within the limits.
    fn take_excess(&mut self) -> Vec<Download> {
        let most = if self.is_prompted { MAX_UNCLAIMED } else { MAX_UNPROMPTED };
        let totals = self.unclaimed.iter().rev().take(most).scan(0, |total, (_, download)| {
            *total += download.size.min(MAX_FILE_BYTES);
            Some(*total)
        });
        let excess = self.unclaimed.len() - totals.take_while(|total| *total <= MAX_UNCLAIMED_BYTES).count();
        self.unclaimed.drain(..excess).map(|(_, download)| download).collect()
    }
}

impl Downloads {
    /// Changes a download that is in progress. Gives those that are now too many, or `None` if it is not here.
    pub fn update(&self, id: &str, change: impl FnOnce(&mut Download)) -> Option<Vec<Download>> {
        self.change(|ledger| {
            let mut downloads = ledger.unclaimed.iter_mut().map(|(_, download)| download);
            change(downloads.find(|each| each.id == id && each.stage == DownloadStage::InProgress)?);
            Some(ledger.take_excess())
        })
    }

    /// Takes out all of them, for a browser that is being released.
    pub fn abandon(&self) -> Vec<Download> {
        self.change(|ledger| {
            ledger.has_lost_one |= !ledger.unclaimed.is_empty();
            ledger.unclaimed.drain(..).map(|(_, download)| download).collect()
        })
    }

    /// Counts those in progress as failed, for a new connection that would hear no more of them.
    pub fn write_off_unfinished(&self) {
        self.change(|ledger| {
            let unfinished = ledger.unclaimed.iter_mut().filter(|(_, each)| each.stage == DownloadStage::InProgress);
            unfinished.for_each(|(_, download)| download.stage = DownloadStage::Failed);
        });
    }

    /// What the first reply in a new browser must say of the downloads in the last.
    pub fn take_loss(&self) -> Option<&'static str> {
        self.change(|ledger| std::mem::take(&mut ledger.has_lost_one))
            .then_some("Some downloads that were not saved are gone.")
    }

    /// How many have begun so far.
    pub fn begun(&self) -> u64 {
        self.0.borrow().begun
    }

    /// Resolves once more than `count` have begun.
    pub async fn begun_after(&self, count: u64) {
        let _ = self.0.subscribe().wait_for(|ledger| ledger.begun > count).await;
    }

    pub(crate) fn add(&self, download: Download, follows_input: bool) -> Vec<Download> {
        self.change(|ledger| {
            ledger.begun += 1;
            ledger.is_prompted |= follows_input;
            ledger.unclaimed.push_back((ledger.begun, download));
            ledger.take_excess()
        })
    }

    pub(crate) fn note_prompt(&self) {
        self.change(|ledger| ledger.is_prompted = true);
    }

    /// Whether an unclaimed download that began after the first `count` is still arriving.
    pub(crate) fn is_arriving(&self, count: u64) -> bool {
        let ledger = self.0.borrow();
        ledger.unclaimed.iter().any(|(number, each)| *number > count && each.stage == DownloadStage::InProgress)
    }

    /// Whether the latest unclaimed download began after the first `count`, and is a PDF.
    pub(crate) fn is_latest_a_pdf(&self, count: u64) -> bool {
        self.0.borrow().unclaimed.back().is_some_and(|(number, Download { name, media_type, .. })| {
            let is_declared = media_type.as_ref().is_some_and(|declared| declared.starts_with("application/pdf"));
            *number > count && (is_declared || name.to_lowercase().ends_with(".pdf"))
        })
    }

    pub(crate) fn has_unclaimed(&self) -> bool {
        !self.0.borrow().unclaimed.is_empty()
    }

    /// The latest file that an earlier browser has downloaded.
    pub(crate) fn take_kept(&self) -> Option<File> {
        self.change(|ledger| ledger.kept.pop_last()).map(|(_, file)| file)
    }

    /// Waits for the end of the latest unclaimed download that began after the first `count`.
    pub(crate) async fn claim<'a>(&'a self, count: u64, protocol: &'a dyn Protocol) -> Claimed<'a> {
        let is_ready = |ledger: &Ledger| {
            let latest = ledger.unclaimed.back();
            latest.is_some_and(|(number, download)| *number > count && download.stage != DownloadStage::InProgress)
        };
        loop {
            let _ = self.0.subscribe().wait_for(is_ready).await;
            let claimed = self.change(|ledger| is_ready(ledger).then(|| ledger.unclaimed.pop_back()).flatten());
            if let Some((number, download)) = claimed {
                return Claimed { downloads: self, protocol, number, download, is_done_with: false };
            }
        }
    }

    fn change<T>(&self, change: impl FnOnce(&mut Ledger) -> T) -> T {
        crate::tab::modify(&self.0, change)
    }
}

/// A download that has ended. If it is merely dropped, it can be claimed again.
pub(crate) struct Claimed<'a> {
    downloads: &'a Downloads,
    protocol: &'a dyn Protocol,
    number: u64,
    pub(crate) download: Download,
    is_done_with: bool,
}

impl Claimed<'_> {
    /// Holds the file for a later browser of the session, if there is room.
    pub(crate) fn keep(self, file: File) {
        self.downloads.change(|ledger| {
            let size: usize = ledger.kept.values().chain([&file]).map(|file| file.bytes.len()).sum();
            if size as u64 <= MAX_KEPT_BYTES {
                ledger.kept.insert(self.number, file);
            } else {
                ledger.has_lost_one = true;
            }
        });
        self.discard();
    }

    pub(crate) fn discard(mut self) {
        self.is_done_with = true;
        self.protocol.discard_download(&self.download);
    }
}

impl Drop for Claimed<'_> {
    fn drop(&mut self) {
        if !self.is_done_with {
            self.downloads.change(|ledger| {
                let at = ledger.unclaimed.partition_point(|(number, _)| *number < self.number);
                ledger.unclaimed.insert(at, (self.number, self.download.clone()));
            });
        }
    }
}
