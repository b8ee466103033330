//! Loading a page, and moving through history.

use std::time::Duration;

use tabyard_core::action::{Navigate, WaitUntil};
use tabyard_core::outcome::Page;
use tabyard_core::{Error, ErrorCode};
use tokio::time::{Instant, sleep};

use super::settle::page_of;
use super::{ActionRun, POLL};
use crate::api::Command;
use crate::fault::{Fault, Rejection, Step};

/// How long a failure may still turn out to be a download. It also lets the browser's error page
/// arrive, which would interrupt the next navigation.
const FAILURE_PATIENCE: Duration = Duration::from_secs(1);

impl ActionRun<'_> {
    pub(super) async fn navigate(&self, Navigate { url, wait_until, .. }: Navigate) -> Step<Page> {
        let host = url.host_str().unwrap_or_default();
        let place = url.port().map_or(host.to_owned(), |port| format!("{host}:{port}"));
        let downloads = self.session.unclaimed_downloads().await?;
        match self.leave(Command::Navigate(url), &place).await? {
            // The server fails a page with a status from 500 up, but shows it.
            Some(rejection) if rejection.code != "destination_unavailable" => {
                self.require_download(&rejection, &downloads, &place).await?;
                Ok(page_of(&self.steady_look().await?))
            }
            _ => self.finish(wait_until).await,
        }
    }

    pub(super) async fn traverse(&self, forward: bool) -> Step<Page> {
        let before = self.steady_look().await?;
        let rejection = self.leave(Command::Traverse { forward }, "The page").await?;
        match (self.steady_look().await?.has_moved_from(&before), rejection) {
            (true, _) => self.finish(None).await,
            (false, Some(rejection)) => Err(load_failure("The page", &rejection).into()),
            (false, None) => {
                let message = format!("This tab has no page to go {} to", if forward { "forward" } else { "back" });
                Err(Error::new(ErrorCode::NotFound, message, "Navigate to a URL instead").into())
            }
        }
    }

    /// Sends the tab on its way, and gives the server's complaint about the page, if it has one.
    async fn leave(&self, command: Command, place: &str) -> Step<Option<Rejection>> {
        let sending = || {
            self.progress.deliver();
            self.progress.if_overdue(Error::new(
                ErrorCode::Timeout,
                format!("{place} did not answer in time; unless it has by the next call, the tab is emptied"),
                "Check that the site is up, or allow more time",
            ));
        };
        match self.tab.run(command, sending).await {
            Err(Fault::Rejected(rejection)) if matches!(rejection.status.as_u16(), 409 | 500 | 502) => {
                Ok(Some(rejection))
            }
            left => left.map(|_| None),
        }
    }

    /// The server fails a navigation that leads to a file. Any other failure is the call's.
    async fn require_download(&self, rejection: &Rejection, earlier: &[String], place: &str) -> Step<()> {
        let (failure, began) = (load_failure(place, rejection), Instant::now());
        let is_certain = rejection.text.contains("Download is starting");
        self.progress.if_overdue(failure.clone());
        while began.elapsed() < FAILURE_PATIENCE {
            if self.session.unclaimed_downloads().await?.iter().any(|id| !earlier.contains(id)) {
                return Ok(());
            }
            sleep(POLL).await;
        }
        if !is_certain {
            return Err(failure.into());
        }
        self.session.notify(Some("The URL is a download, which is still arriving.".to_owned()));
        Ok(())
    }

    async fn finish(&self, wanted: Option<WaitUntil>) -> Step<Page> {
        let goal = wanted.map_or("come to rest".to_owned(), |stage| format!("reach `{stage}`"));
        self.progress.retract();
        self.progress.if_overdue(Error::new(
            ErrorCode::Timeout,
            format!("The page began to load but did not {goal} in time"),
            "Take a snapshot: it may be usable as it is",
        ));
        let state = self.arrival(wanted).await?;
        if state.unreachable.is_some() {
            let message = "The page that the tab was sent on to did not load";
            return Err(Error::new(ErrorCode::NavigationFailed, message, "Check that its site is up").into());
        }
        Ok(page_of(&state))
    }
}

/// The browser's name for what went wrong. The rest of the text quotes the whole URL.
fn browser_code(rejection: &Rejection) -> Option<&str> {
    const PREFIXES: [&str; 5] = ["net::ERR_", "NS_", "SEC_ERROR", "SSL_ERROR", "MOZILLA_PKIX_ERROR"];
    rejection.text.split([' ', ';', '\n']).find(|word| PREFIXES.iter().any(|prefix| word.starts_with(prefix)))
}

fn load_failure(place: &str, rejection: &Rejection) -> Error {
    let code = browser_code(rejection).unwrap_or("the Camofox server's log says why");
    let hint = match code {
        "net::ERR_CONNECTION_REFUSED" | "NS_ERROR_CONNECTION_REFUSED" => "Check that a server is running on that port",
        "net::ERR_NAME_NOT_RESOLVED" | "NS_ERROR_UNKNOWN_HOST" => "Check the host's spelling",
        _ => "Check the address, and that the site is up",
    };
    Error::new(ErrorCode::NavigationFailed, format!("{place} could not be loaded: {code}"), hint)
}
