//! One scope's share of a browser: its tabs, its context and what they have gathered.

mod aliases;
mod downloads;
mod gating;
mod listing;
mod media_types;
mod opening;
mod ownership;
mod popups;
mod resources;
mod roster;
mod senders;
mod site_data;
mod sleep;
mod state;
mod tabs;

pub(crate) use downloads::{Begun, Finished, Progressed, Stage};
pub(crate) use gating::words_of_block;
pub(crate) use senders::Sender;
pub(crate) use site_data::SiteData;

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use tabyard_core::action::Navigate;
use tabyard_core::event::{EventFilter, EventLog};
use tabyard_core::outcome::Size;
use tabyard_core::policy::Passage;
use tabyard_core::{
    Action, ActionKind, DialogPolicy, Effect, Error, ErrorCode, Feature, Outcome, Output, Policy, Request, Result,
    Role, SessionSecrets, SessionSpec, TabId,
};
use tabyard_page::Clipboard;
use tempfile::TempDir;
use tokio::sync::{Notify, RwLock};
use tokio::time::timeout;
use url::Url;

use self::ownership::blame_sleep;
use self::popups::Offered;
use crate::action::{ActionRun, blocked_by};
use crate::cdp::Event;
use crate::connection::Link;
use crate::fault::{Fault, Step};
use crate::refs::Refs;
use crate::tab::{Health, Tab, Tenure};
use crate::{Gap, Jar, lock};

/// How long the browser gets to make a session's context, and to remove it.
const HOUSEKEEPING_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REMEMBERED_SITES: usize = 10_000;

/// What a session has gathered that does not depend on its browser.
#[derive(Default)]
pub(crate) struct Memory {
    pub(crate) events: EventLog,
    pub(crate) dialog_count: AtomicU64,
    /// Those of the tabs that have been resized.
    pub(crate) viewports: Mutex<HashMap<TabId, Size>>,
    /// The browser's time of the latest console message, error or failed request.
    latest_report: Mutex<f64>,
    /// The tab that was acted on last.
    pub(crate) latest_tab: Mutex<Option<TabId>>,
    names: resources::Names,
    downloads: downloads::Downloads,
    sites: Mutex<BTreeSet<Url>>,
    /// Those of them that a tab has shown, the latest last.
    top_sites: Mutex<Vec<Url>>,
    pub(crate) aliases: aliases::Aliases,
    pub(crate) clipboard: Clipboard,
    /// Where a script of the caller's may have left a service worker.
    pub(crate) scripted_origins: Mutex<BTreeSet<String>>,
    site_data: OnceLock<Arc<SiteData>>,
    saved_tabs: Mutex<Option<sleep::SavedTabs>>,
}

/// What a session's tabs have in common.
pub(crate) struct Shared {
    pub(crate) link: Arc<Link>,
    pub(crate) policy: Arc<Policy>,
    pub(crate) dialogs: DialogPolicy,
    pub(crate) refs: Arc<Refs>,
    pub(crate) memory: Arc<Memory>,
    /// A page reads an uploaded file when it likes, so each stays until the session ends.
    pub(crate) uploads: Mutex<Vec<TempDir>>,
    pub(crate) senders: senders::Senders,
    pub(crate) secrets: SessionSecrets,
    /// Written to while a secret is filled in, and read while a script is admitted.
    pub(crate) filling: RwLock<()>,

    /// Its browser context, unless it uses the browser's own.
    context: Option<String>,
    passage: Option<Box<dyn Passage>>,
    /// What `latest_report` was when this connection began.
    reported_until: f64,
}

impl Shared {
    pub(crate) fn lacks(&self, gap: Gap) -> bool {
        self.link.traits.lacks(gap)
    }

    /// Its own tabs, and those of the sessions that share its cookies and storage.
    pub(crate) fn tabs_on_profile(&self) -> Vec<Arc<Tab>> {
        let sessions = self.link.sessions().into_iter().filter(|session| session.shared.context == self.context);
        sessions.flat_map(|session| session.own_tabs()).collect()
    }

