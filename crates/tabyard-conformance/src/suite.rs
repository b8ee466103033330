//! Choosing the cases, and running them.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::time::Duration;

use tabyard_core::{ActionKind, Browser, BrowserBackend, Capabilities, Detail, Named};

use crate::cases;
use crate::spy::Spy;
use crate::trial::{Failure, Trial};
use crate::{Report, Verdict};

/// No backend passes with less than these.
const ESSENTIAL: [ActionKind; 7] = [
    ActionKind::Navigate,
    ActionKind::TakeSnapshot,
    ActionKind::ReadContent,
    ActionKind::Click,
    ActionKind::Type,
    ActionKind::Press,
    ActionKind::Evaluate,
];

/// A run of the suite on one backend.
#[must_use]
pub struct Suite {
    pub(crate) spy: Arc<Spy>,
    pub(crate) least: Capabilities,
    pub(crate) holdings: Box<dyn Fn() -> usize + Send + Sync>,
    pub(crate) address: IpAddr,
    pub(crate) patience: Duration,
    filters: Vec<String>,
}

impl Suite {
    /// A suite that demands navigate, snapshot, content, click, type, press and evaluate, and tests
    /// whatever else the backend declares.
    pub fn new(backend: impl BrowserBackend) -> Self {
        Self {
            spy: Arc::new(Spy::on(backend)),
            least: Capabilities::of(ESSENTIAL).lacks(Detail::ALL.iter().copied().collect()),
            holdings: Box::new(|| 0),
            address: Ipv4Addr::LOCALHOST.into(),
            patience: Browser::DEFAULT_TIMEOUT,
            filters: Vec::new(),
        }
    }

    /// Also fails a backend that declares less than this.
    pub fn at_least(mut self, capabilities: Capabilities) -> Self {
        self.least = capabilities;
        self.least.actions.extend(ESSENTIAL);
        self
    }

    /// Counts the processes or rentals that the backend holds, which must come to none after a
    /// close. Without it, the suite sees only that the session's pages have ended.
    pub fn holdings(self, count: impl Fn() -> usize + Send + Sync + 'static) -> Self {
        Self { holdings: Box::new(count), ..self }
    }

    /// Serves the pages at this address of this machine, for a browser that cannot reach 127.0.0.1.
    pub fn listen_on(self, address: IpAddr) -> Self {
        Self { address, ..self }
    }

    /// How long a call, or its effect, may take before the case fails. The default is 30 seconds.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Runs only the cases whose names contain this, or the text of an earlier call.
    pub fn only(mut self, filter: impl Into<String>) -> Self {
        self.filters.push(filter.into());
        self
    }

    /// Runs the cases, one after another in one session.
    pub async fn run(self) -> Report {
        let backend = self.spy.id().to_owned();
        let verdicts = match Trial::begin(&self).await {
            Ok(trial) => self.run_cases(&trial).await,
            Err(Failure(why)) => vec![("set_up", Verdict::Failed(why))],
        };
        Report { backend, verdicts }
    }

    async fn run_cases(&self, trial: &Trial<'_>) -> Vec<(&'static str, Verdict)> {
        let mut verdicts = Vec::new();
        let is_chosen = |name: &str| self.filters.is_empty() || self.filters.iter().any(|part| name.contains(part));
        for case in cases::all().filter(|case| is_chosen(case.name)) {
            let verdict = if !case.applies_to(trial.browser.capabilities()) {
                Verdict::NotApplicable
            } else if let Err(Failure(why)) = (case.run)(trial).await {
                // Whatever the case left open must not fail the next one.
                let _ = trial.browser.close_all().await;
                Verdict::Failed(why)
            } else {
                Verdict::Passed
            };
            verdicts.push((case.name, verdict));
        }
        if let Err(error) = trial.browser.close_all().await {
            verdicts.push(("tear_down", Verdict::Failed(error.to_string())));
        }
        verdicts
    }
}

impl fmt::Debug for Suite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Suite").field("backend", &self.spy.id()).finish_non_exhaustive()
    }
}
