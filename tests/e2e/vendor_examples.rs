//! The Python examples for the vendors' toolsets, each in its vendor's SDK, with a scripted model.

use std::process::Stdio;

use axum::response::Response;
use serde_json::{Value, json};

use crate::support::{ScriptedModel, Shell, Site, in_time};
use crate::{stand_in, toolsets};

#[derive(Clone, Copy)]
pub(crate) enum Vendor {
    Anthropic,
    OpenAi,
    Gemini,
}

impl Vendor {
    /// Has the example press a button, in this Python environment. Gives the requests that its SDK has made.
    pub(crate) async fn run_example(self, environment: &str) -> Vec<Value> {
        let (shell, site, mut model) = (Shell::new(), Site::start().await, ScriptedModel::start().await);
        let url =
            site.serve("index", "<button style='width: 300px; height: 300px' onclick='tell(`pressed`)'>Go</button>");
        let (name, key, address) = match self {
            Self::Anthropic => ("anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
            Self::OpenAi => ("openai", "OPENAI_API_KEY", "OPENAI_BASE_URL"),
            Self::Gemini => ("gemini", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"),
        };
        let mut python = shell.python_in(environment, &format!("crates/tabyard-script/python/examples/with_{name}.py"));
        python.env(key, "key").env(address, model.origin());
        let python = python.args(["m", "Press Go"]).stdout(Stdio::piped()).spawn().unwrap();
        let mut requests = Vec::new();
        for answer in self.answers(&url) {
            let asked = model.asked().await;
            requests.push(asked.body.clone());
            asked.respond(answer);
        }
        assert_eq!(in_time(name, python.wait_with_output()).await.unwrap().stdout, b"Done.\n");
        assert_eq!(site.hits("told/pressed"), 1);
        requests
    }

    /// Its model opens the page, clicks and ends.
    fn answers(self, url: &str) -> [Response; 3] {
        match self {
            Self::Anthropic => {
                let call = |name: &str, input| {
                    let call = json!({ "type": "tool_use", "id": "t", "toolset_name": "browser", "name": name, "input": input });
                    toolsets::message(call, "tool_use")
                };
                [
                    call("navigate", json!({ "url": url })),
                    call("left_click", json!({ "target": { "type": "coordinate", "x": 99, "y": 99 } })),
                    toolsets::message(json!({ "type": "text", "text": "Done." }), "end_turn"),
                ]
            }
            Self::OpenAi => {
                let arguments = json!({ "url": url }).to_string();
                let click = json!({ "type": "click", "button": "left", "x": 99, "y": 99 });
                [
                    json!({ "type": "function_call", "call_id": "a", "name": "navigate", "arguments": arguments }),
                    json!({ "type": "computer_call", "call_id": "b", "actions": [click], "pending_safety_checks": [] }),
                    json!({ "type": "message", "content": [{ "type": "output_text", "text": "Done." }] }),
                ]
                .map(|item| stand_in::json(200, json!({ "id": "r", "output": [item] })))
            }
            Self::Gemini => [
                json!({ "functionCall": { "name": "navigate", "args": { "url": url } } }),
                json!({ "functionCall": { "name": "click", "args": { "x": 99, "y": 99 } } }),
                json!({ "text": "Done." }),
            ]
            .map(|part| json!({ "content": { "role": "model", "parts": [part] }, "finishReason": "STOP" }))
            .map(|candidate| stand_in::json(200, json!({ "candidates": [candidate] }))),
        }
    }
}

/// `cargo xtask apps` runs the other two.
#[tokio::test]
async fn the_one_that_the_guide_shows_drives_a_page() {
    let requests = Vendor::OpenAi.run_example("python").await;
    assert_eq!(requests[2]["input"][0]["type"], "computer_call_output");
}
