//! What is asked of a model, whatever its API.

use serde_json::Value;
use tabyard_core::{Error, ErrorCode, Result, async_trait};
use tabyard_tools::Attachment;
use tabyard_tools::internal::start_of;

use crate::Usage;

/// A language model.
#[async_trait]
pub trait Model: Send + Sync + 'static {
    /// Gives the next message. It tries again itself where that may help, and the caller bounds the wait.
    async fn answer(&self, prompt: &Prompt) -> Result<Answer>;
}

/// One request.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Prompt {
    /// The model's name, if not its usual one.
    pub model: Option<String>,
    /// What holds for the whole conversation.
    pub instructions: String,
    /// The conversation, oldest first.
    pub messages: Vec<Message>,
    /// The tools, of which the answer is to call one.
    pub tools: Vec<Offer>,
    /// Whether the answer is to be a JSON object, where there are no tools.
    pub wants_json: bool,
}

/// One part of a conversation.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Message {
    /// Words for the model.
    Text(String),
    /// A picture for it.
    Picture(Attachment, Fidelity),
    /// An earlier answer that called no tool.
    Said(String),
    /// An earlier call, and the tool's reply.
    Called(ToolCall, String),
    /// An earlier answer's [`original`](Answer::original), and the reply to each of its calls.
    Original(Value, Vec<(ToolCall, String)>),
}

tabyard_core::named! {
    /// How closely a model looks at a picture.
    pub enum Fidelity {
        /// As it sees fit.
        Auto = "auto",
        /// At a small copy.
        Low = "low",
        /// At all of it.
        High = "high",
    }
}

/// A tool as the model is shown it.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Offer {
    /// Its name.
    pub name: String,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}

/// A model's wish to use a tool.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ToolCall {
    /// The tool's name.
    pub name: String,
    /// An object, or the text of one.
    pub arguments: Value,
    /// What the API calls this call, if anything.
    pub id: Option<String>,
}

impl ToolCall {
    /// A call of this tool.
    pub fn new(name: impl Into<String>, arguments: Value) -> Self {
        Self { name: name.into(), arguments, id: None }
    }

    pub(crate) fn read(id: &Value, name: &Value, arguments: &Value) -> Self {
        Self { id: id.as_str().map(str::to_owned), ..Self::new(name.as_str().unwrap_or_default(), arguments.clone()) }
    }
}

/// A model's message. With no call, its text may hold `{"tool": NAME, "arguments": {…}}` instead.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Answer {
    /// What it says.
    pub text: String,
    /// The tools that it calls.
    pub calls: Vec<ToolCall>,
    /// What the request used. Without it, that is estimated.
    pub usage: Option<Usage>,
    /// Why it is not a whole answer. None of its calls is then made.
    pub shortfall: Option<Shortfall>,
    /// The message in its API's own form, with the model's reasoning. Later prompts give it back unchanged, after the
    /// same messages as now.
    pub original: Option<Value>,
}

/// Why a model has given no whole answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shortfall {
    /// It has used all the tokens that one answer may.
    CutOff,
    /// The prompt does not fit into its context.
    Overflow,
    /// It, or its vendor's filter, declines.
    Refused,
}

impl Answer {
    pub(crate) fn overflow(complaint: &str) -> Self {
        let (text, usage) = (complaint.to_owned(), Some(Usage::default()));
        Self { text, usage, shortfall: Some(Shortfall::Overflow), ..Self::default() }
    }

    /// Its shortfall, as an error.
    pub(crate) fn require_whole(&self) -> Result<()> {
        let (message, hint) = match self.shortfall {
            None => return Ok(()),
            Some(Shortfall::CutOff) => (
                "The model's answer was cut off at the most tokens that one may have, reasoning included",
                "Raise `agent.answer_tokens`",
            ),
            Some(Shortfall::Overflow) => (
                "The request does not fit into the model's context",
                "Give the model a larger one, lower `agent.page_chars`, or offer fewer tools with `tools.only`",
            ),
            Some(Shortfall::Refused) => {
                ("The model, or its vendor's filter, has declined to answer", "Reword the task, or ask another model")
            }
        };
        let (error, words) = (Error::new(ErrorCode::ProviderError, message, hint), start_of(self.text.trim(), 500));
        Err(if words.is_empty() { error } else { error.with_page_text(words) })
    }
}