    pub(crate) fn has_context(&self, id: Option<&str>) -> bool {
        self.context.is_none() || self.context.as_deref() == id
    }

    /// A browser-wide command's parameters, aimed at this session's context.
    fn in_context(&self, mut params: Value) -> Value {
        if let Some(context) = &self.context {
            params["browserContextId"] = context.as_str().into();
        }
        params
    }

    /// Whether a report of this time is new. Pages repeat their old ones to each new connection.
    pub(crate) fn is_news(&self, timestamp: Option<f64>) -> bool {
        let mut latest = lock(&self.memory.latest_report);
        *latest = latest.max(timestamp.unwrap_or_default());
        timestamp.is_none_or(|timestamp| timestamp > self.reported_until || self.reported_until == 0.0)
    }

    /// Remembers whose storage is this session's to clear. In a person's profile, a site that was
    /// only framed is not.
    pub(crate) fn note_visit(&self, origin: &str, is_top: bool) {
        let Some(site) = Url::parse(origin).ok().filter(Url::has_host) else { return };
        let (mut sites, mut top_sites) = (lock(&self.memory.sites), lock(&self.memory.top_sites));
        if (is_top || self.link.traits.jar != Jar::Borrowed) && sites.len() < MAX_REMEMBERED_SITES {
            sites.insert(site.clone());
        }
        if is_top && sites.contains(&site) {
            top_sites.retain(|known| *known != site);
            top_sites.push(site);
        }
    }
}

pub(crate) struct Session {
    pub(crate) shared: Arc<Shared>,
    role: Role,
    tabs: Mutex<roster::Roster>,
    /// Held while the first tab is made, so that concurrent first calls share it.
    first_tab: tokio::sync::Mutex<()>,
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
    pub(crate) async fn open(link: Arc<Link>, spec: SessionSpec, start: Start<'_>) -> Result<Arc<Self>> {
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
        let context = if link.traits.jar == Jar::PerSession { Some(make_context(&link, proxy).await?) } else { None };
        let reported_until = *lock(&memory.latest_report);
        let shared = Shared {
            link: link.clone(),
            policy: spec.policy,
            dialogs: spec.dialogs,

            refs: Arc::new(Refs::new(spec.refs)),
            memory,
            uploads: Mutex::default(),
            senders: senders::Senders::default(),
            secrets: spec.secrets,
            filling: RwLock::default(),

            context,
            passage,
            reported_until,
        };
        shared.memory.downloads.write_off_unfinished();
        if link.traits.jar != Jar::Borrowed {
            shared.direct_downloads().await?;
        }
        let session = Arc::new(Self {
            shared: Arc::new(shared),
            role: spec.scope.role,
            tabs: Mutex::default(),
            first_tab: tokio::sync::Mutex::default(),
            notices: Mutex::new(link.traits.notice.iter().cloned().collect()),
            restoration: Mutex::default(),
            site_data,
            acted: Arc::default(),
        });
        link.admit(&session);
        if link.traits.jar == Jar::Whole {
            session.inherit_pages(predecessor).await?;
        }
        session.close_abandoned_tabs().await?;
        if link.traits.lacks(Gap::SecondPage) {
            // Such an engine has no cookie jar until it has had a page.
            session.tab(None).await?;
        }
        Ok(session)
    }

    pub(crate) async fn perform(&self, mut request: Request) -> Result<Outcome> {
        let (aliases, kind) = (&self.shared.memory.aliases, request.action.kind());
        request.tab = request.tab.map(|id| aliases.actual(id));
        let result = self.carry_out(request).await;
        if !matches!(kind.feature(), Feature::Inspect | Feature::Screenshot) {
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
            return Ok(Outcome::new(Output::View(view)));
        }
        // An action in a tab says for itself how far it has got.
        let acts_at_once =
            matches!(request.action, Action::SetCookies(_) | Action::ClearState(_) | Action::CloseTab(_));
        let mut outcome = self.dispatch(request).await.map_err(|fault| match fault {
            Fault::Final(loss) if loss.code() == ErrorCode::SessionLost => loss.cut_short(acts_at_once),
            fault => fault.into(),
        })?;
        outcome.notices.append(&mut lock(&self.notices));
        outcome.notices.extend(self.shared.link.diversion.take_notices());
        Ok(outcome)
    }

