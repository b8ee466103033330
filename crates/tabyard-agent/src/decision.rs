//! What the model may choose from, and reading its choice.

use serde_json::{Map, Value, json};
use tabyard_core::internal::nearest;
use tabyard_tools::Toolbox;
use tabyard_tools::internal::start_of;

use crate::answer_schema::AnswerSchema;
use crate::report::RunEnd;
use crate::{Answer, Offer, StopReason, ToolCall};

pub(crate) const FINISH: &str = "finish";
/// Scripts could enter a secret, cookies are the user's logins, `finish` asks for help, and the rest would get round a
/// run's limits.
pub(crate) const WITHHELD: &[&str] = &[
    "browser_agent",
    "browser_analyze",
    "browser_batch",
    "browser_cdp",
    "browser_evaluate",
    "browser_exec",
    "browser_execute",
    "browser_flow",
    "browser_get_cookies",
    "browser_handoff",
    "browser_more",
    "browser_page_tools",
    "browser_set_cookies",
    "browser_state",
    "browser_trace",
];
/// Each step is on the active tab and is followed by its page, without pictures. Small models fill in all they are offered.
const NEEDLESS: [&str; 4] = ["includeImage", "observe", "targetId", "timeoutMs"];
pub(crate) const DATA: &str = "data";
const NOTE: &str = "note";
const LONGEST_NOTE: usize = 500;
/// An answer full of braces must not cost a parse for each.
const MOST_OPENINGS: usize = 50;
const OUTCOMES: [(&str, StopReason); 3] =
    [("completed", StopReason::Completed), ("gave_up", StopReason::GaveUp), ("needs_human", StopReason::NeedsHuman)];

/// One step, as the model has chosen it.
#[derive(Debug, PartialEq)]
pub(crate) struct Decision {
    /// Its arguments are an object, without the note.
    pub(crate) call: ToolCall,
    pub(crate) note: String,
    /// Set if the call is to finish.
    pub(crate) ending: Option<RunEnd>,
}

pub(crate) fn offers(toolbox: &Toolbox, schema: Option<&AnswerSchema>) -> Vec<Offer> {
    let tools = toolbox.definitions().into_iter().map(|mut tool| {
        let required = tool.input_schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
        if let Some(Value::Object(parameters)) = tool.input_schema.get_mut("properties") {
            parameters.retain(|name, _| !NEEDLESS.contains(&name.as_str()) || required.iter().any(|each| each == name));
            parameters.shift_insert(0, NOTE.to_owned(), json!({ "type": "string" }));
        }
        Offer { name: tool.name, description: tool.description, parameters: tool.input_schema.into() }
    });
    let mut finish = Offer {
        name: FINISH.to_owned(),
        description: "Ends the task. `result` is all that the user reads: the answer, or what stands in the way."
            .into(),
        parameters: json!({
            "type": "object",
            "properties": {
                "outcome": { "type": "string", "enum": OUTCOMES.map(|(name, _)| name) },
                "result": { "type": "string" },
            },
            "required": ["outcome", "result"],
        }),
    };
    if let Some(schema) = schema {
        finish.description += " With completed, also give the answer as `data`.";
        schema.add_to(&mut finish.parameters, DATA);
    }
    tools.chain([finish]).collect()
}

impl Decision {
    /// The error says what is wrong with the answer, for the model.
    pub(crate) fn read(answer: &Answer, offers: &[Offer]) -> Result<Self, String> {
        let (call, aside) = match answer.calls.first() {
            Some(call) => (call.clone(), answer.text.as_str()),
            None => call_in(&answer.text).ok_or("Your answer calls no tool")?,
        };
        let names = || offers.iter().map(|offer| offer.name.as_str());
        if !names().any(|name| name == call.name) {
            let name = start_of(&call.name, 100);
            let guess = nearest(&name, names()).map(|guess| format!(" (there is `{guess}`)"));
            return Err(format!("There is no tool `{name}`{}", guess.unwrap_or_default()));
        }
        let mut arguments = object_of(call.arguments)?;
        let note = arguments.shift_remove(NOTE);
        let note = start_of(note.as_ref().and_then(Value::as_str).unwrap_or(aside).trim(), LONGEST_NOTE);
        let ending = (call.name == FINISH).then(|| ending_of(&arguments)).transpose()?;
        Ok(Self { call: ToolCall::new(call.name, arguments.into()), note, ending })
    }

