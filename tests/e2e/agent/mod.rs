//! Runs in a real browser, with a scripted model. They test the loop, and say nothing of how well a model does.

mod analyze;
mod entry_points;
mod llama;
pub(crate) mod providers;
mod results;
mod steps;
mod stopping;

use tabyard::Config;
use tabyard::agent::{Report, Run, StopReason, Task};

use crate::support::{Agent, ScriptedModel, assert_has, in_time};

pub(crate) struct Bench {
    pub(crate) model: ScriptedModel,
    pub(crate) caller: Agent,
    agent: tabyard::agent::Agent,
}

impl Bench {
    pub(crate) async fn new(settings: impl FnOnce(Config) -> Config) -> Self {
        let model = ScriptedModel::start().await;
        Self::with(settings(model.config()), model).await
    }

    pub(crate) async fn with(config: Config, model: ScriptedModel) -> Self {
        Self { agent: tabyard::agent::Agent::from_config(&config).unwrap(), caller: Agent::with(config).await, model }
    }

    pub(crate) async fn start(&self, task: Task) -> Run {
        self.agent.start(&self.caller.tools, task).await.unwrap()
    }

    pub(crate) async fn start_on(&self, html: &str) -> Run {
        self.start(Task::new("Do it").url(self.caller.site.serve("index", html))).await
    }
}

pub(crate) async fn ends(run: &Run, reason: StopReason, words: &str) -> Report {
    let report = in_time("the run's end", run.finished()).await;
    assert_eq!(report.stop_reason, reason, "{}", report.final_result);
    assert_has(&report.final_result, words);
    report
}
