//! Downloading, and getting the file from wherever the browser put it.

use std::io::ErrorKind;

use futures_util::future::try_join_all;
use serde_json::json;
use tabyard_core::action::{Aim, Click, File, MAX_FILE_BYTES};
use tabyard_core::policy::{Route, displayed_url};
use tabyard_core::{Effect, Error, ErrorCode, Selector};
use tabyard_page::{Call, LinkedFile, Reason, Subject};
use url::Url;

use super::ActionRun;
use crate::fault::{Fault, Step};
use crate::session::Finished;
use crate::{Disk, Gap};

/// A file travels in parts, since some browsers and services take no message above a mebibyte.
pub(super) const PART_BYTES: usize = 512 << 10;
pub(super) const PARTS_UNDER_WAY: usize = 8;

impl ActionRun {
    pub(super) async fn download(&self, selector: Option<Selector>) -> Step<File> {
        let shared = &self.tab.shared;
        shared.expect_download();
        if selector.is_some() {
            shared.end_of_burst().await;
        } else if !shared.has_unclaimed_download()
            && let Some(file) = shared.take_kept_download()
        {
            return Ok(file);
        }
        let _diversion = shared.divert_downloads().await?;
        let earlier = if selector.is_some() { shared.downloads_begun() } else { 0 };
        let cause = if selector.is_some() {
            "The element was clicked, but no download began in time"
        } else {
            "No download began in time"
        };
        match selector {
            Some(selector) if shared.lacks(Gap::DownloadLinks) => {
                if let Some(file) = self.click_and_fetch(&selector).await? {
                    return Ok(file);
                }
            }
            Some(selector) => self.click(&Click::new(Aim::Element(selector))).await?,
            None => {}
        }
        let finished = tokio::select! {
            finished = shared.claim_download(earlier) => finished,
            never = self.explain_the_wait(earlier, cause) => never,
        };
        self.tab.update(|state| state.withdraw(&Effect::DownloadStarted(finished.name().to_owned())));
        let size = match finished.size() {
            Ok(size) => size,
            Err(failure) => {
                finished.settle();
                return Err(failure.into());
            }
        };
        self.progress.if_overdue(still("The download is done, but still on its way here"));
        let file = self.file_of(&finished, size).await?;
        finished.settle();
        Ok(file)
    }

    /// Takes the unclaimed downloads out of a browser that is about to be released.
    pub(crate) async fn keep_downloads(self) -> Step<()> {
        let shared = &self.tab.shared;
        while shared.has_unclaimed_download() {
            let finished = shared.claim_download(0).await;
            match finished.size() {
                Ok(size) => {
                    let file = self.file_of(&finished, size).await?;
                    finished.keep(file);
                }
                Err(_) => finished.settle(),
            }
        }
        Ok(())
    }

    async fn file_of(&self, finished: &Finished<'_>, size: u64) -> Step<File> {
        let file = whole(finished.name().to_owned(), self.collect(finished, size).await?, size)?;
        Ok(file.media_type(finished.media_type()))
    }

    /// Clicks, and if that activates a link with `download` set, has the page fetch its file.
    async fn click_and_fetch(&self, selector: &Selector) -> Step<Option<File>> {
        let click = &Click::new(Aim::Element(selector.clone()));
        let clicked = self.on_element(selector, |element, tries| async move {
            element.document.call(Call::watch_links()).await?;
            self.click_element(element.clone(), click, tries).await.map(|()| element.document)
        });
        let document = clicked.await?;
        let Some(address) = self.verify(&document, Call::activated_link()).await?.flatten() else { return Ok(None) };
        if let Some(url) = Url::parse(&address).ok().filter(|url| !matches!(url.scheme(), "blob" | "data")) {
            self.tab.shared.policy.check_url(&url, Route::Auto).await?;
        }
        self.progress.if_overdue(Error::new(
            ErrorCode::Timeout,
            "The link's file did not arrive in time",
            "Allow more time",
        ));
        let Some(LinkedFile { name, size, media_type, .. }) = document.call(Call::fetch_link()).await? else {
            let hint = "If it is on another site, navigate to its address, then download without a selector";
            let error = Error::new(ErrorCode::NavigationFailed, "The page could not fetch the link's file", hint);
            return Err(error.with_page_text(displayed_url(&address)).into());
        };
        if size > MAX_FILE_BYTES {
            let message = "The download is larger than 100 MiB";
            return Err(Error::new(ErrorCode::QuotaExceeded, message, "Fetch it another way").into());
        }
        let mut bytes = Vec::new();
        for start in (0..size).step_by(PART_BYTES) {
            bytes.extend_from_slice(&document.call(Call::read_link(start, PART_BYTES)).await?);
        }
        Ok(Some(whole(name, bytes, size)?.media_type(media_type)))
    }

