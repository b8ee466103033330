//! `tabyard flow run`.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use serde_json::json;
use tabyard::flow::{Flow, Progress, Replay, RowResult, RowStatus, Rows, ToolCaller, junit};
use tabyard::host::Request;
use tabyard::{Error, ErrorCode, Result};

use super::{HostTools, variables, write};
use crate::input::read_text;
use crate::system::told_to_end;
use crate::{plain, print, tell};

/// A name, a time, and the words on its passing or its failure.
type Case = (String, Duration, Result<String, String>);

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The flows, which run one after another
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A variable's value. A secret is better given as TABYARD_VAR_NAME
    #[arg(long = "var", value_name = "NAME=TEXT")]
    vars: Vec<String>,
    /// The site, in place of the flow's own
    #[arg(long, value_name = "BASE")]
    url: Option<String>,
    /// Write the results as JUnit's XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a trace with pictures. With several flows each gets one, and with --each every row that fails
    #[arg(long, value_name = "FILE.html")]
    trace: Option<PathBuf>,
    /// Write the targets that have changed back into the flow
    #[arg(long, conflicts_with = "each")]
    update: bool,
    /// Run in this session as it is, and leave it open. By default, in a new one
    #[arg(long = "session", value_name = "NAME", conflicts_with = "each")]
    session_name: Option<String>,
    /// Go on from this step
    #[arg(long, value_name = "STEP", requires = "session_name")]
    from: Option<usize>,
    /// How long to wait for each target and check [default: 5000]
    #[arg(long, value_name = "MS")]
    timeout_ms: Option<u64>,
    /// Run the flow once for each row of this CSV file, whose first line names the variables
    #[arg(long, value_name = "ROWS.csv")]
    each: Option<PathBuf>,
    /// How many rows run at once
    #[arg(long, value_name = "N", default_value_t = 4, requires = "each")]
    parallel: usize,
    /// Where each row's result goes [default: ROWS.FLOW.results.csv]
    #[arg(long, value_name = "FILE", requires = "each")]
    results: Option<PathBuf>,
    /// Run the rows again that have failed or were interrupted
    #[arg(long, requires = "each")]
    retry: bool,
}

impl Options {
    pub(super) async fn run(mut self, host: &HostTools) -> Result<ExitCode> {
        let flows = self.files.iter().map(|path| Flow::read(path)).collect::<Result<Vec<_>>>()?;
        self.check(&flows)?;
        self.trace = self.trace.map(|path| std::path::absolute(&path).unwrap_or(path));
        let mut cases = Vec::new();
        for ((path, flow), number) in self.files.iter().zip(&flows).zip(1..) {
            let session = self.session_name.clone().unwrap_or(format!("flow-{}-{number}", std::process::id()));
            let replay = self.replay_of(flow)?.session(&session);
            match &self.each {
                Some(rows) => cases.extend(self.run_rows(host, path, &replay, rows).await?),
                None => cases.push(self.run_once(host, (path, flow), &replay, &session).await?),
            }
        }
        self.junit.iter().try_for_each(|path| write(path, junit(&cases).as_bytes()))?;
        let passed = cases.iter().filter(|(.., verdict)| verdict.is_ok()).count();
        print(format!("{passed} of {} passed.", cases.len()));
        Ok(if passed == cases.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn check(&self, flows: &[Flow]) -> Result<()> {
        if flows.len() > 1 && (self.each.is_some() || self.from.is_some()) {
            return Err(Error::invalid("--each and --from are for one flow", "Give one file"));
        }
        if self.trace.as_ref().is_some_and(|path| path.extension().is_none_or(|ending| ending != "html")) {
            return Err(Error::invalid("A trace is a page", "End --trace in .html"));
        }
        match variables(&self.vars)?
            .into_keys()
            .find(|name| flows.iter().all(|flow| !flow.variables.contains_key(name)))
        {
            Some(name) => {
                Err(Error::invalid(format!("No flow has a variable `{name}`"), "See `variables` in its file"))
            }
            None => Ok(()),
        }
    }

    fn replay_of<'a>(&self, flow: &'a Flow) -> Result<Replay<'a>> {
        let (mut given, mut replay) = (variables(&self.vars)?, Replay::new(flow).from_step(self.from.unwrap_or(1)));
        for name in flow.variables.keys() {
            if let Some(value) = given.remove(name).or_else(|| std::env::var(Flow::environment_variable(name)).ok()) {
                replay = replay.var(name, value);
            }
        }
        let replay = self.url.iter().fold(replay, Replay::url);
        Ok(self.timeout_ms.map(Duration::from_millis).into_iter().fold(replay, Replay::timeout))
    }

