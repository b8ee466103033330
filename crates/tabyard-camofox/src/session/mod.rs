//! One scope's user of the server: its tabs, refs and downloads, and erasing it at the end.

mod downloads;
mod roster;
mod sleep;
mod state;
mod tabs;
mod user;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tabyard_core::{
    Action, BrowserSession, Error, ErrorCode, Outcome, Output, Policy, Request, Result, SessionSecrets, SessionSpec,
    TabId, async_trait,
};
use tokio::time::{Instant, timeout_at};
pub(crate) use user::User;

use crate::action::{ActionRun, Scripted};
use crate::api::Api;
use crate::fault::Step;
use crate::host::Host;
use crate::lock;
use crate::refs::Refs;

/// The server collects a tab after five minutes without a request.
const HEARTBEAT: Duration = Duration::from_secs(60);

pub(crate) struct Session {
    pub(crate) api: Api,
    pub(crate) user: Arc<User>,
    pub(crate) secrets: SessionSecrets,
    pub(crate) scripted: Mutex<Vec<Scripted>>,
    /// Written to while a secret is filled in, and read while a script is admitted.
    pub(crate) filling: tokio::sync::RwLock<()>,
    pub(crate) host: Host,
    pub(crate) refs: Refs,
    pub(crate) policy: Arc<Policy>,
    max_tabs: usize,
    roster: Mutex<roster::Roster>,
    /// Held while tabs are made or listed, so that a new one is taken neither for a popup nor for lost.
    bookkeeping: tokio::sync::Mutex<()>,
    downloads: Mutex<downloads::Ledger>,
    /// What the next reply must say.
    notices: Mutex<Vec<String>>,
    /// What it must say of waking, even if it is an error.
    restoration: Mutex<Option<String>>,
}

impl Session {
    pub(crate) fn new(user: Arc<User>, spec: SessionSpec, max_tabs: usize) -> Result<Self> {
        Ok(Self {
            api: user.api.clone(),
            host: Host::new(spec.secrets.clone(), user.clone())?,
            user,
            secrets: spec.secrets,
            scripted: Mutex::default(),
            filling: tokio::sync::RwLock::default(),
            refs: Refs::new(spec.refs),
            policy: spec.policy,
            max_tabs,
            roster: Mutex::default(),
            bookkeeping: tokio::sync::Mutex::default(),
            downloads: Mutex::default(),
            notices: Mutex::default(),
            restoration: Mutex::default(),
        })
    }

    async fn dispatch(&self, named: Option<&TabId>, action: Action, deadline: Instant) -> Step<Outcome> {
        let done = |()| Outcome::new(Output::None);
        match action {
            Action::ListTabs(_) => by(deadline, self.list_tabs()).await.map(Output::Tabs).map(Outcome::new),
            Action::OpenTab(open) => self.open_tab(open.page, deadline).await,
            Action::ActivateTab(_) => by(deadline, self.activate_tab(named)).await,
            Action::CloseTab(_) => by(deadline, self.close_tab(named)).await.map(done),
            Action::SetCookies(set) => by(deadline, self.set_cookies(&set.cookies)).await.map(done),
            Action::ClearState(clear) => by(deadline, self.clear_state(&clear)).await.map(done),
            action => {
                let tab = by(deadline, self.usable_tab(named, &action)).await?;
                match ActionRun::new(self, &tab, deadline).take(action).await {
                    Err(fault) => Err(self.account_for(fault, &tab, deadline).await),
                    outcome => outcome,
                }
            }
        }
    }

    pub(crate) fn notify(&self, notice: Option<String>) {
        lock(&self.notices).extend(notice);
    }
}

#[async_trait]
impl BrowserSession for Session {
    async fn perform(&self, Request { tab, deadline, action, .. }: Request) -> Result<Outcome> {
        if let Action::Glance(glance) = &action {
            return Ok(Outcome::new(Output::View(by(deadline, self.glance(tab.as_ref(), glance, deadline)).await?)));
        }
        let (result, restoration) =
            (self.dispatch(tab.as_ref(), action, deadline).await, lock(&self.restoration).take());
        let mut outcome =
            result.map_err(|fault| restoration.iter().fold(fault.into(), |error: Error, words| error.after(words)))?;
        outcome.notices.extend(restoration);
        outcome.notices.append(&mut lock(&self.notices));
        Ok(outcome)
    }

    /// Also keeps the server from collecting the tabs in the background.
    async fn lost(&self) -> Error {
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            for tab in self.open_tabs() {
                // The one request that counts as use and never touches the page.
                let _ = self.api.downloads(&tab.remote).await;
            }
            match self.reconcile().await.map_err(Error::from) {
                Err(error) if error.code() == ErrorCode::SessionLost => return error,
                _ => {}
            }
        }
    }

    async fn suspend(&self) -> Result<()> {
        // It fails if the server has already let the tabs go.
        let _ = self.save().await;
        Ok(self.api.close_user().await?)
    }

    async fn close(&self) -> Result<()> {
        self.user.erase().await
    }
}

/// Bounds work that waits for the server rather than for a page.
async fn by<T>(deadline: Instant, work: impl Future<Output = Step<T>>) -> Step<T> {
    timeout_at(deadline, work).await.unwrap_or_else(|_| {
        let message = "The Camofox server did not answer in time";
        Err(Error::new(ErrorCode::Timeout, message, "Allow more time: a busy page holds up the list of tabs").into())
    })
}
