//! A page's values and exceptions, as BiDi gives them.

use serde::Deserialize;
use serde_json::{Value, json};
use tabyard_core::policy::displayed_url;

/// One of a page's values.
#[derive(Debug, Default, Clone, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Remote {
    #[serde(rename = "type")]
    pub(crate) kind: String,
    pub(crate) value: Value,
    /// Names it in the realm that it is from, if that was asked for.
    pub(crate) handle: Option<String>,
    /// Names a node in any realm of its document.
    pub(crate) shared_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Evaluated {
    #[serde(default)]
    result: Remote,
    exception_details: Option<Exception>,
}

#[derive(Deserialize)]
pub(crate) struct Exception {
    pub(crate) text: String,
    #[serde(rename = "exception", default)]
    pub(crate) thrown: Remote,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StackTrace {
    call_frames: Vec<CallFrame>,
}

/// Its numbers count from 0.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CallFrame {
    function_name: String,
    url: String,
    line_number: u32,
    column_number: u32,
}

/// A string as an argument.
pub(crate) fn text(text: &str) -> Value {
    json!({ "type": "string", "value": text })
}

/// Plain data as an argument.
pub(crate) fn data(value: &Value) -> Value {
    match value {
        Value::Null => json!({ "type": "null" }),
        Value::Bool(_) => json!({ "type": "boolean", "value": value }),
        Value::Number(_) => json!({ "type": "number", "value": value }),
        Value::String(string) => text(string),
        Value::Array(items) => json!({ "type": "array", "value": Vec::from_iter(items.iter().map(data)) }),
        Value::Object(fields) => {
            json!({ "type": "object", "value": Vec::from_iter(fields.iter().map(|(name, field)| json!([name, data(field)]))) })
        }
    }
}

impl Evaluated {
    pub(crate) fn into_result(self) -> Result<Remote, Box<Exception>> {
        self.exception_details.map_or(Ok(self.result), |exception| Err(exception.into()))
    }
}

impl Remote {
    fn of(value: Value) -> Self {
        Self::deserialize(value).unwrap_or_default()
    }

    /// The items of an array.
    pub(crate) fn into_items(self) -> Vec<Self> {
        Vec::deserialize(self.value).unwrap_or_default()
    }

    /// It as an argument, if it is a node.
    pub(crate) fn as_node(&self) -> Option<Value> {
        self.shared_id.as_ref().map(|id| json!({ "sharedId": id }))
    }

    /// Its closed shadow root as an argument, if it is an element that has one.
    pub(crate) fn closed_root(&self) -> Option<Value> {
        let root = &self.value["shadowRoot"];
        (root["value"]["mode"] == "closed").then(|| json!({ "sharedId": root["sharedId"] }))
    }

    /// The id of the frame, if it is a window.
    pub(crate) fn context(&self) -> Option<&str> {
        self.value["context"].as_str()
    }

    /// Plain data as it is, and anything else by its kind.
    pub(crate) fn into_json(self) -> Value {
        match (self.kind.as_str(), self.value) {
            ("number", value) if value == "-0" => 0.into(),
            ("null" | "undefined" | "string" | "boolean" | "number" | "bigint" | "date", value) => value,
            ("array" | "set", Value::Array(items)) => {
                items.into_iter().map(|item| Self::of(item).into_json()).collect()
            }
            ("object", Value::Array(fields)) => {
                let field = |mut pair: Value| {
                    let value = Self::of(pair.get_mut(1)?.take()).into_json();
                    Some((pair[0].as_str()?.to_owned(), value))
                };
                Value::Object(fields.into_iter().filter_map(field).collect())
            }
            (kind, _) => format!("[{kind}]").into(),
        }
    }
}

impl StackTrace {
    /// The words followed by this stack.
    pub(crate) fn after(&self, words: String) -> String {
        const MOST_FRAMES: usize = 5;
        let line = |CallFrame { function_name, url, line_number, column_number }: &CallFrame| {
            let place =
                format!("{}:{}:{}", displayed_url(url), line_number.saturating_add(1), column_number.saturating_add(1));
            format!("\n    at {}", if function_name.is_empty() { place } else { format!("{function_name} ({place})") })
        };
        words
            + &self
                .call_frames
                .iter()
                .filter(|frame| !frame.url.is_empty())
                .take(MOST_FRAMES)
                .map(line)
                .collect::<String>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_data_comes_back_as_it_went() {
        let value = json!({ "a": [1, 2.5, null, true, "x"], "b": { "c": [] }, "": {} });
        assert_eq!(Remote::of(data(&value)).into_json(), value);
    }

    #[test]
    fn a_malformed_value_is_no_panic() {
        let broken = json!({ "type": "object", "value": [7, [], ["a"], [1, 2], ["b", { "type": "window" }]] });
        assert_eq!(Remote::of(broken).into_json(), json!({ "b": "[window]" }));
    }
}
