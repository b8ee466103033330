//! A flow once for each row of a CSV file.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;

use futures_util::{StreamExt, stream};
use sha2::{Digest, Sha256};
use tabyard_core::internal::lock;
use tabyard_core::{Error, Result, Secret};

use super::results::Results;
use super::{Progress, Replay, RowResult, RowStatus, ToolCaller};

const MOST_ROWS: usize = 100_000;

/// Values for a flow's variables, a row for each run.
#[derive(Debug, Clone)]
pub struct Rows {
    names: Vec<String>,
    /// Each with its line in the file.
    rows: Vec<(u64, Vec<Secret>)>,
    parallel: usize,
    retries: bool,
    takes_pictures: bool,
}

impl Rows {
    /// Reads CSV whose first line names the variables, with commas, semicolons or tabs between. Empty lines are no rows.
    pub fn from_csv(text: &str) -> Result<Self> {
        let unreadable = |error| Error::invalid(format!("The rows cannot be read: {error}"), "Save them as CSV");
        if text.matches('"').count() % 2 == 1 {
            return Err(Error::invalid(
                "The rows have a quote that is not closed",
                "Put that value in quotes, and write its own quote twice",
            ));
        }
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        // The reader counts the empty lines before a row as its own.
        let line_of = |start: &csv::Position| {
            start.line() + text.bytes().skip(start.byte() as usize).take_while(|byte| *byte == b'\n').count() as u64
        };
        let separator = text.trim_start().bytes().take_while(|byte| *byte != b'\n').find(|byte| b",;\t".contains(byte));
        let mut reader =
            csv::ReaderBuilder::new().delimiter(separator.unwrap_or(b',')).flexible(true).from_reader(text.as_bytes());
        let names: Vec<_> = reader.headers().map_err(unreadable)?.iter().map(|name| name.trim().to_owned()).collect();
        let mut rows = Vec::new();
        for record in reader.records() {
            let record = record.map_err(unreadable)?;
            let line = record.position().map_or(0, line_of);
            match record.len() {
                _ if record.iter().all(|value| value.trim().is_empty()) => {}
                count if count == names.len() => rows.push((line, record.iter().map(Secret::from).collect())),
                count => {
                    let message =
                        format!("Line {line} has {count} value(s), and the first line {} name(s)", names.len());
                    return Err(Error::invalid(
                        message,
                        "Begin with the names, and put a value that has a comma in quotes",
                    ));
                }
            }
        }
        if !(1..=MOST_ROWS).contains(&rows.len()) {
            return Err(Error::invalid(
                format!("There are {} rows below the names", rows.len()),
                format!("Give 1 to {MOST_ROWS}"),
            ));
        }
        Ok(Self { names, rows, parallel: 4, retries: false, takes_pictures: false })
    }

    /// Runs so many at once, each in a session of its own. The default is 4.
    #[must_use]
    pub fn parallel(self, sessions: usize) -> Self {
        Self { parallel: sessions.max(1), ..self }
    }

    /// Whether the rows that have failed or were interrupted in an earlier run are run again.
    #[must_use]
    pub fn retry(self, retries: bool) -> Self {
        Self { retries, ..self }
    }

    /// Whether each session takes pictures for a trace.
    #[must_use]
    pub fn with_pictures(self, takes_pictures: bool) -> Self {
        Self { takes_pictures, ..self }
    }

    /// The variable that each column is for. A misspelled name must not leave its variable at the default.
    fn variables_of(&self, replay: &Replay<'_>) -> Result<Vec<Option<String>>> {
        let known = &replay.flow.variables;
        let variable =
            |column: &String| known.keys().find(|name| name.eq_ignore_ascii_case(&column.replace(' ', "_"))).cloned();
        let variables = Vec::from_iter(self.names.iter().map(variable));
        let count = |name: &String| variables.iter().flatten().filter(|it| *it == name).count();
        if let Some(twice) = known.keys().find(|name| count(name) > 1) {
            return Err(Error::invalid(format!("Two columns are for `{twice}`"), "Rename one"));
        }
        let unfilled =
            Vec::from_iter(known.keys().filter(|name| count(name) == 0 && !replay.values.contains_key(*name)).cloned());
        let has_other_columns =
            self.names.iter().zip(&variables).any(|(name, variable)| variable.is_none() && !name.is_empty());
        if variables.iter().all(Option::is_none) || (has_other_columns && !unfilled.is_empty()) {
            let wanted = if unfilled.is_empty() { Vec::from_iter(known.keys().cloned()) } else { unfilled };
            let message = format!(
                "The first line, of {} column(s), does not name the flow's variable(s) `{}`",
                self.names.len(),
                wanted.join("`, `")
            );
            return Err(Error::invalid(message, "Name them there, or give each a value"));
        }
        Ok(variables)
    }
}

