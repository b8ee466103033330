//! Whom a controller may serve, and with what.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use tabyard_core::{Action, Config, Error, ErrorCode, Feature, Named, Result, Scope};

use crate::config::{NAME, PROFILE, RUN};

const LONGEST_NAME: usize = 100;

/// What a ticket stands for. `Display` says it in words.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grant {
    pub(crate) controller: String,
    profile: String,
    sessions: BTreeSet<String>,
    /// Must be written even when `null`, so that a record which has lost it does not serve every run.
    #[serde(deserialize_with = "Option::deserialize")]
    run: Option<String>,
    pub(crate) capabilities: BTreeSet<Feature>,
}

/// The controller that a session asks for.
pub(crate) struct Wanted<'a> {
    pub(crate) controller: &'a str,
    pub(crate) profile: &'a str,
    pub(crate) session: &'a str,
    pub(crate) run: Option<&'a str>,
}

impl Grant {
    /// Every capability, for the session `default` of any run.
    pub fn new(controller: impl Into<String>, profile: impl Into<String>) -> Self {
        Self {
            controller: controller.into(),
            profile: profile.into(),
            sessions: [Scope::default().session].into(),
            run: None,
            capabilities: Feature::ALL.iter().copied().collect(),
        }
    }

    /// Like [`new`](Self::new), for the controller, profile and run that the settings name.
    pub fn from_config(config: &Config) -> Result<Self> {
        Ok(Self::new(config.require(&NAME)?, config.require(&PROFILE)?).run(config.get(&RUN)?))
    }

    /// Serves the sessions of these names and no other.
    #[must_use]
    pub fn sessions(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { sessions: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Serves only this run.
    #[must_use]
    pub fn run(self, run: Option<String>) -> Self {
        Self { run, ..self }
    }

    /// Allows these families of actions and no other.
    #[must_use]
    pub fn capabilities(self, capabilities: impl IntoIterator<Item = Feature>) -> Self {
        Self { capabilities: capabilities.into_iter().collect(), ..self }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let mut names = [&self.controller, &self.profile].into_iter().chain(&self.sessions).chain(&self.run);
        let is_wrong = |name: &&String| name.is_empty() || name.len() > LONGEST_NAME || name.contains(char::is_control);
        if let Some(name) = names.find(is_wrong) {
            return Err(Error::invalid(
                format!("{name:?} cannot name a controller, profile, session or run"),
                format!("Give 1 to {LONGEST_NAME} bytes of text without control characters"),
            ));
        }
        if self.sessions.is_empty() || self.capabilities.is_empty() {
            return Err(Error::invalid("The ticket would allow nothing", "Give it a session and a capability"));
        }
        Ok(())
    }

    pub(crate) fn has_session(&self, name: &str) -> bool {
        self.sessions.contains(name)
    }

    /// The first part of what is wanted that this does not serve, in words.
    pub(crate) fn mismatch(&self, wanted: &Wanted<'_>) -> Option<String> {
        if self.profile != wanted.profile {
            Some(format!("the profile `{}`", wanted.profile))
        } else if !self.has_session(wanted.session) {
            Some(format!("the session `{}`", wanted.session))
        } else if self.run.is_some() && self.run.as_deref() != wanted.run {
            Some(wanted.run.map_or("a call that names no run".to_owned(), |run| format!("the run `{run}`")))
        } else {
            None
        }
    }

    /// Whether one session could match both.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        (&self.controller, &self.profile) == (&other.controller, &other.profile)
            && !self.sessions.is_disjoint(&other.sessions)
            && (self.run.is_none() || other.run.is_none() || self.run == other.run)
    }

    /// Refuses an action that needs a capability which this lacks.
    pub(crate) fn admit(&self, action: &Action) -> Result<()> {
        let implied = match action {
            Action::OpenTab(open) if open.page.is_some() => Some(Feature::Navigate),
            // A mocked answer can hold a script.
            Action::Mock(_) => Some(Feature::Evaluate),
            Action::ReadRequests(read) if read.include_values => Some(Feature::Cookies),
            _ => None,
        };
        let mut needed = [action.kind().feature()].into_iter().chain(implied);
        match needed.find(|feature| !self.capabilities.contains(feature)) {
            Some(lacking) => Err(Error::new(
                ErrorCode::Blocked,
                format!(
                    "The controller `{}` has not been granted the capability `{lacking}`, which `{}` needs",
                    self.controller,
                    action.kind()
                ),
                format!("Keep to {}, or have it join again with a wider ticket", list(&self.capabilities)),
            )),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "controller `{}`, profile `{}`, session {}", self.controller, self.profile, list(&self.sessions))?;
        self.run.iter().try_for_each(|run| write!(f, ", run `{run}`"))?;
        write!(f, "; capabilities {}", list(&self.capabilities))
    }
}

fn list(items: &BTreeSet<impl fmt::Display>) -> String {
    items.iter().map(|item| format!("`{item}`")).collect::<Vec<_>>().join(", ")
}
