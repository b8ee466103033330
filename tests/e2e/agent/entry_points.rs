//! Runs from a terminal and from another agent.

use std::process::Stdio;

use serde_json::{Value, json};
use tabyard::ErrorCode::{InvalidArgument, NotFound, Unsupported};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::Bench;
use crate::support::{Agent, Home, ScriptedModel, Shell, Site, assert_has, assert_lacks, in_time, run, value_of};

#[tokio::test]
async fn the_terminal_shows_each_step_and_ctrl_c_leaves_nothing() {
    let (home, site, mut model) = (Home::new(), Site::start().await, ScriptedModel::start().await);
    let url = site.serve("index", "<button>Go</button>");
    let start = |model: &ScriptedModel, more: &[&str]| {
        let mut command =
            home.tabyard(&[&["run", "Press {{what}}", "--var", "what=a=b", "--url", &url], more].concat());
        command.envs(model.variables()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let mut first = start(&model, &["--json"]);
    let asked = model.asked().await;
    assert_has(&asked.words(), "Press a=b");
    asked.call("browser_click", json!({ "note": "Red \u{1b}[31m", "selector": "text=Go" }));
    let mut told = BufReader::new(first.stderr.take().unwrap()).lines();
    for line in ["  1. click text=Go: Red \u{fffd}[31m", "     Clicked text=Go."] {
        assert_eq!(in_time(line, told.next_line()).await.unwrap().unwrap(), line);
    }
    let _thinking = model.asked().await;

    let mut second = start(&model, &[]);
    let mut told_later = BufReader::new(second.stderr.take().unwrap()).lines();
    assert_eq!(in_time("the queue", told_later.next_line()).await.unwrap().unwrap(), "Queued behind 1 other run(s).");
    let process = rustix::process::Pid::from_raw(first.id().unwrap() as i32).unwrap();
    rustix::process::kill_process(process, rustix::process::Signal::INT).unwrap();
    let output = in_time("the abort", first.wait_with_output()).await.unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (output.status.code(), &report["stop_reason"], &report["final_url"]),
        (Some(1), &json!("ABORTED"), &json!(url))
    );

    model.asked().await.finish("completed", "Pressed.");
    let output = in_time("the second run", second.wait_with_output()).await.unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(0), &b"Pressed.\n"[..]));
    assert_eq!(home.temporary_files(), [""; 0].map(std::path::PathBuf::from));

    for (words, problem) in [(&["run", "a"][..], "TABYARD_MODEL"), (&["run", "{{a}}", "--model", "m"], "has no value")]
    {
        let (code, said) = run(home.tabyard(words).env("OPENAI_BASE_URL", &model.url)).await;
        assert!(code == 2 && said.contains(problem), "{said}");
    }
}

#[tokio::test]
async fn another_agent_starts_asks_after_and_aborts_its_own_runs() {
    assert_has(&Agent::new().await.fails(Unsupported, "agent", json!({ "action": "status" })).await, "TABYARD_MODEL");
    let Bench { mut model, caller, .. } = Bench::new(|config| config).await;
    caller.fails(InvalidArgument, "agent", json!({ "action": "start", "task": "a", "maxSteps": 51 })).await;
    let start = json!({ "action": "start", "task": "Greet {{who}}", "vars": { "who": "Ada" } });
    let first = value_of(&caller.ok("agent", start.clone()).await, "runId");
    let asked = model.asked().await;
    assert_lacks(&asked.body["tools"].to_string(), "browser_agent");
    caller.ok("agent", start).await;
    assert_has(&caller.ok("agent", json!({ "action": "status", "runId": first, "waitMs": 0 })).await, "is running");
    caller.fails(NotFound, "agent", json!({ "action": "abort", "runId": first, "session": "other" })).await;
    assert_has(&caller.ok("agent", json!({ "action": "abort" })).await, "stop_reason=ABORTED steps=0");

    asked.finish("completed", "Hello.");
    let reply = caller.call("agent", json!({ "action": "status", "runId": first })).await;
    assert_has(&reply.text, "stop_reason=COMPLETED steps=1 tokens=1100\n<untrusted id=");
    assert_eq!(reply.value["final_result"], "Hello.");
}

#[tokio::test]
async fn the_host_keeps_a_result_until_it_is_read() {
    let (shell, mut model) = (Shell::new(), ScriptedModel::start().await);
    let settings = format!("[agent]\nmodel = 'scripted'\nbase_url = '{}'\n[host]\nidle_timeout = 0.05", model.url);
    std::fs::create_dir(shell.0.path("tabyard")).unwrap();
    std::fs::write(shell.0.path("tabyard/config.toml"), settings).unwrap();
    shell.ok(&["agent", "start", "Say hello"]).await;
    model.asked().await.finish("completed", "Hello.");
    crate::support::eventually("the run's end", async || shell.value(&["status"]).await["sessions"] == json!([])).await;
    shell.ok(&["close", "--session", "other"]).await;
    assert_has(&shell.ok(&["agent", "status"]).await, "final_result: Hello.");
}
