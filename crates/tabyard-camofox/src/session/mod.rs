//! One scope's user of the server: its tabs and downloads, and erasing it at the end.

mod downloads;
mod listing;
mod sleep;
mod state;
mod tabs;
mod user;

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tabyard_core::internal::{ActionClass, lock};
use tabyard_core::{
    Action, BrowserSession, CallOptions, Effect, Error, ErrorCode, Outcome, Output, Request, Result, SessionSpec,
    TabId, async_trait,
};
use tabyard_engine::{ActionRun, Attempt, Roster, SessionContext};
use tokio::time::{Instant, timeout_at};
pub(crate) use user::User;

use crate::api::Api;
use crate::host::Host;
use crate::tab::CamofoxTab;

/// The server collects a tab after five minutes without a request.
const HEARTBEAT: Duration = Duration::from_secs(60);

pub(crate) struct Session {
    pub(crate) itself: Weak<Self>,
    pub(crate) engine: Arc<SessionContext>,
    pub(crate) host: Host,
    api: Api,
    user: Arc<User>,
    max_tabs: usize,
    roster: Mutex<Roster<CamofoxTab>>,
    listing: Mutex<listing::Listing>,
    /// Held while tabs are made or listed, so that a new one is taken neither for a popup nor for lost.
    bookkeeping: tokio::sync::Mutex<()>,
    downloads: Mutex<downloads::KnownDownloads>,
    /// What the next reply must say.
    notices: Mutex<Vec<String>>,
    /// What it must say of waking, even if it is an error.
    restoration: Mutex<Option<String>>,
}

impl Session {
    /// Opens the session, with the tabs that the user had when it last slept.
    pub(crate) async fn open(user: Arc<User>, spec: &SessionSpec, max_tabs: usize) -> Result<Box<dyn BrowserSession>> {
        let host = Host::new()?;
        let session = Arc::new_cyclic(|itself| Self {
            itself: itself.clone(),
            engine: SessionContext::new(spec, user.memory.clone()),
            host,
            api: user.api.clone(),
            user,
            max_tabs,
            roster: Mutex::default(),
            listing: Mutex::default(),
            bookkeeping: tokio::sync::Mutex::default(),
            downloads: Mutex::default(),
            notices: Mutex::default(),
            restoration: Mutex::default(),
        });
        session.restore().await;
        Ok(Box::new(SessionHandle(session)))
    }

    async fn dispatch(
        &self,
        named: Option<&TabId>,
        action: Action,
        deadline: Instant,
        options: CallOptions,
    ) -> Attempt<Outcome> {
        let done = |()| Outcome::new(Output::None);
        match action {
            Action::ListTabs(_) => by(deadline, self.list_tabs()).await.map(Output::Tabs).map(Outcome::new),
            Action::OpenTab(open) => self.open_tab(open.page, deadline, options).await,
            Action::ActivateTab(_) => by(deadline, self.activate_tab(named)).await,
            Action::CloseTab(_) => by(deadline, self.close_tab(named)).await.map(done),
            Action::SetCookies(set) => by(deadline, self.set_cookies(&set.cookies)).await.map(done),
            Action::ClearState(clear) => by(deadline, self.clear_state(&clear)).await.map(done),
            action => {
                let tab = by(deadline, self.usable_tab(named, &action)).await?;
                match self.act_in(&tab, action, deadline, options).await {
                    Err(fault) => Err(self.account_for(fault.into(), &tab, deadline).await.into()),
                    outcome => outcome,
                }
            }
        }
    }

    async fn act_in(
        &self,
        tab: &CamofoxTab,
        action: Action,
        deadline: Instant,
        options: CallOptions,
    ) -> Attempt<Outcome> {
        let may_open_something = action.class() != ActionClass::Reads;
        let mut outcome = ActionRun::new(tab, deadline).with_options(options).perform(action).await?;
        let reporting = async {
            if outcome.effects.contains(&Effect::TabClosed) {
                self.retire(tab).await?;
            } else if may_open_something {
                outcome.effects.extend(self.new_tabs_and_files(tab).await?);
            }
            Attempt::Ok(())
        };
        timeout_at(deadline, reporting).await.unwrap_or(Ok(()))?;
        Ok(outcome)
    }

    pub(crate) fn notify(&self, notice: Option<String>) {
        lock(&self.notices).extend(notice);
    }
}

/// Tabs refer to their session, so it is shared.
struct SessionHandle(Arc<Session>);

#[async_trait]
impl BrowserSession for SessionHandle {
    async fn perform(&self, Request { tab, deadline, action, options, .. }: Request) -> Result<Outcome> {
        let session = &self.0;
        if let Action::Glance(glance) = &action {
            return Ok(Outcome::new(Output::View(by(deadline, session.glance(tab.as_ref(), glance, deadline)).await?)));
        }
        let (result, restoration) =
            (session.dispatch(tab.as_ref(), action, deadline, options).await, lock(&session.restoration).take());
        let mut outcome =
            result.map_err(|fault| restoration.iter().fold(fault.into(), |error: Error, words| error.after(words)))?;
        outcome.notices.extend(restoration);
        outcome.notices.append(&mut lock(&session.notices));
        Ok(outcome)
    }

    /// Also keeps the server from collecting the tabs in the background.
    async fn lost(&self) -> Error {
        let session = &self.0;
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            for tab in session.open_tabs() {
                // The one request that counts as use and never touches the page.
                let _ = session.api.downloads(&tab.remote.id).await;
            }
            match session.reconcile().await.map_err(Error::from) {
                Err(error) if error.code() == ErrorCode::SessionLost => return error,
                _ => {}
            }
        }
    }

    async fn suspend(&self) -> Result<()> {
        let session = &self.0;
        // It fails if the server has already let the tabs go.
        let _ = session.save().await;
        Ok(session.api.close_user().await?)
    }

    async fn close(&self) -> Result<()> {
        self.0.user.erase().await
    }
}

/// Bounds work that waits for the server rather than for a page.
async fn by<T>(deadline: Instant, work: impl Future<Output = Attempt<T>>) -> Attempt<T> {
    timeout_at(deadline, work).await.unwrap_or_else(|_| {
        let message = "The Camofox server did not answer in time";
        Err(Error::new(ErrorCode::Timeout, message, "Allow more time: a busy page holds up the list of tabs").into())
    })
}