    /// The call as the model is shown it again.
    pub(crate) fn with_note(&self) -> ToolCall {
        let mut call = self.call.clone();
        if let Some(arguments) = call.arguments.as_object_mut().filter(|_| !self.note.is_empty()) {
            arguments.shift_insert(0, NOTE.to_owned(), self.note.as_str().into());
        }
        call
    }
}

/// The first JSON object in the text that names a tool, and the words before it.
fn call_in(text: &str) -> Option<(ToolCall, &str)> {
    // What a model only considered is not its answer.
    let text = text.rsplit("</think>").next()?;
    text.match_indices('{').take(MOST_OPENINGS).find_map(|(start, _)| {
        let found: Value = serde_json::Deserializer::from_str(&text[start..]).into_iter().next()?.ok()?;
        let found = found.get("call").unwrap_or(&found);
        let name = found["tool"].as_str().or(found["name"].as_str().filter(|_| found.get("arguments").is_some()))?;
        Some((ToolCall::new(name, found["arguments"].clone()), text[..start].split("```").next()?))
    })
}

fn object_of(arguments: Value) -> Result<Map<String, Value>, String> {
    match arguments {
        Value::Null => Ok(Map::new()),
        Value::String(text) if text.trim().is_empty() => Ok(Map::new()),
        Value::String(text) => serde_json::from_str(&text),
        other => serde_json::from_value(other),
    }
    .map_err(|error| format!("The arguments are not a JSON object: {error}"))
}

fn ending_of(arguments: &Map<String, Value>) -> Result<RunEnd, String> {
    let named = arguments.get("outcome").and_then(Value::as_str).unwrap_or_default();
    let (_, reason) = OUTCOMES
        .into_iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(named.trim()))
        .ok_or("`finish` needs an `outcome` of completed, gave_up or needs_human")?;
    match arguments.get("result").or(arguments.get(DATA)) {
        None | Some(Value::Null) => Err("`finish` needs a `result`".to_owned()),
        Some(Value::String(words)) => Ok(reason.because(words)),
        Some(data) => Ok(reason.because(data)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Decision, String> {
        let offer = |name: &str| Offer { name: name.into(), description: String::new(), parameters: Value::Null };
        Decision::read(&Answer { text: text.into(), ..Answer::default() }, &["browser_click", FINISH].map(offer))
    }

    #[test]
    fn a_call_is_found_in_text_as_models_write_it() {
        for (text, note) in [
            (r#"{"tool": "browser_click", "arguments": {"note": "Go", "selector": "@e1"}}"#, "Go"),
            (r#"{"call": {"tool": "browser_click", "arguments": {"selector": "@e1"}}}"#, ""),
            (
                "Use {this}.\n```json\n{\"tool\": \"browser_click\", \"arguments\": {\"selector\": \"@e1\"}}\n```",
                "Use {this}.",
            ),
            (
                r#"<think>{"tool": "finish"}</think>{"name": "browser_click", "arguments": "{\"selector\": \"@e1\"}"}"#,
                "",
            ),
        ] {
            let decision = read(text).unwrap();
            assert_eq!(decision.call, ToolCall::new("browser_click", json!({ "selector": "@e1" })), "{text}");
            assert_eq!(decision.note, note);
        }
    }

    #[test]
    fn what_is_wrong_is_put_into_words() {
        for (text, problem) in [
            ("All done!", "calls no tool"),
            (r#"{"tool": "browser_click", "arguments": {"selector": "@e1"}"#, "calls no tool"),
            (r#"{"tool": "browser_clik"}"#, "there is `browser_click`"),
            (r#"{"tool": "browser_click", "arguments": [1]}"#, "not a JSON object"),
            (r#"{"tool": "finish", "arguments": {"outcome": "ok", "result": ""}}"#, "needs an `outcome`"),
            (r#"{"tool": "finish", "arguments": {"outcome": "completed"}}"#, "needs a `result`"),
        ] {
            assert!(read(text).unwrap_err().contains(problem), "{text}");
        }
    }
}
