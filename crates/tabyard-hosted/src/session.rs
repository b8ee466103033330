//! A session on a rented browser: noticing that its connection has failed, and finding out what that means.

use std::convert::Infallible;
use std::time::Duration;

use tabyard_core::event::{EventFilter, Events};
use tabyard_core::internal::Delivered;
use tabyard_core::{
    Action, ActionKind, BrowserSession, Error, ErrorCode, Outcome, Request, Result, Secret, async_trait,
};
use tabyard_driver::SoleSession;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::Status;
use crate::dial::Dial;
use crate::lease::Lease;
use crate::retry::Retries;

/// Pings keep a quiet socket open. One that goes unanswered for as long has the service asked about the browser.
const PING_INTERVAL: Duration = Duration::from_secs(4);
const RECONNECT_PATIENCE: Duration = Duration::from_secs(30);
/// A connection that ends sooner than this counts as a failed try.
const STEADY_AFTER: Duration = Duration::from_secs(30);
const MOST_BRIEF_CONNECTIONS: u32 = 5;

const RESUMED: &str = "The connection to the browser dropped and was restored. Tabs and cookies are as they were, \
    but refs are stale: take a new snapshot.";

pub(crate) struct HostedSession {
    // The connection ends before the browser is released.
    driver: SoleSession,
    lease: Lease,
    dial: Dial,
    asked: Instant,
    /// Notifies of each new connection, and holds the loss once there will be no other.
    final_loss: watch::Sender<Option<Error>>,
}

impl HostedSession {
    pub(crate) fn new(driver: SoleSession, dial: Dial, lease: Lease, asked: Instant) -> Self {
        Self { driver, lease, dial: dial.with_notice(RESUMED), asked, final_loss: watch::Sender::new(None) }
    }

    /// Resolves once there is a connection, or will be none.
    async fn connected(&self, deadline: Instant) -> Result<()> {
        let mut final_loss = self.final_loss.subscribe();
        match timeout_at(deadline, final_loss.wait_for(|loss| loss.is_some() || self.driver.is_connected())).await {
            Ok(loss) => loss.ok().and_then(|loss| loss.clone()).map_or(Ok(()), Err),
            Err(_) => Err(Error::new(ErrorCode::NotConnected, "The connection to the browser is down", "Try again")),
        }
    }

    /// Fails once the service says that a silent browser has ended. If it still runs, the driver gives up on the socket.
    async fn watch_for_end(&self) -> Result<Infallible> {
        loop {
            sleep(PING_INTERVAL).await;
            let mut ping = std::pin::pin!(self.driver.ping());
            while timeout(PING_INTERVAL, &mut ping).await.is_err() {
                self.check_running().await?;
            }
        }
    }

    async fn reconnect(&self) -> Result<()> {
        self.driver.disconnect().await;
        let mut retries = Retries::until(Instant::now() + RECONNECT_PATIENCE);
        loop {
            self.check_running().await?;
            if async { self.driver.resume(self.dial.connect().await?).await }.await.is_ok() {
                return Ok(());
            }
            sleep(retries.next(None).ok_or_else(|| Error::lost("was disconnected and could not be reached again"))?)
                .await;
        }
    }

    async fn stay_connected(&self) -> Result<Infallible> {
        let mut brief_connections = 0;
        loop {
            let since = Instant::now();
            tokio::select! {
                () = self.driver.disconnected() => {}
                ended = self.watch_for_end() => return ended,
            }
            brief_connections = if since.elapsed() < STEADY_AFTER { brief_connections + 1 } else { 0 };
            if brief_connections > MOST_BRIEF_CONNECTIONS {
                return Err(Error::lost("kept being disconnected"));
            }
            self.reconnect().await?;
            tracing::debug!(provider = self.lease.vendor.terms().id, "reconnected");
            self.final_loss.send_replace(None);
        }
    }

    /// Fails only on the service's word that the browser has ended.
    async fn check_running(&self) -> Result<()> {
        let Ok(status @ (Status::Expired | Status::Ended)) = self.lease.vendor.status(&self.lease.id).await else {
            return Ok(());
        };
        let service = self.lease.vendor.api()?.name;
        Err(match self.lease.vendor.terms().lifetime {
            Some((lifetime, variable)) if status == Status::Expired || self.asked.elapsed() >= lifetime => {
                let loss =
                    Error::lost(format!("has expired at {service}, which keeps one for {} s", lifetime.as_secs()));
                Error::new(
                    loss.code(),
                    loss.message(),
                    format!("{} For longer sessions, raise {variable}", loss.hint()),
                )
            }
            _ => Error::lost(format!("was ended at {service}")),
        })
    }
}

#[async_trait]
impl BrowserSession for HostedSession {
    async fn perform(&self, mut request: Request) -> Result<Outcome> {
        let deadline = request.deadline;
        self.connected(deadline).await?;
        loop {
            let repeat = only_reads(&request.action).then(|| request.clone());
            match self.driver.perform(request).await {
                Err(error) if error.code() == ErrorCode::SessionLost => {}
                result => return result,
            }
            request = match (self.connected(deadline).await, repeat) {
                (Ok(()), Some(repeat)) => repeat,
                (Err(error), repeat) if error.code() == ErrorCode::SessionLost || repeat.is_some() => {
                    return Err(error.cut_short(repeat.is_none()));
                }
                _ => {
                    let (cause, hint) =
                        ("The connection to the browser dropped", "Take a snapshot before repeating it");
                    return Err(Error::interrupted(ErrorCode::NotConnected, cause, Delivered::Unknown, hint));
                }
            };
        }
    }

    fn subscribe(&self, filter: EventFilter) -> Events {
        self.driver.subscribe(filter)
    }

    async fn lost(&self) -> Error {
        let Err(loss) = self.stay_connected().await;
        self.final_loss.send_replace(Some(loss.clone()));
        loss
    }

    async fn live_view(&self) -> Result<Option<Secret>> {
        self.lease.vendor.live_view(&self.lease.id).await
    }

    async fn suspend(&self) -> Result<()> {
        self.driver.save().await;
        self.close().await
    }

    async fn close(&self) -> Result<()> {
        self.final_loss.send_modify(|loss| *loss = loss.take().or_else(|| Some(Error::lost("was closed"))));
        self.driver.disconnect().await;
        self.lease.release().await
    }
}

fn only_reads(action: &Action) -> bool {
    use ActionKind::*;
    matches!(
        action.kind(),
        TakeSnapshot
            | ReadContent
            | WaitFor
            | Screenshot
            | Glance
            | ListTabs
            | GetCookies
            | ReadVitals
            | ListPageTools
            | ReadRequests
            | PrintPdf
    )
}
