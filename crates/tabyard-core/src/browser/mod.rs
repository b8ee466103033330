//! The handle that callers use. It sets deadlines and redacts, whichever backend is behind it.

pub(crate) mod emulation;
mod lend;
mod progress;
mod settings;
mod shortcuts;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use progress::{Progress, Stage};
use tokio::time::{Instant, timeout_at};
use tracing::Instrument;

use self::settings::{DIALOG_POLICY, IDLE_TIMEOUT, MAX_SESSIONS, ROLE};
use crate::action::rules::SessionUse;
use crate::action::{Command, GetCookies, ReadRequests};
use crate::error::Delivered;
use crate::event::{EventFilter, Events, Feed};
use crate::gateway::{CallContext, Gateway, SessionOptions, SessionStatus};
use crate::policy::settings::NETWORK;
use crate::policy::{ClosedReason, Network};
use crate::scrub::{Redaction, redact_credentials};
use crate::secret::scrub;
use crate::{
    Action, BrowserBackend, CallOptions, Capabilities, Config, Effect, Error, ErrorCode, KeepOpenGuard, Observe,
    Outcome, Policy, Registry, Result, Scope, Secret, SessionSecrets, TabId, raw_cdp,
};

/// A handle on one session of one backend. Clones are cheap and share their sessions.
///
/// A session opens on its first call, and sleeps without a browser while it is idle. It ends on
/// [`close`](Self::close), and when the last handle is dropped.
#[derive(Clone)]
pub struct Browser {
    shared: Arc<Shared>,
    scope: Scope,
    policy: Arc<Policy>,
    tab: Option<TabId>,
    timeout: Duration,
    options: CallOptions,
    may_enter_secrets: bool,
}

struct Shared {
    gateway: Gateway,
    network: Network,
    secrets: Vec<Secret>,

    progress: progress::Reporter,
}

impl Browser {
    /// How long a call may take unless [`with_timeout`](Self::with_timeout) says otherwise.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

    /// A browser on this backend, with the default settings.
    pub fn new(backend: impl BrowserBackend) -> Self {
        Self::with_config(backend, &Config::new()).expect("the default settings are valid")
    }

    /// A browser on this backend, with these settings. A wrong one is an error, and `provider` is not read.
    pub fn with_config(backend: impl BrowserBackend, config: &Config) -> Result<Self> {
        let registry = Registry::linked();
        registry.check_beside(config, &[backend.id()])?;
        Self::assemble(Arc::new(backend), config, config.secrets(&registry.settings()))
    }

    /// A browser on the linked backend that these settings select.
    pub async fn from_config(config: &Config) -> Result<Self> {
        Registry::linked().resolve(config).await
    }

    /// A browser on the linked backend that the environment and `config.toml` select.
    pub async fn from_env() -> Result<Self> {
        Self::from_config(&Config::from_env()?).await
    }

    pub(crate) fn assemble(backend: Arc<dyn BrowserBackend>, config: &Config, secrets: Vec<Secret>) -> Result<Self> {
        let scope = Scope::default().role(config.require(&ROLE)?);
        let network = config.require(&NETWORK)?;
        let is_hosted = network == Network::Auto && backend.capabilities().hosted;
        let policy = Policy::from_config(config)?.closed(is_hosted.then_some(ClosedReason::Hosted));
        let options = SessionOptions {
            idle_timeout: config.get(&IDLE_TIMEOUT)?,
            max_sessions: config.require(&MAX_SESSIONS)?.get().into(),
            dialogs: config.require(&DIALOG_POLICY)?,
            emulation: emulation::from_config(config)?,
            parent: None,
        };
        let shared = Shared { gateway: Gateway::new(backend, options), network, secrets, progress: Default::default() };
        Ok(Self {
            shared: Arc::new(shared),
            scope,
            policy: Arc::new(policy),
            tab: None,
            timeout: Self::DEFAULT_TIMEOUT,
            options: CallOptions::new(),
            may_enter_secrets: true,
        })
    }

    /// A handle on the session of this name, which has its own tabs.
    #[must_use]
    pub fn session(&self, name: impl Into<String>) -> Self {
        Self { scope: Scope { session: name.into(), ..self.scope.clone() }, tab: None, ..self.clone() }
    }

