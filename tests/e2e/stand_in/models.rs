//! Stand-ins for models' APIs. Each refuses what its service is documented or reported to, in that service's words.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};
use tabyard::Config;

use crate::support::{Asked, ScriptedModel, light};

const KEY: &str = "canary-key";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Provider {
    OpenAi,
    /// A model of OpenAI's that does not reason.
    OlderOpenAi,
    /// OpenAI's models, at an address that is taken for chat completions.
    Azure,
    Anthropic,
    /// Anthropic's chat completions.
    AnthropicChat,
    Gemini,
    /// Gemini's chat completions.
    GeminiChat,
    DeepSeek,
    Mistral,
    Ollama,
}

pub(crate) const PROVIDERS: [Provider; 10] = {
    use Provider::*;
    [OpenAi, OlderOpenAi, Azure, Anthropic, AnthropicChat, Gemini, GeminiChat, DeepSeek, Mistral, Ollama]
};

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Stands for reasoning, which is good only after the turns that it came after.
fn signature(turns: &[Value]) -> String {
    let mut hasher = DefaultHasher::new();
    json!(turns).to_string().hash(&mut hasher);
    format!("sign{:016x}", hasher.finish())
}

impl Provider {
    /// Only the model's name and its vendor's own settings, where it has a prefix.
    pub(crate) fn config(self, server: &ScriptedModel) -> Config {
        let vendor = |name: &str, url: &str| {
            let config = light().with_home(tabyard::config::Home::at(server.home.path("tabyard")));
            let config = config.set("agent.model", format!("{name}/m")).set(&format!("{name}.base_url"), url);
            if self == Self::Ollama { config } else { config.set(&format!("{name}.api_key"), KEY) }
        };
        let compatible = server.config().set("agent.model", "m").set("agent.api_key", KEY);
        match self {
            Self::OpenAi | Self::OlderOpenAi => compatible.set("agent.api", "responses"),
            Self::Azure | Self::AnthropicChat | Self::GeminiChat => compatible,
            Self::Anthropic => vendor("anthropic", server.origin()),
            Self::Gemini => vendor("gemini", server.origin()),
            Self::DeepSeek => vendor("deepseek", &server.url),
            Self::Mistral => vendor("mistral", &server.url),
            Self::Ollama => vendor("ollama", &server.url),
        }
    }

    /// The next request that it does not refuse.
    pub(crate) async fn accepted(self, server: &mut ScriptedModel) -> Asked {
        for _ in 0..3 {
            let asked = server.asked().await;
            let Err((status, words)) = self.check(&asked) else { return asked };
            eprintln!("{self:?} refuses: {words}");
            asked.respond(super::json(status, json!({ "error": { "message": words } })));
        }
        panic!("{self:?} has refused three requests in a row");
    }

    fn check(self, Asked { path, headers, body, .. }: &Asked) -> Result<(), (u16, &'static str)> {
        let (header, key) = match self {
            Self::Anthropic => ("x-api-key", KEY.to_owned()),
            Self::Gemini => ("x-goog-api-key", KEY.to_owned()),
            _ => ("authorization", format!("Bearer {KEY}")),
        };
        require(self == Self::Ollama || headers.get(header).is_some_and(|given| *given == key), 401, "Invalid key")?;
        require(self == Self::Gemini || body["model"] == "m", 404, "No such model")?;
        match (self, path.as_str()) {
            (Self::OpenAi | Self::OlderOpenAi | Self::Azure, "/v1/responses") => self.check_responses(body),
            (Self::Anthropic, "/v1/messages") if headers.contains_key("anthropic-version") => check_messages(body),
            (Self::Gemini, "/v1beta/models/m:generateContent") => check_contents(body),
            (Self::Anthropic | Self::Gemini, _) => Err((404, "Not found")),
            (_, "/v1/chat/completions") => self.check_chat(body),
            _ => Err((404, "Not found")),
        }
    }

