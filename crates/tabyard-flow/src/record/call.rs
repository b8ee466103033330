//! One call, as it is recorded.

use std::fmt;

use serde_json::Value;
use tabyard_core::action::{LoggedRequest, Target};
use tabyard_core::event::Event;
use tabyard_core::internal::now_ms;
use tabyard_core::outcome::{Image, Point};
use tabyard_core::{Effect, ErrorCode, Selector, TabId};
use tabyard_tools::Draft;
use tabyard_tools::internal::start_of;

const LONGEST_REPLY: usize = 4000;
/// What an effect counts for in the limit on a record's size.
const BYTES_AN_EFFECT: usize = 1000;

/// One call of a tool. Its texts may be a page's, and are untrusted.
#[derive(Clone)]
pub struct RecordedCall {
    /// Without `browser_`.
    pub(crate) tool: String,
    /// They may hold secrets.
    pub(crate) arguments: Value,
    pub(crate) started_ms: u64,
    pub(crate) duration_ms: u64,
    /// Each with whether it came from a page.
    pub(crate) reply: Vec<(String, bool)>,
    pub(crate) error: Option<ErrorCode>,
    pub(crate) tab: Option<TabId>,
    pub(crate) effects: Vec<Effect>,
    pub(crate) has_opened_a_modal: bool,
    /// The last shows the result, and any before it a target.
    pub(crate) pictures: Vec<Picture>,
    pub(crate) requests: Vec<LoggedRequest>,
    pub(crate) errors: Vec<Event>,
    /// About how many bytes its texts take.
    pub(super) size: usize,
}

#[derive(Clone)]
pub(crate) struct Picture {
    pub(crate) image: Image,
    /// The target in words, with its top left and bottom right corners.
    pub(crate) mark: Option<(String, [Point; 2])>,
}

/// An argument that a call has entered into a page or a request.
pub(crate) struct Typed<'a> {
    /// Its place among the arguments.
    pub(crate) pointer: String,
    pub(crate) text: String,
    /// The field, unless the call has found none.
    pub(crate) target: Option<&'a Target>,
    /// Whether it is known to be a secret.
    pub(crate) is_secret: bool,
}

impl RecordedCall {
    pub(super) fn new(tool: String, arguments: Value, started_ms: u64, draft: &Draft) -> Self {
        let (mut effects, mut pictures, mut left) = (draft.effects().to_vec(), Vec::new(), LONGEST_REPLY);
        for effect in &mut effects {
            if let Effect::Targeted(target) = effect
                && let Some((image, corners)) = target.picture.take()
            {
                pictures.push(Picture { image, mark: Some((target.description.to_string(), corners)) });
            }
        }
        let mut reply = Vec::new();
        for (text, is_quoted) in draft.texts() {
            if left > 0 {
                reply.push((start_of(text, left), is_quoted));
                left = left.saturating_sub(text.len());
            }
        }
        Self {
            size: arguments.to_string().len() + LONGEST_REPLY - left + BYTES_AN_EFFECT * effects.len(),
            tool,
            arguments,
            started_ms,
            duration_ms: now_ms().saturating_sub(started_ms),
            reply,
            error: draft.error().map(|error| error.code()),
            tab: draft.tab().cloned(),
            effects,
            has_opened_a_modal: draft.has_opened_a_modal(),
            pictures,
            requests: Vec::new(),
            errors: Vec::new(),
        }
    }

    /// The tool's name, without `browser_`.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The kind of failure, if it has failed.
    pub fn error(&self) -> Option<ErrorCode> {
        self.error
    }

    /// The elements that it has found, in order.
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        self.effects
            .iter()
            .filter_map(|effect| if let Effect::Targeted(target) = effect { Some(&**target) } else { None })
    }

    /// The requests that were made from its start to that of the next call, less the static files that have loaded.
    pub fn requests(&self) -> &[LoggedRequest] {
        &self.requests
    }

    /// The errors that pages have reported in that time.
    pub fn errors(&self) -> &[Event] {
        &self.errors
    }

    /// The element that this argument has named. Without a selector, the one that had the focus.
    pub(crate) fn target_of(&self, argument: &Value) -> Option<&Target> {
        let selector: Option<Selector> = argument.as_str().and_then(|text| text.parse().ok());
        self.targets().find(|target| target.selector == selector)
    }

    pub(crate) fn typed(&self) -> Vec<Typed<'_>> {
        let arguments = &self.arguments;
        let at = |pointer: String, field: Option<&Value>| {
            let value = arguments.pointer(&pointer).filter(|value| value.is_string() || value.is_number())?;
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let target = field.and_then(|selector| self.target_of(selector));
            Some(Typed {
                pointer,
                text,
                target,
                is_secret: field.is_none() || target.is_some_and(|it| it.is_sensitive),
            })
        };
        let items = |name: &str| arguments[name].as_array().into_iter().flatten().enumerate();
        let typed = match self.tool.as_str() {
            "type" => vec![at("/text".to_owned(), Some(&arguments["selector"]))],
            "press" if is_a_character(&arguments["key"]) => vec![at("/key".to_owned(), Some(&arguments["selector"]))],
            "fill_form" => {
                items("fields").map(|(n, field)| at(format!("/fields/{n}/value"), Some(&field["selector"]))).collect()
            }
            "set_cookies" => items("cookies").map(|(n, _)| at(format!("/cookies/{n}/value"), None)).collect(),
            tool @ ("emulate" | "mock") => {
                let names = arguments["headers"].as_object().into_iter().flat_map(|headers| headers.keys());
                let names = names.filter(|name| tool == "emulate" || name.eq_ignore_ascii_case("set-cookie"));
                names.map(|name| at(format!("/headers/{}", name.replace('~', "~0")), None)).collect()
            }
            _ => Vec::new(),
        };
        typed.into_iter().flatten().collect()
    }
}

fn is_a_character(key: &Value) -> bool {
    key.as_str().is_some_and(|key| key.trim_start_matches("Shift+").chars().count() == 1)
}

/// Its arguments may be a password.
impl fmt::Debug for RecordedCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RecordedCall").field("tool", &self.tool).field("error", &self.error).finish_non_exhaustive()
    }
}
