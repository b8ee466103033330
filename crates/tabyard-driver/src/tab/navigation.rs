//! Sending a tab to a page or through its history, and keeping a page that cannot be asked for again.

use serde::Deserialize;
use serde_json::json;
use tabyard_core::{Error, ErrorCode};
use tabyard_engine::{Attempt, Departure, History, StoredPage};
use url::Url;

use super::CdpTab;
use crate::Jar;
use crate::remote::Evaluated;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Navigated {
    /// Absent for a move within the document.
    loader_id: Option<String>,
    error_text: Option<String>,
    #[serde(default)]
    is_download: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entries {
    current_index: usize,
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    id: i64,
    #[serde(default)]
    url: String,
}

impl From<Entries> for History {
    fn from(Entries { current_index, entries }: Entries) -> Self {
        Self { position: current_index, addresses: entries.into_iter().map(|entry| entry.url).collect() }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ResponseBody {
    body: String,
    base64_encoded: bool,
}

impl CdpTab {
    pub(super) async fn go_to(&self, url: &Url) -> Attempt<Departure> {
        let downloads = &self.shared.memory.engine.downloads;
        let earlier_downloads = downloads.begun();
        let navigated: Navigated = self.channel.ask("Page.navigate", json!({ "url": url })).await?;
        Ok(match navigated.error_text.filter(|text| !text.is_empty()) {
            Some(_) if navigated.is_download && self.shared.link.traits.jar == Jar::Borrowed => {
                let message = "The URL is a download, and went where this browser's owner keeps theirs";
                let hint = "To get the file, download it through a link";
                return Err(Error::new(ErrorCode::NavigationFailed, message, hint).into());
            }
            Some(_) if navigated.is_download => {
                downloads.begun_after(earlier_downloads).await;
                Departure::ToDownload
            }
            Some(code) if code == "net::ERR_ABORTED" => {
                let request = self.details.borrow().next_loader.clone();
                Departure::Aborted(self.certificate_fault_of(&request).unwrap_or(code))
            }
            Some(code) => Departure::Failed(code),
            None if navigated.loader_id.is_some() => Departure::ToNewDocument,
            None => Departure::Unconfirmed,
        })
    }

    pub(super) async fn go_through_history(&self, forward: bool) -> Attempt<Option<Departure>> {
        let Entries { current_index, entries } = self.read_history().await?;
        let index = current_index.checked_add_signed(if forward { 1 } else { -1 });
        let Some(entry) = index.and_then(|index| entries.get(index)) else { return Ok(None) };
        self.channel.send("Page.navigateToHistoryEntry", json!({ "entryId": entry.id })).await?;
        Ok(Some(Departure::Unconfirmed))
    }

    pub(super) async fn read_history(&self) -> Attempt<Entries> {
        self.channel.ask("Page.getNavigationHistory", json!({})).await
    }

    pub(super) async fn posted_page(&self) -> Option<StoredPage> {
        let (loader, headers) = {
            let details = self.details.borrow();
            (details.loader.clone(), details.posted_headers.clone()?)
        };
        let response = self.channel.ask("Network.getResponseBody", json!({ "requestId": loader }));
        let encoding =
            self.channel.ask::<Evaluated>("Runtime.evaluate", json!({ "expression": "document.characterSet" }));
        let (ResponseBody { body, base64_encoded }, encoding) = (response.await.ok()?, encoding.await.ok()?);
        StoredPage::posted(headers, body.into_bytes().into(), &encoding.result.words()).filter(|_| !base64_encoded)
    }
}
