//! One scope's share of a browser: its tabs, its context and what they have gathered.

mod cookies;
mod downloads;
mod listing;
mod opening;
mod overrides;
mod ownership;
mod popups;
mod protocol;
mod senders;
mod shared;
mod tab_list;
mod tabs;

use std::sync::{Arc, Mutex};
use std::time::Duration;

pub(crate) use downloads::{Begun, Progressed, Stage};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use serde::Deserialize;
use serde_json::json;
pub(crate) use shared::{Memory, Shared};
use tabyard_core::action::Emulation;
use tabyard_core::internal::lock;
use tabyard_core::{Error, ErrorCode, Outcome, Request, Result, Role, SessionSpec};
use tabyard_engine::{
    Attempt, Guard, Health, Profile, SessionContext, SessionRun, SessionState, SiteData, TabOwnership,
};
use tokio::time::timeout;

use self::popups::Offered;
use crate::Jar;
use crate::cdp::Event;
use crate::connection::Link;

/// How long the browser gets to make a session's context, and to remove it.
const HOUSEKEEPING_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct Session {
    pub(crate) shared: Arc<Shared>,
    role: Role,
    tabs: Mutex<tab_list::TabList>,
    state: SessionState,
}

/// What a session begins with.
pub(crate) enum Start<'a> {
    /// A browser that is new to it, and on a shared profile the copy of that profile's data.
    NewBrowser(Option<Arc<SiteData>>),
    /// A new connection to the browser that this session had.
    SameBrowser(&'a Session),
}

impl Session {
    /// This future and the session's others are boxed, or each backend's crate would take seconds to prove them `Send`.
    pub(crate) fn open(link: Arc<Link>, spec: SessionSpec, start: Start<'_>) -> BoxFuture<'_, Result<Arc<Self>>> {
        Box::pin(Self::open_and_restore(link, spec, start))
    }

    async fn open_and_restore(link: Arc<Link>, spec: SessionSpec, start: Start<'_>) -> Result<Arc<Self>> {
        let earlier = spec.kept.get::<Memory>();
        let (has_had_a_browser, memory, kept) = (earlier.is_some(), earlier.unwrap_or_default(), spec.kept.clone());
        let (predecessor, shared_data) = match start {
            Start::NewBrowser(site_data) => (None, site_data),
            Start::SameBrowser(predecessor) => (Some(predecessor), None),
        };
        let profile = match shared_data {
            Some(copy) => Profile::Shared { copy, browser: Arc::downgrade(&link) as _ },
            None if link.traits.jar == Jar::Borrowed => Profile::Persons,
            None => Profile::Own,
        };
        let session = timeout(HOUSEKEEPING_TIMEOUT, Self::set_up(link, spec, memory.clone(), profile, predecessor))
            .await
            .map_err(|_| {
                Error::new(
                    ErrorCode::Timeout,
                    "The browser did not make room for the session",
                    "Try again, or restart it",
                )
            })??;
        kept.set(memory);
        // A kept profile may hold a public site's service worker, and a shared one another session's pages.
        session.shared.separate_senders(session.shared.link.traits.jar == Jar::Profile).await;
        if predecessor.is_none() {
            session.run().restore(has_had_a_browser).await;
        }
        SessionRun::start_copying(&session);
        Ok(session)
    }

    async fn set_up(
        link: Arc<Link>,
        spec: SessionSpec,
        memory: Arc<Memory>,
        profile: Profile,
        predecessor: Option<&Self>,
    ) -> Result<Arc<Self>> {
        let engine = SessionContext::new(&spec, memory.engine.clone());
        let guard = Guard::new(engine.clone(), link.traits.egress.as_deref())?;
        let proxy = guard.passage().and_then(|passage| passage.proxy());
        let browser_context =
            if link.traits.jar == Jar::PerSession { Some(make_context(&link, proxy).await?) } else { None };
        let reported_until = *lock(&memory.latest_report);
        let shared = Shared {
            link: link.clone(),
            engine: engine.clone(),
            policy: spec.policy,
            memory,
            uploads: Mutex::default(),
            guard,
            browser_context,
            reported_until,
        };
        shared.memory.engine.downloads.write_off_unfinished();
        if link.traits.jar != Jar::Borrowed {
            shared.direct_downloads().await?;
        }
        let session = Arc::new(Self {
            shared: Arc::new(shared),
            role: spec.scope.role,
            tabs: Mutex::default(),
            state: SessionState::new(engine, profile),
        });
        link.traits.notice.iter().for_each(|notice| session.state.tell(notice.clone()));
        link.sessions.add(&session);
        session.emulate_in_context(&Emulation::default()).await?;
        if link.traits.jar == Jar::Whole {
            session.inherit_pages(predecessor).await?;
        }
        session.close_abandoned_tabs().await?;
        link.dialect().on_session_opened(&session).await?;
        Ok(session)
    }

    pub(crate) fn run(&self) -> SessionRun<'_, Self> {
        SessionRun::new(self)
    }

    pub(crate) fn perform(&self, request: Request) -> BoxFuture<'_, Result<Outcome>> {
        Box::pin(async { self.run().perform(request).await })
    }

    /// Takes a browser-wide event if it is about this session.
    pub(crate) fn notice(&self, event: &Event<'_>) -> Option<()> {
        match event.method {
            "Target.detachedFromTarget" => self.on_detached(event.read()?),
            "Target.targetCreated" => self.on_popup_offered(&event.read::<Offered>()?.target_info),
            "Browser.downloadWillBegin" => self.on_download_begun(event.read()?),
            "Browser.downloadProgress" => self.shared.on_download_progress(&event.read()?),
            _ => None,
        }
    }

    async fn close_tabs(&self) {
        let closing = async {
            let opened = self.own_tabs().into_iter().filter(|tab| tab.state.ownership == TabOwnership::Opened);
            let ours: Vec<_> = opened.map(|tab| tab.state.id.clone()).collect();
            let _ = self.keep_browser_open(&ours).await;
            self.send_closing_commands().await;
        };
        let _ = timeout(HOUSEKEEPING_TIMEOUT, closing).await;
    }

    /// Sends them at once. The future ends when they have taken effect.
    fn send_closing_commands(&self) -> impl Future<Output = ()> + use<> {
        let browser = &self.shared.link.browser;
        self.shared.discard_downloads();
        let tabs = lock(&self.tabs).end();
        let commands = match &self.shared.browser_context {
            Some(context) => {
                vec![browser.send("Target.disposeBrowserContext", json!({ "browserContextId": context })).boxed()]
            }
            None => tabs.iter().map(|tab| tab.give_up().boxed()).collect(),
        };
        if !browser.is_open() && self.shared.browser_context.is_none() {
            lock(&self.tabs).abandon_claims();
        }
        async move {
            if join_all(commands).await.iter().all(Attempt::is_ok) {
                join_all(tabs.iter().map(|tab| tab.state.until(|status| status.health == Health::Closed))).await;
            }
        }
    }
}

async fn make_context(link: &Link, proxy: Option<String>) -> Attempt<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Created {
        browser_context_id: String,
    }

    let params = match proxy {
        // Loopback addresses go round a proxy unless told.
        Some(proxy) => json!({ "disposeOnDetach": true, "proxyServer": proxy, "proxyBypassList": "<-loopback>" }),
        None => json!({ "disposeOnDetach": true }),
    };
    let created: Created = link.browser.ask("Target.createBrowserContext", params).await?;
    Ok(created.browser_context_id)
}
