//! Replaying a flow.

mod junit;
mod report;
mod results;
mod rows;
mod step;

use std::time::Duration;

pub use junit::junit;
pub use report::{Report, StepReport};
pub use results::{RowResult, RowStatus};
pub use rows::Rows;
use serde_json::{Value, json};
use step::{StepRequest, StepResult};
pub(crate) use step::{TakeStep, refusal_in};
use tabyard_core::policy::parse_url;
use tabyard_core::{Error, ErrorCode, Provenance, Result, Secret, SessionSecrets, async_trait, suggest};
use tabyard_tools::{Reply, Tool, Toolbox};
use tokio::time::Instant;

use crate::authoring::{lasting_description, with_variables};
use crate::flow::template::{self, Place, Values};
use crate::matching::Exact;
use crate::{Flow, Step};

/// Where a replay's calls go: a [`Toolbox`], or a connection to one.
#[async_trait]
pub trait ToolCaller: Sync {
    /// Calls one of the [tools for a program](Toolbox::for_programs).
    async fn call(&self, tool: &str, arguments: Value) -> Reply;

    /// Ends a session.
    async fn close(&self, session: &str) -> Result<()>;
}

/// The steps can use only this toolbox's own tools.
#[async_trait]
impl ToolCaller for Toolbox {
    async fn call(&self, tool: &str, arguments: Value) -> Reply {
        Toolbox::call(&self.clone().with_tool::<TakeStep>(), tool, arguments).await
    }

    async fn close(&self, session: &str) -> Result<()> {
        self.connect().await?.session(session).close().await
    }
}

/// How far a replay has come.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// The step of this number, counted from 1, is about to be taken.
    Begun(usize),
    /// A step has ended.
    Ended(&'a StepReport),
}

/// A flow with the options of one run.
#[derive(Debug, Clone)]
#[must_use]
pub struct Replay<'a> {
    flow: &'a Flow,
    values: std::collections::BTreeMap<String, Secret>,
    url: Option<String>,
    session: Option<String>,
    first: usize,
    timeout: Option<Duration>,
}

impl<'a> Replay<'a> {
    /// All of the flow, in the usual session and with the variables' defaults.
    pub fn new(flow: &'a Flow) -> Self {
        Self { flow, values: Default::default(), url: flow.url.clone(), session: None, first: 1, timeout: None }
    }

    /// Gives a variable a value.
    pub fn var(mut self, name: impl Into<String>, value: impl Into<Secret>) -> Self {
        self.values.insert(name.into(), value.into());
        self
    }

    /// Puts this in front of the steps' paths, in place of the flow's own `url`.
    pub fn url(self, base: impl Into<String>) -> Self {
        Self { url: Some(base.into()), ..self }
    }

    /// Runs in the session of this name.
    pub fn session(self, name: impl Into<String>) -> Self {
        Self { session: Some(name.into()), ..self }
    }

    /// Goes on from the step of this number, counted from 1, on the page that the session shows.
    pub fn from_step(self, first: usize) -> Self {
        Self { first, ..self }
    }

