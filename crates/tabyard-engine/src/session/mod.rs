//! One scope's share of a browser: which tab a call goes to, and the actions on the session as a whole.

mod context;
mod list;
mod overrides;
mod pool;
mod popups;
mod protocol;
mod site_data;
mod sites;
mod storage_state;
mod tabs;
mod waking;

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, Weak};

pub use context::{SessionContext, SessionMemory};
pub use list::SessionList;
pub use overrides::permissions_of;
pub use pool::ConnectionPool;
pub use protocol::{SessionProtocol, StoredCookie};
pub use site_data::SiteData;
pub use sites::VisitedSites;
pub use storage_state::has_expired;
use tabyard_core::action::Navigate;
use tabyard_core::event::EventFilter;
use tabyard_core::internal::lock;
use tabyard_core::{
    Action, ActionKind, CallOptions, Effect, ErrorCode, Feature, Outcome, Output, Request, Result, TabId,
};
use tokio::sync::Notify;
use tokio::time::Instant;
use url::Url;

use crate::{ActionRun, Attempt, Fault, Protocol};

/// What keeps a session's cookies and storage.
#[derive(Debug, Clone)]
pub enum Profile {
    /// Nothing that outlasts the session's browser, so the engine keeps a copy.
    Own,
    /// A folder that several sessions use. The engine keeps one copy for all of them.
    Shared {
        /// That copy.
        copy: Arc<SiteData>,
        /// Anything that lives as long as the browser does, and tells it from the next.
        browser: Weak<dyn Any + Send + Sync>,
    },
    /// A person's own profile, of which nothing is copied.
    Persons,
}

/// What the engine knows of one session in one browser. The adapter's session owns it.
pub struct SessionState {
    context: Arc<SessionContext>,
    profile: Profile,
    site_data: Arc<SiteData>,
    /// Held while the first tab is made, so that concurrent first calls share it.
    first_tab: tokio::sync::Mutex<()>,
    /// Held while the emulation or the mock rules change.
    overriding: tokio::sync::Mutex<()>,
    /// What the next reply has to say.
    notices: Mutex<Vec<String>>,
    /// What the next reply has to say of the state that an earlier browser has left, even if it is an error.
    restoration: Mutex<Option<String>>,
    /// Is told of each action that may have changed cookies or storage.
    acted: Arc<Notify>,
}

impl SessionState {
    /// The state of a session that has no tab yet.
    pub fn new(context: Arc<SessionContext>, profile: Profile) -> Self {
        let first_copy = || if let Profile::Shared { copy, .. } = &profile { copy.clone() } else { Arc::default() };
        let site_data = context.memory.site_data.get_or_init(first_copy).clone();
        let (first_tab, overriding, notices, restoration, acted) = Default::default();
        Self { context, profile, site_data, first_tab, overriding, notices, restoration, acted }
    }

    /// A permission is the profile's, so it would reach every session and person that shares that.
    pub fn has_own_permissions(&self) -> bool {
        matches!(self.profile, Profile::Own)
    }

    /// Has the next reply say this.
    pub fn tell(&self, notice: String) {
        lock(&self.notices).push(notice);
    }
}

/// One call on one session.
pub struct SessionRun<'a, S> {
    protocol: &'a S,
    state: &'a SessionState,
    memory: &'a SessionMemory,
}

impl<'a, S: SessionProtocol> SessionRun<'a, S> {
    /// A run in this session.
    pub fn new(protocol: &'a S) -> Self {
        let state = protocol.state();
        Self { protocol, state, memory: &state.context.memory }
    }

    /// Carries out a request, in the tab that it is for if it is for one.
    pub async fn perform(&self, mut request: Request) -> Result<Outcome> {
        let (aliases, kind) = (&self.memory.aliases, request.action.kind());
        request.tab = request.tab.map(|id| aliases.actual(id));
        let result = self.carry_out(request).await;
        if !only_looks(kind) {
            self.state.acted.notify_one();
        }
        let restoration = lock(&self.state.restoration).take_if(|_| kind != ActionKind::Glance);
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
            return Ok(Outcome::new(Output::View(self.memory.with_logs(view, glance))));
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
        outcome.notices.append(&mut lock(&self.state.notices));
        outcome.notices.extend(self.protocol.take_notices());
        Ok(outcome)
    }

    async fn dispatch(&self, Request { tab: named, deadline, action, options, .. }: Request) -> Attempt<Outcome> {
        let named = named.as_ref();
        self.protocol.prepare_for(&action).await?;
        let output = match action {
            Action::ListTabs(list) => Output::Tabs(self.protocol.list_tabs(list.scope).await?),
            Action::ActivateTab(_) => return self.activate_tab(named).await,
            Action::CloseTab(_) => return self.close_tab(named).await,
            Action::OpenTab(open) => {
                return self.open_tab(open.page.unwrap_or_else(blank_page), deadline, options).await;
            }
            Action::ReadEvents(read) => {
                self.catch_up(named).await?;
                let filter = EventFilter::new().tab(named.map(|id| self.memory.aliases.known(id))).level(read.level);
                Output::Events(self.memory.events.read(&filter, read.limit, read.clear))
            }
            Action::ReadCdpEvents(read) => return self.protocol.read_raw_events(named, &read, deadline).await,
            Action::GetCookies(get) => Output::Cookies(self.protocol.cookies(get.url.as_ref()).await?),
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
        self.protocol.vet(&tab).await?;
        let acts = !only_looks(action.kind());
        if acts {
            self.protocol.prepare_to_act(&tab).await;
        }
        let _under_way = acts.then(|| tab.state().count_action());
        let destination = if let Action::Navigate(page) = &action { Some(page.clone()) } else { None };
        if let Some(page) = &destination {
            self.copy_before_leaving(&tab, &page.url).await;
        }
        let is_input = matches!(action.kind().feature(), Feature::Interact | Feature::Evaluate);
        let _noted_afterwards = is_input.then(|| self.state.site_data.expect_input(tab.state()));
        let performed = ActionRun::new(&*tab, deadline).with_options(options).perform(action).await;
        if let (Err(Fault::Hung), Some(page), None) = (&performed, destination, self.open_dialog()) {
            return self.replace_tab(&tab, page, deadline, options).await;
        }
        self.protocol.vet(&tab).await?;
        let mut outcome = performed.map_err(|fault| self.blame_dialog(self.protocol.explain(&tab, fault.into())))?;
        outcome.effects = self.follow_popups(outcome.effects, tab.state(), deadline).await;
        if outcome.effects.contains(&Effect::TabClosed) {
            outcome.notices.extend(self.replace_closed_active_tab());
        }
        Ok(outcome)
    }
}

impl fmt::Debug for SessionState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SessionState").finish_non_exhaustive()
    }
}

impl<S> fmt::Debug for SessionRun<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SessionRun").finish_non_exhaustive()
    }
}

fn only_looks(kind: ActionKind) -> bool {
    matches!(kind.feature(), Feature::Inspect | Feature::Screenshot | Feature::Network)
}

fn blank_page() -> Navigate {
    Navigate::new(Url::parse("about:blank").expect("a valid URL"))
}
