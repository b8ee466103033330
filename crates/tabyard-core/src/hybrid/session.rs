//! Which side each action goes to.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use tokio::time::Instant;
use url::Url;

use super::call::Call;
use super::tabs::Tabs;
use super::{Hybrid, Routing, Side};
use crate::browser::{Gateway, Standing, Terms, Whole};
use crate::event::{EventFilter, EventLog, Events};
use crate::policy::Closure;
use crate::{Action, Browser, BrowserSession, Outcome, Policy, Request, Result, Scope, Secret, SessionSpec};

pub(super) struct HybridSession {
    pub(super) scope: Scope,
    pub(super) routing: Routing,
    pub(super) local: Half,
    public: Half,
    tabs: Mutex<Tabs>,
    events: Arc<EventLog>,
}

pub(super) struct Half {
    pub(super) gateway: Gateway,
    pub(super) policy: Arc<Policy>,
}

impl HybridSession {
    pub(super) fn new(sides: &Hybrid, spec: SessionSpec) -> Self {
        let events = Arc::<EventLog>::default();
        let whole = Whole { refs: spec.refs, secrets: spec.secrets, events: events.clone(), usage: spec.usage };
        let terms =
            Terms { idle_timeout: spec.idle_timeout, max_sessions: 1, dialogs: spec.dialogs, whole: Some(whole) };
        let public = Half {
            gateway: Gateway::new(sides.public.clone(), terms.clone()),
            policy: Arc::new(spec.policy.closed(match sides.routing {
                Routing::ByAddress => Some(Closure::PublicSide),
                Routing::OnRequest(closure) => closure,
            })),
        };
        let local = Half { gateway: Gateway::new(sides.local.clone(), terms), policy: spec.policy };
        Self { scope: spec.scope, routing: sides.routing, local, public, tabs: Mutex::default(), events }
    }

    pub(super) fn half(&self, side: Side) -> &Half {
        if side == Side::Local { &self.local } else { &self.public }
    }

    pub(super) fn tabs(&self) -> MutexGuard<'_, Tabs> {
        self.tabs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the side has its tabs, or would get them back on waking.
    pub(super) fn is_live(&self, side: Side) -> bool {
        matches!(self.half(side).gateway.standing(&self.scope), Standing::Live | Standing::Asleep)
    }

    pub(super) fn may_have_users_tabs(&self, side: Side) -> bool {
        side == Side::Local && self.routing == Routing::ByAddress && !self.local.gateway.capabilities.isolated_cookies
    }

    /// Where a tab opens when nothing says where.
    pub(super) fn usual_side(&self) -> Side {
        if self.routing == Routing::ByAddress { Side::Local } else { Side::Public }
    }

    /// A side that is open serves rather than starting the other, unless it is only for calls marked `local`.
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
    async fn perform(&self, Request { tab, deadline, action }: Request) -> Result<Outcome> {
        let (call, is_local) = (Call { session: self, deadline }, action.is_local());
        let result = match action {
            Action::Navigate(navigate) => call.navigate(tab, navigate).await,
            Action::OpenTab(open) => call.open_tab(open).await,
            Action::Glance(glance) => call.glance(tab, &glance).await,
            _ if is_local => call.on_local_tab(tab, action).await,
            // No address tells the side, and the person's cookies must not mix with the others.
            Action::GetCookies(_) | Action::SetCookies(_) | Action::ClearState(_)
                if self.routing != Routing::ByAddress =>
            {
                call.send(call.place(tab).await?.0, None, action).await
            }
            Action::SetCookies(set) => call.set_cookies(set).await,
            Action::GetCookies(ref get) if let Some(url) = &get.url => {
                call.send(self.side_of(url).await, None, action).await
            }
            Action::ListTabs(_) | Action::GetCookies(_) | Action::ClearState(_) => call.on_both(action).await,
            Action::ReadEvents(_) if tab.is_none() => call.on_both(action).await,
            Action::AnswerDialog(_) if tab.is_none() => call.answer_dialog(action).await,
            _ => call.on_tab(tab, action).await,
        };
        result.map(|outcome| if is_local { self.announce_local(outcome) } else { outcome })
    }

    fn subscribe(&self, filter: EventFilter) -> Events {
        self.events.subscribe(filter)
    }

    async fn live_view(&self) -> Result<Option<Secret>> {
        if !matches!(self.public.gateway.standing(&self.scope), Standing::Live) {
            return Ok(None);
        }
        let call = Call { session: self, deadline: Instant::now() + Browser::DEFAULT_TIMEOUT };
        self.public.gateway.session(call.caller(Side::Public)).await?.live_view().await
    }

    async fn suspend(&self) -> Result<()> {
        let (local, public) = tokio::join!(self.local.gateway.suspend(), self.public.gateway.suspend());
        public.and(local)
    }

    async fn close(&self) -> Result<()> {
        let (local, public) = tokio::join!(self.local.gateway.close(None), self.public.gateway.close(None));
        public.and(local)
    }
}
