//! `browser_flow` and `browser_trace`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::Ordering;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tabyard_core::{ActionKind, Error, ErrorCode, Result, named};
use tabyard_tools::{Choice, Context, Draft, Job, Reach, Tool, ToolSet};

use crate::check::Assert;
use crate::record::Logs;
use crate::replay::TakeStep;
use crate::{Flow, Recording, Replay, Report};

tabyard_tools::register_tools!(Assert, UseFlow, Trace, TakeStep);

named! {
    enum FlowAction {
        Save = "save",
        Run = "run",
        Start = "start",
    }
}

/// `save` turns the session's steps that worked into a file, which `run` replays without you. `start` leaves out the
/// steps so far.
#[derive(Deserialize, JsonSchema)]
struct UseFlow {
    action: Choice<FlowAction>,
    /// A .json file in the project folder.
    path: Option<String>,
    /// For save, typed texts that become variables, by name. For run, their values.
    vars: Option<BTreeMap<String, String>>,
    /// For run, the site in place of the flow's own.
    url: Option<String>,
    /// For run, the step to go on from, counted from 1.
    from: Option<usize>,
    /// For run, writes back the targets that have changed.
    update: Option<bool>,
    /// For save, replaces a file that this session did not write.
    overwrite: Option<bool>,
}

impl Tool for UseFlow {
    const NAME: &str = "browser_flow";
    const NEEDS: &[ActionKind] = &[ActionKind::FindCandidates];
    const REACH: Reach = Reach::ChangesSession;
    const SET: Option<ToolSet> = Some(ToolSet::Flow);

    fn plan(self, context: Context) -> Result<Job> {
        Ok(Box::pin(async move {
            match self.action.0 {
                FlowAction::Start => {
                    Logs::for_call(&context)?
                        .update(|recording| recording.before_flow = recording.dropped + recording.calls.len());
                    Ok(Draft::new().say("The flow begins with the next step."))
                }
                FlowAction::Save => self.save(&context).await,
                FlowAction::Run => self.run(&context).await,
            }
        }))
    }
}

impl UseFlow {
    async fn save(self, context: &Context) -> Result<Draft> {
        let (path, variables) =
            (require_path(self.path.as_deref(), "flow.json")?, Vec::from_iter(self.vars.into_iter().flatten()));
        let (flow, notes) = Logs::for_call(context)?.update(|recording| recording.to_flow(&variables))?;
        let draft = context.save_as(path, self.overwrite == Some(true), flow.to_string().into_bytes()).await?;
        let secrets = Vec::from_iter(
            flow.variables.iter().filter(|(_, default)| default.is_none()).map(|(name, _)| name.as_str()),
        );
        let steps = Vec::from_iter(flow.steps.iter().zip(1..).map(|(step, number)| format!("{number}. {step}")));
        let mut draft = draft
            .say(format!("It has {} step(s):", steps.len()))
            .then(context.quote_within(steps.join("\n"), 4000).await);
        if !secrets.is_empty() {
            draft = draft.say("These secrets are not in it, and must be given to each run:").quote(secrets.join(", "));
        }
        Ok(notes.into_iter().fold(draft, Draft::say))
    }

    async fn run(self, context: &Context) -> Result<Draft> {
        let given = require_path(self.path.as_deref(), "flow.json")?;
        let path = context.browser().policy().check_upload(Path::new(given))?;
        let flow = Flow::read(&path)?;
        let replay =
            self.vars.into_iter().flatten().fold(Replay::new(&flow), |replay, (name, value)| replay.var(name, value));
        let replay = self.url.filter(|url| !url.is_empty()).into_iter().fold(replay, Replay::url);
        let report = replay.from_step(self.from.unwrap_or(1).max(1)).run(&context.own_tools(), |_| {}).await?;
        let mut draft = verdict(&report);
        if report.updated != flow && self.update == Some(true) {
            report.updated.rewrite(&path)?;
            draft = draft.say("The file now describes those targets as they are.");
        }
        let failed = report.failed_step().map(|step| step.number);
        Ok(draft.with_value(
            json!({ "passed": failed.is_none(), "failedStep": failed, "changedSteps": report.changed_steps() }),
        ))
    }
}

