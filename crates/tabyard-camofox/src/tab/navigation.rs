//! The server's routes for loading a page and moving through history.

use std::time::Duration;

use tabyard_core::action::{Navigate, WaitUntil};
use tabyard_engine::{Attempt, Departure, Fault, Rejection, TabEvent};
use tokio::time::{Instant, sleep};

use super::{CamofoxTab, POLL_PAUSE};
use crate::api::Command;

/// How long a failure may still turn out to be a download. It also lets the browser's error page arrive, which would
/// interrupt the next navigation.
const FAILURE_PATIENCE: Duration = Duration::from_secs(1);
const IDLE_PATIENCE: Duration = Duration::from_secs(8);

impl CamofoxTab {
    pub(super) async fn load(&self, Navigate { url, wait_until, .. }: &Navigate) -> Attempt<Departure> {
        let session = self.session()?;
        session.poll_downloads(self).await?;
        let earlier_downloads = session.engine.memory.downloads.begun();
        match self.leave(Command::Navigate(url.clone())).await? {
            // The server fails a page with a status from 500 up, but shows it.
            Some(rejection) if rejection.code != "destination_unavailable" => {
                return self.download_or_failure(&rejection, earlier_downloads).await;
            }
            _ if *wait_until == Some(WaitUntil::NetworkIdle) => {
                self.remote.api.wait(&self.remote.id, IDLE_PATIENCE, true).await?;
                self.steady_look().await?;
                self.state.apply(TabEvent::Reached(WaitUntil::NetworkIdle));
            }
            _ => drop(self.steady_look().await?),
        }
        Ok(Departure::Unconfirmed)
    }

    pub(super) async fn step_through_history(&self, forward: bool) -> Attempt<Option<Departure>> {
        let before = self.steady_look().await?;
        let rejection = self.leave(Command::Traverse { forward }).await?;
        let has_moved = self.steady_look().await? != before;
        Ok(if has_moved {
            Some(Departure::Unconfirmed)
        } else {
            rejection.map(|it| Departure::Aborted(browser_code(&it)))
        })
    }

    pub(super) async fn refresh(&self) -> Attempt<Departure> {
        let rejection = self.leave(Command::Reload).await?;
        self.steady_look().await?;
        Ok(rejection.map_or(Departure::Unconfirmed, |it| Departure::Aborted(browser_code(&it))))
    }

    /// Sends the tab on its way, and gives the server's complaint about the page, if it has one.
    async fn leave(&self, command: Command) -> Attempt<Option<Box<Rejection>>> {
        self.state.apply(TabEvent::NavigationStarted);
        let left = self.noting_closure(self.remote.run(command)).await;
        self.state.apply(TabEvent::NavigationEnded);
        match left {
            Err(Fault::Rejected(rejection)) if matches!(rejection.status, Some(409 | 500 | 502)) => Ok(Some(rejection)),
            left => left.map(|_| None),
        }
    }

    /// The server also fails a navigation that leads to a file.
    async fn download_or_failure(&self, rejection: &Rejection, earlier_downloads: u64) -> Attempt<Departure> {
        let (session, began) = (self.session()?, Instant::now());
        while began.elapsed() < FAILURE_PATIENCE {
            session.poll_downloads(self).await?;
            if session.engine.memory.downloads.begun() > earlier_downloads {
                return self.steady_look().await.map(|_| Departure::ToDownload);
            }
            sleep(POLL_PAUSE).await;
        }
        if !rejection.text.contains("Download is starting") {
            return Ok(Departure::Aborted(browser_code(rejection)));
        }
        session.notify(Some("The URL is a download, which is still arriving.".to_owned()));
        self.steady_look().await.map(|_| Departure::ToDownload)
    }
}

/// The browser's name for what went wrong. The rest of the text quotes the whole URL.
fn browser_code(rejection: &Rejection) -> String {
    const PREFIXES: [&str; 5] = ["net::ERR_", "NS_", "SEC_ERROR", "SSL_ERROR", "MOZILLA_PKIX_ERROR"];
    let mut words = rejection.text.split([' ', ';', '\n']);
    let code = words.find(|word| PREFIXES.iter().any(|prefix| word.starts_with(prefix)));
    code.unwrap_or("the Camofox server's log says why").to_owned()
}
