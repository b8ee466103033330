//! Loading a page, and moving through history.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tabyard_core::action::{Navigate, WaitUntil};
use tabyard_core::outcome::Page;
use tabyard_core::policy::displayed_url;
use tabyard_core::{Error, ErrorCode};
use tokio::time::timeout;

use super::ActionRun;
use crate::Jar;
use crate::fault::{Fault, Step};
use crate::tab::Navigation;

/// How long an event gets that follows an answer at once, or else never.
const FOLLOW_UP_PATIENCE: Duration = Duration::from_secs(1);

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
struct History {
    current_index: usize,
    entries: Vec<HistoryEntry>,
}

#[derive(Deserialize)]
struct HistoryEntry {
    id: i64,
}

impl ActionRun {
    pub(super) async fn navigate(&self, navigate: &Navigate) -> Step<Page> {
        let place = navigate.url.host_str().map_or_else(
            || format!("This `{}:` URL", navigate.url.scheme()),
            |host| match navigate.url.port() {
                Some(port) => format!("{host}:{port}"),
                None => host.to_owned(),
            },
        );
        self.clear_the_way().await?;
        self.forget_secret_query().await;
        let downloads = self.tab.shared.downloads_begun();
        self.progress.deliver();
        self.progress.if_overdue(Error::new(
            ErrorCode::Timeout,
            format!("{place} did not answer in time, and the navigation was stopped"),
            "Check that the site is up, then try again or allow more time",
        ));
        let navigated: Navigated = self.tab.channel.ask("Page.navigate", json!({ "url": navigate.url })).await?;
        match navigated.error_text.filter(|text| !text.is_empty()) {
            Some(_) if navigated.is_download && self.tab.shared.link.traits.jar == Jar::Borrowed => {
                let message = "The URL is a download, and went where this browser's owner keeps theirs";
                return Err(Error::new(
                    ErrorCode::NavigationFailed,
                    message,
                    "To get the file, download it through a link",
                )
                .into());
            }
            Some(_) if navigated.is_download => self.tab.shared.download_after(downloads).await,
            Some(code) => {
                self.refuse_if_blocked()?;
                if code != ABORTED {
                    // The error page follows, and must not be taken for the next action's doing.
                    let _ = timeout(FOLLOW_UP_PATIENCE, self.tab.until(|state| state.recent.commits > 0)).await;
                }
                // After a redirect, it is another address that has failed.
                let failed =
                    self.tab.read(|state| state.loaded.unreachable.clone().filter(|_| state.recent.commits > 0));
                let failed = failed.unwrap_or_else(|| navigate.url.to_string());
                let code = if code == ABORTED { code } else { self.tab.shared.explain_failure(&failed, &code)? };
                return Err(load_failure(&place, &code).into());
            }
            None if navigated.loader_id.is_some() => self.tab.until(|state| state.recent.commits > 0).await,
            None => drop(timeout(FOLLOW_UP_PATIENCE, self.tab.until(|state| state.recent.moves > 0)).await),
        }
        self.finish(navigate.wait_until).await
    }

    pub(super) async fn traverse(&self, forward: bool) -> Step<Page> {
        self.clear_the_way().await?;
        let history: History = self.tab.channel.ask("Page.getNavigationHistory", json!({})).await?;
        let index = history.current_index.checked_add_signed(if forward { 1 } else { -1 });
        let Some(entry) = index.and_then(|index| history.entries.get(index)) else {
            let message = format!("This tab has no page to go {} to", if forward { "forward" } else { "back" });
            return Err(Error::new(ErrorCode::NotFound, message, "Navigate to a URL instead").into());
        };
        self.progress.deliver();
        self.tab.channel.send("Page.navigateToHistoryEntry", json!({ "entryId": entry.id })).await?;
        // The step may concern only a frame, or leave the address as it is, and then nothing here changes.
        let begun = self.tab.until(|state| state.is_leaving() || state.recent.moves > 0);
        let _ = timeout(FOLLOW_UP_PATIENCE, begun).await;
        let page = self.finish(None).await?;
        let now: History = self.tab.channel.ask("Page.getNavigationHistory", json!({})).await?;
        if now.current_index == history.current_index
            && self.tab.read(|state| state.recent.commits + state.recent.moves == 0)
        {
            return Err(Error::new(
                ErrorCode::NavigationFailed,
                "The page did not let the tab leave",
                "Navigate to a URL instead",
            )
            .into());
        }
        Ok(page)
    }

