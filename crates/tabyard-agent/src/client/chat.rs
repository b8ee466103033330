//! The JSON of a chat completion.

use serde_json::{Value, json};

use super::api::{items, without_nulls};
use super::request::{Adjustment, Format, Part, Request, Turn};
use crate::{Answer, Shortfall, ToolCall, Usage};

pub(super) fn body(request: &Request<'_>) -> Value {
    let system = json!({ "role": "system", "content": request.instructions });
    let limit = if request.needs(Adjustment::UseMaxCompletionTokens) { "max_completion_tokens" } else { "max_tokens" };
    let format = match &request.format {
        Format::Json if !request.needs(Adjustment::NoJsonFormat) => json!({ "type": "json_object" }),
        Format::Schema(schema) => {
            json!({ "type": "json_schema", "json_schema": { "name": "tool_call", "schema": schema } })
        }
        Format::Json | Format::Text => Value::Null,
    };
    json!({
        "model": request.model,
        limit: request.answer_tokens,
        "response_format": format,
        "tools": request.list_tools(|tool| json!({ "type": "function", "function": tool })),
        "messages": Value::from_iter([system].into_iter().chain(request.turns.iter().flat_map(messages))),
    })
}

fn messages(turn: &Turn<'_>) -> Vec<Value> {
    match turn {
        Turn::User(parts) => match &parts[..] {
            [Part::Text(text)] => vec![json!({ "role": "user", "content": text })],
            parts => vec![json!({ "role": "user", "content": Value::from_iter(parts.iter().map(part)) })],
        },
        Turn::Said(text) => vec![json!({ "role": "assistant", "content": text })],
        Turn::Original(message) => vec![(*message).clone()],
        Turn::Replies(replies) => replies
            .iter()
            .map(|(call, reply)| json!({ "role": "tool", "tool_call_id": call.id, "content": reply }))
            .collect(),
    }
}

fn part(part: &Part<'_>) -> Value {
    match part {
        Part::Text(text) => json!({ "type": "text", "text": text }),
        Part::Picture(picture, detail) => {
            json!({ "type": "image_url", "image_url": { "url": picture.data_url(), "detail": detail } })
        }
    }
}

pub(super) fn answer(reply: &Value) -> Option<Answer> {
    let choice = &reply["choices"][0];
    let message = as_sent_back(choice["message"].as_object()?.clone().into());
    let text = match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().or(message["refusal"].as_str()).unwrap_or_default().to_owned(),
    };
    let calls = items(&message["tool_calls"])
        .map(|call| ToolCall::read(&call["id"], &call["function"]["name"], &call["function"]["arguments"]))
        .collect();
    let shortfall = match choice["finish_reason"].as_str() {
        Some("length") => Some(Shortfall::CutOff),
        Some("model_length") => Some(Shortfall::Overflow),
        Some("content_filter") => Some(Shortfall::Refused),
        _ => message["refusal"].as_str().filter(|words| !words.is_empty()).map(|_| Shortfall::Refused),
    };
    let usage = &reply["usage"];
    // DeepSeek has a name of its own for it.
    let cached = usage["prompt_tokens_details"]["cached_tokens"].as_u64().or(usage["prompt_cache_hit_tokens"].as_u64());
    let usage = Usage::counted(usage["prompt_tokens"].as_u64(), usage["completion_tokens"].as_u64(), cached);
    Some(Answer { text, calls, usage, shortfall, original: Some(message) })
}

/// The message with all that it came with, and with what a request must have but a lax server leaves out.
fn as_sent_back(message: Value) -> Value {
    let mut sent = without_nulls(message);
    (sent["role"], sent["content"]) = ("assistant".into(), sent["content"].take());
    let calls = sent.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten();
    for (at, call) in calls.filter(|call| call["function"].is_object()).enumerate() {
        if !call["id"].is_string() {
            call["id"] = format!("call{at:05}").into();
        }
        if call["function"]["arguments"].as_str().is_some_and(|text| text.trim().is_empty()) {
            call["function"]["arguments"] = "{}".into();
        }
    }
    if let Some(members) = sent.as_object_mut() {
        members.retain(|name, calls| name != "tool_calls" || calls[0].is_object());
    }
    sent
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lax_servers_message_is_made_fit_for_a_request() {
        let call = |id: Value, arguments| json!([{ "id": id, "function": { "arguments": arguments } }]);
        let sent = as_sent_back(json!({ "refusal": null, "tool_calls": call(Value::Null, "") }));
        assert_eq!(sent, json!({ "role": "assistant", "content": null, "tool_calls": call("call00000".into(), "{}") }));
        assert_eq!(
            as_sent_back(json!({ "content": "a", "tool_calls": [] })),
            json!({ "role": "assistant", "content": "a" })
        );
    }
}
