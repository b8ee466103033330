//! One scope's share of a browser: its tabs, its context and what they have gathered.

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
mod state;
mod tabs;

pub(crate) use downloads::{Begun, Finished, Progressed, Stage};
pub(crate) use gating::words_of_block;
pub(crate) use senders::Sender;

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};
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
    Action, DialogPolicy, Effect, Error, ErrorCode, Outcome, Output, Policy, Request, Result, Role, SessionSpec, TabId,
};
use tempfile::TempDir;
use tokio::time::timeout;
use url::Url;

use self::ownership::blame_sleep;
use self::popups::Offered;
use crate::cdp::Event;
use crate::connection::Link;
use crate::fault::{Fault, Step};
use crate::refs::Refs;
use crate::tab::{Health, Tenure};
use crate::turn::{Turn, blocked_by};
use crate::{Gap, Jar, lock};

/// How long the browser gets to make a session's context, and to remove it.
const HOUSEKEEPING_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REMEMBERED_SITES: usize = 10_000;

/// What a session has gathered that does not depend on its connection.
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
        let mut sites = lock(&self.memory.sites);
        if (is_top || self.link.traits.jar != Jar::Borrowed) && sites.len() < MAX_REMEMBERED_SITES {
            sites.extend(Url::parse(origin).ok().filter(Url::has_host));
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
}

impl Session {
    /// Opens a session, which carries on from `predecessor` if that was in the same browser.
    pub(crate) async fn open(link: Arc<Link>, spec: SessionSpec, predecessor: Option<&Self>) -> Result<Arc<Self>> {
        timeout(HOUSEKEEPING_TIMEOUT, Self::set_up(link, spec, predecessor)).await.unwrap_or_else(|_| {
            Err(Error::new(
                ErrorCode::Timeout,
                "The browser did not make room for the session",
                "Try again, or restart it",
            ))
        })
    }

    async fn set_up(link: Arc<Link>, spec: SessionSpec, predecessor: Option<&Self>) -> Result<Arc<Self>> {
        let memory = predecessor.map(|session| session.shared.memory.clone()).unwrap_or_default();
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

    pub(crate) async fn perform(&self, request: Request) -> Result<Outcome> {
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
        // A kept profile may hold a public site's service worker, and a shared one another session's pages.
        self.shared.separate_senders(self.shared.link.traits.jar == Jar::Profile).await;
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
                let blank = || Navigate::new(Url::parse("about:blank").expect("a valid URL"));
                return self.open_tab(open.page.unwrap_or_else(blank), deadline).await;
            }
            Action::ReadEvents(read) => {
                self.catch_up(named).await?;
                Output::Events(self.shared.memory.events.read(
                    &EventFilter::new().tab(named.cloned()),
                    read.limit,
                    read.clear,
                ))
            }
            Action::ReadCdpEvents(read) => return self.cdp_events(named, &read, deadline).await,
            Action::GetCookies(get) => Output::Cookies(self.cookies(get.url.as_ref()).await?),
            Action::SetCookies(set) => self.set_cookies(&set.cookies).await.map(|()| Output::None)?,
            Action::ClearState(clear) => return self.clear_state(&clear).await,
            action => {
                let tab = match (named, &action) {
                    (None, Action::AnswerDialog(answer)) => self.tab_with_dialog(answer.dialog).await?,
                    _ => self.tab_or_adopted(named).await?,
                };
                tab.vet_if_adopted().await?;
                let _under_way = popups::anticipate(&tab, action.kind()).await;
                let destination = if let Action::Navigate(page) = &action { Some(page.clone()) } else { None };
                let taken = Turn::new(tab.clone(), deadline).take(action).await;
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