/// Only the steps that have something to say are listed.
fn verdict(report: &Report) -> Draft {
    let total = report.updated.steps.len();
    let draft = match report.failed_step().and_then(|step| Some((step.number, step.failure.as_ref()?))) {
        Some((number, error)) => {
            let onwards =
                if number < total { format!(", then run again with from={}", number + 1) } else { String::new() };
            let message = format!("The flow has stopped at step {number} of {total}, and the page is as that left it");
            Draft::failure(&Error::new(
                error.code(),
                message,
                format!("Do that step yourself if it is still right{onwards}"),
            ))
        }
        None => Draft::new().say(format!("All {} step(s) held.", report.steps.len())),
    };
    let notable = report.steps.iter().filter(|step| step.failure.is_some() || !step.changes.is_empty());
    notable.map(ToString::to_string).fold(draft, Draft::quote)
}

named! {
    enum TraceAction {
        Start = "start",
        Save = "save",
        Stop = "stop",
    }
}

/// `save` writes the session's steps as one HTML page, and their pictures as a video. `start` takes a masked picture of
/// each later step, until `stop`.
#[derive(Deserialize, JsonSchema)]
struct Trace {
    action: Choice<TraceAction>,
    /// A .html file in the project folder.
    path: Option<String>,
    /// Replaces files that this session did not write.
    overwrite: Option<bool>,
}

impl Tool for Trace {
    const NAME: &str = "browser_trace";
    const NEEDS: &[ActionKind] = &[];
    const REACH: Reach = Reach::Aside;
    const SET: Option<ToolSet> = Some(ToolSet::Flow);
    const USAGE: Option<&str> = Some("trace action path");

    fn plan(self, context: Context) -> Result<Job> {
        Ok(Box::pin(async move {
            let can_draw = context.browser().capabilities().supports(ActionKind::Glance);
            let (takes_pictures, words) = match self.action.0 {
                TraceAction::Save => return self.save(&context).await,
                TraceAction::Start if can_draw => (true, "Each step now gets a picture."),
                TraceAction::Start => (false, "This provider draws nothing, so the trace has no pictures."),
                TraceAction::Stop => (false, "Later steps get no picture."),
            };
            Logs::for_call(&context)?.takes_pictures.store(takes_pictures, Ordering::Relaxed);
            Ok(Draft::new().say(words))
        }))
    }
}

impl Trace {
    async fn save(self, context: &Context) -> Result<Draft> {
        let (path, overwrite) = (require_path(self.path.as_deref(), "trace.html")?, self.overwrite == Some(true));
        let recording = Recording::of(context.toolbox(), context.browser()).await?;
        if recording.calls.is_empty() {
            let message = format!("The session `{}` has taken no step", recording.session);
            return Err(Error::new(ErrorCode::NotFound, message, "Do something first, or name its session"));
        }
        let draft = context.save_as(path, overwrite, recording.to_html().into_bytes()).await?;
        let video = async {
            let Some(bytes) = recording.to_video().await? else {
                return Ok(Draft::new().say("It has no pictures. For those, and a video, begin with `trace start`."));
            };
            context.save_as(&Path::new(path).with_extension("webm").to_string_lossy(), overwrite, bytes).await
        };
        Ok(draft.then(video.await.unwrap_or_else(|error| Draft::new().say("No video is saved:").mention(&error))))
    }
}

fn require_path<'a>(given: Option<&'a str>, example: &str) -> Result<&'a str> {
    let has_its_ending = |path: &&str| {
        Path::new(path)
            .extension()
            .zip(Path::new(example).extension())
            .is_some_and(|(own, usual)| own.eq_ignore_ascii_case(usual))
    };
    given.filter(has_its_ending).ok_or_else(|| {
        Error::invalid("`path` is missing, or has another ending", format!("Give one such as {example}"))
    })
}
