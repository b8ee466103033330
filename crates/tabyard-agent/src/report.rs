//! What came of a run.

use std::path::PathBuf;

use serde::Serialize;
use tabyard_tools::Step;

tabyard_core::named! {
    /// Why a run has ended.
    pub enum StopReason {
        /// The model says that the task is done.
        Completed = "COMPLETED",
        /// It says that the task cannot be done, or it keeps repeating a step.
        GaveUp = "GAVE_UP",
        /// It needs a person, as for a login or a captcha.
        NeedsHuman = "NEEDS_HUMAN",
        /// It has taken as many steps as a run may.
        MaxSteps = "MAX_STEPS",
        /// The run's time is up.
        Timeout = "TIMEOUT",
        /// The run's tokens, or the user's steps for today, are used up.
        BudgetExhausted = "BUDGET_EXHAUSTED",
        /// It was told to stop.
        Aborted = "ABORTED",
        /// The model cannot be reached, or gives no usable answer.
        ModelError = "MODEL_ERROR",
        /// The browser did not start or is gone, or the first page did not load.
        BrowserError = "BROWSER_ERROR",
    }
}

/// A run's result. Its texts may come from the model or a page, and are untrusted.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Why it ended.
    pub stop_reason: StopReason,
    /// The model's answer, or what went wrong.
    pub final_result: String,
    /// Where the active tab was at the end.
    pub final_url: Option<String>,
    /// Each address that the model was shown, once, in order.
    pub pages_visited: Vec<String>,
    /// How often the model picked a tool.
    pub steps: u32,
    /// What it picked each time.
    pub history: Vec<Entry>,
    /// The files that its calls saved.
    pub files: Vec<PathBuf>,
    /// The tokens of all requests.
    pub usage: Usage,
    /// What those cost, if prices are set.
    pub cost: Option<f64>,
}

/// One step of a run.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// The call, and how it went.
    #[serde(flatten)]
    pub step: Step,
    /// What the model said about it.
    pub note: String,
}

/// A count of tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Usage {
    /// Sent to the model.
    pub input_tokens: u64,
    /// Written by it.
    pub output_tokens: u64,
    /// Whether some are guessed from the length of the text, since the model did not say.
    pub estimated: bool,
}

impl Usage {
    /// As a model has counted them.
    pub fn new(input_tokens: u64, output_tokens: u64) -> Self {
        Self { input_tokens, output_tokens, estimated: false }
    }

    pub(crate) fn total(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    pub(crate) fn add(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.estimated |= more.estimated;
    }
}

/// A reason to stop, with its words.
#[derive(Debug, PartialEq)]
pub(crate) struct RunEnd(pub(crate) StopReason, pub(crate) String);

impl StopReason {
    pub(crate) fn because(self, words: impl ToString) -> RunEnd {
        RunEnd(self, words.to_string())
    }
}