impl Replay<'_> {
    /// Runs the flow for each row that the file of results does not have as finished, and gives every row's result.
    ///
    /// A row is known by its values, so rows may be added or sorted between runs. `after` gets each new result while
    /// its session is still open, and no further row is begun once `goes_on` says no.
    pub async fn run_each<F: Future<Output = ()>>(
        &self,
        rows: &Rows,
        results: &Path,
        tools: &(impl ToolCaller + ?Sized),
        goes_on: impl Fn() -> bool,
        after: impl Fn(RowResult, String) -> F,
    ) -> Result<Vec<RowResult>> {
        let runs = self.runs_for(rows)?;
        let results = Mutex::new(Results::open(results)?);
        let is_due =
            |key: &str| lock(&results).status_of(key).is_none_or(|status| rows.retries && status != RowStatus::Passed);
        let due = runs.iter().filter(|(row, _)| is_due(&row.key)).take_while(|_| goes_on());
        let run = async |(row, replay): &(RowResult, Replay<'_>)| {
            let session = replay.session.clone().unwrap_or_default();
            if rows.takes_pictures {
                tools.call("browser_trace", serde_json::json!({ "action": "start", "session": session })).await;
            }
            after(replay.run_row(row, &results, tools).await?, session.clone()).await;
            tools.close(&session).await
        };
        // An error waits for the rows that are under way, which must not be cut off.
        let failure = Mutex::new(Ok(()));
        let running = stream::iter(due.take_while(|_| lock(&failure).is_ok())).map(run).buffer_unordered(rows.parallel);
        running
            .for_each(async |ended| {
                if ended.is_err() {
                    *lock(&failure) = ended
                }
            })
            .await;
        lock(&failure).clone()?;
        lock(&results).finish(runs.into_iter().map(|(row, _)| row))
    }

    /// Each row as one that has not begun, with its replay.
    fn runs_for<'r>(&self, rows: &'r Rows) -> Result<Vec<(RowResult, Self)>> {
        let (variables, mut seen) = (rows.variables_of(self)?, HashMap::new());
        let prefix = self.session.as_deref().unwrap_or("flow");
        let is_secret =
            |variable: &Option<String>| variable.as_ref().is_some_and(|name| self.flow.variables[name].is_none());
        let (has_secrets, mut firsts) = (variables.iter().any(is_secret), HashMap::new());
        let run = |(line, values): &'r (u64, Vec<Secret>)| {
            let given = variables.iter().zip(values).filter_map(|(name, value)| Some((name.as_ref()?, value)));
            // A space at the end of a cell is a slip, but may be a part of a password.
            let replay = given.fold(self.clone(), |replay, (name, value)| match self.flow.variables[name] {
                Some(_) => replay.var(name, value.expose().trim()),
                None => replay.var(name, value.clone()),
            });
            // A hash would let a secret be guessed, so the other columns have to tell such rows apart.
            let others = variables.iter().zip(values).filter(|(variable, _)| has_secrets && variable.is_none());
            let others = Vec::from_iter(others.map(|(_, value)| value.expose().trim()));
            let mut known = replay.values()?;
            known.retain(|name, _| self.flow.variables[name].is_some());
            let identity = serde_json::json!([self.url, known, others]).to_string();
            let first = *firsts.entry(identity.clone()).or_insert(values);
            if has_secrets && (first != values || variables.iter().all(is_secret)) {
                let message = format!("Only a secret tells the row on line {line} from another, and results hold none");
                return Err(Error::invalid(message, "Add a column that names each row"));
            }
            let repeat = *seen.entry(identity.clone()).and_modify(|count| *count += 1).or_insert(1);
            let hash = String::from_iter(Sha256::digest(identity)[..10].iter().map(|byte| format!("{byte:02x}")));
            Ok((RowResult::new(*line, format!("k{hash}-{repeat}")), replay.session(format!("{prefix}-{line}"))))
        };
        rows.rows.iter().map(run).collect()
    }

    async fn run_row(
        &self,
        row: &RowResult,
        results: &Mutex<Results>,
        tools: &(impl ToolCaller + ?Sized),
    ) -> Result<RowResult> {
        let last_change = self.flow.steps.iter().rposition(crate::Step::may_commit).map(|at| at + 1);
        // From here on the site may have the row, so a run that is killed must not send it again.
        let note_commit = |progress: Progress<'_>| match progress {
            Progress::Begun(number) if Some(number) == last_change => lock(results).add(row.interrupted_at(number)),
            _ => Ok(()),
        };
        let result = row.ended_with(&self.run_while(tools, note_commit).await?);
        lock(results).add(result.clone()).map(|()| result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Flow;

    #[test]
    fn rows_are_read_as_spreadsheets_and_people_write_them() {
        let flow = r#"{"version": 1, "variables": {"name": "", "pin": null}, "steps": [{"do": "back"}]}"#;
        let flow: Flow = flow.parse().unwrap();
        for text in [
            "name,pin\n\n\"Byron, A\",7 ",
            "\u{feff}Name;PIN\r\n  \r\nByron, A ;7 \r\n",
            "name\tpin\r\t\rByron, A\t7 \r",
        ] {
            let runs = Replay::new(&flow).runs_for(&Rows::from_csv(text).unwrap()).unwrap();
            let [(row, replay)] = &runs[..] else { panic!("{text:?} has {} rows", runs.len()) };
            assert_eq!(
                (row.line, Vec::from_iter(replay.values().unwrap().into_values()).join("|")),
                (3, "Byron, A|7 ".to_owned())
            );
        }
        let keys = |text| {
            Replay::new(&flow)
                .var("name", "A")
                .runs_for(&Rows::from_csv(text).unwrap())
                .map(|runs| runs[0].0.key.clone())
        };
        assert_ne!(keys("customer,pin\nA,1").unwrap(), keys("customer,pin\nB,1").unwrap());
        assert!(keys("pin\n1").is_err() && keys("customer,pin\nA,1\nA,2").is_err());
        assert!(Rows::from_csv("name\nByron, A").unwrap_err().message().starts_with("Line 2 has 2 value(s)"));
    }
}