    /// Waits this long for each target and check, rather than five seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Takes the steps until one fails, and leaves the session as it then is. Only a wrong flow or option is an error,
    /// and nothing has then been done.
    pub async fn run(
        &self,
        tools: &(impl ToolCaller + ?Sized),
        mut tell: impl FnMut(Progress<'_>) + Send,
    ) -> Result<Report> {
        self.run_while(tools, |progress| {
            tell(progress);
            Ok(())
        })
        .await
    }

    /// An error of `tell` ends it.
    async fn run_while(
        &self,
        tools: &(impl ToolCaller + ?Sized),
        mut tell: impl FnMut(Progress<'_>) -> Result<()> + Send,
    ) -> Result<Report> {
        let (values, base) = (self.values()?, self.base()?);
        let steps = Vec::from_iter(self.flow.steps.iter().map(|step| filled(step, &values, base.as_ref())));
        let secret_names = self.flow.variables.iter().filter(|(_, default)| default.is_none());
        let secrets = Vec::from_iter(secret_names.filter_map(|(name, _)| self.values.get(name).cloned()));
        let hidden = SessionSecrets::default();
        secrets.iter().for_each(|secret| hidden.add(secret, Provenance::Filled));
        let hide = |error: Error| error.map_text(|text| hidden.cleaned(text));

        let prepared = self.send(tools, StepRequest::Prepare { steps: steps.clone(), secrets }).await;
        prepared.failure.map_or(Ok(()), |error| Err(hide(error)))?;
        let mut report = Report::new(self.flow);
        let (mut tabs, origin) = (prepared.tabs, base.map(|url| url.origin().ascii_serialization()));
        for (step, number) in steps.into_iter().zip(1..).skip(self.first - 1) {
            tell(Progress::Begun(number))?;
            let (began, written) = (Instant::now(), &self.flow.steps[number - 1]);
            let exact =
                [&written.target, &written.onto].map(|target| target.as_ref().map(Exact::of).unwrap_or_default());
            let result =
                self.send(tools, StepRequest::Take { step: step.into(), exact, tabs, origin: origin.clone() }).await;
            let step_report = StepReport {
                number,
                words: written.to_string(),
                duration: began.elapsed(),
                changes: result.changes.iter().map(|change| hidden.cleaned(change)).collect(),
                failure: result.failure.map(hide),
            };
            if step_report.failure.is_none() {
                self.update(&mut report.updated.steps[number - 1], result.found, &values, &hidden);
            }
            tell(Progress::Ended(&step_report))?;
            tabs = result.tabs;
            if report.steps.push_mut(step_report).failure.is_some() {
                break;
            }
        }
        Ok(report)
    }

    async fn send(&self, tools: &(impl ToolCaller + ?Sized), request: StepRequest) -> StepResult {
        let timeout_ms = self.timeout.map(|timeout| timeout.as_millis() as u64);
        let reply = tools
            .call(TakeStep::NAME, json!({ "request": request, "session": self.session, "timeoutMs": timeout_ms }))
            .await;
        serde_json::from_value(reply.value).unwrap_or_else(|_| {
            let error = Error::new(
                reply.error.unwrap_or(ErrorCode::ProviderError),
                "The step could not be taken",
                "See the cause",
            );
            StepResult { failure: Some(error.with_page_text(reply.text)), ..StepResult::default() }
        })
    }

    fn values(&self) -> Result<Values> {
        let variables = &self.flow.variables;
        self.flow.validate()?;
        tabyard_tools::within("from", self.first, 1, self.flow.steps.len())?;
        if let Some(unknown) = self.values.keys().find(|name| !variables.contains_key(*name)) {
            let hint = suggest(unknown, &Vec::from_iter(variables.keys().map(String::as_str)));
            return Err(Error::invalid(
                format!("The flow has no variable `{unknown}`"),
                if variables.is_empty() { "Leave it out".to_owned() } else { hint },
            ));
        }
        let value = |(name, default): (&String, &Option<String>)| {
            let value = self.values.get(name).map(|value| value.expose().to_owned()).or(default.clone());
            let missing = || {
                Error::invalid(
                    format!("The secret `{name}` has no value"),
                    format!("Give it, as with {}", Flow::environment_variable(name)),
                )
            };
            Ok((name.clone(), value.ok_or_else(missing)?))
        };
        variables.iter().map(value).collect()
    }

    fn base(&self) -> Result<Option<url::Url>> {
        let has_a_path = |step: &Step| opens_a_path(step).is_some();
        let is_a_variable =
            |step: &Step| step.tool == "navigate" && step.text("url").is_some_and(|url| url.starts_with("{{"));
        let has_own_site = self.flow.steps.iter().any(is_a_variable) || !self.flow.steps.iter().any(has_a_path);
        match &self.url {
            Some(_) if self.url != self.flow.url && has_own_site => {
                let message = "The flow does not open its pages by their paths, so it would not go to that site";
                Err(Error::invalid(message, "Give the whole address in its variable, or change its steps"))
            }
            None if self.flow.steps.iter().any(has_a_path) => {
                Err(Error::invalid("The flow has no `url` for its paths", "Give one"))
            }
            url => url.as_deref().map(parse_url).transpose(),
        }
    }

    /// Describes the step's targets as they were found, with variables where they had them.
    fn update(
        &self,
        step: &mut Step,
        found: [Option<tabyard_core::action::Description>; 2],
        values: &Values,
        hidden: &SessionSecrets,
    ) {
        let mut values = values.clone();
        values.retain(|name, _| self.flow.variables[name].is_some());
        let checked = step.text("text").filter(|_| step.tool == "assert").map(str::to_owned);
        for (target, found) in [&mut step.target, &mut step.onto].into_iter().zip(found) {
            let (Some(target), Some(found)) = (target, found) else { continue };
            let rows = Vec::from_iter(target.row.iter().map(|text| template::fill(text, Place::Target, &values)));
            let mut now = lasting_description(&found, &[], checked.as_deref());
            if !rows.is_empty() && rows.iter().all(|text| found.row.contains(text)) {
                now.row = rows;
            }
            now.texts_mut().into_iter().for_each(|text| *text = hidden.cleaned(text));
            let mut had = values.clone();
            had.retain(|name, _| target.texts_mut().iter().any(|text| template::names_in(text).any(|it| it == name)));
            with_variables(&mut now, &had);
            *target = now;
        }
    }
}

impl Flow {
    /// The environment variable in which `tabyard flow run` and an exported test look for a variable's value.
    pub fn environment_variable(name: &str) -> String {
        format!("TABYARD_VAR_{}", name.to_uppercase().replace('-', "_"))
    }
}

fn opens_a_path(step: &Step) -> Option<&str> {
    step.text("url").filter(|url| ["navigate", "tab_open"].contains(&step.tool.as_str()) && url.starts_with('/'))
}

/// The step with its variables' values, and its paths under the base.
fn filled(written: &Step, values: &Values, base: Option<&url::Url>) -> Step {
    let mut step = written.clone();
    step.texts_mut().into_iter().for_each(|(place, text)| *text = template::fill(text, place, values));
    if let Some(base) = base {
        let prefix = base.path().trim_end_matches('/');
        if let Some(path) = opens_a_path(written).and(step.text("url")) {
            step.arguments["url"] = format!("{}{prefix}{path}", &base[..url::Position::BeforePath]).into();
        }
        step.then.page.iter_mut().for_each(|page| page.insert_str(0, prefix));
    }
    step
}
