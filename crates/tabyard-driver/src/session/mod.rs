//! One scope's share of a browser: its tabs, its context and what they have gathered.

mod downloads;
mod gating;
mod listing;
mod media_types;
mod opening;
mod overrides;
mod ownership;
mod popups;
mod resources;
mod senders;
mod shared;
mod site_data;
mod sleep;
mod state;
mod storage_state;
mod tab_list;
mod tabs;

use std::sync::{Arc, Mutex};
use std::time::Duration;

pub(crate) use downloads::{Begun, Progressed, Stage};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
pub(crate) use gating::words_of_block;
pub(crate) use senders::Sender;
use serde::Deserialize;
use serde_json::json;
pub(crate) use shared::{Memory, Shared};
pub(crate) use site_data::SiteData;
use tabyard_core::action::{Emulation, Navigate};
use tabyard_core::event::EventFilter;
use tabyard_core::internal::lock;
use tabyard_core::{
    Action, ActionKind, CallOptions, Effect, Error, ErrorCode, Feature, Outcome, Output, Request, Result, Role,
    SessionSpec, TabId,
};
use tabyard_engine::{ActionRun, Attempt, Fault, Health, SessionContext, TabOwnership};
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};
use url::Url;

use self::ownership::blame_sleep;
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
    /// Held while the first tab is made, so that concurrent first calls share it.
    first_tab: tokio::sync::Mutex<()>,
    /// Held while the emulation or the mock rules change.
    overriding: tokio::sync::Mutex<()>,
    /// What the next reply has to say.
    notices: Mutex<Vec<String>>,
    /// What the next reply has to say of the state that an earlier browser has left, even if it is an error.
    restoration: Mutex<Option<String>>,
    site_data: Arc<SiteData>,
    /// Is told of each action that may have changed cookies or storage.
    acted: Arc<Notify>,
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
        memory.site_data.get_or_init(|| shared_data.unwrap_or_default());
        let session = timeout(HOUSEKEEPING_TIMEOUT, Self::set_up(link, spec, memory.clone(), predecessor))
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
            session.restore(has_had_a_browser).await;
        }
        if session.keeps_site_data() {
            tokio::spawn(site_data::keep_copying(Arc::downgrade(&session), session.acted.clone()));
        }
        Ok(session)
    }

    async fn set_up(
        link: Arc<Link>,
        spec: SessionSpec,
        memory: Arc<Memory>,
        predecessor: Option<&Self>,
    ) -> Result<Arc<Self>> {
        let site_data = memory.site_data.get().cloned().unwrap_or_default();
        let passage = gating::pass(&link, &spec.policy, &memory)?;
        let proxy = passage.as_ref().and_then(|passage| passage.proxy());
        let browser_context =
            if link.traits.jar == Jar::PerSession { Some(make_context(&link, proxy).await?) } else { None };
        let reported_until = *lock(&memory.latest_report);
        let shared = Shared {
            link: link.clone(),
            engine: SessionContext::new(&spec, memory.engine.clone()),
            policy: spec.policy,
            memory,
            uploads: Mutex::default(),
            senders: senders::Senders::default(),
            browser_context,
            passage,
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
            first_tab: tokio::sync::Mutex::default(),
            overriding: tokio::sync::Mutex::default(),
            notices: Mutex::new(link.traits.notice.iter().cloned().collect()),
            restoration: Mutex::default(),
            site_data,
            acted: Arc::default(),
        });
        link.admit(&session);
        session.shared.emulate_instead_of(&Emulation::default()).await?;
        if link.traits.jar == Jar::Whole {
            session.inherit_pages(predecessor).await?;
        }
        session.close_abandoned_tabs().await?;
        link.dialect().on_session_opened(&session).await?;
        Ok(session)
    }

    pub(crate) fn perform(&self, request: Request) -> BoxFuture<'_, Result<Outcome>> {
        Box::pin(self.perform_with_aliases(request))
    }

    async fn perform_with_aliases(&self, mut request: Request) -> Result<Outcome> {
        let (aliases, kind) = (&self.shared.memory.engine.aliases, request.action.kind());
        request.tab = request.tab.map(|id| aliases.actual(id));
        let result = self.carry_out(request).await;
        if !matches!(kind.feature(), Feature::Inspect | Feature::Screenshot | Feature::Network) {
            self.acted.notify_one();
        }
        let restoration = lock(&self.restoration).take_if(|_| kind != ActionKind::Glance);
        match result {
            Ok(mut outcome) => {
                outcome.notices.splice(0..0, restoration);
                Ok(aliases.in_outcome(outcome))
            }
            Err(error) => Err(restoration.iter().fold(aliases.in_error(error), |error, words| error.after(words))),
        }
    }

    async fn carry_out(&self, request: Request) -> Result<Outcome> {
        if let Action::Glance(glance) = &request.action {
            let view = self.glance(request.tab.as_ref(), glance, request.deadline).await?;
            return Ok(Outcome::new(Output::View(self.shared.memory.engine.with_logs(view, glance))));
        }
        // An action in a tab says for itself how far it has got.
        let acts_at_once = matches!(
            request.action,
            Action::SetCookies(_) | Action::ImportState(_) | Action::ClearState(_) | Action::CloseTab(_)
        );
        let mut outcome = self.dispatch(request).await.map_err(|fault| match fault {
            Fault::Final(loss) if loss.code() == ErrorCode::SessionLost => loss.cut_short(acts_at_once),
            fault => fault.into(),
        })?;
        outcome.notices.append(&mut lock(&self.notices));
        outcome.notices.extend(self.shared.link.download_redirect.take_notices());
        Ok(outcome)
    }

    async fn dispatch(&self, Request { tab: named, deadline, action, options, .. }: Request) -> Attempt<Outcome> {
        let named = named.as_ref();
        self.shared.separate_senders(false).await;
        self.shared.link.dialect().require_ready(self, &action)?;
        let output = match action {
            Action::ListTabs(list) => Output::Tabs(self.list_tabs(list.scope).await?),
            Action::ActivateTab(_) => return self.activate_tab(named).await,
            Action::CloseTab(_) => return self.close_tab(named).await,
            Action::OpenTab(open) => {
                return self.open_tab(open.page.unwrap_or_else(blank_page), deadline, options).await;
            }
            Action::ReadEvents(read) => {
                self.catch_up(named).await?;
                Output::Events(
                    self.shared.memory.engine.events.read(
                        &EventFilter::new()
                            .tab(named.map(|id| self.shared.memory.engine.aliases.known(id)))
                            .level(read.level),
                        read.limit,
                        read.clear,
                    ),
                )
            }
            Action::ReadCdpEvents(read) => return self.cdp_events(named, &read, deadline).await,
            Action::GetCookies(get) => Output::Cookies(self.cookies(get.url.as_ref()).await?),
            Action::SetCookies(set) => self.set_cookies(&set.cookies).await.map(|()| Output::None)?,
            Action::ClearState(clear) => return self.clear_with_copy(&clear, self.clear_state(&clear)).await,
            Action::ExportState(_) => return self.export_state(deadline).await,
            Action::ImportState(import) => return self.import_state(import.state, deadline).await,
            Action::Emulate(emulate) => return self.emulate(emulate).await,
            Action::Mock(mock) => Output::Mocks(self.mock(mock.change, deadline).await?),
            action => return self.act_in_tab(named, action, deadline, options).await,
        };
        Ok(Outcome::new(output))
    }

    async fn act_in_tab(
        &self,
        named: Option<&TabId>,
        action: Action,
        deadline: Instant,
        options: CallOptions,
    ) -> Attempt<Outcome> {
        let tab = match (named, &action) {
            (None, Action::AnswerDialog(answer)) => self.tab_with_dialog(answer.dialog).await?,
            _ => self.tab_or_adopted(named).await?,
        };
        tab.vet_if_adopted().await?;
        let _under_way = popups::anticipate(&tab, action.kind()).await;
        let destination = if let Action::Navigate(page) = &action { Some(page.clone()) } else { None };
        if let Some(page) = &destination {
            self.copy_before_leaving(&tab, &page.url).await;
        }
        let is_input = matches!(action.kind().feature(), Feature::Interact | Feature::Evaluate);
        let _noted_afterwards = is_input.then(|| self.site_data.expect_input(&tab));
        let performed = ActionRun::new(&*tab, deadline).with_options(options).perform(action).await;
        if let (Err(Fault::Hung), Some(page), None) = (&performed, destination, self.open_dialog()) {
            return self.replace_tab(&tab, page, deadline, options).await;
        }
        tab.vet_if_adopted().await?;
        let mut outcome = performed.map_err(|fault| self.blame_dialog(blame_sleep(&tab, fault.into())))?;
        outcome.effects = self.follow_popups(outcome.effects, &tab, deadline).await;
        if outcome.effects.contains(&Effect::TabClosed) {
            outcome.notices.extend(self.replace_closed_active_tab());
        }
        Ok(outcome)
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

    pub(crate) async fn close(&self) {
        let closing = async {
            let opened = self.own_tabs().into_iter().filter(|tab| tab.state.ownership == TabOwnership::Opened);
            let ours: Vec<_> = opened.map(|tab| tab.state.id.clone()).collect();
            let _ = self.keep_browser_open(&ours).await;
            self.send_closing_commands().await;
        };
        let _ = timeout(HOUSEKEEPING_TIMEOUT, closing).await;
    }

    /// Sends them at once. The future ends when they have taken effect.
    pub(crate) fn send_closing_commands(&self) -> impl Future<Output = ()> + use<> {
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

fn blank_page() -> Navigate {
    Navigate::new(Url::parse("about:blank").expect("a valid URL"))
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
