//! Downloading.

use std::time::Duration;

use tabyard_core::action::{File, MAX_FILE_BYTES};
use tabyard_core::policy::{Route, displayed_url};
use tabyard_core::{Effect, Error, ErrorCode, Selector};
use tabyard_page::{Call, LinkedFile};
use tokio::time::timeout;
use url::Url;

use super::ActionRun;
use super::pointer::Buttons;
use crate::{Attempt, Document, Download, Fault, Topic};

pub(super) const POLL_PAUSE: Duration = Duration::from_millis(200);
const SHOWN_FILE_PATIENCE: Duration = Duration::from_secs(10);

impl ActionRun<'_> {
    pub(super) async fn download(&self, selector: Option<&Selector>) -> Attempt<File> {
        let downloads = &self.tab.session.memory.downloads;
        downloads.note_prompt();
        self.protocol.poll(Topic::Downloads).await?;
        if selector.is_none() && !downloads.has_unclaimed() {
            if let Some(file) = downloads.take_kept() {
                return Ok(file);
            }
            // A page that does not answer must not keep its download from being collected.
            match timeout(SHOWN_FILE_PATIENCE, self.shown_pdf(&self.tab.top_document())).await {
                Ok(Ok(Some(file))) => return Ok(file),
                Ok(Err(Fault::Final(error))) if error.code() == ErrorCode::NotFound => return Err(error.into()),
                _ => {}
            }
        }
        let relatives = self.protocol.relatives();
        if selector.is_some() {
            // It stands in for the page's file pickers.
            self.begin_work_watch().await;
        }
        let _accepting = self.protocol.accept_downloads(selector.is_some()).await?;
        let earlier = if selector.is_some() { downloads.begun() } else { 0 };
        match selector {
            Some(selector) if self.abilities.follows_download_links => {
                self.click_selector(selector, Buttons::PLAIN).await?
            }
            Some(selector) if let Some(file) = self.click_and_fetch(selector).await? => return Ok(file),
            _ => {}
        }
        let claimed = tokio::select! {
            claimed = downloads.claim(earlier, self.protocol) => claimed,
            fault = self.keep_polling(Topic::Downloads, POLL_PAUSE) => return Err(fault),
            shown = self.pdf_after_click(&relatives), if selector.is_some() && !self.abilities.is_polled => return shown,
            never = self.explain_the_wait(earlier) => never,
        };
        self.tab.update(|status| status.withdraw(&Effect::DownloadStarted(claimed.download.name.clone())));
        if let Err(failure) = claimed.download.require_completed() {
            claimed.discard();
            return Err(failure.into());
        }
        self.progress.if_overdue(still("The download is done, but still on its way here"));
        let file = self.file_of(&claimed.download).await;
        let is_lost = |fault: &Fault| matches!(fault, Fault::Final(error) if matches!(error.code(), ErrorCode::Blocked | ErrorCode::NotFound));
        if file.as_ref().err().is_none_or(is_lost) {
            claimed.discard();
        }
        file
    }

    /// Takes the unclaimed downloads out of a browser that is about to be released.
    pub(crate) async fn keep_downloads(self) -> Attempt<()> {
        let downloads = &self.tab.session.memory.downloads;
        self.protocol.poll(Topic::Downloads).await?;
        while downloads.has_unclaimed() {
            let claimed = downloads.claim(0, self.protocol).await;
            if claimed.download.require_completed().is_ok() {
                let file = self.file_of(&claimed.download).await?;
                claimed.keep(file);
            } else {
                claimed.discard();
            }
        }
        Ok(())
    }

    pub(super) async fn file_of(&self, download: &Download) -> Attempt<File> {
        let bytes = self.protocol.read_download(download).await?;
        Ok(whole(download.name.clone(), bytes, download.size)?.media_type(download.media_type.clone()))
    }

    /// Clicks, and if that activates a link with `download` set, has the page fetch its file.
    async fn click_and_fetch(&self, selector: &Selector) -> Attempt<Option<File>> {
        let clicked = self.on_element(selector, |element, tries| async move {
            element.document.call(Call::watch_links()).await?;
            self.click_element(&element, Buttons::PLAIN, tries).await.map(|()| element.document)
        });
        let document = clicked.await?;
        let Some(address) = self.tab.verify(&document, Call::activated_link()).await?.flatten() else {
            return Ok(None);
        };
        if let Some(url) = Url::parse(&address).ok().filter(|url| !matches!(url.scheme(), "blob" | "data")) {
            self.tab.session.policy.check_url(&url, Route::Auto).await?;
        }
        let overdue = Error::new(ErrorCode::Timeout, "The link's file did not arrive in time", "Allow more time");
        self.progress.if_overdue(overdue);
        let Some(file) = document.call(Call::fetch_link()).await? else {
            let hint = "If it is on another site, navigate to its address, then download without a selector";
            let error = Error::new(ErrorCode::NavigationFailed, "The page could not fetch the link's file", hint);
            return Err(error.with_page_text(displayed_url(&address)).into());
        };
        self.read_fetched(&document, file).await.map(Some)
    }

    pub(super) async fn read_fetched(&self, document: &Document, file: LinkedFile) -> Attempt<File> {
        let LinkedFile { name, size, media_type, .. } = file;
        if size > MAX_FILE_BYTES {
            let message = "The download is larger than 100 MiB";
            return Err(Error::new(ErrorCode::QuotaExceeded, message, "Fetch it another way").into());
        }
        let (mut bytes, part_bytes) = (Vec::new(), self.abilities.part_bytes);
        for start in (0..size).step_by(part_bytes) {
            bytes.extend_from_slice(&document.call(Call::read_link(start, part_bytes)).await?);
        }
        Ok(whole(name, bytes, size)?.media_type(media_type))
    }

    /// Keeps the error for the deadline in step with what happens. It never resolves.
    async fn explain_the_wait<T>(&self, earlier: u64) -> T {
        let (downloads, has_clicked) = (&self.tab.session.memory.downloads, self.progress.has_delivered());
        if !downloads.is_arriving(earlier) {
            // Polling finds a download only once it has finished.
            let (missing, hint) = match self.abilities.is_polled {
                true => ("finished", "If one is still arriving, ask for it again without a selector"),
                false => ("began", "Take a snapshot to see what the page did"),
            };
            let cause = format!(
                "{} download {missing} in time",
                if has_clicked { "The element was clicked, but no" } else { "No" }
            );
            self.progress.if_overdue(Error::new(ErrorCode::Timeout, &cause, hint));
            // The new page may still start a download, as pages that thank for downloading do.
            let moved = async {
                let commits = if has_clicked { 0 } else { self.tab.read(|status| status.recent.commits) };
                self.tab.until(|status| status.recent.commits > commits).await;
                let message = format!("{cause}: the tab moved to a page, or a file that the browser shows itself");
                let hint = "Take a snapshot; to save what it shows, click a link to it that has `download` set";
                self.progress.if_overdue(Error::new(ErrorCode::Timeout, message, hint));
                std::future::pending().await
            };
            tokio::select! {
                () = downloads.begun_after(downloads.begun()) => {}
                () = moved => {}
            }
        }
        self.progress.if_overdue(still("The download is still arriving"));
        std::future::pending().await
    }
}

fn whole(name: String, bytes: Vec<u8>, size: u64) -> Attempt<File> {
    if bytes.len() as u64 != size {
        let message = format!("The browser downloaded {size} bytes, but {} arrived here", bytes.len());
        return Err(Error::new(ErrorCode::ProviderError, message, "Start the download again").into());
    }
    Ok(File::new(name, bytes.into()))
}

fn still(message: &str) -> Error {
    Error::new(ErrorCode::Timeout, message, "Ask for it again, without a selector")
}
