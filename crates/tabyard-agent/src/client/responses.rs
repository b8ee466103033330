//! The JSON of OpenAI's Responses API. Nothing is stored there, so reasoning travels encrypted in both directions.

use serde_json::{Value, json};

use super::api::items;
use super::request::{Adjustment, Format, Part, Request, Turn};
use crate::{Answer, Shortfall, ToolCall, Usage};

pub(super) fn body(request: &Request<'_>) -> Value {
    // As a message, since `json_object` demands the word JSON in one, and `instructions` does not count.
    let system = json!({ "role": "system", "content": request.instructions });
    let format = match &request.format {
        Format::Text => None,
        Format::Json => Some(json!({ "type": "json_object" })),
        Format::Schema(schema) => {
            Some(json!({ "type": "json_schema", "name": "tool_call", "schema": schema, "strict": false }))
        }
    };
    // Strict tools would make every parameter required.
    let tools = request.list_tools(|tool| {
        json!({ "type": "function", "name": tool.name, "description": tool.description, "parameters": tool.parameters, "strict": false })
    });
    let keeps_reasoning = tools.is_some() && !request.needs(Adjustment::NoEncryptedReasoning);
    json!({
        "model": request.model,
        "max_output_tokens": request.answer_tokens,
        "store": false,
        "include": keeps_reasoning.then_some(["reasoning.encrypted_content"]),
        "text": format.map(|format| json!({ "format": format })),
        "parallel_tool_calls": tools.as_ref().map(|_| false),
        "tools": tools,
        "input": Value::from_iter([system].into_iter().chain(request.turns.iter().flat_map(input))),
    })
}

fn input(turn: &Turn<'_>) -> Vec<Value> {
    match turn {
        Turn::User(parts) => vec![json!({ "role": "user", "content": Value::from_iter(parts.iter().map(part)) })],
        Turn::Said(text) => vec![json!({ "role": "assistant", "content": text })],
        Turn::Original(output) => items(output).cloned().collect(),
        Turn::Replies(replies) => replies
            .iter()
            .map(|(call, reply)| json!({ "type": "function_call_output", "call_id": call.id, "output": reply }))
            .collect(),
    }
}

fn part(part: &Part<'_>) -> Value {
    match part {
        Part::Text(text) => json!({ "type": "input_text", "text": text }),
        Part::Picture(picture, detail) => {
            json!({ "type": "input_image", "image_url": picture.data_url(), "detail": detail })
        }
    }
}

pub(super) fn answer(reply: &Value) -> Option<Answer> {
    let output = reply.get("output").filter(|output| output.is_array())?;
    let of_type = |name: &'static str| items(output).filter(move |item| item["type"] == name);
    let parts = || of_type("message").flat_map(|message| items(&message["content"]));
    let shortfall = match reply["incomplete_details"]["reason"].as_str() {
        Some("content_filter") => Some(Shortfall::Refused),
        Some(_) => Some(Shortfall::CutOff),
        None => parts().any(|part| part["type"] == "refusal").then_some(Shortfall::Refused),
    };
    let usage = &reply["usage"];
    let cached = usage["input_tokens_details"]["cached_tokens"].as_u64();
    Some(Answer {
        text: parts().filter_map(|part| part["text"].as_str().or(part["refusal"].as_str())).collect(),
        calls: of_type("function_call")
            .map(|call| ToolCall::read(&call["call_id"], &call["name"], &call["arguments"]))
            .collect(),
        usage: Usage::counted(usage["input_tokens"].as_u64(), usage["output_tokens"].as_u64(), cached),
        shortfall,
        original: Some(output.clone()),
    })
}
