//! What came of a replay.

use std::fmt;
use std::time::Duration;

use tabyard_core::Error;

use crate::Flow;

/// What came of a replay. Its texts may be a page's, and are untrusted; they hold no secret variable's value.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Report {
    /// The steps that were taken. Only the last can have failed.
    pub steps: Vec<StepReport>,
    /// The flow with each target that has changed described as it was found.
    pub updated: Flow,
}

/// What came of one step.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct StepReport {
    /// Its number in the flow, counted from 1.
    pub number: usize,
    /// What it does.
    pub words: String,
    /// How long it took.
    pub duration: Duration,
    /// How its target has changed since the flow was saved.
    pub changes: Vec<String>,
    /// Why it did not hold.
    pub failure: Option<Error>,
}

impl Report {
    pub(super) fn new(flow: &Flow) -> Self {
        Self { steps: Vec::new(), updated: flow.clone() }
    }

    /// Whether every step and check has held.
    pub fn has_passed(&self) -> bool {
        self.failed_step().is_none()
    }

    /// The step at which it has stopped.
    pub fn failed_step(&self) -> Option<&StepReport> {
        self.steps.last().filter(|step| step.failure.is_some())
    }

    /// How many steps have found a target that has changed.
    pub fn changed_steps(&self) -> usize {
        self.steps.iter().filter(|step| !step.changes.is_empty()).count()
    }

    /// How long the steps took.
    pub fn duration(&self) -> Duration {
        self.steps.iter().map(|step| step.duration).sum()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.steps.iter().map(StepReport::to_string)).join("\n"))
    }
}

impl fmt::Display for StepReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:>3}. {}{}", self.number, self.words, if self.failure.is_some() { ": FAILED" } else { "" })?;
        if !self.changes.is_empty() {
            write!(f, "\n     found, although {}", self.changes.join(", and "))?;
        }
        if let Some(error) = &self.failure {
            let lines = [error.headline()]
                .into_iter()
                .chain(error.page_text().into_iter().flat_map(str::lines).map(str::to_owned));
            lines.into_iter().try_for_each(|line| write!(f, "\n     {line}"))?;
        }
        Ok(())
    }
}
