//! Recording a session, and replaying it without a model.

mod changed_pages;
mod checks;
mod command;
mod rows;
mod steps;
mod traces;

use serde_json::json;
use tabyard::flow::{Flow, Replay, Report};

use crate::support::Agent;

/// The flow that `browser_flow` saves as `flow.json`.
pub(crate) async fn saved(agent: &Agent, vars: serde_json::Value) -> Flow {
    agent.ok("flow", json!({ "action": "save", "path": "flow.json", "vars": vars })).await;
    Flow::read(&agent.path("flow.json")).unwrap()
}

pub(crate) async fn replayed(agent: &Agent, replay: Replay<'_>) -> Report {
    replay.run(&agent.tools, |_| {}).await.unwrap()
}

/// Replays the steps that work, and then only the one that must fail, which so need not wait as long as they may.
async fn failing_at(agent: &Agent, flow: &Flow, number: usize) -> String {
    let mut earlier = flow.clone();
    earlier.steps.truncate(number - 1);
    let report = replayed(agent, Replay::new(&earlier)).await;
    assert!(report.has_passed(), "{report}");
    let report = replayed(agent, Replay::new(flow).from_step(number).timeout(BRIEF)).await;
    assert_eq!(report.failed_step().map(|step| step.number), Some(number), "{report}");
    report.to_string()
}

const BRIEF: std::time::Duration = std::time::Duration::from_millis(2500);