    fn check_chat(self, body: &Value) -> Result<(), (u16, &'static str)> {
        let (has, turns) = (|name| body.get(name).is_some(), items(&body["messages"]));
        match self {
            Self::Azure => {
                let words = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
                require(!has("max_tokens"), 400, words)?;
                let words = "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. Please use /v1/responses instead.";
                require(!has("tools"), 400, words)?;
            }
            Self::AnthropicChat => {
                let words = "response_format.type: Input should be 'json_schema'";
                require(body["response_format"]["type"] != "json_object", 400, words)?;
            }
            Self::Mistral => require(!has("max_completion_tokens"), 422, "Extra inputs are not permitted")?,
            // It would answer without bound.
            Self::Ollama => assert!(has("max_tokens"), "Ollama is given no limit"),
            _ => {}
        }
        for (at, turn) in turns.iter().enumerate() {
            for (nth, call) in items(&turn["tool_calls"]).iter().enumerate() {
                let is_answered = turns.get(at + 1 + nth).is_some_and(|next| next["tool_call_id"] == call["id"]);
                require(is_answered, 400, "An assistant message with 'tool_calls' must be followed by tool messages")?;
                let is_signed = call["extra_content"]["google"]["thought_signature"] == signature(&turns[..at]);
                require(self != Self::GeminiChat || is_signed, 400, "Function call is missing a thought_signature")?;
                let words = "The reasoning_content in the thinking mode must be passed back to the API.";
                require(self != Self::DeepSeek || turn["reasoning_content"] == signature(&turns[..at]), 400, words)?;
            }
            let follows_a_tool = at > 0 && turns[at - 1]["role"] == "tool" && turn["role"] == "user";
            require(self != Self::Mistral || !follows_a_tool, 400, "Unexpected role 'user' after role 'tool'")?;
        }
        Ok(())
    }

    fn check_responses(self, body: &Value) -> Result<(), (u16, &'static str)> {
        let (input, reasons) = (items(&body["input"]), self != Self::OlderOpenAi);
        require(reasons || body.get("include").is_none(), 400, "Encrypted content is not supported with this model.")?;
        let words = "Response input messages must contain the word 'json' to use 'text.format' of type 'json_object'.";
        require(
            body["text"]["format"]["type"] != "json_object" || body["input"].to_string().contains("JSON"),
            400,
            words,
        )?;
        for (at, item) in input.iter().enumerate() {
            let is_whole = item["encrypted_content"] == signature(&input[..at]) && item["summary"].is_array();
            require(item["type"] != "reasoning" || is_whole, 404, "Items are not persisted when `store` is false.")?;
            if item["type"] == "function_call" {
                let words = "A 'function_call' was provided without its required 'reasoning' item.";
                require(
                    !reasons
                        || input[..at].iter().rfind(|it| it["type"] != "function_call").unwrap()["type"] == "reasoning",
                    400,
                    words,
                )?;
                let is_answered =
                    input[at..].iter().any(|it| it["output"].is_string() && it["call_id"] == item["call_id"]);
                require(is_answered, 400, "No tool output found for function call.")?;
            }
        }
        Ok(())
    }

    /// Answers with these calls, or else this text. It counts 1,000 tokens in, 800 of them cached, and 100 out.
    pub(crate) fn answer(self, asked: Asked, calls: &[(&str, Value)], text: &str, is_cut_off: bool) {
        let turns = ["messages", "input", "contents"].map(|name| items(&asked.body[name])).concat();
        let (signed, choose) = (signature(&turns), |whole, cut_off| if is_cut_off { cut_off } else { whole });
        let calls =
            calls.iter().enumerate().map(|(at, (name, given))| (format!("c{:04}{at:04}", turns.len()), name, given));
        let said = |part: Value| (!text.is_empty()).then_some(part);
        let body = match asked.path.as_str() {
            "/v1/responses" => {
                let mut reasoning = json!({ "type": "reasoning", "id": "rs_1", "summary": [] });
                if asked.body["include"] == json!(["reasoning.encrypted_content"]) {
                    reasoning["encrypted_content"] = signed.into();
                }
                let calls = calls.map(|(id, name, given)| {
                    json!({ "type": "function_call", "id": "fc_1", "call_id": id, "name": name, "arguments": given.to_string() })
                });
                let message = said(json!({ "type": "message", "content": [{ "type": "output_text", "text": text }] }));
                let output = (self != Self::OlderOpenAi).then_some(reasoning).into_iter().chain(message).chain(calls);
                json!({
                    "error": null,
                    "incomplete_details": is_cut_off.then(|| json!({ "reason": "max_output_tokens" })),
                    "output": Value::from_iter(output),
                    "usage": { "input_tokens": 1000, "input_tokens_details": { "cached_tokens": 800 }, "output_tokens": 100 },
                })
            }
            "/v1/messages" => {
                let thinking = json!({ "type": "thinking", "thinking": "", "signature": signed });
                let calls = calls
                    .map(|(id, name, given)| json!({ "type": "tool_use", "id": id, "name": name, "input": given }));
                let content = [thinking].into_iter().chain(said(json!({ "type": "text", "text": text }))).chain(calls);
                // Nothing is cached unless a request asks.
                let cached = if asked.body["cache_control"].is_object() { 800 } else { 0 };
                json!({
                    "content": Value::from_iter(content),
                    "stop_reason": choose("tool_use", "max_tokens"),
                    "usage": { "input_tokens": 850 - cached, "cache_creation_input_tokens": 150, "cache_read_input_tokens": cached, "output_tokens": 100 },
                })
            }
            "/v1/chat/completions" => {
                let calls = calls.map(|(id, name, given)| {
                    let mut call = json!({ "id": id, "type": "function", "function": { "name": name, "arguments": given.to_string() } });
                    if self == Self::GeminiChat {
                        call["extra_content"] = json!({ "google": { "thought_signature": signed } });
                    }
                    call
                });
                let mut message =
                    json!({ "role": "assistant", "content": text, "tool_calls": Value::from_iter(calls) });
                let mut usage = json!({ "prompt_tokens": 1000, "completion_tokens": 100 });
                match self {
                    Self::DeepSeek => {
                        (message["reasoning_content"], usage["prompt_cache_hit_tokens"]) = (signed.into(), 800.into())
                    }
                    _ => usage["prompt_tokens_details"] = json!({ "cached_tokens": 800 }),
                }
                json!({ "choices": [{ "message": message, "finish_reason": choose("tool_calls", "length") }], "usage": usage })
            }
            _ => {
                let calls = calls.map(|(id, name, given)| {
                    json!({ "functionCall": { "id": id, "name": name, "args": given }, "thoughtSignature": signed })
                });
                let thought = json!({ "text": "Hm.", "thought": true });
                let parts = Value::from_iter([thought].into_iter().chain(said(json!({ "text": text }))).chain(calls));
                json!({
                    "candidates": [{ "content": { "role": "model", "parts": parts }, "finishReason": choose("STOP", "MAX_TOKENS") }],
                    "usageMetadata": { "promptTokenCount": 1000, "cachedContentTokenCount": 800, "candidatesTokenCount": 40, "thoughtsTokenCount": 60 },
                })
            }
        };
        asked.respond(super::json(200, body));
    }

