//! `browser_agent`.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tabyard_core::internal::lock;
use tabyard_core::{ActionKind, Config, Error, ErrorCode, Result, Scope, named};
use tabyard_tools::{Choice, Context, DEFAULT_LIMIT, Draft, Job, Reach, Tool, Toolbox, within};
use tokio::sync::Notify;
use tokio::time::timeout;

use crate::settings::MODEL;
use crate::{Agent, Phase, Report, Run, Status, Task};

tabyard_tools::register_tools!(AgentTool);

/// More than can be queued, so that no run is forgotten before its end.
const KEPT_RUNS: usize = 200;
/// How long a host stays for a result that nobody has read.
const UNREAD_PATIENCE: Duration = Duration::from_mins(30);

named! {
    enum AgentAction {
        Start = "start",
        Status = "status",
        Abort = "abort",
    }
}

/// Hands a whole task to another model, in a session of its own. `start` returns at once with a runId. `status` waits
/// for its result.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AgentTool {
    action: Choice<AgentAction>,
    /// What to do, and what to report. {{name}} takes one of `vars`.
    task: Option<String>,
    /// The page to begin on.
    url: Option<String>,
    vars: Option<BTreeMap<String, String>>,
    model: Option<String>,
    max_steps: Option<u32>,
    /// A JSON Schema that the answer must fit.
    schema: Option<Map<String, Value>>,
    /// What must hold at the end, each as the arguments of browser_assert: text, url, selector.
    expect: Option<Vec<Map<String, Value>>>,
    /// Default: the latest run.
    run_id: Option<String>,
    /// How long `status` waits. Default 25000.
    wait_ms: Option<u64>,
}

/// The runs that the tool has started, newest first.
#[derive(Default)]
struct Started(Mutex<VecDeque<StartedRun>>);

#[derive(Clone)]
struct StartedRun {
    run: Run,
    owner: Scope,
    was_read: Arc<Notify>,
}

impl Tool for AgentTool {
    const NAME: &str = "browser_agent";
    const NEEDS: &[ActionKind] = &[ActionKind::Navigate, ActionKind::TakeSnapshot];
    const REACH: Reach = Reach::Aside;
    const USAGE: Option<&str> = Some("agent action task");

    fn missing(config: &Config) -> Option<Error> {
        let hint = "Have the user set TABYARD_MODEL, with its vendor's key or OPENAI_BASE_URL";
        (!config.is_set(&MODEL)).then(|| Error::new(ErrorCode::Unsupported, "No model is set for an agent", hint))
    }

    fn plan(self, context: Context) -> Result<Job> {
        let (Choice(action), started) = (self.action, context.toolbox().service(|_| Ok(Started::default()))?);
        if action == AgentAction::Start {
            let (agent, task) = (context.toolbox().service(Agent::from_config)?, self.into_task());
            task.check(agent.limits.steps)?;
            return Ok(Box::pin(async move { started.start(&agent, task, &context).await }));
        }
        if self.task.is_some_and(|task| !task.is_empty()) {
            return Err(Error::invalid(format!("`{action}` takes no `task`"), "Name the run with `runId`"));
        }
        let patience = Duration::from_millis(within("waitMs", self.wait_ms.unwrap_or(25_000), 0, 120_000)?);
        Ok(Box::pin(async move {
            let StartedRun { run, was_read, .. } =
                started.find(self.run_id.as_deref().unwrap_or_default(), &context)?;
            if action == AgentAction::Abort {
                run.abort();
            }
            let Ok(report) = timeout(patience, run.finished()).await else { return Ok(unfinished(&run)) };
            was_read.notify_one();
            Ok(finished(&run, report, &context).await)
        }))
    }
}

impl Agent {
    /// Gives the toolbox `browser_agent`, with this agent.
    pub fn install(self, toolbox: Toolbox) -> Toolbox {
        toolbox.with_service(self).with_tool::<AgentTool>()
    }
}

impl AgentTool {
    fn into_task(self) -> Task {
        let task = Task::new(self.task.unwrap_or_default());
        let mut task = self.vars.into_iter().flatten().fold(task, |task, (name, value)| task.var(name, value));
        [task.url, task.model] = [self.url, self.model].map(|given| given.filter(|text| !text.is_empty()));
        task.max_steps = self.max_steps;
        task.schema = self.schema.filter(|schema| !schema.is_empty()).map(Into::into);
        task.checks = self.expect.into_iter().flatten().map(Into::into).collect();
        task
    }
}

impl Started {
    async fn start(&self, agent: &Agent, task: Task, context: &Context) -> Result<Draft> {
        let (run, was_read) = (agent.start(context.toolbox(), task).await?, Arc::new(Notify::new()));
        let started_run = StartedRun { run: run.clone(), owner: context.browser().scope().identity(), was_read };
        let (busy, kept) = (context.toolbox().mark_busy(), started_run.clone());
        tokio::spawn(async move {
            kept.run.finished().await;
            let _ = timeout(UNREAD_PATIENCE, kept.was_read.notified()).await;
            drop(busy);
        });
        let mut all = lock(&self.0);
        all.push_front(started_run);
        all.truncate(KEPT_RUNS);
        let line = format!("Started runId={}. Get its result with action=status.", run.id());
        Ok(Draft::new().say(line).with_value(json!({ "run_id": run.id(), "state": "running" })))
    }

    fn find(&self, id: &str, context: &Context) -> Result<StartedRun> {
        let (id, owner) = (id.trim().trim_start_matches("runId="), context.browser().scope().identity());
        let is_meant =
            |started_run: &&StartedRun| started_run.owner == owner && (id.is_empty() || started_run.run.id() == id);
        lock(&self.0).iter().find(is_meant).cloned().ok_or_else(|| {
            Error::new(
                ErrorCode::NotFound,
                "This session has started no such run",
                "Give a runId that action=start gave",
            )
        })
    }
}

fn unfinished(run: &Run) -> Draft {
    let Status { phase, history, .. } = run.status();
    let (state, words) = match phase {
        Phase::Queued(ahead) => ("queued", format!("is queued behind {ahead} other(s)")),
        Phase::Paused => ("paused", "is paused, and waits for a person".to_owned()),
        _ => ("running", format!("is running, and has taken {} step(s)", history.len())),
    };
    let draft = Draft::new().say(format!("runId={} {words}. Call status again for its result.", run.id()));
    let draft =
        history.last().iter().filter(|last| !last.note.is_empty()).fold(draft, |draft, last| draft.quote(&last.note));
    draft.with_value(json!({ "run_id": run.id(), "state": state, "steps": history.len(), "history": history }))
}

async fn finished(run: &Run, report: Report, context: &Context) -> Draft {
    let Report { stop_reason, steps, usage, .. } = report;
    let cost = report.cost.map(|cost| format!(" cost={cost:.4}")).unwrap_or_default();
    let line =
        format!("runId={} has ended: stop_reason={stop_reason} steps={steps} tokens={}{cost}", run.id(), usage.total());
    let mut value = json!(report);
    (value["run_id"], value["state"]) = (run.id().into(), "ended".into());
    let pages = format!(
        "final_url: {}\npages_visited: {}",
        report.final_url.unwrap_or_default(),
        report.pages_visited.join(" ")
    );
    let files = report.files.iter().map(|file| format!("\nfile: {}", file.display())).collect::<String>();
    let words = format!("final_result: {}\n{pages}{files}", report.final_result);
    Draft::new().say(line).with_value(value).then(context.quote_within(words, DEFAULT_LIMIT).await)
}
