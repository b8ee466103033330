//! The JSON of Gemini's `generateContent`.

use serde_json::{Value, json};

use super::api::{items, without_nulls};
use super::request::{Format, Part, Request, Turn};
use crate::{Answer, Shortfall, ToolCall, Usage};

const REFUSALS: [&str; 7] =
    ["SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "IMAGE_SAFETY", "MODEL_ARMOR"];

pub(super) fn body(request: &Request<'_>) -> Value {
    // `parameters` takes only a subset of JSON Schema.
    let functions = request.list_tools(
        |tool| json!({ "name": tool.name, "description": tool.description, "parametersJsonSchema": tool.parameters }),
    );
    let schema = if let Format::Schema(schema) = &request.format { Some(schema) } else { None };
    json!({
        "generationConfig": without_nulls(json!({
            "maxOutputTokens": request.answer_tokens,
            "responseMimeType": (request.format != Format::Text).then_some("application/json"),
            "responseJsonSchema": schema,
        })),
        "tools": functions.map(|functions| json!([{ "functionDeclarations": functions }])),
        "systemInstruction": { "parts": [{ "text": request.instructions }] },
        "contents": Value::from_iter(request.turns.iter().map(content)),
    })
}

fn content(turn: &Turn<'_>) -> Value {
    let response = |(call, reply): &(&ToolCall, String)| {
        let response = json!({ "id": call.id, "name": call.name, "response": { "output": reply } });
        json!({ "functionResponse": without_nulls(response) })
    };
    let (role, parts) = match turn {
        Turn::User(parts) => ("user", parts.iter().map(part).collect()),
        Turn::Said(text) => ("model", json!([{ "text": text }])),
        Turn::Original(parts) => ("model", (*parts).clone()),
        Turn::Replies(replies) => ("user", Value::from_iter(replies.iter().map(response))),
    };
    json!({ "role": role, "parts": parts })
}

fn part(part: &Part<'_>) -> Value {
    match part {
        Part::Text(text) => json!({ "text": text }),
        Part::Picture(picture, _) => json!({ "inlineData": { "mimeType": picture.media_type, "data": picture.bytes } }),
    }
}

pub(super) fn answer(reply: &Value) -> Option<Answer> {
    let (candidate, is_blocked) = (&reply["candidates"][0], reply["promptFeedback"]["blockReason"].is_string());
    if !candidate.is_object() && !is_blocked {
        return None;
    }
    let shortfall = match candidate["finishReason"].as_str().unwrap_or_default() {
        "MAX_TOKENS" => Some(Shortfall::CutOff),
        reason => (is_blocked || REFUSALS.contains(&reason)).then_some(Shortfall::Refused),
    };
    let [input, said, thought, cached] =
        ["promptTokenCount", "candidatesTokenCount", "thoughtsTokenCount", "cachedContentTokenCount"]
            .map(|name| reply["usageMetadata"][name].as_u64());
    let parts = &candidate["content"]["parts"];
    let calls = items(parts).filter_map(|part| part.get("functionCall"));
    Some(Answer {
        text: items(parts).filter(|part| part["thought"] != true).filter_map(|part| part["text"].as_str()).collect(),
        calls: calls.map(|call| ToolCall::read(&call["id"], &call["name"], &call["args"])).collect(),
        usage: Usage::counted(input, Some(said.unwrap_or(0).saturating_add(thought.unwrap_or(0))), cached),
        shortfall,
        original: Some(parts.clone()),
    })
}
