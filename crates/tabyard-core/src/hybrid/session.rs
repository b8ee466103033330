//! Which side each action goes to.

use std::sync::{Arc, Mutex, MutexGuard};

use async_trait::async_trait;
use tokio::time::Instant;
use url::Url;

use super::call::RoutedCall;
use super::lasting::Backlog;
use super::tabs::TabList;
use super::{Hybrid, Routing, Side};
use crate::action::rules::HybridRule;
use crate::event::{EventFilter, EventLog, Events};
use crate::gateway::{Gateway, ParentSession, SessionOptions, SessionStatus};
use crate::internal::lock;
use crate::policy::ClosedReason;
use crate::{Browser, BrowserSession, Outcome, Policy, Request, Result, Scope, Secret, SessionSpec};

pub(super) struct HybridSession {
    pub(super) scope: Scope,
    pub(super) routing: Routing,
    pub(super) local: SideBackend,
    public: SideBackend,
    tabs: Mutex<TabList>,
    events: Arc<EventLog>,
}

pub(super) struct SideBackend {
    pub(super) gateway: Gateway,
    pub(super) policy: Arc<Policy>,
    /// The lasting actions that it has yet to be sent. The lock is held until it has had them.
    pub(super) backlog: tokio::sync::Mutex<Backlog>,
}

impl HybridSession {
    pub(super) fn new(sides: &Hybrid, spec: SessionSpec) -> Self {
        let events = Arc::<EventLog>::default();
        let parent = ParentSession {
            refs: spec.refs,
            secrets: spec.secrets,
            events: events.clone(),
            idle_clock: spec.idle_clock,
        };
        let options = SessionOptions {
            idle_timeout: spec.idle_timeout,
            max_sessions: 1,
            dialogs: spec.dialogs,
            emulation: Default::default(),
            parent: Some(parent),
        };
        let public = SideBackend {
            gateway: Gateway::new(sides.public.clone(), options.clone()),
            policy: Arc::new(spec.policy.closed(match sides.routing {
                Routing::ByAddress => Some(ClosedReason::PublicSide),
                Routing::OnRequest(closed_reason) => closed_reason,
            })),
            backlog: Default::default(),
        };
        let local = SideBackend {
            gateway: Gateway::new(sides.local.clone(), options),
            policy: spec.policy,
            backlog: Default::default(),
        };
        Self { scope: spec.scope, routing: sides.routing, local, public, tabs: Mutex::default(), events }
    }

    pub(super) fn backend(&self, side: Side) -> &SideBackend {
        if side == Side::Local { &self.local } else { &self.public }
    }

    pub(super) fn tabs(&self) -> MutexGuard<'_, TabList> {
        lock(&self.tabs)
    }

    /// Whether the side has its tabs, or would get them back on waking.
    pub(super) fn is_live(&self, side: Side) -> bool {
        matches!(self.backend(side).gateway.sessions.status(&self.scope), SessionStatus::Live | SessionStatus::Asleep)
    }

    pub(super) fn may_have_users_tabs(&self, side: Side) -> bool {
        side == Side::Local && self.routing == Routing::ByAddress && !self.local.gateway.capabilities.isolated_cookies
    }

    /// Where a tab opens when nothing says where.
    pub(super) fn usual_side(&self) -> Side {
        if self.routing == Routing::ByAddress { Side::Local } else { Side::Public }
    }

    /// The side for a call when there is no tab: one that is already open, unless it is only for calls marked `local`.
    pub(super) fn side_without_tab(&self) -> Side {
        let serves = |side: &Side| self.routing == Routing::ByAddress && self.is_live(*side);
        Side::BOTH.into_iter().find(serves).unwrap_or(self.usual_side())
    }

    /// Tells a caller that asked for the local side what that means for later calls.
    fn announce_local(&self, mut outcome: Outcome) -> Outcome {
        let tab = outcome.tab.as_ref().map(|tab| format!(", in targetId={tab}")).unwrap_or_default();
        outcome.notices.push(format!(
            "As `local` asks, this ran in the browser on this machine{tab}. Later calls follow the active tab, but \
             a navigation to a public address without `local` goes to the provider `{}`.",
            self.public.gateway.provider
        ));
        outcome
    }

    pub(super) async fn side_of(&self, url: &Url) -> Side {
        if self.local.policy.is_private(url).await { Side::Local } else { Side::Public }
    }
}

#[async_trait]
impl BrowserSession for HybridSession {
    async fn perform(&self, Request { tab, deadline, action, options }: Request) -> Result<Outcome> {
        let (call, is_local) = (RoutedCall { session: self, deadline, options }, action.is_local());
        let result = match action.into_hybrid_rule() {
            HybridRule::Navigation(navigate) => call.navigate(tab, navigate).await,
            HybridRule::NewTab(open) => call.open_tab(open).await,
            HybridRule::Glance(glance) => call.glance(tab, &glance).await,
            HybridRule::Storage(action) => call.on_storage(tab, action).await,
            HybridRule::Lasting(action) => call.on_each_side(action).await,
            HybridRule::BothSides(action) => call.on_both(action).await,
            HybridRule::Tab(action) if is_local => call.on_local_tab(tab, action).await,
            HybridRule::TabOrBoth(action) if tab.is_none() => call.on_both(action).await,
            HybridRule::Dialog(action) if tab.is_none() => call.answer_dialog(action).await,
            HybridRule::Tab(action) | HybridRule::TabOrBoth(action) | HybridRule::Dialog(action) => {
                call.on_tab(tab, action).await
            }
        };
        result.map(|outcome| if is_local { self.announce_local(outcome) } else { outcome })
    }

    fn subscribe(&self, filter: EventFilter) -> Events {
        self.events.subscribe(filter)
    }

    async fn live_view(&self) -> Result<Option<Secret>> {
        if !matches!(self.public.gateway.sessions.status(&self.scope), SessionStatus::Live) {
            return Ok(None);
        }
        let call = RoutedCall {
            session: self,
            deadline: Instant::now() + Browser::DEFAULT_TIMEOUT,
            options: crate::CallOptions::new(),
        };
        self.public.gateway.session(call.context(Side::Public)).await?.live_view().await
    }

    async fn suspend(&self) -> Result<()> {
        let (local, public) =
            tokio::join!(self.local.gateway.sessions.suspend(), self.public.gateway.sessions.suspend());
        public.and(local)
    }

    async fn close(&self) -> Result<()> {
        let (local, public) =
            tokio::join!(self.local.gateway.sessions.close(None), self.public.gateway.sessions.close(None));
        public.and(local)
    }
}
