//! What came of a run.

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tabyard_core::{Error, ErrorCode, Result};
use tabyard_tools::Step;

tabyard_core::named! {
    /// Why a run has ended.
    pub enum StopReason {
        /// The model says that the task is done, its answer fits the task's schema, and the task's checks hold.
        Completed = "COMPLETED",
        /// It keeps saying so while a check does not hold.
        CheckFailed = "CHECK_FAILED",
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
    /// The answer of a completed task that has a schema. `final_result` is then its JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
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

impl Report {
    /// The [`data`](Self::data) as the type that the task was [answering](crate::Task::answering).
    pub fn answer<T: DeserializeOwned>(&self) -> Result<T> {
        let data = self.data.as_ref().ok_or_else(|| {
            let message = format!("The run has ended as {} and has no data", self.stop_reason);
            Error::new(ErrorCode::NotFound, message, "Give the task a schema, and read `final_result` if it fails")
        })?;
        T::deserialize(data).map_err(|error| {
            Error::invalid(format!("The run's data is not of this type: {error}"), "Name the type of the task's schema")
        })
    }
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
    /// Those of them that its vendor read from a cache.
    pub cached_tokens: u64,
    /// Written by it, reasoning included.
    pub output_tokens: u64,
    /// Whether some are guessed from the length of the text, since the model did not say.
    pub estimated: bool,
}

impl Usage {
    /// As a model has counted them.
    pub fn new(input_tokens: u64, output_tokens: u64) -> Self {
        Self { input_tokens, output_tokens, ..Self::default() }
    }

    /// `None` for a server that counts nothing.
    pub(crate) fn counted(input: Option<u64>, output: Option<u64>, cached: Option<u64>) -> Option<Self> {
        let usage = Self { cached_tokens: cached.unwrap_or(0).min(input?), ..Self::new(input?, output?) };
        (usage.total() > 0).then_some(usage)
    }

    pub(crate) fn total(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    pub(crate) fn add(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(more.cached_tokens);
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
