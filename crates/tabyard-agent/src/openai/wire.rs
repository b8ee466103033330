//! The JSON of a chat completion.

use serde_json::{Value, json};

use crate::settings::ToolCalls;
use crate::{Answer, Message, Offer, Prompt, ToolCall, Usage};

/// What holds for all of a client's requests.
#[derive(Debug, Clone)]
pub(super) struct RequestOptions {
    pub(super) model: Option<String>,
    pub(super) tool_calls: ToolCalls,
    pub(super) answer_tokens: u32,
}

impl RequestOptions {
    pub(super) fn request(&self, prompt: &Prompt) -> Value {
        let mut instructions = prompt.instructions.clone();
        let mut request = json!({ "max_completion_tokens": self.answer_tokens });
        if let Some(model) = prompt.model.as_ref().or(self.model.as_ref()) {
            request["model"] = model.as_str().into();
        }
        if prompt.wants_json {
            request["response_format"] = json!({ "type": "json_object" });
        }
        match self.tool_calls {
            _ if prompt.tools.is_empty() => {}
            ToolCalls::Native => {
                request["tools"] =
                    prompt.tools.iter().map(|tool| json!({ "type": "function", "function": tool })).collect();
            }
            ToolCalls::Text => instructions += &in_words(&prompt.tools),
            ToolCalls::Schema => {
                instructions += &in_words(&prompt.tools);
                // Some servers take only an object at the root.
                let call = json!({ "anyOf": prompt.tools.iter().map(schema_of_call).collect::<Value>() });
                let schema = json!({ "type": "object", "properties": { "call": call }, "required": ["call"] });
                request["response_format"] =
                    json!({ "type": "json_schema", "json_schema": { "name": "tool_call", "schema": schema } });
            }
        }
        let mut messages = Messages(vec![json!({ "role": "system", "content": instructions })]);
        prompt.messages.iter().for_each(|message| messages.add(message, self.tool_calls));
        request["messages"] = messages.0.into();
        request
    }
}

struct Messages(Vec<Value>);

impl Messages {
    fn add(&mut self, message: &Message, tool_calls: ToolCalls) {
        match message {
            Message::Text(text) => self.add_text(text),
            Message::Said(text) => self.0.push(json!({ "role": "assistant", "content": text })),
            Message::Picture(picture, detail) => {
                let url = format!("data:{};base64,{}", picture.media_type, picture.bytes.to_base64());
                let part = json!({ "type": "image_url", "image_url": { "url": url, "detail": detail } });
                self.0.push(json!({ "role": "user", "content": [part] }));
            }
            Message::Called(ToolCall { name, arguments }, reply) if tool_calls == ToolCalls::Native => {
                // Some servers take only ids of nine letters and digits.
                let id = format!("call{:05}", self.0.len());
                let function = json!({ "name": name, "arguments": arguments.to_string() });
                let call = json!({ "id": id, "type": "function", "function": function });
                self.0.push(json!({ "role": "assistant", "content": null, "tool_calls": [call] }));
                self.0.push(json!({ "role": "tool", "tool_call_id": id, "content": reply }));
            }
            Message::Called(ToolCall { name, arguments }, reply) => {
                let call = json!({ "tool": name, "arguments": arguments });
                self.0.push(json!({ "role": "assistant", "content": call.to_string() }));
                self.add_text(reply);
            }
        }
    }

    /// Many chat templates refuse a message of the user's after another, or after a tool's.
    fn add_text(&mut self, text: &str) {
        match self
            .0
            .last_mut()
            .filter(|last| last["role"] == "user" || last["role"] == "tool")
            .map(|last| &mut last["content"])
        {
            Some(Value::String(earlier)) => earlier.extend(["\n\n", text]),
            Some(Value::Array(parts)) => parts.push(json!({ "type": "text", "text": text })),
            _ => self.0.push(json!({ "role": "user", "content": text })),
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

fn schema_of_call(tool: &Offer) -> Value {
    let mut arguments = tool.parameters.clone();
    arguments.as_object_mut().map(|schema| schema.insert("additionalProperties".to_owned(), false.into()));
    json!({
        "type": "object",
        "properties": { "tool": { "const": tool.name }, "arguments": arguments },
        "required": ["tool", "arguments"],
        "additionalProperties": false,
    })
}

pub(super) fn answer_in(reply: &Value) -> Option<Answer> {
    let message = reply.pointer("/choices/0/message").filter(|message| message.is_object())?;
    let text = match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().or(message["refusal"].as_str()).unwrap_or_default().to_owned(),
    };
    let functions = message["tool_calls"].as_array().into_iter().flatten().map(|call| &call["function"]);
    let calls =
        functions.map(|call| ToolCall::new(call["name"].as_str().unwrap_or_default(), call["arguments"].clone()));
    let tokens = reply["usage"]["prompt_tokens"].as_u64().zip(reply["usage"]["completion_tokens"].as_u64());
    let usage = tokens.map(|(input, output)| Usage::new(input, output)).filter(|usage| usage.total() > 0);
    Some(Answer { text, calls: calls.collect(), usage })
}

pub(super) fn complaint_in(reply: &Value) -> Option<&str> {
    reply["error"]["message"].as_str().or(reply["error"].as_str())
}
