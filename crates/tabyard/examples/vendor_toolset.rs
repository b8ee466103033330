//! Answers one call of each vendor's toolset. Your own client sends `toolset.tools()` and gets the calls.
//!
//! `cargo run --features toolsets --example vendor_toolset -- URL`

use serde_json::json;
use tabyard::Config;
use tabyard::tools::Toolbox;
use tabyard::toolsets::{Adapter, Toolset};

#[tokio::main]
async fn main() -> tabyard::Result<()> {
    let url = std::env::args().nth(1).unwrap_or("localhost:3000".into());
    let toolbox = Toolbox::from_config(Config::from_env()?).await?;
    let adapter = Adapter::new(&toolbox);
    for (toolset, call) in [
        (Toolset::AnthropicBrowser, json!({ "id": "toolu_1", "name": "navigate", "input": { "url": url } })),
        (Toolset::AnthropicComputer, json!({ "id": "toolu_2", "name": "key", "input": { "text": "Tab" } })),
        (Toolset::OpenAi, json!({ "call_id": "call_1", "actions": [{ "type": "type", "text": "teapot" }] })),
        (Toolset::Gemini, json!({ "name": "press_key", "args": { "key": "Enter" } })),
    ] {
        for block in adapter.answer(toolset, &call).await? {
            println!("{:.200}", block.to_string());
        }
    }
    toolbox.close().await
}
