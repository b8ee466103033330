//! A prompt as alternating turns, ready for any API.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};
use tabyard_tools::Attachment;

use super::api::Api;
use crate::settings::ToolCalls;
use crate::{Fidelity, Message, Offer, Prompt, ToolCall};

#[derive(Default)]
pub(super) struct Request<'a> {
    pub(super) api: Api,
    pub(super) model: Option<&'a str>,
    pub(super) instructions: String,
    pub(super) turns: Vec<Turn<'a>>,
    /// Only those that go into the API's own list of tools.
    pub(super) tools: &'a [Offer],
    pub(super) format: Format,
    pub(super) answer_tokens: u32,
    pub(super) adjustments: BTreeSet<Adjustment>,
}

pub(super) enum Turn<'a> {
    User(Vec<Part<'a>>),
    Said(String),
    /// An answer as its API gave it.
    Original(&'a Value),
    /// The replies to that answer's calls.
    Replies(Vec<(&'a ToolCall, String)>),
}

pub(super) enum Part<'a> {
    Text(String),
    Picture(&'a Attachment, Fidelity),
}

/// What the server is to hold the answer to.
#[derive(Default, PartialEq)]
pub(super) enum Format {
    #[default]
    Text,
    Json,
    Schema(Value),
}

/// A change that some servers need and others refuse. Nothing but a refusal tells them apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Adjustment {
    /// OpenAI's newer models take tools only through Responses, also on Azure and behind a proxy.
    UseResponses,
    /// Its reasoning models refuse `max_tokens`, the only name that Mistral and Ollama know.
    UseMaxCompletionTokens,
    /// Its older models have no reasoning to encrypt.
    NoEncryptedReasoning,
    /// Anthropic's chat completions refuse `json_object`.
    NoJsonFormat,
}

impl<'a> Request<'a> {
    pub(super) fn of(prompt: &'a Prompt, tool_calls: ToolCalls) -> Self {
        let mut request = Self { instructions: prompt.instructions.clone(), ..Self::default() };
        match tool_calls {
            _ if prompt.tools.is_empty() => {
                request.format = if prompt.wants_json { Format::Json } else { Format::Text }
            }
            ToolCalls::Native => request.tools = &prompt.tools,
            ToolCalls::Text => request.instructions += &in_words(&prompt.tools),
            ToolCalls::Schema => {
                request.instructions += &in_words(&prompt.tools);
                request.format = Format::Schema(schema_of_calls(&prompt.tools));
            }
        }
        prompt.messages.iter().for_each(|message| request.add(message));
        request
    }

    pub(super) fn needs(&self, adjustment: Adjustment) -> bool {
        self.adjustments.contains(&adjustment)
    }

    /// Whether this would make it another request.
    pub(super) fn can_take(&self, adjustment: Adjustment) -> bool {
        !self.needs(adjustment)
            && match adjustment {
                Adjustment::UseResponses | Adjustment::UseMaxCompletionTokens => self.api == Api::Chat,
                Adjustment::NoEncryptedReasoning => self.api == Api::Responses,
                Adjustment::NoJsonFormat => self.api == Api::Chat && self.format == Format::Json,
            }
    }

    pub(super) fn has_picture(&self) -> bool {
        self.turns.iter().any(|turn| matches!(turn, Turn::User(parts) if matches!(parts[..], [Part::Picture(..), ..])))
    }

    /// `f` of the tools, unless there are none: servers refuse an empty list.
    pub(super) fn list_tools(&self, f: impl FnMut(&Offer) -> Value) -> Option<Value> {
        (!self.tools.is_empty()).then(|| self.tools.iter().map(f).collect())
    }

    fn add(&mut self, message: &'a Message) {
        match message {
            Message::Text(text) => self.add_text(text),
            Message::Said(text) => self.turns.push(Turn::Said(text.clone())),
            Message::Picture(picture, detail) => self.turns.push(Turn::User(vec![Part::Picture(picture, *detail)])),
            Message::Called(call, reply) => {
                self.turns.push(Turn::Said(json!({ "tool": call.name, "arguments": call.arguments }).to_string()));
                self.add_text(reply);
            }
            Message::Original(original, replies) => {
                self.turns.push(Turn::Original(original));
                let replies = Vec::from_iter(replies.iter().map(|(call, reply)| (call, reply.clone())));
                self.turns.extend((!replies.is_empty()).then_some(Turn::Replies(replies)));
            }
        }
    }

    /// Many chat templates refuse a message of the user's after another, or after a tool's.
    fn add_text(&mut self, text: &str) {
        match self.turns.last_mut() {
            Some(Turn::Replies(replies)) => {
                replies.iter_mut().last().into_iter().for_each(|(_, last)| last.extend(["\n\n", text]))
            }
            Some(Turn::User(parts)) => match parts.last_mut() {
                Some(Part::Text(last)) => last.extend(["\n\n", text]),
                _ => parts.push(Part::Text(text.to_owned())),
            },
            _ => self.turns.push(Turn::User(vec![Part::Text(text.to_owned())])),
        }
    }
}

fn in_words(tools: &[Offer]) -> String {
    let lines: String =
        tools.iter().map(|tool| format!("\n{}: {} {}", tool.name, tool.description, tool.parameters)).collect();
    format!(
        "\n\nTo call a tool, answer with only {{\"tool\": NAME, \"arguments\": {{…}}}}. The tools and their arguments:{lines}"
    )
}

fn schema_of_calls(tools: &[Offer]) -> Value {
    let mut definitions = Map::new();
    let calls = Value::from_iter(tools.iter().map(|tool| {
        let mut arguments = tool.parameters.as_object().cloned().unwrap_or_default();
        arguments.insert("additionalProperties".to_owned(), false.into());
        // References count from the root.
        if let Some(Value::Object(own)) = arguments.shift_remove("$defs") {
            definitions.extend(own);
        }
        json!({
            "type": "object",
            "properties": { "tool": { "const": tool.name }, "arguments": arguments },
            "required": ["tool", "arguments"],
            "additionalProperties": false,
        })
    }));
    // Some servers take only an object at the root.
    let mut schema = json!({ "type": "object", "properties": { "call": { "anyOf": calls } }, "required": ["call"] });
    if !definitions.is_empty() {
        schema["$defs"] = definitions.into();
    }
    schema
}
