//! The JSON of Anthropic's Messages API.

use serde_json::{Value, json};

use super::api::items;
use super::request::{Part, Request, Turn};
use crate::{Answer, Shortfall, ToolCall, Usage};

pub(super) const VERSION: &str = "2023-06-01";

/// It has no format for any JSON, and its schemas are too narrow for ours. The instructions ask for both instead.
pub(super) fn body(request: &Request<'_>) -> Value {
    let tools = request.list_tools(
        |tool| json!({ "name": tool.name, "description": tool.description, "input_schema": tool.parameters }),
    );
    json!({
        "model": request.model,
        "max_tokens": request.answer_tokens,
        // Writing to the cache costs extra, so one question about a picture does not.
        "cache_control": (!request.has_picture()).then(|| json!({ "type": "ephemeral" })),
        "tool_choice": tools.as_ref().map(|_| json!({ "type": "auto", "disable_parallel_tool_use": true })),
        "tools": tools,
        "system": request.instructions,
        "messages": Value::from_iter(request.turns.iter().map(message)),
    })
}

fn message(turn: &Turn<'_>) -> Value {
    let result = |(call, reply): &(&ToolCall, String)| json!({ "type": "tool_result", "tool_use_id": call.id, "content": reply });
    let (role, content) = match turn {
        Turn::User(parts) => ("user", parts.iter().map(block).collect()),
        Turn::Said(text) => ("assistant", text.as_str().into()),
        Turn::Original(content) => ("assistant", (*content).clone()),
        Turn::Replies(replies) => ("user", Value::from_iter(replies.iter().map(result))),
    };
    json!({ "role": role, "content": content })
}

fn block(part: &Part<'_>) -> Value {
    match part {
        Part::Text(text) => json!({ "type": "text", "text": text }),
        Part::Picture(picture, _) => {
            let source = json!({ "type": "base64", "media_type": picture.media_type, "data": picture.bytes });
            json!({ "type": "image", "source": source })
        }
    }
}

pub(super) fn answer(reply: &Value) -> Option<Answer> {
    let content = reply.get("content").filter(|content| content.is_array())?;
    let of_type = |name: &'static str| items(content).filter(move |block| block["type"] == name);
    let shortfall = match reply["stop_reason"].as_str() {
        Some("max_tokens") => Some(Shortfall::CutOff),
        Some("model_context_window_exceeded") => Some(Shortfall::Overflow),
        Some("refusal") => Some(Shortfall::Refused),
        _ => None,
    };
    // Its `input_tokens` leaves out what was read from the cache or written to it.
    let [fresh, cached, written, output] =
        ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"]
            .map(|name| reply["usage"][name].as_u64());
    let input = [fresh, cached, written].into_iter().flatten().reduce(u64::saturating_add);
    Some(Answer {
        text: of_type("text").filter_map(|block| block["text"].as_str()).collect(),
        calls: of_type("tool_use").map(|call| ToolCall::read(&call["id"], &call["name"], &call["input"])).collect(),
        usage: Usage::counted(input, output, cached),
        shortfall,
        original: Some(content.clone()),
    })
}
