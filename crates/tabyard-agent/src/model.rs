//! What is asked of a model, whatever its API.

use serde_json::Value;
use tabyard_core::{Result, async_trait};
use tabyard_tools::Attachment;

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
}

impl ToolCall {
    /// A call of this tool.
    pub fn new(name: impl Into<String>, arguments: Value) -> Self {
        Self { name: name.into(), arguments }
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
}
