//! The tools for someone who builds a web application.

mod challenges;
mod emulation;
mod mocks;
mod pages;
mod requests;
mod sets;
mod states;

use serde_json::{Value, json};

use crate::support::{Agent, value_of};

/// All that the log has of the latest request whose line has these words.
async fn request_with(agent: &Agent, words: &str, mut arguments: Value) -> String {
    let line = agent.ok("requests", json!({ "grep": words, "limit": 1, "includeStatic": true })).await;
    arguments["id"] = value_of(&line, "id").into();
    agent.ok("requests", arguments).await
}
