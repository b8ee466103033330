//! The vendors' own SDKs and commands, as far as they work without an account.

use std::process::Stdio;

use serde_json::{Value, json};
use tabyard::ErrorCode;
use tabyard::vault::{Bitwarden, Store};

use super::installed;
use crate::agent::providers::work_with;
use crate::stand_in::models::Provider;
use crate::support::{Home, ScriptedModel, Shell, Site, assert_has, in_time, quiet, run};
use crate::{stand_in, toolsets};

async fn assert_fit_the_sdks(shell: &Shell, requests: Value) {
    std::fs::write(shell.0.path("requests.json"), requests.to_string()).unwrap();
    let (code, said) = run(shell.python_in("sdks", "tests/apps/check_requests.py").arg("requests.json")).await;
    assert_eq!(code, 0, "{said}");
}

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn the_agents_requests_fit_each_sdks_types() {
    let mut requests = Vec::new();
    for (provider, sdk) in [
        (Provider::OpenAi, "responses"),
        (Provider::Anthropic, "anthropic"),
        (Provider::Gemini, "gemini"),
        (Provider::Mistral, "mistral"),
        (Provider::Ollama, "chat"),
    ] {
        requests.extend(work_with(provider).await.into_iter().map(|(_, body)| json!([sdk, body])));
    }
    assert_fit_the_sdks(&Shell::new(), requests.into()).await;
}

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn each_python_example_drives_a_page_through_its_sdk() {
    let (shell, site, mut model) = (Shell::new(), Site::start().await, ScriptedModel::start().await);
    let url = site.serve("index", "<button style='width: 300px; height: 300px' onclick='tell(`pressed`)'>Go</button>");
    let anthropics = |name: &str, input| {
        let call = json!({ "type": "tool_use", "id": "t", "toolset_name": "browser", "name": name, "input": input });
        toolsets::message(call, "tool_use")
    };
    let openais = |item| stand_in::json(200, json!({ "id": "r", "output": [item] }));
    let geminis = |part| {
        stand_in::json(
            200,
            json!({ "candidates": [{ "content": { "role": "model", "parts": [part] }, "finishReason": "STOP" }] }),
        )
    };
    let arguments = json!({ "url": url }).to_string();
    let click = json!({ "type": "click", "button": "left", "x": 99, "y": 99 });
    let mut requests = Vec::new();
    for (example, sdk, answers) in [
        (
            "anthropic",
            "anthropic_beta",
            [
                anthropics("navigate", json!({ "url": url })),
                anthropics("left_click", json!({ "target": { "type": "coordinate", "x": 99, "y": 99 } })),
                toolsets::message(json!({ "type": "text", "text": "Done." }), "end_turn"),
            ],
        ),
        (
            "openai",
            "responses",
            [
                openais(json!({ "type": "function_call", "call_id": "a", "name": "navigate", "arguments": arguments })),
                openais(
                    json!({ "type": "computer_call", "call_id": "b", "actions": [click], "pending_safety_checks": [] }),
                ),
                openais(json!({ "type": "message", "content": [{ "type": "output_text", "text": "Done." }] })),
            ],
        ),
        (
            "gemini",
            "gemini",
            [
                geminis(json!({ "functionCall": { "name": "navigate", "args": { "url": url } } })),
                geminis(json!({ "functionCall": { "name": "click", "args": { "x": 99, "y": 99 } } })),
                geminis(json!({ "text": "Done." })),
            ],
        ),
    ] {
        let mut python = shell.python_in("sdks", &format!("crates/tabyard-script/python/examples/with_{example}.py"));
        python.envs(["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"].map(|name| (name, "key")));
        python.envs(
            ["ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"].map(|name| (name, model.origin())),
        );
        let python = python.args(["m", "Press Go"]).stdout(Stdio::piped()).spawn().unwrap();
        for answer in answers {
            let asked = model.asked().await;
            requests.push(json!([sdk, asked.body]));
            asked.respond(answer);
        }
        assert_eq!(in_time(example, python.wait_with_output()).await.unwrap().stdout, b"Done.\n");
    }
    assert_eq!(site.hits("told/pressed"), 3);
    assert_fit_the_sdks(&shell, requests.into()).await;
}

/// Without a server it can only be logged out. It has then still read each command and its options.
#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn the_real_bw_takes_our_commands_and_says_that_it_is_logged_out() {
    let (home, bw) = (Home::new(), installed("bw/node_modules/.bin/bw"));
    let script = format!("export BITWARDENCLI_APPDATA_DIR={:?}; exec {bw:?} \"$@\"", home.path("bw"));
    let config = quiet().set("vault.program", home.script("manager", &script).await);
    for syncs in [true, false] {
        let store = Bitwarden::from_config(&config.clone().set("vault.bitwarden_sync", syncs)).unwrap();
        let errors = [
            store.list().await.err(),
            store.get("a").await.err(),
            store.lock().await.err(),
            store.unlock("a".into()).await.err(),
        ];
        for error in errors.map(Option::unwrap) {
            assert_eq!(error.code(), ErrorCode::Unavailable, "{error}");
            assert_has(error.hint(), "`bw login`");
        }
    }
}
