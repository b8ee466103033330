//! Why a request gave no answer, and what may help.

use std::time::{Duration, SystemTime};

use reqwest::Response;
use reqwest::header::RETRY_AFTER;
use serde_json::Value;
use tabyard_core::{Error, ErrorCode};
use tabyard_tools::internal::start_of;

use super::Server;
use super::api::items;
use super::request::Adjustment;

const LONGEST_COMPLAINT: usize = 500;
/// No status or code is common to them. In turn: OpenAI (two), vLLM, llama-server, Anthropic (two), Gemini and Mistral.
const OVERFLOWS: [&str; 8] = [
    "context_length_exceeded",
    "exceeds the context window",
    "maximum context length",
    "context size",
    "prompt is too long",
    "exceed context limit",
    "input token count",
    "too large for model",
];
/// Gemini's wrong key, Anthropic's empty account and Groq's rate limit come with a status that means something else.
const MEANT_STATUSES: [(&str, u16); 4] =
    [("api_key_invalid", 401), ("credit balance", 402), ("insufficient_quota", 402), ("rate_limit_exceeded", 429)];
const ADJUSTMENTS: [(&str, Adjustment); 4] = [
    ("v1/responses", Adjustment::UseResponses),
    ("use 'max_completion_tokens'", Adjustment::UseMaxCompletionTokens),
    ("encrypted content is not supported", Adjustment::NoEncryptedReasoning),
    ("response_format", Adjustment::NoJsonFormat),
];

pub(super) struct Failure {
    pub(super) error: Error,
    pub(super) remedy: Remedy,
}

pub(super) enum Remedy {
    None,
    /// Send it again after a pause, whose length the server may have named.
    Wait(Option<Duration>),
    Adjust(Adjustment),
    /// It does not fit into the model's context.
    Shorten,
}

impl Failure {
    pub(super) fn unreachable(server: &Server, error: &reqwest::Error) -> Self {
        // The outer error repeats the address, whose query may hold a key.
        let cause = std::iter::successors(std::error::Error::source(error), |cause| cause.source()).last();
        let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
        let message =
            format!("The model's server at {} cannot be reached{cause}", server.url.origin().ascii_serialization());
        let error = Error::new(ErrorCode::ProviderError, message, "Check that it runs, and its address");
        Self { error, remedy: Remedy::Wait(None) }
    }

    /// `reply` is the body as JSON, or null.
    pub(super) fn refused(server: &Server, response: &Response, reply: &Value, body: &str) -> Self {
        let (sent, reported) = (response.status().as_u16(), error_in(reply));
        let (status, message) = match reported.filter(|_| response.status().is_success()) {
            Some(error) => (status_of(error), format!("The model's server reported an error under HTTP status {sent}")),
            None => (sent, format!("The model's server answered with HTTP status {sent}")),
        };
        let complaint = reported.and_then(|error| error["message"].as_str().or(error.as_str())).unwrap_or(body);
        let everything = body.to_lowercase();
        let status =
            MEANT_STATUSES.into_iter().find(|(words, _)| everything.contains(words)).map_or(status, |(_, meant)| meant);
        let is_our_fault = matches!(status, 400 | 404 | 413 | 422);
        let adjustment = ADJUSTMENTS.into_iter().find(|(words, _)| is_our_fault && everything.contains(words));
        let remedy = match (status, adjustment) {
            (_, Some((_, adjustment))) => Remedy::Adjust(adjustment),
            (413, _) => Remedy::Shorten,
            (400 | 422 | 500 | 502, _) if OVERFLOWS.iter().any(|words| everything.contains(words)) => Remedy::Shorten,
            (408 | 429 | 500 | 502..=504 | 529, _) => {
                Remedy::Wait(retry_after(response).or_else(|| reported.and_then(retry_delay)))
            }
            _ => Remedy::None,
        };
        let (code, hint) = advice(status, &everything, server);
        let complaint = start_of(server.without_key(complaint).trim(), LONGEST_COMPLAINT);
        Self { error: Error::new(code, message, hint).with_page_text(complaint), remedy }
    }
}

/// OpenRouter and Responses report errors under status 200 too. Gemini's chat completions put one into an array.
pub(super) fn error_in(reply: &Value) -> Option<&Value> {
    let places = ["/error", "/0/error", "/choices/0/error"].into_iter().filter_map(|at| reply.pointer(at));
    // DeepSeek and Mistral have only this to say of one.
    let ending =
        reply.pointer("/choices/0/finish_reason").filter(|it| *it == "error" || *it == "insufficient_system_resource");
    places.chain(ending).find(|it| !it.is_null())
}

/// The status that an error would have had, had the server not begun to answer.
fn status_of(error: &Value) -> u16 {
    match &error["code"] {
        Value::Number(code) => code.as_u64().and_then(|code| code.try_into().ok()).filter(|code| *code >= 400),
        Value::String(code) if code.starts_with("invalid") => Some(400),
        _ => None,
    }
    .unwrap_or(502)
}

fn retry_after(response: &Response) -> Option<Duration> {
    let text = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    let until_date =
        || Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    seconds(text).or_else(until_date)
}

/// Gemini names its pause in the body.
fn retry_delay(error: &Value) -> Option<Duration> {
    items(&error["details"]).find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.parse().ok()?).ok()
}

fn advice(status: u16, complaint: &str, server: &Server) -> (ErrorCode, String) {
    let hint = match status {
        200..=299 => "That was no model's answer, so check its address, which usually ends in `/v1`",
        401 | 403 => return (ErrorCode::ProviderError, format!("Check its key, in {}", server.key_variable)),
        402 | 429 => return (ErrorCode::QuotaExceeded, "Try later, or check the account's limits".to_owned()),
        300..=399 | 404 => "Check its address and the model's name",
        400..=499 if complaint.contains("max_") && complaint.contains("tokens") => "Lower `agent.answer_tokens`",
        400..=499 if complaint.contains("tool") => "If it takes no tools, set `agent.tool_calls` to `text`",
        400..=499 => "Read its words, and check the model's name",
        _ => "Try later, or read its log",
    };
    (ErrorCode::ProviderError, hint.to_owned())
}
