//! The vendors' sets of actions.

use serde_json::{Value, json};
use tabyard_core::{Error, Result, named};

use crate::session::{Done, Session};
use crate::{anthropic, gemini, openai};

named! {
    /// A vendor's set of actions.
    pub enum Toolset {
        /// Anthropic's `browser_toolset_20260801`. It answers a `tool_use` block with a `tool_result`.
        AnthropicBrowser = "anthropic_browser",
        /// Anthropic's `computer_toolset_20260801`, with the page for a screen.
        AnthropicComputer = "anthropic_computer",
        /// OpenAI's `computer` tool, and a function to open an address. It answers an output item with input items.
        OpenAi = "openai",
        /// Gemini's `computerUse`. It answers a `functionCall` with a `functionResponse` part.
        Gemini = "gemini",
    }
}

impl Toolset {
    /// The entries for a request's `tools`. They switch off what a browser tab cannot do.
    pub fn tools(self) -> Vec<Value> {
        let anthropic = |name| json!({ "type": name, "configs": { "hold_key": { "enabled": false } } });
        match self {
            Self::AnthropicBrowser => vec![anthropic("browser_toolset_20260801")],
            Self::AnthropicComputer => vec![anthropic("computer_toolset_20260801")],
            Self::OpenAi => vec![json!({ "type": "computer" }), openai::navigate_function()],
            Self::Gemini => vec![json!({
                "computerUse": { "environment": "ENVIRONMENT_BROWSER", "excludedPredefinedFunctions": ["search"] },
            })],
        }
    }

    /// What the vendor wants a person to agree to before this call is made.
    pub(crate) fn question(self, call: &Value) -> Option<String> {
        match self {
            Self::AnthropicBrowser | Self::AnthropicComputer => None,
            Self::OpenAi => openai::question(call),
            Self::Gemini => gemini::question(call),
        }
    }

    /// Makes a call to whose [`question`](Self::question) a person has agreed.
    pub(crate) async fn answer(self, call: &Value, session: &mut Session<'_>) -> Result<(Vec<Value>, Done)> {
        match self {
            Self::AnthropicBrowser => anthropic::answer_browser(call, session).await,
            Self::AnthropicComputer => anthropic::answer_computer(call, session).await,
            Self::OpenAi => openai::answer(call, session).await,
            Self::Gemini => gemini::answer(call, session).await,
        }
    }
}

/// A member without which no answer can be addressed. That is the program's mistake, and not the model's.
pub(crate) fn member<'a>(call: &'a Value, name: &str) -> Result<&'a str> {
    call[name].as_str().ok_or_else(|| Error::invalid(format!("The call has no `{name}`"), "Pass it as the API gave it"))
}
