//! The tools for one set of settings, shared by the sessions that were opened with those.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;
use tabyard_core::config::{Home, PROVIDER};
use tabyard_core::{Browser, Config, Error, Registry, Result, Scope};
use tabyard_tools::Toolbox;
use tokio::sync::OnceCell;

/// The values that a caller gives, by key.
pub(crate) type Given = BTreeMap<&'static str, Value>;

pub(crate) struct Toolset {
    pub(crate) given: Given,
    config: Config,
    toolbox: OnceCell<Toolbox>,
}

impl Toolset {
    pub(crate) fn new(given: Given, home: Home) -> Self {
        let config =
            given.iter().fold(Config::new().with_home(home), |config, (key, value)| config.set(key, value.clone()));
        Self { given, config, toolbox: OnceCell::new() }
    }

    pub(crate) async fn toolbox(&self) -> Result<&Toolbox> {
        self.toolbox.get_or_try_init(|| Toolbox::from_config(self.config.clone())).await
    }

    pub(crate) fn ready_toolbox(&self) -> Option<&Toolbox> {
        self.toolbox.get()
    }

    pub(crate) fn browser(&self) -> Option<&Browser> {
        self.ready_toolbox()?.browser()
    }

    /// Whether it has work, an open session, or one that has slept for less than this.
    pub(crate) fn is_in_use(&self, longest_sleep: Duration) -> bool {
        self.ready_toolbox().is_some_and(|toolbox| toolbox.is_busy() || !toolbox.open_sessions().is_empty())
            || self.sleeping_sessions().iter().any(|(_, idle)| *idle < longest_sleep)
    }

    pub(crate) fn sleeping_sessions(&self) -> Vec<(Scope, Duration)> {
        self.browser().map(Browser::sleeping_sessions).unwrap_or_default()
    }

    /// Whether the session is open here, or asleep.
    pub(crate) fn has(&self, session: &str) -> bool {
        self.browser().is_some_and(|browser| browser.session(session).is_open())
            || self.sleeping_sessions().iter().any(|(scope, _)| scope.session == session)
    }

    /// Refuses a value that differs from the one in force here. A setting that is not given differs from none.
    pub(crate) fn admit(&self, session: &str, given: &Given) -> Result<()> {
        let is_our_provider = |key: &str, value: &Value| {
            key == PROVIDER.declaration().key && self.browser().is_some_and(|browser| value == browser.provider())
        };
        let differs = |setting: &&tabyard_core::config::Declaration| {
            given
                .get(setting.key)
                .is_some_and(|value| !self.config.has_value(setting, value) && !is_our_provider(setting.key, value))
        };
        let keys: Vec<_> =
            Registry::linked().settings().into_iter().filter(differs).map(|setting| setting.key).collect();
        if keys.is_empty() {
            return Ok(());
        }
        Err(Error::invalid(
            format!(
                "The session `{session}` is running with other settings for `{}`, so nothing was done",
                keys.join("`, `")
            ),
            "Leave those out, use another session, or end this one first with `tabyard close`",
        ))
    }
}
