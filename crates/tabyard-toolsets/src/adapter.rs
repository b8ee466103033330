//! The library's way in.

use std::fmt;

use serde_json::Value;
use tabyard_core::{Error, ErrorCode, Result, async_trait};
use tabyard_tools::Toolbox;
use tokio::sync::Mutex;

use crate::Toolset;
use crate::session::{Session, State};

/// Asks a person whether a call that its vendor has flagged may be made.
#[async_trait]
pub trait Confirm: Send + Sync + 'static {
    /// `question` is the vendor's, and may repeat a page's words.
    async fn confirm(&self, question: &str) -> bool;
}

/// Makes one model's calls in a toolbox's session, with its policy, masks and checks.
pub struct Adapter {
    toolbox: Toolbox,
    person: Option<Box<dyn Confirm>>,
    state: Mutex<State>,
}

impl Adapter {
    /// An adapter with nobody to ask, which so makes no flagged call.
    pub fn new(toolbox: &Toolbox) -> Self {
        Self { toolbox: toolbox.for_programs(), person: None, state: Mutex::default() }
    }

    /// Asks about flagged calls through this.
    #[must_use]
    pub fn with_confirmation(self, person: impl Confirm) -> Self {
        Self { person: Some(Box::new(person)), ..self }
    }

    /// Makes the call, and gives the blocks, items or parts to send back.
    ///
    /// An action that fails is told to the model in those. An error here ends the conversation: the call is not the
    /// API's, or it is flagged and no person has agreed.
    pub async fn answer(&self, toolset: Toolset, call: &Value) -> Result<Vec<Value>> {
        if let Some(question) = toolset.question(call) {
            let (message, hint) = match &self.person {
                Some(person) if person.confirm(&question).await => return self.make(toolset, call).await,
                Some(_) => ("The person has declined, so nothing was done", "End the task"),
                None => ("The call needs a person's consent, so nothing was done", "Give `Adapter::with_confirmation`"),
            };
            return Err(Error::new(ErrorCode::Blocked, message, hint).with_page_text(question));
        }
        self.make(toolset, call).await
    }

    async fn make(&self, toolset: Toolset, call: &Value) -> Result<Vec<Value>> {
        let mut state = self.state.lock().await;
        Ok(toolset.answer(call, &mut Session::new(&self.toolbox, &mut state)).await?.0)
    }
}

impl fmt::Debug for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Adapter").finish_non_exhaustive()
    }
}
