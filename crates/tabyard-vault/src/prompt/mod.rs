//! Asking the user directly, without the model.

mod page;
mod terminal;

use std::time::Duration;

pub(crate) use page::LoopbackPage;
use tabyard_core::{Error, ErrorCode, Result, Secret, async_trait};
pub use terminal::Terminal;

/// How long a person has for a question.
pub(crate) const PERSONS_TIME: Duration = Duration::from_mins(2);

/// How a program asks its user. Neither the question nor the answers may pass through the model.
#[async_trait]
pub trait Prompt: Send + Sync + 'static {
    /// Gives an answer for each blank, in order. The future is dropped if the person takes too long.
    async fn ask(&self, question: &Question) -> Result<Vec<Secret>>;
}

/// What the person is asked.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Question {
    /// What it is about. Show it as text.
    pub heading: String,
    /// What to fill in.
    pub blanks: Vec<Blank>,
}

/// One thing that the person is asked for.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Blank {
    /// What it is.
    pub label: &'static str,
    /// Whether it must not show as it is typed.
    pub masked: bool,
}

impl Question {
    /// A question with no blank yet.
    pub fn new(heading: impl Into<String>) -> Self {
        Self { heading: heading.into(), blanks: Vec::new() }
    }

    /// Adds a blank whose answer shows.
    #[must_use]
    pub fn plain(mut self, label: &'static str) -> Self {
        self.blanks.push(Blank { label, masked: false });
        self
    }

    /// Adds a blank whose answer does not.
    #[must_use]
    pub fn masked(mut self, label: &'static str) -> Self {
        self.blanks.push(Blank { label, masked: true });
        self
    }
}

pub(crate) fn nobody_to_ask(why: impl std::fmt::Display) -> Error {
    let hint = "Beforehand, the user can save logins with `tabyard vault add --origin URL --username NAME \
        --password-stdin` and set TABYARD_VAULT_PASSPHRASE, or unlock their password manager";
    Error::new(ErrorCode::Unavailable, format!("There is nobody to ask: {why}"), hint)
}

fn declined() -> Error {
    Error::new(ErrorCode::Blocked, "The user declined", "Do not ask again unless they say so")
}

pub(crate) fn unanswered() -> Error {
    Error::new(ErrorCode::Timeout, "The user did not answer within two minutes", "Tell them, then call again")
}
