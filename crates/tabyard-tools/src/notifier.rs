//! How a person hears that a model wants their help.

use std::fmt;

use tabyard_core::{Config, Error, ErrorCode, Result, Secret, async_trait};

/// What a person is to be told.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct HelpRequest {
    /// The model's words, which are untrusted.
    pub reason: String,
    /// The page on which they take control. It must not reach a model.
    pub url: Secret,
}

impl HelpRequest {
    /// What the model is told when a person refuses one.
    pub fn declined() -> Error {
        Error::new(ErrorCode::Blocked, "The person has declined", "Do not ask again unless they say so")
    }

    /// A request to open this page.
    pub fn new(reason: String, url: Secret) -> Self {
        Self { reason, url }
    }
}

/// Tells a person for `browser_handoff`, by a way that no model reads.
#[async_trait]
pub trait Notifier: fmt::Debug + Send + Sync + 'static {
    /// The future is dropped once they have helped. Fails with `UNAVAILABLE` if nobody can be reached, and with
    /// `BLOCKED` if they decline. The model reads the error.
    async fn notify(&self, request: &HelpRequest, config: &Config) -> Result<()>;
}

/// Reaches nobody.
#[async_trait]
impl Notifier for () {
    async fn notify(&self, _: &HelpRequest, _: &Config) -> Result<()> {
        Err(Error::new(
            ErrorCode::Unavailable,
            "This program has no way to tell a person",
            "Ask the user in your answer",
        ))
    }
}