    async fn dispatch(&self, Request { tab: named, deadline, action, .. }: Request) -> Step<Outcome> {
        let named = named.as_ref();
        self.shared.separate_senders(false).await;
        if self.shared.lacks(Gap::WaitingDialogs)
            && !matches!(action, Action::AnswerDialog(_) | Action::ReadEvents(_) | Action::ReadCdpEvents(_))
            && let Some((dialog, _)) = self.open_dialog()
        {
            return Err(blocked_by(&dialog).into());
        }
        let output = match action {
            Action::ListTabs(list) => Output::Tabs(self.list_tabs(list.scope).await?),
            Action::ActivateTab(_) => return self.activate_tab(named).await,
            Action::CloseTab(_) => return self.close_tab(named).await,
            Action::OpenTab(open) => {
                return self.open_tab(open.page.unwrap_or_else(blank_page), deadline).await;
            }
            Action::ReadEvents(read) => {
                self.catch_up(named).await?;
                Output::Events(self.shared.memory.events.read(
                    &EventFilter::new().tab(named.map(|id| self.shared.memory.aliases.known(id))),
                    read.limit,
                    read.clear,
                ))
            }
            Action::ReadCdpEvents(read) => return self.cdp_events(named, &read, deadline).await,
            Action::GetCookies(get) => Output::Cookies(self.cookies(get.url.as_ref()).await?),
            Action::SetCookies(set) => self.set_cookies(&set.cookies).await.map(|()| Output::None)?,
            Action::ClearState(clear) => return self.clear_with_copy(&clear, self.clear_state(&clear)).await,
            action => {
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
                let taken = ActionRun::new(tab.clone(), deadline).take(action).await;
                if let (Err(Fault::Hung), Some(page), None) = (&taken, destination, self.open_dialog()) {
                    return self.replace_tab(&tab, page, deadline).await;
                }
                tab.vet_if_adopted().await?;
                let mut outcome = taken.map_err(|fault| self.blame_dialog(blame_sleep(&tab, fault.into())))?;
                outcome.effects = self.follow_popups(outcome.effects, &tab, deadline).await;
                if outcome.effects.contains(&Effect::TabClosed) {
                    outcome.notices.extend(self.replace_closed_active_tab());
                }
                return Ok(outcome);
            }
        };
        Ok(Outcome::new(output))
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
            let opened = self.own_tabs().into_iter().filter(|tab| tab.tenure == Tenure::Opened);
            let ours: Vec<_> = opened.map(|tab| tab.id.clone()).collect();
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
        let commands = match &self.shared.context {
            Some(context) => {
                vec![browser.send("Target.disposeBrowserContext", json!({ "browserContextId": context })).boxed()]
            }
            None => tabs.iter().map(|tab| tab.give_up().boxed()).collect(),
        };
        if !browser.is_open() && self.shared.context.is_none() {
            lock(&self.tabs).abandon_claims();
        }
        async move {
            if join_all(commands).await.iter().all(Step::is_ok) {
                join_all(tabs.iter().map(|tab| tab.until(|state| state.health == Health::Closed))).await;
            }
        }
    }
}

fn blank_page() -> Navigate {
    Navigate::new(Url::parse("about:blank").expect("a valid URL"))
}

async fn make_context(link: &Link, proxy: Option<String>) -> Step<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Created {
        browser_context_id: String,
    }

    let terms = match proxy {
        // Loopback addresses go round a proxy unless told.
        Some(proxy) => json!({ "disposeOnDetach": true, "proxyServer": proxy, "proxyBypassList": "<-loopback>" }),
        None => json!({ "disposeOnDetach": true }),
    };
    let created: Created = link.browser.ask("Target.createBrowserContext", terms).await?;
    Ok(created.browser_context_id)
}
