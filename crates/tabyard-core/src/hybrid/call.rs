//! One action, on its way to either side or both.

use tokio::time::Instant;

use super::session::HybridSession;
use super::{Routing, Side};
use crate::action::{ActivateTab, ClearState, Glance, ListTabs, Navigate, OpenTab, StorageState, TabScope, View};
use crate::event::RecentEvents;
use crate::gateway::{CallContext, SessionStatus};
use crate::policy::Route;
use crate::{Action, ActionKind, CallOptions, Effect, Error, ErrorCode, Outcome, Output, Result, TabId};

pub(super) struct RoutedCall<'a> {
    pub(super) session: &'a HybridSession,
    pub(super) deadline: Instant,
    pub(super) options: CallOptions,
}

impl RoutedCall<'_> {
    pub(super) fn context(&self, side: Side) -> CallContext<'_> {
        CallContext {
            scope: &self.session.scope,
            policy: &self.session.backend(side).policy,
            deadline: self.deadline,
            options: self.options,
        }
    }

    /// Performs the action on one side, and keeps the list of tabs in step with what came of it.
    pub(super) async fn send(&self, side: Side, tab: Option<TabId>, action: Action) -> Result<Outcome> {
        let (kind, notices) = (action.kind(), self.send_backlog(side).await.map_err(Error::into_partial)?);
        let result = self.session.backend(side).gateway.perform(self.context(side), tab.clone(), action).await;
        let mut outcome = result.map_err(Error::into_partial)?;
        let mut tabs = self.session.tabs();
        if let Some(id) = &outcome.tab {
            if tabs.side_of(id) == Some(side.other()) {
                let message = format!("Both sides of `hybrid` call a tab `{id}`, so calls could not follow it");
                return Err(Error::new(ErrorCode::ProviderError, message, "Use two different backends"));
            }
            tabs.note(id, side);
            if matches!(kind, ActionKind::OpenTab | ActionKind::ActivateTab) {
                tabs.activate(id);
            }
            tabs.default_to(id);
        }
        for effect in &outcome.effects {
            if let Effect::TabOpened(opened) = effect {
                tabs.note(&opened.id, side);
            }
        }
        let has_closed = kind == ActionKind::CloseTab || outcome.effects.contains(&Effect::TabClosed);
        if let Some(closed) = tab.or_else(|| outcome.tab.clone()).filter(|_| has_closed) {
            // The side has named a successor among its own tabs only.
            outcome.notices = tabs.close(&closed).into_iter().collect();
        }
        outcome.notices.extend(notices);
        Ok(outcome)
    }

    /// The named or active tab with its side.
    pub(super) async fn locate(&self, named: Option<TabId>) -> Result<(Side, Option<TabId>)> {
        let Some(id) = named.or_else(|| self.session.tabs().active().cloned()) else {
            return Ok((self.session.side_without_tab(), None));
        };
        if self.session.tabs().side_of(&id).is_none() {
            // A popup may have opened since the last reply.
            self.on_both(ListTabs::new().into()).await?;
        }
        if self.session.tabs().side_of(&id).is_none() && self.session.may_have_users_tabs(Side::Local) {
            // That side adopts it, or says why not.
            self.session.local.gateway.session(self.context(Side::Local)).await.map_err(Error::into_partial)?;
            self.session.tabs().note_users(&id);
        }
        let side = self.session.tabs().side_of(&id).ok_or_else(|| {
            let message = format!("This session has no tab with the targetId `{id}`");
            Error::new(ErrorCode::TargetNotFound, message, "List the tabs and use one of them")
        })?;
        Ok((side, Some(id)))
    }

    pub(super) async fn on_tab(&self, named: Option<TabId>, action: Action) -> Result<Outcome> {
        let is_implied = named.is_none();
        let (side, tab) = self.locate(named).await?;
        let result = self.send(side, tab.clone(), action).await;
        if is_implied && result.as_ref().is_err_and(|error| error.code() == ErrorCode::TabDestroyed) {
            // Unless the tab has only crashed, the list moves on to another.
            self.on_both(ListTabs::new().into()).await?;
            if let Some(next) = self.session.tabs().active().filter(|next| Some(*next) != tab.as_ref()) {
                let hint = format!("The active tab is now targetId={next}");
                return Err(Error::new(ErrorCode::TabDestroyed, "The active tab has been closed", hint));
            }
        }
        result
    }

    /// Lists both sides' tabs and shows one, without a change to what is known of them.
    pub(super) async fn glance(&self, named: Option<TabId>, glance: &Glance) -> Result<Outcome> {
        let shown = named.or_else(|| self.session.tabs().active().cloned());
        let here = shown.as_ref().and_then(|id| self.session.tabs().side_of(id));
        let (here, mut merged) = (here.unwrap_or(self.session.side_without_tab()), View::new(Vec::new()));
        for side in Side::BOTH {
            let is_here = side == here;
            let action = glance.clone().picture(glance.picture && is_here).into();
            let seen = self.session.backend(side).gateway.perform(self.context(side), shown.clone(), action).await;
            match seen.map(|outcome| outcome.value) {
                Ok(Output::View(mut view)) => {
                    merged.tabs.extend(view.tabs.drain(..).map(|tab| if is_here { tab } else { tab.active(false) }));
                    merged.requests.append(&mut view.requests);
                    merged.errors.append(&mut view.errors);
                    if is_here {
                        merged = View { tabs: merged.tabs, requests: merged.requests, errors: merged.errors, ..view };
                    }
                }
                Err(error) if is_here => return Err(error.into_partial()),
                _ => {}
            }
        }
        Ok(Outcome::new(Output::View(merged)))
    }

    /// Acts on the named tab or the local side's latest, which then becomes the active one.
    pub(super) async fn on_local_tab(&self, named: Option<TabId>, action: Action) -> Result<Outcome> {
        if let Some(id) = named {
            return match self.locate(Some(id.clone())).await? {
                (Side::Local, tab) => self.send(Side::Local, tab, action).await,
                (Side::Public, _) => Err(Error::invalid(
                    format!("targetId={id} is not in the browser on this machine"),
                    "Leave out either `local` or `targetId`",
                )),
            };
        }
        let tab = self.session.tabs().latest_on(Side::Local);
        let outcome = self.send(Side::Local, tab, action).await?;
        let mut tabs = self.session.tabs();
        if let Some(id) = outcome.tab.as_ref().filter(|id| tabs.side_of(id).is_some()) {
            tabs.activate(id);
        }
        Ok(outcome)
    }

    /// A dialog need not be in the active tab, nor on its side.
    pub(super) async fn answer_dialog(&self, action: Action) -> Result<Outcome> {
        let (side, tab) = self.locate(None).await?;
        let mut result = self.send(side, tab, action.clone()).await;
        for side in [side, side.other()] {
            let is_not_there = result.as_ref().is_err_and(|error| error.code() == ErrorCode::NotFound);
            if is_not_there && self.serves(side, ActionKind::AnswerDialog) && self.session.is_live(side) {
                result = self.send(side, None, action.clone()).await;
            }
        }
        result
    }

    pub(super) fn serves(&self, side: Side, kind: ActionKind) -> bool {
        self.session.backend(side).gateway.capabilities.supports(kind)
    }

    /// The side for a page, with the tabs of its last browser forgotten if that is gone. A blank
    /// page stays `here`.
    async fn side_for(&self, page: Option<&Navigate>, here: Side) -> Side {
        let side = match page {
            Some(page) if page.local => Side::Local,
            Some(page) if self.session.routing != Routing::ByAddress && page.url.scheme() != "about" => Side::Public,
            Some(page) if page.route == Route::Local && self.session.routing == Routing::ByAddress => Side::Local,
            Some(page) if page.url.scheme() != "about" => self.session.side_of(&page.url).await,
            _ => here,
        };
        if !self.session.is_live(side) {
            self.session.tabs().forget_side(side);
        }
        side
    }

    pub(super) async fn open_tab(&self, open: OpenTab) -> Result<Outcome> {
        let side = if open.local {
            self.side_for(None, Side::Local).await
        } else {
            self.side_for(open.page.as_ref(), self.session.usual_side()).await
        };
        self.send(side, None, open.into()).await
    }

    pub(super) async fn navigate(&self, named: Option<TabId>, page: Navigate) -> Result<Outcome> {
        let (here, from) = self.locate(named).await?;
        let side = self.side_for(Some(&page), here).await;
        let is_by_address = self.session.routing == Routing::ByAddress && !page.local;
        let (is_still_there, counterpart, is_occupied) = {
            let tabs = self.session.tabs();
            let counterpart = from.as_ref().and_then(|from| tabs.counterpart_of(from));
            (from.as_ref().is_some_and(|from| tabs.side_of(from).is_some()), counterpart, tabs.has_any_on(side))
        };
        if side == here && is_still_there {
            return self.send(side, from, page.into()).await;
        }
        let needs_new_tab = counterpart.is_none() && is_occupied && self.serves(side, ActionKind::OpenTab);
        let action = if needs_new_tab { OpenTab::new().page(Some(page)).into() } else { page.into() };
        let mut outcome = self.send(side, counterpart.clone(), action).await?;
        let Some(to) = outcome.tab.clone() else { return Ok(outcome) };
        if counterpart.is_some() && self.serves(side, ActionKind::ActivateTab) {
            // Only raises its window, so the navigation stands even if this fails.
            let _ = self.send(side, counterpart, ActivateTab::new().into()).await;
        }
        let mut tabs = self.session.tabs();
        tabs.activate(&to);
        if let Some(from) = from.filter(|_| side != here) {
            tabs.pair(&from, &to);
            let provider = &self.session.backend(side).gateway.provider;
            let reason = if is_by_address { "address belongs to" } else { "navigation is for" };
            outcome.notices.push(format!(
                "This {reason} the provider `{provider}`, so it opened in targetId={to}, which is now the \
                 active tab. targetId={from} is as it was."
            ));
        }
        Ok(outcome)
    }

    /// Asks each side that has a browser. It opens one only to list the user's tabs.
    pub(super) async fn on_both(&self, action: Action) -> Result<Outcome> {
        let (mut notices, mut listed, mut stored) = (Vec::new(), Vec::new(), StorageState::new());
        let mut recent = RecentEvents::new(Vec::new(), 0);
        let is_about_cookies = matches!(
            action,
            Action::GetCookies(_) | Action::ExportState(_) | Action::ClearState(ClearState { cookies: true, .. })
        );
        // The active side comes last, so that its events count as the newest.
        let last = {
            let tabs = self.session.tabs();
            tabs.active().and_then(|id| tabs.side_of(id)).unwrap_or(Side::Public)
        };
        for side in [last.other(), last] {
            let gateway = &self.session.backend(side).gateway;
            let provider = &gateway.provider;
            let wants_users = matches!(&action, Action::ListTabs(list) if list.scope == TabScope::All);
            let status = match gateway.sessions.status(&self.session.scope) {
                SessionStatus::Unopened if wants_users && self.session.may_have_users_tabs(side) => SessionStatus::Live,
                // What a lost side has kept for its next browser must be cleared too.
                SessionStatus::Lost(_) if action.kind() == ActionKind::ClearState => SessionStatus::Live,
                status => status,
            };
            match status {
                SessionStatus::Unopened if is_about_cookies && !gateway.capabilities.isolated_cookies => {
                    notices
                        .push(format!("`{provider}` has no browser yet, so the cookies that it keeps are left out."));
                }
                SessionStatus::Unopened => {}
                SessionStatus::Lost(loss) => notices.push(format!("On `{provider}`: {}", loss.message())),
                SessionStatus::Live | SessionStatus::Asleep if !self.serves(side, action.kind()) => {
                    notices.push(format!("`{provider}` cannot do `{}`, so its side is left out.", action.kind()));
                }
                SessionStatus::Live | SessionStatus::Asleep => {
                    let outcome = self.send(side, None, action.clone()).await?;
                    notices.extend(outcome.notices);
                    match outcome.value {
                        Output::Tabs(tabs) => listed.push((side, tabs)),
                        Output::Cookies(more) => stored.cookies.extend(more),
                        Output::State(more) => {
                            stored.cookies.extend(more.cookies);
                            stored.sites.extend(more.sites);
                        }
                        Output::Events(more) => {
                            recent.events.extend(more.events);
                            recent.omitted = recent.omitted.saturating_add(more.omitted);
                        }
                        _ => {}
                    }
                }
            }
        }
        let value = match action {
            Action::ListTabs(_) => Output::Tabs(self.session.tabs().merge(listed)),
            Action::GetCookies(_) => Output::Cookies(stored.cookies),
            Action::ExportState(_) => Output::State(stored),
            Action::ReadEvents(read) => {
                let cut = recent.events.drain(..recent.events.len().saturating_sub(read.limit)).len();
                recent.omitted = recent.omitted.saturating_add(cut as u64);
                Output::Events(recent)
            }
            _ => Output::None,
        };
        Ok(Outcome { notices, ..Outcome::new(value) })
    }
}
