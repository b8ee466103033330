//! A flow, and its file.

mod layout;
pub(crate) mod template;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;
use std::{fmt, fs};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tabyard_core::action::Description;
use tabyard_core::{Error, ErrorCode, Result, suggest};

use self::template::Place;

const VERSION: u64 = 1;
const LARGEST_FILE: u64 = 16 << 20;
const MOST_STEPS: usize = 5000;
const MOST_TABS: usize = 50;

/// What a step may do. A file that someone else has written must run no program, and call no model.
const TOOLS: &str = "assert back clear_state click dialog download drag emulate evaluate extract fill hover mock mouse \
    navigate page_tools pdf press reload resize screenshot scroll select_option state tab_close tab_open type upload_file \
    vault wait_for_selector";

/// Steps that can be replayed without a model. Parse one from its file's text, which `Display` gives.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Flow {
    version: u64,
    /// The origin that the steps' paths are on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// What each `{{name}}` stands for by default. One without a default is a secret, and must be given.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, Option<String>>,
    /// In their order.
    pub steps: Vec<Step>,
}

/// One call of a flow.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    /// The tool's name without `browser_`, or `fill` for one field of a form.
    #[serde(rename = "do")]
    pub tool: String,
    /// Which tab, in the order of their opening. By default the first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tab: Option<usize>,
    /// The element, in place of the tool's `selector`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Description>,
    /// Where a drag ends, in place of its `to`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub onto: Option<Description>,
    /// The tool's other parameters.
    #[serde(flatten)]
    pub arguments: Map<String, Value>,
    /// What it must lead to.
    #[serde(default, skip_serializing_if = "Then::is_nothing")]
    pub then: Then,
}

/// What a step has led to, and so must lead to again.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Then {
    /// The path of the page that the tab moves to, in which `*` is any one segment and `:number` any number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<String>,
    /// Whether the box that it clicks ends up checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked: Option<bool>,
    /// An alert, a confirm or a prompt opens. Unless this is set, none may.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dialog: bool,
    /// A modal covers the page.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub modal: bool,
    /// A tab opens.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub new_tab: bool,
    /// A download begins.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub download: bool,
    /// The form may be invalid, or the site may answer with an error. Unless this is set, those fail the step.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub may_be_refused: bool,
}

impl Then {
    pub(crate) const ANY_NUMBER: &str = ":number";

    fn is_nothing(&self) -> bool {
        *self == Self::default()
    }
}

impl Step {
    /// A step that calls this tool with no parameter yet.
    pub fn new(tool: impl Into<String>) -> Self {
        Self { tool: tool.into(), ..Self::default() }
    }

    pub(crate) fn is_allowed(tool: &str) -> bool {
        TOOLS.split_whitespace().any(|known| known == tool)
    }

    /// Whether it may make a site do something, rather than only look or move about.
    pub(crate) fn may_commit(&self) -> bool {
        let looks = "assert wait_for_selector extract screenshot pdf scroll hover back navigate tab_close download";
        !looks.split(' ').any(|tool| tool == self.tool)
    }

    pub(crate) fn text(&self, parameter: &str) -> Option<&str> {
        self.arguments.get(parameter)?.as_str()
    }

    /// Each text that may hold variables, with the kind of place that it is.
    pub(crate) fn texts_mut(&mut self) -> Vec<(Place, &mut String)> {
        let targets = self.target.iter_mut().chain(&mut self.onto).flat_map(Description::texts_mut);
        let mut texts = Vec::from_iter(targets.map(|text| (Place::Target, text)));
        for (name, value) in &mut self.arguments {
            add_strings(value, Place::of_parameter(name), &mut texts);
        }
        texts.extend(self.then.page.iter_mut().map(|page| (Place::Target, page)));
        texts
    }
}

fn add_strings<'a>(value: &'a mut Value, place: Place, texts: &mut Vec<(Place, &'a mut String)>) {
    match value {
        Value::String(text) => texts.push((place, text)),
        Value::Array(items) => items.iter_mut().for_each(|item| add_strings(item, place, texts)),
        Value::Object(fields) => fields.values_mut().for_each(|field| add_strings(field, place, texts)),
        _ => {}
    }
}

/// Such as `click button "Save"`. It holds nothing that is typed.
impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = ["selector", "url", "action", "path"].into_iter().find_map(|name| self.text(name));
        let subject = self.target.as_ref().map(Description::to_string).or(named.map(str::to_owned));
        let checked = self.text("text").filter(|_| self.tool == "assert").map(|text| format!("{text:?}"));
        f.write_str(
            &Vec::from_iter(
                [Some(self.tool.clone()), self.text("key").map(str::to_owned), subject, checked].into_iter().flatten(),
            )
            .join(" "),
        )
    }
}

impl Flow {
    /// A flow of these steps, with no variable.
    pub fn new(steps: Vec<Step>) -> Self {
        Self { version: VERSION, steps, ..Self::default() }
    }

