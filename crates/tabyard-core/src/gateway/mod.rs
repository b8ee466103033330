//! The checks in front of one backend, and that backend's sessions.

mod fill_lock;
mod owner_task;
mod sessions;

use std::sync::Arc;

pub use self::sessions::ParentSession;
use self::sessions::Sessions;
pub(crate) use self::sessions::{CallContext, SessionOptions, SessionStatus};
use crate::action::rules::SessionUse;
use crate::action::{Secrecy, View};
use crate::policy::Route;
use crate::{
    Action, BrowserBackend, BrowserSession, Capabilities, Effect, Error, GuardDepth, Outcome, Output, Policy,
    Provenance, Request, Result, TabId,
};

pub(crate) struct Gateway {
    pub(crate) provider: String,
    pub(crate) capabilities: Capabilities,
    pub(crate) sessions: Sessions,
}

impl Gateway {
    pub(crate) fn new(backend: Arc<dyn BrowserBackend>, options: SessionOptions) -> Self {
        Self {
            provider: backend.id().to_owned(),
            capabilities: backend.capabilities(),
            sessions: Sessions::new(backend, options),
        }
    }

    /// Checks an action against the capabilities and the policy, then performs it. A refusal opens no session.
    pub(crate) async fn perform(
        &self,
        context: CallContext<'_>,
        tab: Option<TabId>,
        mut action: Action,
    ) -> Result<Outcome> {
        self.capabilities.admit(&action, &self.provider)?;
        action.validate()?;
        let session_use = action.kind().session_use();
        if session_use == SessionUse::Watches {
            return match self.sessions.peek(context.scope)? {
                Some(session) => {
                    session.perform(Request { tab, deadline: context.deadline, action, options: context.options }).await
                }
                None => Ok(Outcome::new(Output::View(View::new(Vec::new())))),
            };
        }
        let raw = if let Action::SendCdp(command) = &mut action { command.pin_destination()? } else { None };
        let destination = action.destination().or(raw.as_ref());
        let route = destination.map_or(Route::Auto, |to| to.route);
        let is_to_a_file = destination.is_some_and(|to| to.url.scheme() == "file");
        let approved = match destination {
            Some(to) => Some((to.url.clone(), context.policy.approve(&to.url, route).await?)),
            None => None,
        };
        context.policy.check_cookie_sites(action.cookie_sites()).await?;
        let attempt = async |request: Request| {
            let acquired = self.sessions.acquire(context, session_use).await?;
            approved.iter().for_each(|(url, target)| acquired.policy.open(url, target.as_ref()));
            if let Action::FillSecret(fill) = &request.action
                && fill.secrecy != Secrecy::Plain
            {
                acquired.secrets.add(&fill.value, Provenance::Filled);
            }
            if let Action::Authenticate(login) = &request.action {
                acquired.secrets.add(&login.password, Provenance::Filled);
            }
            if is_to_a_file {
                acquired.policy.open_folders_of(context.policy);
            }
            Ok::<_, Error>((acquired.perform(request).await?, acquired))
        };
        let request = Request { tab, deadline: context.deadline, action, options: context.options };
        let retry = (session_use == SessionUse::Restarts).then(|| request.clone());
        let (outcome, acquired) = match (attempt(request).await, retry) {
            // A browser that has frozen is not known to be lost until a call finds it so.
            (Err(loss), Some(request)) if loss.ends_session() && loss.did_nothing() => attempt(request).await?,
            (attempted, _) => attempted?,
        };
        if self.capabilities.guard == GuardDepth::GivenUrls {
            check_arrival(&outcome, &acquired.policy, route).await?;
        }
        Ok(outcome)
    }

    /// The scope's session, which is opened if need be.
    pub(crate) async fn session(&self, context: CallContext<'_>) -> Result<Arc<dyn BrowserSession>> {
        Ok(self.sessions.acquire(context, SessionUse::Opens).await?.session)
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
