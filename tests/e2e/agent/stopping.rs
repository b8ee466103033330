//! The ways in which a run ends, and waits to begin.

use axum::Json;
use axum::http::StatusCode;
use serde_json::json;
use tabyard::agent::StopReason::*;
use tabyard::agent::{Phase, Run, Task};

use super::{Bench, ends};
use crate::support::{assert_has, assert_lacks, in_time, let_pass};

async fn reaches(run: &Run, phase: Phase) {
    let mut run = run.clone();
    while run.status().phase != phase {
        in_time("a phase", run.changed()).await.unwrap();
    }
}

#[tokio::test]
async fn each_budget_ends_a_run_with_its_own_words() {
    let mut bench = Bench::new(|config| config.set("agent.max_tokens", 3000).set("agent.daily_steps", 6)).await;
    for (task, steps, reason, words) in [
        (Task::new("a").max_steps(2), 2, MaxSteps, "after 2 steps"),
        (Task::new("b"), 3, BudgetExhausted, "3300 of its 3000 tokens"),
        (Task::new("c"), 1, BudgetExhausted, "today's 6 steps"),
    ] {
        let run = bench.start(task).await;
        for step in 0..steps {
            bench.model.asked().await.call("browser_scroll", json!({ "deltaY": step }));
        }
        assert_eq!(ends(&run, reason, words).await.steps, steps);
    }
    let anothers = bench.start(Task::new("d").user("bob")).await;
    bench.model.asked().await.finish("gave_up", "Sold out.");
    ends(&anothers, GaveUp, "Sold out.").await;
}

#[tokio::test]
async fn a_model_that_fails_ends_the_run_without_its_key_showing() {
    let mut bench = Bench::new(|config| config.set("agent.api_key", "sk-canary")).await;
    let refusal = |code| Json(json!({ "error": { "message": "No luck, sk-canary", "code": code } }));
    for (status, code, tries, words) in [
        (401, "invalid_api_key", 1, "Check its key"),
        (429, "insufficient_quota", 1, "QUOTA_EXCEEDED"),
        (503, "", 6, "status 503"),
        (413, "rate_limit_exceeded", 6, "QUOTA_EXCEEDED"),
        (400, "max_tokens: 16000 > 8192", 1, "Lower `agent.answer_tokens`"),
        (200, "invalid_prompt", 1, "reported an error under HTTP status 200"),
        (200, "server_error", 6, "reported an error under HTTP status 200"),
    ] {
        let run = bench.start(Task::new("a")).await;
        for _ in 0..tries {
            bench.model.asked().await.respond((
                StatusCode::from_u16(status).unwrap(),
                [("retry-after", "0")],
                refusal(code),
            ));
        }
        let report = ends(&run, ModelError, words).await;
        assert_has(&report.final_result, "No luck");
        assert_lacks(&report.final_result, "canary");
    }
    let run = bench.start(Task::new("a")).await;
    let upstream =
        json!({ "choices": [{ "message": { "content": "" }, "error": { "code": 502, "message": "Down" } }] });
    bench.model.asked().await.respond(([("retry-after", "0")], Json(upstream)));
    bench.model.asked().await.respond("<html>");
    ends(&run, ModelError, "no model's answer").await;
    let run = bench.start(Task::new("a")).await;
    for _ in 0..4 {
        bench.model.asked().await.call("browser_fly", json!({}));
    }
    assert_eq!(ends(&run, ModelError, "4 unusable answers").await.usage.input_tokens, 4000);
}

#[tokio::test]
async fn a_browser_that_is_missing_or_gone_is_not_replaced() {
    let mut bench = Bench::new(|config| config).await;
    ends(&bench.start(Task::new("a").url("127.0.0.1:1")).await, BrowserError, "NAVIGATION_FAILED").await;

    let run = bench.start_on("<p>Here").await;
    let asked = bench.model.asked().await;
    run.browser().unwrap().close().await.unwrap();
    asked.call("browser_navigate", json!({ "url": bench.caller.site.serve("again", "") }));
    assert_has(&ends(&run, BrowserError, "been closed").await.final_url.unwrap(), "/index");
    assert_eq!(bench.caller.site.hits("again"), 0);

    let config = bench.model.config().set("local.executable", "/no/such/browser");
    let toolbox = tabyard::tools::Toolbox::from_config(config).await.unwrap();
    ends(&bench.agent.start(&toolbox, Task::new("a")).await.unwrap(), BrowserError, "UNAVAILABLE").await;
}

#[tokio::test]
async fn runs_queue_in_order_and_each_has_its_time() {
    let mut bench = Bench::new(|config| config.set("agent.max_runs", 2)).await;
    let first = bench.start(Task::new("first")).await;
    let _thinking = bench.model.asked().await;
    let (second, third) = (bench.start(Task::new("second")).await, bench.start(Task::new("third")).await);
    reaches(&third, Phase::Queued(2)).await;
    let bobs = bench.start(Task::new("bob's").user("bob")).await;
    let bobs_question = bench.model.asked().await;
    assert_has(&bobs_question.words(), "bob's");
    let eves = bench.start(Task::new("eve's").user("eve")).await;
    reaches(&eves, Phase::Queued(4)).await;
    for run in [&eves, &bobs, &third] {
        run.abort();
        ends(run, Aborted, "aborted").await;
    }

    let_pass(450).await;
    assert_eq!((first.status().phase, bench.model.is_asked()), (Phase::Running, false));
    let_pass(150).await;
    ends(&first, Timeout, "600 s are up").await;
    // It has queued for longer than a run may take, and still gets its half minute.
    let question = bench.model.asked().await;
    assert_has(&question.words(), "second");
    let_pass(30).await;
    ends(&second, Timeout, "600 s are up").await;
    assert_eq!(bench.caller.browser.open_sessions(), []);
}
