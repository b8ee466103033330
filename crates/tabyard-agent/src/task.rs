//! What a run is to do.

use std::collections::BTreeMap;

use regex_lite::Regex;
use schemars::JsonSchema;
use serde_json::{Map, Value};
use tabyard_core::policy::parse_url;
use tabyard_core::{Error, Result};
use tabyard_tools::within;
use url::Url;

use crate::answer_schema::AnswerSchema;

const MAX_BYTES: usize = 20_000;
const MOST_CHECKS: usize = 20;

/// A task in words, with its options.
#[derive(Debug, Clone)]
pub struct Task {
    text: String,
    vars: BTreeMap<String, String>,
    pub(crate) url: Option<String>,
    pub(crate) model: Option<String>,
    pub(crate) max_steps: Option<u32>,
    pub(crate) user: Option<String>,
    pub(crate) schema: Option<Value>,
    pub(crate) checks: Vec<Value>,
}

/// A task whose options are valid, and whose variables are filled in.
pub(crate) struct CheckedTask {
    pub(crate) words: String,
    pub(crate) url: Option<Url>,
    pub(crate) model: Option<String>,
    pub(crate) steps: u32,
    pub(crate) schema: Option<AnswerSchema>,
    /// Arguments of `browser_assert`.
    pub(crate) checks: Vec<Value>,
}

impl Task {
    /// A task of up to 20,000 bytes.
    pub fn new(text: impl Into<String>) -> Self {
        let (text, vars) = (text.into(), BTreeMap::new());
        Self { text, vars, url: None, model: None, max_steps: None, user: None, schema: None, checks: Vec::new() }
    }

    /// Puts this value where the text has `{{name}}`. The model sees it, so keep secrets in a vault instead.
    #[must_use]
    pub fn var(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.vars.insert(name.into(), value.into());
        self
    }

    /// Opens this page first.
    #[must_use]
    pub fn url(self, url: impl Into<String>) -> Self {
        Self { url: Some(url.into()), ..self }
    }

    /// Asks the model of this name.
    #[must_use]
    pub fn model(self, name: impl Into<String>) -> Self {
        Self { model: Some(name.into()), ..self }
    }

    /// Allows fewer steps than the settings do.
    #[must_use]
    pub fn max_steps(self, steps: u32) -> Self {
        Self { max_steps: Some(steps), ..self }
    }

    /// Counts against this user's limits, rather than those of the browser's scope.
    #[must_use]
    pub fn user(self, name: impl Into<String>) -> Self {
        Self { user: Some(name.into()), ..self }
    }

    /// Demands an answer that fits this JSON Schema. The report then has it as [`data`](crate::Report::data).
    #[must_use]
    pub fn schema(self, schema: Value) -> Self {
        Self { schema: Some(schema), ..self }
    }

    /// Demands an answer of this type, which [`Report::answer`](crate::Report::answer) then gives.
    #[must_use]
    pub fn answering<T: JsonSchema>(self) -> Self {
        self.schema(schemars::schema_for!(T).into())
    }

    /// Adds a check that must hold for the run to be completed: the arguments of `browser_assert`, such as
    /// `{"text": "Order placed"}`. Its texts take variables too.
    #[must_use]
    pub fn expect(mut self, check: Value) -> Self {
        self.checks.push(check);
        self
    }

    /// `most` is the number of steps that the settings allow.
    pub(crate) fn check(&self, most: u32) -> Result<CheckedTask> {
        let steps = within("maxSteps", self.max_steps.unwrap_or(most), 1, most).map_err(|error| {
            Error::invalid(error.message(), format!("Give 1 to {most}, or raise `agent.max_steps`"))
        })?;
        let url = self.url.as_deref().map(parse_url).transpose()?;
        if self.text.trim().is_empty() {
            return Err(Error::invalid("The task is empty", "Say in words what is to be done"));
        }
        within("The number of checks", self.checks.len(), 0, MOST_CHECKS)?;
        let mut checks = self.checks.clone();
        for argument in checks.iter_mut().filter_map(Value::as_object_mut).flat_map(Map::values_mut) {
            if let Value::String(text) = argument {
                *text = self.filled(text)?;
            }
        }
        let (words, schema) = (self.filled(&self.text)?, self.schema.clone().map(AnswerSchema::new).transpose()?);
        Ok(CheckedTask { words, url, model: self.model.clone(), steps, schema, checks })
    }

    /// The text with its values, which are not searched for further names.
    fn filled(&self, text: &str) -> Result<String> {
        let too_long = || Error::invalid(format!("The task is longer than {MAX_BYTES} bytes"), "Shorten it");
        let text = Some(text).filter(|text| text.len() <= MAX_BYTES).ok_or_else(too_long)?;
        let (mut words, mut from) = (String::new(), 0);
        for blank in Regex::new(r"\{\{\s*([^\s{}\x22]+)\s*\}\}").expect("a valid pattern").captures_iter(text) {
            let (name, range) = (&blank[1], blank.get(0).map_or(0..0, |whole| whole.range()));
            let value = self.vars.get(name).ok_or_else(|| {
                Error::invalid(format!("The task's `{{{{{name}}}}}` has no value"), format!("Give a variable `{name}`"))
            })?;
            words.extend([&text[from..range.start], value]);
            from = range.end;
            if words.len() + text.len() - from > MAX_BYTES {
                return Err(too_long());
            }
        }
        Ok(words + &text[from..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_take_the_place_of_names_and_stay_text() {
        let task = Task::new(r#"Buy {{ item }} in {{größe}}, {{"a":1}} {{item}}"#).var("item", "{{größe}} $1");
        let words = |task: Task| task.check(1).map(|checked| checked.words);
        assert_eq!(words(task.clone()).unwrap_err().message(), "The task's `{{größe}}` has no value.");
        assert_eq!(words(task.var("größe", "M")).unwrap(), r#"Buy {{größe}} $1 in M, {{"a":1}} {{größe}} $1"#);
        assert!(words(Task::new("{{a}}{{a}}").var("a", "x".repeat(MAX_BYTES))).is_err());
    }
}