    /// Loads the page again from its server, past any cache or service worker.
    pub(super) async fn reload(&self) -> Step<Page> {
        self.clear_the_way().await?;
        self.tab.channel.send("Page.reload", json!({ "ignoreCache": true })).await?;
        self.tab.until(|state| state.recent.commits > 0).await;
        self.finish(None).await
    }

    async fn finish(&self, wanted: Option<WaitUntil>) -> Step<Page> {
        let goal = wanted.map_or("come to rest".to_owned(), |stage| format!("reach `{stage}`"));
        self.progress.if_overdue(Error::new(
            ErrorCode::Timeout,
            format!("The page began to load but did not {goal} in time"),
            "Take a snapshot: it may be usable as it is",
        ));
        let page = self.arrival(wanted).await?;
        self.refuse_if_blocked()?;
        match self.tab.read(|state| state.loaded.unreachable.clone().filter(|_| state.recent.commits > 0)) {
            Some(url) if let Err(refusal) = self.tab.shared.explain_failure(&url, "") => Err(refusal.into()),
            Some(url) => Err(Error::new(
                ErrorCode::NavigationFailed,
                "The page that the tab was sent on to did not load",
                "Check that its site is up",
            )
            .with_page_text(displayed_url(&url))
            .into()),
            None => Ok(page),
        }
    }

    fn refuse_if_blocked(&self) -> Step<()> {
        self.tab.update(|state| state.recent.blocked.take()).map_or(Ok(()), |refusal| Err(Fault::Final(refusal)))
    }

    /// Ends whatever would keep the next page from loading, or be mistaken for it.
    async fn clear_the_way(&self) -> Step<()> {
        if self.tab.read(|state| state.navigation != Navigation::None) {
            self.stop_loading();
        }
        if !self.tab.revive().await && self.tab.can_be_replaced() {
            return Err(Fault::Hung);
        }
        if !self.tab.channel.is_open() {
            return Err(self.tab.channel.silence());
        }
        self.tab.update(|state| (state.recent.commits, state.recent.moves) = (0, 0));
        Ok(())
    }

    pub(super) fn stop_loading(&self) {
        self.tab.channel.post("Page.stopLoading", json!({}));
        self.tab.update(|state| state.navigation = Navigation::None);
    }
}

const ABORTED: &str = "net::ERR_ABORTED";

fn load_failure(place: &str, code: &str) -> Error {
    let hint = match code {
        ABORTED => "The server sent no page, or the present page would not be left; the tab is where it was",
        "net::ERR_CONNECTION_REFUSED" => "Check that a server is running on that port",
        "net::ERR_NAME_NOT_RESOLVED" => "Check the host's spelling",
        "net::ERR_INVALID_AUTH_CREDENTIALS" => {
            "The site asks for a user name and password: put them in the URL, as in https://user:password@host"
        }
        "net::ERR_UNEXPECTED_PROXY_AUTH" => {
            "The proxy wants other credentials: put user:password@ in the setting `proxy`"
        }
        "net::ERR_SSL_PROTOCOL_ERROR" => "Try it with http://",
        "net::ERR_HTTP_RESPONSE_CODE_FAILURE" => "The server answered with an error and no page; check the path",
        _ => "Check the address, and that the site is up",
    };
    Error::new(ErrorCode::NavigationFailed, format!("{place} could not be loaded: {code}"), hint)
}
