//! Answers with a schema, and checks of what a run has done.

use std::process::Stdio;

use serde_json::json;
use tabyard::ErrorCode::InvalidArgument;
use tabyard::agent::StopReason::{CheckFailed, Completed, GaveUp};
use tabyard::agent::Task;

use super::{Bench, ends};
use crate::support::{Home, ScriptedModel, Site, assert_has, in_time, run};

const ORDER: &str = "<button onclick='outerText = `Sencha is ordered`'>Order</button>";

#[tokio::test]
async fn an_answer_is_asked_for_again_until_it_fits_and_comes_typed() {
    let mut bench = Bench::new(|config| config).await;
    let run = bench.start(Task::new("List the prices").answering::<Vec<(String, u32)>>()).await;
    let mut asked = bench.model.asked().await;
    let finish = asked.body["tools"].as_array().unwrap().last().unwrap();
    assert_eq!(finish["function"]["parameters"]["properties"]["data"]["type"], "array");
    for (data, problem) in [(json!(null), "want array"), (json!([["Sencha", "12"]]), "/0/1")] {
        asked.call("finish", json!({ "outcome": "completed", "result": "Here.", "data": data }));
        asked = bench.model.asked().await;
        assert_has(&asked.words(), problem);
    }
    asked.call("finish", json!({ "outcome": "completed", "data": [["Sencha", 12]] }));
    let report = ends(&run, Completed, r#"[["Sencha",12]]"#).await;
    assert_eq!(report.answer::<Vec<(String, u32)>>().unwrap(), [("Sencha".to_owned(), 12)]);

    let start = json!({ "action": "start", "task": "a", "schema": { "type": "number" } });
    bench.caller.ok("agent", start).await;
    bench.model.asked().await.finish("gave_up", "12");
    let report = bench.caller.call("agent", json!({ "action": "status" })).await.value;
    assert_eq!((&report["stop_reason"], report.get("data")), (&json!(GaveUp), None));
    for wrong in [json!({ "schema": { "type": "figure" } }), json!({ "expect": [{ "count": 1 }] })] {
        let mut start = json!({ "action": "start", "task": "a" });
        start.as_object_mut().unwrap().extend(wrong.as_object().unwrap().clone());
        bench.caller.fails(InvalidArgument, "agent", start).await;
    }
}

#[tokio::test]
async fn a_run_is_completed_only_once_its_checks_hold() {
    let mut bench = Bench::new(|config| config).await;
    let task = Task::new("Order {{tea}}").var("tea", "Sencha").url(bench.caller.site.serve("index", ORDER));
    let task = task.expect(json!({ "text": "{{tea}} is ordered", "timeoutMs": 1000 }));
    let run = bench.start(task.clone()).await;
    bench.model.asked().await.finish("completed", "Done.");
    let told = bench.model.asked().await;
    assert_has(&told.words(), "The task is not done, since a check of its result fails.\n[CHECK_FAILED]");
    told.call("browser_click", json!({ "selector": "button" }));
    bench.model.asked().await.finish("completed", "Done.");
    assert_eq!(ends(&run, Completed, "Done.").await.history[0].step.error, Some(tabyard::ErrorCode::CheckFailed));

    let run = bench.start(task).await;
    for _ in 0..3 {
        bench.model.asked().await.finish("completed", "Done.");
    }
    ends(&run, CheckFailed, "Sencha is ordered").await;

    let run = bench.start(Task::new("a").expect(json!({ "selector": "div[[" }))).await;
    bench.model.asked().await.finish("completed", "Done.");
    ends(&run, CheckFailed, "a check cannot be made").await;
}

#[tokio::test]
async fn the_command_takes_a_schema_from_a_file_and_prints_json() {
    let (home, site, mut model) = (Home::new(), Site::start().await, ScriptedModel::start().await);
    std::fs::write(home.path("schema"), "\u{feff}{\r\n\"required\": [\"price\"]\r\n}\r\n").unwrap();
    let url = site.serve("index", ORDER);
    let mut command = home.tabyard(&["run", "a", "--url", &url, "--schema", "schema", "--expect", "url=*/index"]);
    let child = command.envs(model.variables()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    model.asked().await.call("finish", json!({ "outcome": "completed", "result": "Here.", "data": { "price": 12 } }));
    let output = in_time("the run", child.wait_with_output()).await.unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(0), &b"{\"price\":12}\n"[..]));

    for (option, value, problem) in [("--expect", "ordered", "text=WORDS"), ("--schema", "none", "cannot be read")] {
        let (code, said) = run(home.tabyard(&["run", "a", option, value]).envs(model.variables())).await;
        assert!(code == 2 && said.contains(problem), "{said}");
    }
}
