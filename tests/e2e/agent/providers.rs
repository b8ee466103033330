//! The client against a stand-in for each provider.

use serde_json::{Value, json};
use tabyard::agent::StopReason::{Completed, ModelError};
use tabyard::agent::Task;

use super::{Bench, ends};
use crate::stand_in::models::{PROVIDERS, Provider};
use crate::support::{ScriptedModel, assert_has, assert_lacks};

async fn bench_for(provider: Provider) -> Bench {
    let server = ScriptedModel::start().await;
    let config = provider.config(&server).set("agent.input_price", 1).set("agent.cached_price", 0);
    Bench::with(config.set("agent.output_price", 0), server).await
}

/// Does a task and asks about a picture. Gives the path and the body of each request that was accepted.
pub(crate) async fn work_with(provider: Provider) -> Vec<(String, Value)> {
    let (mut bench, mut sent) = (bench_for(provider).await, Vec::new());
    let url = bench.caller.site.serve("index", "<button onclick='textContent += `!`'>Go</button>");
    let run = bench.start(Task::new("Ring twice").url(url).schema(json!({ "type": "integer" }))).await;
    let click = || ("browser_click", json!({ "selector": "button" }));
    let finish = ("finish", json!({ "outcome": "completed", "result": "", "data": 2 }));
    for (calls, is_cut_off) in [
        (vec![click(), click()], false),
        (vec![("browser_fly", json!({}))], false),
        (vec![click()], true),
        (vec![click()], false),
        (vec![finish], false),
    ] {
        let asked = provider.accepted(&mut bench.model).await;
        sent.push((asked.path.clone(), asked.body.clone()));
        provider.answer(asked, &calls, "", is_cut_off);
    }
    let report = ends(&run, Completed, "2").await;
    let usage = json!({ "input_tokens": 5000, "cached_tokens": 4000, "output_tokens": 500, "estimated": false });
    assert_eq!((json!(report.usage), report.cost, report.steps), (usage, Some(0.001), 3), "{provider:?}");

    let (first, last) = (&sent[0].1, &sent[4].1);
    assert_has(&last.to_string(), "Go!!\\\"");
    // A server with a small context keeps only the instructions and the newest messages.
    let instructions = ["/system", "/systemInstruction", "/input/0", "/messages/0"].map(|at| last.pointer(at));
    assert_has(&instructions.into_iter().flatten().next().unwrap().to_string(), "Ring twice");
    // A cache serves a request that begins as an earlier one does.
    for (name, earlier) in first.as_object().unwrap() {
        let start = earlier.as_array().map(|items| json!(last[name].as_array().unwrap()[..items.len()]));
        assert_eq!(start.as_ref().unwrap_or(&last[name]), earlier, "{provider:?}");
    }

    let question = json!({ "prompt": "Colour?", "responseFormat": "json" });
    let (reply, ()) = tokio::join!(bench.caller.call("analyze", question), async {
        let asked = provider.accepted(&mut bench.model).await;
        assert_has(&asked.body.to_string(), "iVBORw0KGgo");
        sent.push((asked.path.clone(), asked.body.clone()));
        provider.answer(asked, &[], r#"{"colour": "white"}"#, false);
    });
    assert_eq!(reply.value["answer"], json!({ "colour": "white" }), "{provider:?}: {}", reply.text);
    sent
}

#[tokio::test]
async fn each_provider_takes_every_request_of_a_run_and_reads_its_cache() {
    for provider in PROVIDERS {
        work_with(provider).await;
    }
}

#[tokio::test]
async fn a_cut_off_answer_and_a_full_context_are_named() {
    for provider in [Provider::OpenAi, Provider::Anthropic, Provider::Gemini, Provider::DeepSeek] {
        let mut bench = bench_for(provider).await;
        let run = bench.start(Task::new("a")).await;
        for _ in 0..2 {
            provider.answer(provider.accepted(&mut bench.model).await, &[], "", true);
        }
        assert_has(&ends(&run, ModelError, "was cut off").await.final_result, "Raise `agent.answer_tokens`");

        let run = bench.start(Task::new("b")).await;
        let call = ("browser_tabs", json!({ "note": "It costs 12." }));
        provider.answer(provider.accepted(&mut bench.model).await, &[call], "", false);
        provider.overflow(provider.accepted(&mut bench.model).await);
        let summarized = provider.accepted(&mut bench.model).await;
        assert_has(&summarized.body.to_string(), "1. It costs 12. (browser_tabs");
        assert_lacks(&summarized.body.to_string(), "\"sign");
        provider.overflow(summarized);
        ends(&run, ModelError, "does not fit into the model's context").await;
    }
}