    async fn run_once(
        &self,
        host: &HostTools,
        (path, flow): (&Path, &Flow),
        replay: &Replay<'_>,
        session: &str,
    ) -> Result<Case> {
        tell(&path.display().to_string());
        if self.trace.is_some() {
            host.call("browser_trace", json!({ "action": "start", "session": session })).await;
        }
        let show = |progress: Progress<'_>| {
            if let Progress::Ended(step) = progress {
                tell(&plain(&step.to_string()));
            }
        };
        let report = tokio::select! {
            report = replay.run(host, show) => report?,
            () = told_to_end() => {
                let hint = format!("Look at it with --session {session}, and end it with `tabyard close --session {session}`");
                return Err(Error::new(ErrorCode::Timeout, "The run was interrupted, and its step may have happened", hint));
            }
        };
        let ending = (self.files.len() > 1).then(|| path.file_stem().unwrap_or_default().to_string_lossy());
        self.save_trace(host, session, ending.as_deref()).await;
        if report.updated != *flow && self.update {
            report.updated.rewrite(path)?;
            tell("The file now describes the changed targets as they are.");
        } else if report.changed_steps() > 0 && !self.update {
            tell(&format!(
                "{} target(s) have changed. To write that into the file, add --update.",
                report.changed_steps()
            ));
        }
        let verdict = match report.failed_step() {
            Some(step) => {
                tell(&format!("The page stays open: tabyard snapshot --session {session}"));
                if step.number < flow.steps.len() {
                    tell(&format!(
                        "Once step {} is done there, go on by adding: --session {session} --from {}",
                        step.number,
                        step.number + 1
                    ));
                }
                Err(format!("Step {} failed: {}\n{report}", step.number, step.words))
            }
            None if self.session_name.is_some() => Ok(report.to_string()),
            None => host.close(session).await.map(|()| Ok(report.to_string()))?,
        };
        Ok((path.display().to_string(), report.duration(), verdict))
    }

    async fn run_rows(&self, host: &HostTools, path: &Path, replay: &Replay<'_>, file: &Path) -> Result<Vec<Case>> {
        let rows = Rows::from_csv(&read_text(file)?)?
            .parallel(self.parallel)
            .retry(self.retry)
            .with_pictures(self.trace.is_some());
        let usual = || file.with_extension(format!("{}.results.csv", path.file_stem().unwrap_or_default().display()));
        let (results, is_ending) = (self.results.clone().unwrap_or_else(usual), Cell::new(false));
        let after = async |row: RowResult, session: String| {
            tell(plain(&format!("line {}: {} {}", row.line, row.status, row.message)).trim_end());
            if row.status == RowStatus::Failed {
                self.save_trace(host, &session, Some(&format!("line-{}", row.line))).await;
            }
        };
        let told_twice = async {
            told_to_end().await;
            is_ending.set(true);
            tell("The rows that are under way end first. Interrupt again to leave them.");
            told_to_end().await;
        };
        let all = tokio::select! {
            all = replay.run_each(&rows, &results, host, || !is_ending.get(), after) => all?,
            () = told_twice => return Err(Error::new(ErrorCode::Timeout, "The run was interrupted", "Run it again to go on")),
        };
        tell(&format!("Each row's result is in {}.", results.display()));
        for (status, advice) in [
            (RowStatus::Waiting, "have not been run. Run it again to go on"),
            (RowStatus::Failed, "have failed. --retry runs them again"),
            (
                RowStatus::Interrupted,
                "were interrupted when the site may already have had them. Look there before you --retry",
            ),
        ] {
            let count = all.iter().filter(|row| row.status == status).count();
            (count > 0).then(|| tell(&format!("{count} row(s) {advice}.")));
        }
        let case = |row: RowResult| {
            let verdict = if row.status == RowStatus::Passed {
                Ok(String::new())
            } else {
                Err(format!("{} {}", row.status, row.message))
            };
            (format!("{}, line {}", path.display(), row.line), row.duration(), verdict)
        };
        Ok(all.into_iter().map(case).collect())
    }

    async fn save_trace(&self, host: &HostTools, session: &str, ending: Option<&str>) {
        let Some(path) = &self.trace else { return };
        let path = ending.map_or(path.clone(), |ending| path.with_extension(format!("{ending}.html")));
        let mut call = host
            .call_of("browser_trace", json!({ "action": "save", "path": path, "overwrite": true, "session": session }));
        // The person has named the file, so it may lie outside the working folder.
        call.project = path.ancestors().skip(1).find(|folder| folder.is_dir()).map(Path::to_owned);
        tell(&host.send(Request::Call(call)).await.text);
    }
}