    /// Keeps the error for the deadline in step with what happens. It never resolves.
    async fn explain_the_wait<T>(&self, earlier: u64, cause: &str) -> T {
        let shared = &self.tab.shared;
        if !shared.is_downloading(earlier) {
            self.progress.if_overdue(Error::new(ErrorCode::Timeout, cause, "Take a snapshot to see what the page did"));
            // The new page may still start one, as those that thank for downloading do.
            let moved = async {
                let commits =
                    if self.progress.has_delivered() { 0 } else { self.tab.read(|state| state.recent.commits) };
                self.tab.until(|state| state.recent.commits > commits).await;
                let message = format!("{cause}: the tab moved to a page, or a file that the browser shows itself");
                let hint = "Take a snapshot; to save what it shows, click a link to it that has `download` set";
                self.progress.if_overdue(Error::new(ErrorCode::Timeout, message, hint));
                std::future::pending().await
            };
            tokio::select! {
                () = shared.download_after(shared.downloads_begun()) => {}
                () = moved => {}
            }
        }
        self.progress.if_overdue(still("The download is still arriving"));
        std::future::pending().await
    }

    async fn collect(&self, finished: &Finished<'_>, size: u64) -> Step<Vec<u8>> {
        match &self.tab.shared.link.traits.disk {
            Disk::Stored(store) => Ok(store.fetch(finished.name(), finished.earlier_namesakes()).await?),
            Disk::Remote(_) => self.read_through_browser(finished, size).await,
            Disk::Shared | Disk::Unknown => match tokio::fs::read(finished.our_path()).await {
                Err(error) if error.kind() == ErrorKind::NotFound => self.read_through_browser(finished, size).await,
                read => read.map_err(|error| Fault::disk("read the download", &error)),
            },
        }
    }

    /// A file input is the protocol's only way to the browser's disk. Ours is in no document, and in
    /// a world that the page cannot see.
    async fn read_through_browser(&self, finished: &Finished<'_>, size: u64) -> Step<Vec<u8>> {
        let starts: &Vec<_> = &(0..size).step_by(PART_BYTES).collect();
        let read = |_| async move {
            let document = self.tab.top_document();
            let input = [document.node(Call::new_file_input()).await?.ok_or(Reason::Gone)?];
            let file = json!({ "objectId": input[0].id, "files": [finished.browsers_path()] });
            document.ask::<serde_json::Value>("DOM.setFileInputFiles", file).await?;
            let mut bytes = Vec::new();
            for batch in starts.chunks(PARTS_UNDER_WAY) {
                let ask = |start: &u64| document.call_with(Call::read_part(*start, PART_BYTES), &input);
                bytes.extend(try_join_all(batch.iter().map(ask)).await?.iter().flat_map(|part| part.iter()));
            }
            Ok(bytes)
        };
        self.progress.retry(Subject::Page, read).await
    }
}

fn whole(name: String, bytes: Vec<u8>, size: u64) -> Step<File> {
    if bytes.len() as u64 != size {
        let message = format!("The browser downloaded {size} bytes, but {} arrived here", bytes.len());
        return Err(Error::new(ErrorCode::ProviderError, message, "Start the download again").into());
    }
    Ok(File::new(name, bytes.into()))
}

fn still(message: &str) -> Error {
    Error::new(ErrorCode::Timeout, message, "Ask for it again, without a selector")
}
