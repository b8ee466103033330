//! What the model is shown, and what becomes of its answers.

use axum::Json;
use axum::http::StatusCode;
use serde_json::json;
use tabyard::agent::StopReason::{Completed, GaveUp, NeedsHuman};
use tabyard::agent::Task;

use super::{Bench, ends};
use crate::support::{Page, assert_has, assert_lacks, let_pass};

const SEARCH: &str = "<title>Search</title><form action=found><label>Tea <input name=q></label></form>";

#[tokio::test]
async fn a_run_acts_on_what_it_is_shown_and_reports_all_of_it() {
    let prices = |config: tabyard::Config| config.set("agent.input_price", 2.5).set("agent.output_price", 10);
    let mut bench = Bench::new(|config| prices(config).set("agent.api_key", "sk-canary")).await;
    let (start, found) =
        (bench.caller.site.serve("index", SEARCH), bench.caller.site.serve("found", "<p>Sencha: 12.50"));
    let run = bench.start(Task::new("Find the price of {{tea}}").var("tea", "sencha").url(&start).model("other")).await;

    let first = bench.model.asked().await;
    assert_eq!(
        (&first.body["model"], &first.headers["authorization"]),
        (&json!("other"), &"Bearer sk-canary".parse().unwrap())
    );
    assert_has(&first.words(), "The task:\nFind the price of sencha");
    assert_has(&first.words(), "The page now:\n<untrusted id=");
    let field = first.find("Tea");
    first.call("browser_type", json!({ "note": "Searching.", "selector": field, "text": "sencha", "submit": true }));
    let second = bench.model.asked().await;
    assert_has(&second.words(), "Sencha: 12.50");
    let [_, _, call, reply] = &second.body["messages"].as_array().unwrap()[..] else { panic!("{}", second.body) };
    assert_eq!(call["tool_calls"][0]["id"], reply["tool_call_id"]);
    second.finish("completed", "It costs 12.50.");

    let found = format!("{found}?q=sencha");
    let typed = format!("Typed into {field} and pressed Enter.");
    let report = json!({
        "stop_reason": "COMPLETED", "final_result": "It costs 12.50.", "final_url": found, "pages_visited": [start, found], "steps": 2,
        "history": [
            { "number": 1, "tool": "browser_type", "subject": field, "outcome": typed, "error": null, "note": "Searching." },
            { "number": 2, "tool": "finish", "subject": null, "outcome": "COMPLETED.", "error": null, "note": "" },
        ],
        "files": [], "usage": { "input_tokens": 2000, "cached_tokens": 0, "output_tokens": 200, "estimated": false }, "cost": 0.007,
    });
    assert_eq!(json!(ends(&run, Completed, "").await), report);
    assert_eq!(bench.caller.browser.open_sessions(), []);
}