    /// Reads a flow's file, of up to 16 MiB.
    pub fn read(path: &Path) -> Result<Self> {
        let named = |cause: &str, hint: &str| Error::invalid(format!("{}: {cause}", path.display()), hint);
        let text = fs::File::open(path).and_then(|file| std::io::read_to_string(file.take(LARGEST_FILE + 1)));
        let text = text.map_err(|error| named(&error.to_string(), "Give a flow's file, saved as UTF-8"))?;
        if text.len() as u64 > LARGEST_FILE {
            return Err(named("It is larger than 16 MiB", "Split the flow"));
        }
        text.parse().map_err(|error: Error| {
            Error::new(error.code(), format!("{}: {}", path.display(), error.message()), error.hint())
        })
    }

    /// Writes it in place of the flow in this file.
    pub fn rewrite(&self, path: &Path) -> Result<()> {
        crate::disk::replace_file(path, &self.to_string())
            .map_err(|error| Error::disk("update the flow", "its folder", &error))
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if !(1..=MOST_STEPS).contains(&self.steps.len()) {
            return Err(Error::invalid(
                format!("The flow has {} steps", self.steps.len()),
                format!("Give it 1 to {MOST_STEPS}"),
            ));
        }
        self.variables.keys().try_for_each(|name| template::require_name(name))?;
        self.steps
            .iter()
            .zip(1..)
            .try_for_each(|(step, number)| self.validate_step(step).map_err(|error| in_step(number, &error)))
    }

    fn validate_step(&self, step: &Step) -> Result<()> {
        if !Step::is_allowed(&step.tool) {
            let hint = suggest(&step.tool, &Vec::from_iter(TOOLS.split_whitespace()));
            return Err(Error::invalid(format!("A flow cannot do `{}`", step.tool), hint));
        }
        if let Some(name) = ["session", "targetId"].into_iter().find(|name| step.arguments.contains_key(*name)) {
            return Err(Error::invalid(
                format!("A step has no `{name}`"),
                "Leave it out; `tab` names a tab by its number",
            ));
        }
        if step.target.iter().chain(&step.onto).any(|target| target.role.is_empty()) {
            return Err(Error::invalid(
                "The target has no `role`",
                "Give the one that a snapshot shows, or a `selector` instead",
            ));
        }
        step.tab.iter().try_for_each(|tab| tabyard_tools::within("tab", *tab, 1, MOST_TABS).map(drop))?;
        for (_, text) in step.clone().texts_mut() {
            if let Some(name) = template::names_in(text).find(|name| !self.variables.contains_key(*name)) {
                let hint = "Add it to `variables`, or write {{{{ for two braces";
                return Err(Error::invalid(format!("There is no variable `{name}`"), hint));
            }
        }
        Ok(())
    }
}

pub(crate) fn is_a_number(segment: &str) -> bool {
    !segment.is_empty() && segment.bytes().all(|byte| byte.is_ascii_digit())
}

pub(crate) fn in_step(number: usize, error: &Error) -> Error {
    Error::new(error.code(), format!("Step {number}: {}", error.message()), error.hint())
}

impl FromStr for Flow {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let text = text.trim_start_matches('\u{feff}');
        let damaged = |cause: String| {
            Error::invalid(format!("This is no flow: {cause}"), "Correct it there, or save the flow again")
        };
        let Versioned { version } = serde_json::from_str(text).map_err(|error| damaged(error.to_string()))?;
        if version != VERSION {
            let message = format!("The flow has `\"version\": {version}`, and this tabyard reads version {VERSION}");
            return Err(Error::new(ErrorCode::Unsupported, message, "Upgrade tabyard"));
        }
        let flow: Self = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text))
            .map_err(|error| damaged(format!("in `{}`, {}", error.path(), error.inner())))?;
        flow.validate().map(|()| flow)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1: &str = r#"{
  "version": 1,
  "url": "https://a.test",
  "variables": {"password": null, "title": "Plan"},
  "steps": [
    {"do": "navigate", "url": "/notes"},
    {"do": "fill", "target": {"role": "textbox", "name": "Title", "field": "title"}, "value": "{{title}}"},
    {"do": "click", "tab": 2, "target": {"role": "button", "name": "Save", "row": ["Ada"], "unlike": [{"name": "Save all"}]}, "then": {"page": "/notes/*"}}
  ]
}
"#;

    #[test]
    fn version_1_is_read_as_editors_save_it_and_written_as_it_was() {
        for text in [VERSION_1.to_owned(), format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n"))] {
            assert_eq!(text.parse::<Flow>().unwrap().to_string(), VERSION_1);
        }
    }

    #[test]
    fn damage_is_named_with_its_place() {
        for (old, new, place) in [
            (r#""version": 1"#, r#""version": 2, "later": 0"#, "\"version\": 2"),
            (r#""/notes"},"#, r#""/notes"}"#, "line 7 column 5"),
            (r#""field""#, r#""feld""#, "in `steps[1].target.feld`, unknown field `feld`"),
            (r#"["Ada"]"#, r#""Ada""#, "steps[2].target.row"),
            (r#""click""#, r#""clik""#, "Step 3: A flow cannot do `clik`. Did you mean `click`?"),
            (r#""click""#, r#""exec""#, "Step 3: A flow cannot do `exec`"),
            ("{{title}}", "{{titel}}", "Step 2: There is no variable `titel`"),
            (r#""tab": 2"#, r#""session": "a""#, "Step 3: A step has no `session`"),
        ] {
            let refusal = VERSION_1.replace(old, new).parse::<Flow>().unwrap_err().to_string();
            assert!(refusal.contains(place), "{refusal}");
        }
    }
}