    pub(crate) fn overflow(self, asked: Asked) {
        let words = match self {
            Self::OpenAi | Self::OlderOpenAi | Self::Azure => "Your input exceeds the context window of this model.",
            Self::Anthropic | Self::AnthropicChat => "prompt is too long: 210000 tokens > 200000 maximum",
            Self::Gemini | Self::GeminiChat => {
                "The input token count (9) exceeds the maximum number of tokens allowed (8)."
            }
            Self::DeepSeek => "This model's maximum context length is 65536 tokens.",
            Self::Mistral => "Prompt contains 40000 tokens, too large for model with 32768 maximum context length",
            Self::Ollama => "the request exceeds the available context size, try increasing it",
        };
        asked.respond(super::json(400, json!({ "error": { "message": words } })));
    }
}

fn check_messages(body: &Value) -> Result<(), (u16, &'static str)> {
    let turns = items(&body["messages"]);
    require(body["max_tokens"].is_u64(), 400, "max_tokens: Field required")?;
    for (at, turn) in turns.iter().enumerate() {
        require(turn["role"] == ["user", "assistant"][at % 2], 400, "messages: roles must alternate")?;
        for block in items(&turn["content"]) {
            let is_bound = block["signature"] == signature(&turns[..at]);
            require(block["type"] != "thinking" || is_bound, 400, "The block is bound to a different conversation.")?;
            if block["type"] == "tool_use" {
                require(turn["content"][0]["type"] == "thinking", 400, "Expected `thinking`, but found `tool_use`.")?;
                let is_answered = items(&turns[at + 1]["content"]).iter().any(|it| it["tool_use_id"] == block["id"]);
                require(is_answered, 400, "`tool_use` ids were found without `tool_result` blocks immediately after")?;
            }
        }
    }
    Ok(())
}

fn check_contents(body: &Value) -> Result<(), (u16, &'static str)> {
    let turns = items(&body["contents"]);
    for function in items(&body["tools"][0]["functionDeclarations"]) {
        let is_plain = !function["parameters"].to_string().contains("additionalProperties");
        require(is_plain, 400, "Unknown name \"additionalProperties\": Cannot find field.")?;
    }
    for (at, turn) in turns.iter().enumerate() {
        for part in items(&turn["parts"]).iter().filter(|part| part["functionCall"].is_object()) {
            require(
                part["thoughtSignature"] == signature(&turns[..at]),
                400,
                "Function call is missing a thought_signature",
            )?;
            let answers = |it: &Value| it["functionResponse"]["id"] == part["functionCall"]["id"];
            let words = "Please ensure that the number of function response parts is equal to the number of function call parts.";
            require(items(&turns[at + 1]["parts"]).iter().any(answers), 400, words)?;
        }
    }
    Ok(())
}

fn require(holds: bool, status: u16, words: &'static str) -> Result<(), (u16, &'static str)> {
    holds.then_some(()).ok_or((status, words))
}