#[tokio::test]
async fn without_native_calls_a_bad_answer_is_repaired_and_a_rate_limit_waited_out() {
    for mode in ["text", "schema"] {
        let mut bench = Bench::new(|config| config.set("agent.tool_calls", mode)).await;
        let run = bench.start_on("<button onclick='tell(`clicked`)'>Go</button>").await;
        let first = bench.model.asked().await;
        assert!(first.body.get("tools").is_none() && first.body.get("response_format").is_some() == (mode == "schema"));
        assert_has(&first.words(), "\nbrowser_click: Clicks");
        first.respond((StatusCode::TOO_MANY_REQUESTS, [("retry-after", "0")]));
        bench.model.asked().await.say("I will click it.");

        let repair = bench.model.asked().await;
        assert_has(&repair.words(), "I will click it.\nYour answer calls no tool.");
        let click = json!({ "tool": "browser_click", "arguments": { "selector": repair.find("Go") } });
        repair.say(format!("Sorry.\n```json\n{click}\n```"));
        bench.caller.site.told("clicked").await;
        let last = bench.model.asked().await;
        let roles: Vec<_> = last.body["messages"].as_array().unwrap().iter().map(|message| &message["role"]).collect();
        assert_eq!(roles, ["system", "user", "assistant", "user", "assistant", "user"]);
        let finish = json!({ "tool": "finish", "arguments": { "outcome": "completed", "result": { "clicks": 1 } } });
        last.respond(Json(json!({ "choices": [{ "message": { "content": finish.to_string() } }] })));

        let report = ends(&run, Completed, r#"{"clicks":1}"#).await;
        assert!(report.steps == 2 && report.usage.estimated && report.usage.input_tokens > 3000, "{report:?}");
    }
}

#[tokio::test]
async fn context_stays_bounded_and_a_useless_step_is_noticed() {
    let mut bench = Bench::new(|config| config).await;
    let run =
        bench.start_on(&format!("<button autofocus>Idle</button>{}", "<p>Filler for a long page.".repeat(3000))).await;
    let mut sizes = Vec::new();
    for step in 0..12 {
        let asked = bench.model.asked().await;
        sizes.push(asked.body.to_string().len());
        assert_lacks(&asked.words(), "Do something else");
        assert_eq!(asked.body.to_string().contains("fact 00."), step > 0, "step {step}");
        assert_eq!(asked.words().matches("The page now:").count(), 1);
        asked.call("browser_snapshot", json!({ "note": format!("fact {step:02}."), "maxChars": 20_000 + step }));
    }
    assert!(sizes.iter().all(|size| *size < sizes[0] + 5 * 12_000), "{sizes:?}");
    for time in 0..5 {
        let asked = bench.model.asked().await;
        assert_eq!(asked.words().contains("Do something else"), time >= 2, "time {time}");
        asked.call("browser_click", json!({ "note": format!("Try {time}."), "selector": "text=Idle" }));
    }
    ends(&run, GaveUp, "the same browser_click call 5 times").await;
}

#[tokio::test]
async fn the_agent_enters_no_secret_but_through_the_vault() {
    let mut bench = Bench::new(|config| config).await;
    let origins = [bench.caller.site.home.clone()];
    crate::vault::provide(&mut bench.caller, &origins);
    let card = "<p id=host></p><script>host.attachShadow({ mode: 'closed' }).innerHTML =
        `<input aria-label='Card number' oninput='tell(\"card\")'>`</script>";
    bench.caller.site.serve("card", Page::html(card));
    let form =
        "<label>Password <input type=password oninput='tell(`password`)'></label><iframe src=$OTHER/card></iframe>";
    let run = bench.start_on(form).await;

    let mut asked = bench.model.asked().await;
    let (password, number) = (asked.find("Password"), asked.find("Card number"));
    let script = json!({ "expression": "document.querySelector('input').value = 1" });
    for (tool, arguments, answer) in [
        ("browser_type", json!({ "selector": password, "text": "guess" }), "[BLOCKED]"),
        ("browser_click", json!({ "selector": password, "button": "middle" }), "[BLOCKED]"),
        ("browser_drag", json!({ "selector": "iframe", "to": "label" }), "[BLOCKED]"),
        ("browser_click", json!({ "selector": number }), "Clicked"),
        ("browser_press", json!({ "key": "4" }), "[BLOCKED]"),
        ("browser_type", json!({ "text": "4", "useFill": false }), "[BLOCKED]"),
        ("browser_type", json!({ "text": "4", "session": "default" }), "one session only"),
        ("browser_evaluate", script, "There is no tool"),
    ] {
        asked.call(tool, arguments);
        asked = bench.model.asked().await;
        let messages = asked.body["messages"].as_array().unwrap();
        assert_has(messages.last().unwrap()["content"].as_str().unwrap(), answer);
    }
    assert_eq!(["told/password", "told/card"].map(|fact| bench.caller.site.hits(fact)), [0, 0]);
    asked.call("browser_vault", json!({ "action": "fill", "handle": "login" }));
    bench.caller.site.told("password").await;
    let last = bench.model.asked().await;
    assert_lacks(&last.words(), "canary");
    // The model takes longer than a session may be idle.
    let_pass(200).await;
    last.call("browser_press", json!({ "key": "Enter" }));
    bench.model.asked().await.finish("needs_human", "The card is not in the vault.");
    ends(&run, NeedsHuman, "not in the vault").await;
}
