//! tabyard's tools inside someone else's agent loop: `cargo run --example own_loop --features tools`.
//!
//! Standard input and output stand where that loop's model is. The first line out is what the model is told. Each line
//! in is a call, such as `{"name": "browser_navigate", "arguments": {"url": "localhost:3000"}}`, and gets a line back.

use serde_json::{Value, json};
use tabyard::Config;
use tabyard::tools::Toolbox;
use tokio::io::{AsyncBufReadExt, BufReader, stdin};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let toolbox = Toolbox::from_config(Config::from_env()?).await?;
    println!("{}", json!({ "system": Toolbox::INSTRUCTIONS, "tools": toolbox.definitions() }));

    let mut calls = BufReader::new(stdin()).lines();
    while let Some(line) = calls.next_line().await? {
        let mut call: Value = serde_json::from_str(&line)?;
        let arguments = call.get_mut("arguments").map(Value::take).unwrap_or_default();
        // A failure is a reply too, in words that the model can act on.
        let reply = toolbox.call(call["name"].as_str().unwrap_or_default(), arguments).await;
        println!("{}", json!({ "content": reply.text, "is_error": reply.error.is_some(), "images": reply.images }));
    }
    Ok(toolbox.close().await?)
}
