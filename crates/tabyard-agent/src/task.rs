//! What a run is to do.

use std::collections::BTreeMap;

use regex_lite::Regex;
use tabyard_core::policy::parse_url;
use tabyard_core::{Error, Result};
use tabyard_tools::within;
use url::Url;

const MAX_BYTES: usize = 20_000;

/// A task in words, with its options.
#[derive(Debug, Clone)]
pub struct Task {
    text: String,
    vars: BTreeMap<String, String>,
    pub(crate) url: Option<String>,
    pub(crate) model: Option<String>,
    pub(crate) max_steps: Option<u32>,
    pub(crate) user: Option<String>,
}

/// A task whose options are valid, and whose variables are filled in.
pub(crate) struct CheckedTask {
    pub(crate) words: String,
    pub(crate) url: Option<Url>,
    pub(crate) model: Option<String>,
    pub(crate) steps: u32,
}

impl Task {
    /// A task of up to 20,000 bytes.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), vars: BTreeMap::new(), url: None, model: None, max_steps: None, user: None }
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

    /// `most` is the number of steps that the settings allow.
    pub(crate) fn check(&self, most: u32) -> Result<CheckedTask> {
        let steps = within("maxSteps", self.max_steps.unwrap_or(most), 1, most).map_err(|error| {
            Error::invalid(error.message(), format!("Give 1 to {most}, or raise `agent.max_steps`"))
        })?;
        let url = self.url.as_deref().map(parse_url).transpose()?;
        Ok(CheckedTask { words: self.words()?, url, model: self.model.clone(), steps })
    }

    /// The text with its values, which are not searched for further names.
    fn words(&self) -> Result<String> {
        let too_long = || Error::invalid(format!("The task is longer than {MAX_BYTES} bytes"), "Shorten it");
        if self.text.trim().is_empty() {
            return Err(Error::invalid("The task is empty", "Say in words what is to be done"));
        }
        let text = Some(&self.text).filter(|text| text.len() <= MAX_BYTES).ok_or_else(too_long)?;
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
        assert_eq!(task.words().unwrap_err().message(), "The task's `{{größe}}` has no value.");
        assert_eq!(task.var("größe", "M").words().unwrap(), r#"Buy {{größe}} $1 in M, {{"a":1}} {{größe}} $1"#);
        assert!(Task::new("{{a}}{{a}}").var("a", "x".repeat(MAX_BYTES)).words().is_err());
    }
}
