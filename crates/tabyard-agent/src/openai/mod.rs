//! A client for OpenAI's chat-completions API, which most hosted and local servers also speak.

mod wire;

use std::time::{Duration, SystemTime};

use reqwest::header::{AUTHORIZATION, HeaderValue, RETRY_AFTER};
use reqwest::{Client, Response, StatusCode};
use serde_json::Value;
use tabyard_core::policy::is_loopback;
use tabyard_core::{Config, Error, ErrorCode, Result, Secret, async_trait};
use tabyard_tools::internal::start_of;
use url::Url;

use crate::settings::{ANSWER_TOKENS, API_KEY, BASE_URL, MODEL, TOOL_CALLS};
use crate::{Answer, Model, Prompt};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// A server that asks for more has a limit that no run would outlast.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
const MAX_REPLY_BYTES: usize = 8 << 20;

/// A server that speaks OpenAI's chat completions.
#[derive(Debug, Clone)]
pub(crate) struct OpenAi {
    client: Client,
    endpoint: Url,
    key: Option<Secret>,
    options: wire::RequestOptions,
    retries: u32,
}

/// Why one try gave no answer.
struct FailedRequest {
    error: Error,
    may_pass: bool,
    asked_pause: Option<Duration>,
}

impl OpenAi {
    /// The server, key and model that the `agent.*` settings name.
    pub(crate) fn from_config(config: &Config) -> Result<Self> {
        Self::at(config.require(&BASE_URL)?, config.get(&API_KEY)?, config)
    }

    pub(crate) fn at(mut endpoint: Url, key: Option<Secret>, config: &Config) -> Result<Self> {
        if let Ok(mut path) = endpoint.path_segments_mut() {
            path.pop_if_empty().extend(["chat", "completions"]);
        }
        let headers = key.iter().map(|key| Ok((AUTHORIZATION, bearer(key)?))).collect::<Result<_>>()?;
        // A redirect could take the key and the page to another host.
        let builder = Client::builder().redirect(reqwest::redirect::Policy::none()).default_headers(headers);
        let builder = if is_loopback(&endpoint) { builder.no_proxy() } else { builder };
        let client =
            builder.connect_timeout(CONNECT_TIMEOUT).build().map_err(|error| unreachable(&endpoint, &error))?;
        let options = wire::RequestOptions {
            model: config.get(&MODEL)?,
            tool_calls: config.require(&TOOL_CALLS)?,
            answer_tokens: config.require(&ANSWER_TOKENS)?.get(),
        };
        Ok(Self { client, endpoint, key, options, retries: 5 })
    }

    /// How often a rate limit, a server's failure or a broken connection is tried again. By default, 5 times.
    #[must_use]
    pub(crate) fn with_retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    async fn try_once(&self, request: &Value) -> Result<Answer, FailedRequest> {
        let passing =
            |error| FailedRequest { error: unreachable(&self.endpoint, &error), may_pass: true, asked_pause: None };
        let mut response = self.client.post(self.endpoint.clone()).json(request).send().await.map_err(passing)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(passing)?.filter(|_| body.len() <= MAX_REPLY_BYTES) {
            body.extend(chunk);
        }
        let (status, reply) = (response.status(), serde_json::from_slice(&body).unwrap_or(Value::Null));
        wire::answer_in(&reply).filter(|_| status.is_success()).ok_or_else(|| {
            let words = wire::complaint_in(&reply).map_or_else(|| String::from_utf8_lossy(&body), Into::into);
            let words =
                self.key.iter().fold(words.into_owned(), |words, key| words.replace(key.expose(), "[redacted]"));
            let is_passing = matches!(status.as_u16(), 408 | 429 | 500 | 502..=504 | 529);
            FailedRequest {
                error: refusal(status).with_page_text(start_of(words.trim(), 500)),
                may_pass: is_passing && reply["error"]["code"] != "insufficient_quota",
                asked_pause: asked_pause(&response),
            }
        })
    }
}

#[async_trait]
impl Model for OpenAi {
    async fn answer(&self, prompt: &Prompt) -> Result<Answer> {
        let (request, mut retries) = (self.options.request(prompt), 0);
        loop {
            let FailedRequest { error, may_pass, asked_pause } = match self.try_once(&request).await {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            let pause = asked_pause.unwrap_or(FIRST_PAUSE * (1 << retries.min(5)));
            if !may_pass || retries == self.retries || pause > LONGEST_PAUSE {
                return Err(error);
            }
            retries += 1;
            tokio::time::sleep(pause).await;
        }
    }
}

fn bearer(key: &Secret) -> Result<HeaderValue> {
    let mut value = HeaderValue::try_from(format!("Bearer {}", key.expose())).map_err(|_| {
        Error::invalid("The model's key holds a character that no header can", "Copy it again, on one line")
    })?;
    value.set_sensitive(true);
    Ok(value)
}

fn asked_pause(response: &Response) -> Option<Duration> {
    let text = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    let until_date =
        || Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).or_else(until_date)
}

fn unreachable(endpoint: &Url, error: &reqwest::Error) -> Error {
    // The outer error repeats the address, whose query may hold a key.
    let cause = std::iter::successors(std::error::Error::source(error), |cause| cause.source()).last();
    let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
    let message = format!("The model's server at {} cannot be reached{cause}", endpoint.origin().ascii_serialization());
    Error::new(ErrorCode::ProviderError, message, "Check that it runs, and its address")
}

fn refusal(status: StatusCode) -> Error {
    let (code, hint) = match status.as_u16() {
        200..=299 => {
            (ErrorCode::ProviderError, "That was no chat completion, so check that its address ends as `/v1` does")
        }
        401 | 403 => (ErrorCode::ProviderError, "Check its key, such as OPENAI_API_KEY"),
        402 | 429 => (ErrorCode::QuotaExceeded, "Try later, or check the account's limits"),
        300..=399 | 404 => (ErrorCode::ProviderError, "Check its address and the model's name"),
        400..=499 => (
            ErrorCode::ProviderError,
            "If it takes no tools, set `agent.tool_calls` to `text`. If the request is too long, lower `agent.page_chars`",
        ),
        _ => (ErrorCode::ProviderError, "Try later, or read its log"),
    };
    Error::new(code, format!("The model's server answered with HTTP status {}", status.as_u16()), hint)
}
