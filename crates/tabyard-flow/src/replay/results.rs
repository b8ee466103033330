//! The file of each row's result. A line is added the moment that it is known, and the last one for a row counts.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use tabyard_core::{Error, ErrorCode, Result};
use tabyard_tools::internal::csv_field;

use super::Report;

const VERSION: u32 = 1;
const HEADER: &str = "line,status,step,seconds,message,key,version\n";

tabyard_core::named! {
    /// How far a row has come.
    pub enum RowStatus {
        /// It has yet to be run.
        Waiting = "waiting",
        /// Its run ended during or after its last step that could change something, so the site may have it.
        Interrupted = "interrupted",
        /// A step did not hold.
        Failed = "failed",
        /// Every step held.
        Passed = "passed",
    }
}

/// What came of one row.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct RowResult {
    /// Its line in the file of rows.
    pub line: u64,
    /// How far it has come.
    pub status: RowStatus,
    /// The step at which it has stopped.
    pub step: Option<usize>,
    /// Why. It may hold a page's words, and is untrusted.
    pub message: String,
    seconds: f64,
    pub(super) key: String,
    version: u32,
}

impl RowResult {
    pub(super) fn new(line: u64, key: String) -> Self {
        Self {
            line,
            status: RowStatus::Waiting,
            step: None,
            message: String::new(),
            seconds: 0.0,
            key,
            version: VERSION,
        }
    }

    /// How long its steps took.
    pub fn duration(&self) -> Duration {
        Duration::try_from_secs_f64(self.seconds).unwrap_or_default()
    }

    pub(super) fn interrupted_at(&self, step: usize) -> Self {
        let message = "The run ended here, and the site may have this row. Look there before you retry it.".to_owned();
        Self { status: RowStatus::Interrupted, step: Some(step), message, ..self.clone() }
    }

    pub(super) fn ended_with(&self, report: &Report) -> Self {
        let failed = report.failed_step();
        Self {
            status: if failed.is_some() { RowStatus::Failed } else { RowStatus::Passed },
            step: failed.map(|step| step.number),
            message: failed
                .map(|step| Vec::from_iter(step.to_string().split_whitespace()).join(" "))
                .unwrap_or_default(),
            seconds: report.duration().as_secs_f64(),
            ..self.clone()
        }
    }

    fn to_csv(&self) -> String {
        let Self { line, status, seconds, key, version, .. } = self;
        let step = self.step.map(|step| step.to_string()).unwrap_or_default();
        format!("{line},{status},{step},{seconds:.3},{},{key},{version}\n", csv_field(&self.message))
    }
}

pub(super) struct Results {
    path: PathBuf,
    /// Locked, so that two runs cannot both take a row.
    file: File,
    known: HashMap<String, RowResult>,
}

impl Results {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let shown = path.display();
        let file = File::options().read(true).append(true).create(true).open(path).map_err(unwritable)?;
        file.try_lock()
            .map_err(|_| Error::new(ErrorCode::Unavailable, format!("Another run is writing {shown}"), "Let it end"))?;
        let damaged = |cause: String| {
            Error::invalid(
                format!("{shown} is no file of results: {cause}"),
                "Restore it, or name another file to run every row anew",
            )
        };
        let text = io::read_to_string(&file).map_err(|error| damaged(error.to_string()))?;
        let mut known = HashMap::new();
        let mut reader = csv::Reader::from_reader(text.as_bytes());
        if !text.is_empty() && !reader.headers().is_ok_and(|names| names.iter().eq(HEADER.trim_end().split(','))) {
            return Err(damaged(format!("its first line is not {}", HEADER.trim_end())));
        }
        for row in reader.deserialize::<RowResult>() {
            let row = row.map_err(|error| damaged(error.to_string()))?;
            if row.version != VERSION {
                let message = format!("{shown} has version {}, and this tabyard reads version {VERSION}", row.version);
                return Err(Error::new(ErrorCode::Unsupported, message, "Upgrade tabyard"));
            }
            known.insert(row.key.clone(), row);
        }
        let mut results = Self { path: path.to_owned(), file, known };
        match text.chars().last() {
            None => results.append(HEADER)?,
            Some('\n') => {}
            Some(_) => results.append("\n")?,
        }
        Ok(results)
    }

    pub(super) fn status_of(&self, key: &str) -> Option<RowStatus> {
        self.known.get(key).map(|row| row.status).filter(|status| *status != RowStatus::Waiting)
    }

    pub(super) fn add(&mut self, row: RowResult) -> Result<()> {
        self.append(&row.to_csv())?;
        self.known.insert(row.key.clone(), row);
        Ok(())
    }

    fn append(&mut self, text: &str) -> Result<()> {
        self.file.write_all(text.as_bytes()).and_then(|()| self.file.sync_data()).map_err(unwritable)
    }

    /// Leaves one line for each row, in their order, and then those of rows that this run did not have.
    pub(super) fn finish(&mut self, rows: impl Iterator<Item = RowResult>) -> Result<Vec<RowResult>> {
        let latest = |row: RowResult| RowResult { line: row.line, ..self.known.remove(&row.key).unwrap_or(row) };
        let rows = Vec::from_iter(rows.map(latest));
        let mut others = Vec::from_iter(self.known.values().filter(|row| row.status != RowStatus::Waiting));
        others.sort_by_key(|row| row.line);
        let text = HEADER.to_owned() + &String::from_iter(rows.iter().chain(others).map(RowResult::to_csv));
        crate::disk::replace_file(&self.path, &text).map_err(unwritable).map(|()| rows)
    }
}

fn unwritable(error: io::Error) -> Error {
    Error::disk("write the results", "their folder", &error)
}
