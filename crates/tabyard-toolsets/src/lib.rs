//! Carries out the browser and computer actions that Anthropic's, OpenAI's and Gemini's models are trained on.
//!
//! Pass in a model's call as its API gave it, and send back what comes out:
//!
//! ```no_run,standalone_crate
//! use serde_json::json;
//! use tabyard_toolsets::{Adapter, Toolset};
//!
//! # async fn answer(toolbox: tabyard_tools::Toolbox) -> tabyard_core::Result<()> {
//! let adapter = Adapter::new(&toolbox);
//! let tools = Toolset::AnthropicBrowser.tools();
//! // Send `tools` with the request, and get this back:
//! let call = json!({
//!     "type": "tool_use", "id": "toolu_1", "toolset_name": "browser",
//!     "name": "navigate", "input": { "url": "localhost:3000" },
//! });
//! let tool_results = adapter.answer(Toolset::AnthropicBrowser, &call).await?;
//! # Ok(())
//! # }
//! ```

mod adapter;
mod anthropic;
mod gemini;
mod keys;
mod openai;
mod outline;
mod picture;
mod session;
mod step;
mod tool;
mod toolset;
mod wording;

pub use adapter::{Adapter, Confirm};
pub use toolset::Toolset;
