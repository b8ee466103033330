//! `tabyard run`: one task for the agent, in this process.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::{Value, json};
use tabyard::agent::{Agent, Entry, Phase, Report, Run, Status, StopReason, Task};
use tabyard::tools::{Toolbox, read_json};
use tabyard::{Config, Error, Result};

use crate::input::read_text;
use crate::system::told_to_end;
use crate::{live, plain, print, tell};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// What to do, in words. {{name}} takes a --var
    task: String,
    /// The page to begin on
    #[arg(long)]
    url: Option<String>,
    /// The model, such as anthropic/NAME [env: TABYARD_MODEL]
    #[arg(long)]
    model: Option<String>,
    /// The most steps to take [default: 50]
    #[arg(long, value_name = "N")]
    max_steps: Option<std::num::NonZeroU32>,
    /// A value for the task. The model sees it
    #[arg(long = "var", value_name = "NAME=VALUE")]
    vars: Vec<String>,
    /// A file with the JSON Schema that the answer must fit. The answer is then printed as JSON
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// What must hold at the end: text=WORDS, url=GLOB, selector=SELECTOR, or the arguments of `assert` as JSON
    #[arg(long, value_name = "CHECK")]
    expect: Vec<String>,
    /// Print the whole report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    view: live::Flag,
    #[cfg(feature = "flow")]
    #[command(flatten)]
    records: crate::flow::RecordFlags,
}

pub(crate) async fn run(options: Options, config: Config) -> Result<ExitCode> {
    let config = options.model.iter().fold(config, |config, name| config.set("agent.model", name.as_str()));
    let config = options.max_steps.iter().fold(config, |config, most| config.set("agent.max_steps", most.get()));
    #[cfg(feature = "flow")]
    let config = options.records.configure(config)?;
    let (task, agent) = (options.task()?, Agent::from_config(&config)?);
    let toolbox = Toolbox::from_config(config.clone()).await?.with_notifier(live::local_notifier());
    let shown = toolbox.clone();
    let view_opener = live::view_opener(move || vec![shown.clone()]);
    options.view.announce(&view_opener, &config).await?;

    let run = agent.start(&toolbox, task).await?;
    let is_told_to_end = tokio::select! {
        biased;
        () = told_to_end() => true,
        () = narrate(run.clone()) => false,
    };
    run.abort();
    let report = run.finished().await;
    options.conclude(&report);
    let is_completed = report.stop_reason == StopReason::Completed;
    #[cfg(feature = "flow")]
    let is_completed = options.records.save(&toolbox, run.browser(), &options.vars, is_completed).await && is_completed;
    if !is_told_to_end && run.status().phase == Phase::Held {
        tell("The page stays open while you watch. Ctrl-C closes it.");
        tokio::select! {
            () = told_to_end() => {}
            () = run.released() => {}
        }
    }
    toolbox.close().await?;
    Ok(if is_completed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Options {
    fn task(&self) -> Result<Task> {
        let task = self.url.iter().fold(Task::new(&self.task), Task::url);
        let task = self.schema.as_deref().map(read_schema).transpose()?.into_iter().fold(task, Task::schema);
        let task =
            self.expect.iter().try_fold(task, |task, check| read_check(check).map(|check| task.expect(check)))?;
        self.vars.iter().try_fold(task, |task, var| match var.split_once('=') {
            Some((name, value)) => Ok(task.var(name.trim(), value)),
            None => Err(Error::invalid("A `--var` has no `=`", "Write it as --var NAME=VALUE")),
        })
    }

    fn conclude(&self, report: &Report) {
        let Report { stop_reason, steps, usage, cost, .. } = report;
        let cost = cost.map(|cost| format!(", costing {cost:.4}")).unwrap_or_default();
        let (input, output, about) =
            (usage.input_tokens, usage.output_tokens, if usage.estimated { "about " } else { "" });
        let cached = if usage.cached_tokens > 0 { format!(" ({} cached)", usage.cached_tokens) } else { String::new() };
        tell(&format!(
            "{stop_reason} after {steps} step(s), with {about}{input} tokens in{cached} and {output} out{cost}."
        ));
        match stop_reason {
            _ if self.json => print(json!(report).to_string()),
            StopReason::Completed => print(plain(&report.final_result)),
            _ => tell(&plain(&report.final_result)),
        }
    }
}

fn read_schema(path: &Path) -> Result<Value> {
    read_json("The schema", read_text(path)?.trim_start_matches('\u{feff}').as_bytes(), "Correct the file")
}

fn read_check(given: &str) -> Result<Value> {
    match given.split_once('=').map(|(name, value)| (name.trim(), value)) {
        _ if given.trim_start().starts_with('{') => serde_json::from_str(given)
            .map_err(|error| Error::invalid(format!("An `--expect` is not JSON: {error}"), "Put it in single quotes")),
        Some((name @ ("text" | "url" | "selector"), value)) => Ok(json!({ name: value })),
        _ => Err(Error::invalid(
            "An `--expect` is no check",
            r##"Write text=WORDS, url=GLOB, selector=SELECTOR, or JSON such as {"selector": "#cart li", "count": 2}"##,
        )),
    }
}

/// Tells each step as it begins and ends, until the run has its report.
async fn narrate(mut run: Run) {
    let (mut status, mut told_phase, mut begun, mut ended) = (Some(run.status()), Phase::Running, 0, 0);
    while let Some(Status { phase, history, report, .. }) = status {
        for (at, Entry { step, note, .. }) in history.iter().enumerate().skip(ended) {
            if at == begun {
                let tool = step.tool.as_deref().unwrap_or_default().trim_start_matches("browser_");
                let words = [tool, step.subject.as_deref().unwrap_or_default()].join(" ");
                let why = if note.is_empty() { String::new() } else { format!(": {note}") };
                tell(&plain(&format!("{:>3}. {}{why}", step.number, words.trim_end()).replace('\n', " ")));
                begun += 1;
            }
            if let Some(outcome) = &step.outcome {
                tell(&plain(&format!("     {outcome}")));
                ended += 1;
            }
        }
        match phase {
            _ if report.is_some() => return,
            _ if std::mem::replace(&mut told_phase, phase) == phase => {}
            Phase::Queued(ahead) => tell(&format!("Queued behind {ahead} other run(s).")),
            Phase::Paused => tell("Waiting for a person."),
            _ => {}
        }
        status = run.changed().await;
    }
}