    /// A handle on this scope's session. A child's handle never leads to a main session.
    #[must_use]
    pub fn scoped(&self, scope: Scope) -> Self {
        let scope = Scope { role: scope.role.max(self.scope.role), ..scope };
        Self { policy: Arc::new(self.policy.in_folder(scope.folder.clone())), scope, tab: None, ..self.clone() }
    }

    /// A handle whose calls go to this tab rather than the active one.
    #[must_use]
    pub fn tab(&self, tab: TabId) -> Self {
        Self { tab: Some(tab), ..self.clone() }
    }

    /// A handle whose calls each end within this time, which includes starting the browser. An action waits all
    /// of it for its element, where it would otherwise give up early on a page at rest.
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self {
            timeout: timeout.min(Duration::from_hours(24)),
            options: self.options.waits_in_full(true),
            ..self.clone()
        }
    }

    /// A handle whose actions take this part in observing the page, so that [`perform`](Self::perform) gives an
    /// [`Effect::Changed`].
    #[must_use]
    pub fn observing(&self, observe: Observe) -> Self {
        self.with_options(self.options.observe(observe))
    }

    /// A handle whose actions are carried out with these options.
    #[must_use]
    pub fn with_options(&self, options: CallOptions) -> Self {
        Self { options, ..self.clone() }
    }

    /// How this handle's actions are carried out.
    pub fn options(&self) -> CallOptions {
        self.options
    }

    /// A handle that puts text into no password, card or security-code field, and runs no script, which could.
    /// [`FillSecret`](crate::action::FillSecret) still works. Every handle made from it is the same.
    #[must_use]
    pub fn sparing_secrets(&self) -> Self {
        Self { may_enter_secrets: false, ..self.clone() }
    }

    /// How long each of this handle's calls may take.
    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// The backend's id.
    pub fn provider(&self) -> &str {
        &self.shared.gateway.provider
    }

    /// What the backend can do.
    pub fn capabilities(&self) -> &Capabilities {
        &self.shared.gateway.capabilities
    }

    /// Whose session this is.
    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// The rules on addresses and files.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// The rules that hold for this session's pages now, with the private addresses that it has opened.
    #[doc(hidden)]
    pub fn session_policy(&self) -> Arc<Policy> {
        self.shared.gateway.sessions.policy(&self.scope).unwrap_or_else(|| self.policy.clone())
    }

    /// The sessions that have a browser now, by name.
    pub fn open_sessions(&self) -> Vec<Scope> {
        let mut open = self.shared.gateway.sessions.live();
        open.sort_by(|one, other| one.session.cmp(&other.session));
        open
    }

    /// The sessions that have no browser but keep state for their next one, each with the time since its last call.
    pub fn sleeping_sessions(&self) -> Vec<(Scope, Duration)> {
        let mut sleeping = self.shared.gateway.sessions.sleeping();
        sleeping.sort_by(|(one, _), (other, _)| one.session.cmp(&other.session));
        sleeping
    }

    /// Whether this session has a browser now.
    pub fn is_open(&self) -> bool {
        matches!(self.shared.gateway.sessions.status(&self.scope), SessionStatus::Live)
    }

    /// Whether this session has yet to begin: it has had no call since it was last closed.
    #[doc(hidden)]
    pub fn is_unopened(&self) -> bool {
        matches!(self.shared.gateway.sessions.status(&self.scope), SessionStatus::Unopened)
    }

    /// Keeps this session from going to sleep, as while a model thinks or a person has control.
    pub fn keep_open(&self) -> KeepOpenGuard {
        self.shared.gateway.sessions.keep_open(&self.scope)
    }

    /// The text without the values of secret settings, and without the secrets that this session has filled in or found.
    pub fn redact(&self, text: &str) -> String {
        self.session_secrets().cleaned(&scrub(text, &self.shared.secrets))
    }

    /// The start and end of every later call, in any session.
    pub fn progress(&self) -> Feed<Progress> {
        self.shared.progress.subscribe()
    }

    /// What this session's pages report from now on. Opens the session.
    pub async fn subscribe(&self, filter: EventFilter) -> Result<Events> {
        let session = self.shared.gateway.session(self.context(Instant::now() + self.timeout)).await?;
        Ok(session.subscribe(filter).scrubbed(self.session_secrets()))
    }

    /// Where a person can watch and control this session's browser, if it is open and has such a
    /// page. The address gives full control: show it to the operator, never to a model.
    pub async fn live_view(&self) -> Result<Option<Secret>> {
        if !self.is_open() {
            return Ok(None);
        }
        self.shared.gateway.session(self.context(Instant::now() + self.timeout)).await?.live_view().await
    }

    /// Carries out an action and gives its typed result.
    pub async fn run<C: Command>(&self, command: C) -> Result<Outcome<C::Value>> {
        let Outcome { value, tab, effects, notices } = self.perform(command.into()).await?;
        match C::value(value) {
            Some(value) => Ok(Outcome { value, tab, effects, notices }),
            None => Err(self.missing_result(&effects)),
        }
    }

    /// Carries out any action.
    pub async fn perform(&self, action: Action) -> Result<Outcome> {
        if action.kind().session_use() == SessionUse::Watches {
            return self.within_time(action).await;
        }
        let call = self.shared.progress.begin(self, &action);
        let result = self.within_time(action).instrument(call.span()).await;
        call.end(result.as_ref().err().map(Error::code));
        result
    }

    async fn within_time(&self, action: Action) -> Result<Outcome> {
        let cutoff = Instant::now() + self.timeout;
        let finished = timeout_at(cutoff, self.dispatch(action, cutoff)).await;
        let result = finished.unwrap_or_else(|_| {
            let cause = format!("The browser did not answer within {} ms", self.timeout.as_millis());
            let hint = "Look at the page before repeating it, or allow more time";
            Err(Error::interrupted(ErrorCode::Timeout, &cause, Delivered::Unknown, hint))
        });
        result.map_err(|error| error.map_text(|text| self.redact(text)))
    }

    /// Ends this session and waits until its browser is released. A later call opens a new one.
    pub async fn close(&self) -> Result<()> {
        self.shared.gateway.sessions.close(Some(&self.scope)).await
    }

    /// Ends every session and waits until their browsers are released.
    pub async fn close_all(&self) -> Result<()> {
        self.shared.gateway.sessions.close(None).await
    }

    fn session_secrets(&self) -> SessionSecrets {
        self.shared.gateway.sessions.secrets(&self.scope)
    }

    fn context(&self, cutoff: Instant) -> CallContext<'_> {
        // The backend gives up a little early, so that its reason arrives instead of our cutoff.
        let deadline = cutoff - (self.timeout / 5).min(Duration::from_millis(200));
        CallContext { scope: &self.scope, policy: &self.policy, deadline, options: self.options }
    }

    async fn dispatch(&self, action: Action, cutoff: Instant) -> Result<Outcome> {
        let action = if self.may_enter_secrets { action } else { action.without_secrets()? };
        let (gateway, context, tab) = (&self.shared.gateway, self.context(cutoff), self.tab.clone());
        let reveals_values = matches!(
            &action,
            Action::GetCookies(GetCookies { include_values: true, .. })
                | Action::ReadRequests(ReadRequests { include_values: true, .. })
        );
        let mut outcome = match action {
            Action::SendCdp(command) => raw_cdp::send(gateway, context, tab, command).await?,
            Action::Emulate(emulate) => {
                let emulate = emulate.under_settings(&gateway.sessions.options.emulation)?;
                gateway.perform(context, tab, emulate.into()).await?
            }
            action => gateway.perform_unless_locked(context, tab, action).await?,
        };
        self.session_secrets().clean_outcome(&mut outcome);
        redact_credentials(&mut outcome.value, if reveals_values { Redaction::Passwords } else { Redaction::All });
        Ok(outcome)
    }

    fn missing_result(&self, effects: &[Effect]) -> Error {
        let interruption = effects.iter().find_map(|effect| match effect {
            Effect::DialogOpened(dialog) => Some(
                Error::new(
                    ErrorCode::DialogOpen,
                    "The action raised a dialog before it had a result",
                    "Answer the dialog",
                )
                .with_page_text(dialog.to_string()),
            ),
            Effect::TabClosed => Some(Error::new(
                ErrorCode::TabDestroyed,
                "The tab closed before the action had a result",
                "Use another tab",
            )),
            _ => None,
        });
        interruption.unwrap_or_else(|| {
            let message = format!("The provider `{}` gave a result of the wrong kind", self.provider());
            Error::new(ErrorCode::ProviderError, message, "Report this to the backend's author")
        })
    }
}

impl fmt::Debug for Browser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Browser")
            .field("provider", &self.provider())
            .field("session", &self.scope.session)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests;
