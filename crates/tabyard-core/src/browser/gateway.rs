//! The way into one backend: what it serves, where it may go, and its sessions.

use std::sync::Arc;

use super::lifetime::{Caller, IfLost, Sessions, Standing, Terms};
use crate::action::{Secrecy, View};
use crate::policy::Route;
use crate::{
    Action, BrowserBackend, BrowserSession, Capabilities, Effect, Error, GuardDepth, Outcome, Output, Policy,
    Provenance, Request, Result, Scope, TabId,
};

pub(crate) struct Gateway {
    pub(crate) provider: String,
    pub(crate) capabilities: Capabilities,
    pub(super) sessions: Sessions,
}

impl Gateway {
    pub(crate) fn new(backend: Arc<dyn BrowserBackend>, terms: Terms) -> Self {
        Self {
            provider: backend.id().to_owned(),
            capabilities: backend.capabilities(),
            sessions: Sessions::new(backend, terms),
        }
    }

    /// Nothing that is refused here opens a session.
    pub(crate) async fn perform(&self, caller: Caller<'_>, tab: Option<TabId>, mut action: Action) -> Result<Outcome> {
        self.capabilities.admit(&action, &self.provider)?;
        action.validate()?;
        if let Action::Glance(_) = action {
            return match self.sessions.peek(caller.scope)? {
                Some(session) => session.perform(Request { tab, deadline: caller.deadline, action }).await,
                None => Ok(Outcome::new(Output::View(View::new(Vec::new())))),
            };
        }
        let raw = if let Action::SendCdp(command) = &mut action { command.pin_destination()? } else { None };
        let destination = action.destination().or(raw.as_ref());
        let route = destination.map_or(Route::Auto, |to| to.route);
        let is_to_a_file = destination.is_some_and(|to| to.url.scheme() == "file");
        let approved = match destination {
            Some(to) => Some((to.url.clone(), caller.policy.approve(&to.url, route).await?)),
            None => None,
        };
        caller.policy.check_cookie_sites(&action).await?;
        let if_lost = if matches!(action, Action::Navigate(_) | Action::OpenTab(_) | Action::ClearState(_)) {
            IfLost::Restart
        } else {
            IfLost::Fail
        };
        let attempt = async |request: Request| {
            let lease = self.sessions.lease(caller, if_lost).await?;
            approved.iter().for_each(|(url, place)| lease.policy.open(url, place.as_ref()));
            if let Action::FillSecret(fill) = &request.action
                && fill.secrecy != Secrecy::Plain
            {
                lease.secrets.add(&fill.value, Provenance::Filled);
            }
            if is_to_a_file {
                lease.policy.open_folders_of(caller.policy);
            }
            Ok::<_, Error>((lease.perform(request).await?, lease))
        };
        let request = Request { tab, deadline: caller.deadline, action };
        let spare = (if_lost == IfLost::Restart).then(|| request.clone());
        let (outcome, lease) = match (attempt(request).await, spare) {
            // A browser that has frozen is not known to be lost until a call finds it so.
            (Err(loss), Some(request)) if loss.ends_session() && loss.did_nothing() => attempt(request).await?,
            (attempted, _) => attempted?,
        };
        if self.capabilities.guard == GuardDepth::GivenUrls {
            check_arrival(&outcome, &lease.policy, route).await?;
        }
        Ok(outcome)
    }

    /// The scope's session, which is opened if need be.
    pub(crate) async fn session(&self, caller: Caller<'_>) -> Result<Arc<dyn BrowserSession>> {
        Ok(self.sessions.lease(caller, IfLost::Fail).await?.session)
    }

    pub(crate) fn standing(&self, scope: &Scope) -> Standing {
        self.sessions.standing(scope)
    }

    pub(crate) async fn suspend(&self) -> Result<()> {
        self.sessions.suspend().await
    }

    pub(crate) async fn close(&self, only: Option<&Scope>) -> Result<()> {
        self.sessions.close(only).await
    }
}

/// A backend that cannot stop a redirect has already loaded the page, so all that is left is not to
/// hand it over.
async fn check_arrival(outcome: &Outcome, policy: &Policy, route: Route) -> Result<()> {
    let shown = match &outcome.value {
        Output::Page(page) => Some(&page.url),
        Output::Snapshot(snapshot) => Some(&snapshot.url),
        Output::Content(content) => Some(&content.url),
        _ => None,
    };
    let reached = outcome.effects.iter().filter_map(|effect| match effect {
        Effect::Navigated(page) => Some(&page.url),
        _ => None,
    });
    for address in shown.into_iter().chain(reached).collect::<Vec<_>>() {
        policy.check_reached(address, route).await?;
    }
    Ok(())
}
