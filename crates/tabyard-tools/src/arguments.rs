//! Reading a model's arguments, with errors that name the field and the next step.

use std::borrow::Cow;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use tabyard_core::{Error, Named, Observe, Result, Selector, suggest};

use crate::Context;
use crate::tool::ToolEntry;

const MAX_TIMEOUT_MS: u64 = 120_000;

// These repeat in nearly every tool, so the server's instructions explain them once instead.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Common {
    session: Option<String>,
    target_id: Option<String>,
    timeout_ms: Option<u64>,
    pub(crate) observe: Option<bool>,
    show: Option<String>,
}

impl Common {
    /// Checks the arguments' names, and splits them into the common ones and the tool's own.
    pub(crate) fn split(entry: &ToolEntry, arguments: Value) -> Result<(Self, Map<String, Value>)> {
        let tool = &entry.definition.name;
        let mut own = match arguments {
            Value::Object(arguments) => arguments,
            Value::Null => Map::new(),
            _ => {
                return Err(Error::invalid(format!("The arguments of {tool} are not an object"), "Give them by name"));
            }
        };
        let properties = entry.definition.input_schema.get("properties").and_then(Value::as_object);
        let known: Vec<_> = properties.into_iter().flat_map(Map::keys).map(String::as_str).collect();
        own.retain(|_, value| !value.is_null());
        if let Some(unknown) = own.keys().find(|name| !known.contains(&name.as_str())) {
            return Err(Error::invalid(format!("{tool} has no parameter `{unknown}`"), suggest(unknown, &known)));
        }
        let common = entry.reach.common_parameters().iter().filter_map(|name| own.shift_remove_entry(*name)).collect();
        Ok((parse(tool, common)?, own))
    }

    /// What to search the page for afterwards. Models fill in an empty string when they mean nothing.
    pub(crate) fn show(&self) -> Option<String> {
        self.show.clone().filter(|pattern| !pattern.is_empty())
    }

    /// Points the context at the call's session and tab, with its timeout.
    pub(crate) fn narrow(&self, mut context: Context) -> Result<Context> {
        if let Some(name) =
            self.session.as_ref().filter(|name| !name.is_empty() && **name != context.browser.scope().session)
        {
            if context.toolbox.is_confined() {
                return Err(Error::invalid("These tools serve one session only", "Leave out `session`"));
            }
            context.browser = context.browser.session(name);
        }
        if let Some(id) = self.target_id.as_ref().filter(|id| !id.is_empty()) {
            context = context.on_tab(id);
        }
        if let Some(observe) = self.observe {
            context.observe = if observe { Observe::Whole } else { Observe::Off };
        }
        if self.show().is_some() {
            context.observe = Observe::Off;
        }
        if let Some(timeout) = self.timeout_ms {
            context = context.with_timeout(Duration::from_millis(within("timeoutMs", timeout, 1, MAX_TIMEOUT_MS)?));
        }
        Ok(context)
    }
}

pub(crate) fn parse<T: DeserializeOwned>(tool: &str, arguments: Map<String, Value>) -> Result<T> {
    serde_path_to_error::deserialize(Value::Object(arguments)).map_err(|error| {
        let (field, problem) = (error.path().to_string(), error.inner().to_string());
        let place = if field == "." { tool.to_owned() } else { format!("`{field}` of {tool}") };
        // serde quotes the value that it got, and that may be a password.
        match problem.strip_prefix("invalid ").and_then(|problem| problem.rsplit_once(", expected ")) {
            Some((_, expected)) => Error::invalid(
                format!("{place} has a value of the wrong kind"),
                format!("Give {}", in_plain_words(expected)),
            ),
            None => match problem.strip_prefix("missing field ") {
                Some(missing) => Error::invalid(format!("{place} needs {missing}"), "Add it and call again"),
                None => Error::invalid(format!("{place} is wrong"), problem),
            },
        }
    })
}

fn in_plain_words(expected: &str) -> &str {
    match expected {
        "u32" | "u64" | "usize" => "a whole number that is not negative",
        "f64" => "a number",
        "a sequence" => "an array",
        "a map" => "an object",
        _ if expected.starts_with("struct ") => "an object",
        _ => expected,
    }
}

/// The value of the parameter of this name, if it is in range.
pub fn within<T: PartialOrd + std::fmt::Display>(name: &str, value: T, least: T, most: T) -> Result<T> {
    if least <= value && value <= most {
        return Ok(value);
    }
    Err(Error::invalid(format!("`{name}` is {value}"), format!("Give a value from {least} to {most}")))
}

/// Models fill in an optional selector with an empty string when they mean none.
pub(crate) fn optional_selector(text: Option<String>) -> Result<Option<Selector>> {
    text.filter(|text| !text.is_empty()).map(|text| text.parse()).transpose()
}

/// A parameter that may be given as `one` or as `several`.
pub(crate) fn one_or_several(name: &str, one: Option<String>, several: Option<Vec<String>>) -> Result<Vec<String>> {
    match (one, several.filter(|several| !several.is_empty())) {
        (Some(one), None) => Ok(vec![one]),
        (None, Some(several)) => Ok(several),
        (Some(_), Some(_)) => {
            Err(Error::invalid(format!("Both `{name}` and `{name}s` were given"), "Give one of the two"))
        }
        (None, None) => Err(Error::invalid(format!("Neither `{name}` nor `{name}s` was given"), "Give one of the two")),
    }
}

/// One of a [`Named`] set, as a parameter.
#[derive(Debug, Clone, Copy)]
pub struct Choice<T>(pub T);

impl<T> Choice<T> {
    /// The choice that was given, or else the default.
    pub fn or(choice: Option<Self>, default: T) -> T {
        choice.map_or(default, |choice| choice.0)
    }
}

impl<'de, T: Named> Deserialize<'de> for Choice<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        T::from_name(&name).map(Self).ok_or_else(|| de::Error::custom(suggest(&name, &T::names())))
    }
}

impl<T: Named> JsonSchema for Choice<T> {
    fn schema_name() -> Cow<'static, str> {
        std::any::type_name::<T>().into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "enum": T::names() })
    }
}

// A number that a model has read in a reply, and may send back as text.
#[derive(JsonSchema)]
pub(crate) struct Id(pub(crate) u64);

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let given = Value::deserialize(deserializer)?;
        let number = given.as_u64().or_else(|| given.as_str()?.parse().ok());
        number.map(Self).ok_or_else(|| de::Error::custom("Give the number that a reply named"))
    }
}
