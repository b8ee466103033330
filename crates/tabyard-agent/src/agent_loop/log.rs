//! What a run has done so far, as its handles see it.

use std::path::PathBuf;

use tokio::sync::watch;

use crate::report::RunEnd;
use crate::settings::Limits;
use crate::{Entry, Phase, Report, Status, StopReason, Usage};

pub(crate) struct Log {
    status: watch::Sender<Status>,
    pub(super) limits: Limits,
    pub(super) usage: Usage,
    pub(super) files: Vec<PathBuf>,
    /// Whether a completed run's result is JSON that fits its schema.
    pub(super) has_schema: bool,
    pages: Vec<String>,
    address: Option<String>,
}

impl Log {
    pub(crate) fn new(status: watch::Sender<Status>, limits: Limits) -> Self {
        let usage = Usage::default();
        Self { status, limits, usage, files: Vec::new(), has_schema: false, pages: Vec::new(), address: None }
    }

    pub(crate) fn enter(&self, phase: Phase) {
        self.status.send_if_modified(|status| std::mem::replace(&mut status.phase, phase) != phase);
    }

    pub(super) fn history(&self) -> watch::Ref<'_, Status> {
        self.status.borrow()
    }

    pub(super) fn steps(&self) -> u32 {
        self.status.borrow().history.len() as u32
    }

    /// Adds an entry, or brings the last one up to date if it has this number.
    pub(super) fn write(&self, entry: &Entry) {
        self.status.send_modify(|status| {
            status.history.pop_if(|last| last.step.number == entry.step.number);
            status.history.push(entry.clone());
        });
    }

    pub(super) fn visit(&mut self, address: &str) {
        if address != "about:blank" && !self.pages.iter().any(|known| known == address) {
            self.pages.push(address.to_owned());
        }
        self.address = Some(address.to_owned());
    }

    pub(crate) fn end(&mut self, RunEnd(stop_reason, final_result): RunEnd, phase: Phase) {
        let (steps, is_data) = (self.steps(), self.has_schema && stop_reason == StopReason::Completed);
        let data = serde_json::from_str(&final_result).ok().filter(|_| is_data);
        self.status.send_modify(|status| {
            status.phase = phase;
            status.report.get_or_insert_with(|| Report {
                stop_reason,
                final_result,
                data,
                final_url: self.address.take(),
                pages_visited: std::mem::take(&mut self.pages),
                steps,
                history: status.history.clone(),
                files: std::mem::take(&mut self.files),
                usage: self.usage,
                cost: self.limits.cost(self.usage),
            });
        });
    }
}

/// Leaves nobody waiting, also after a panic or as the runtime shuts down.
impl Drop for Log {
    fn drop(&mut self) {
        self.end(StopReason::Aborted.because("The run's task was stopped."), Phase::Over);
    }
}
