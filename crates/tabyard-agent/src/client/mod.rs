//! The client for models' HTTP APIs.
//!
//! Each API's JSON is written by hand, since a model's reasoning must go back exactly as it came.

mod anthropic;
mod api;
mod chat;
mod failure;
mod gemini;
mod request;
mod responses;
mod server;

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;
use std::time::Duration;

use tabyard_core::internal::lock;
use tabyard_core::policy::is_loopback;
use tabyard_core::{Config, Result, async_trait};

use self::failure::{Failure, Remedy};
use self::request::{Adjustment, Request};
pub(crate) use self::server::Server;
use crate::settings::{ANSWER_TOKENS, TOOL_CALLS, ToolCalls};
use crate::{Answer, Model, Prompt};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// A server that asks for more has a limit that no run would outlast.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
const MAX_REPLY_BYTES: usize = 8 << 20;

/// Asks the models of one server.
#[derive(Debug)]
pub(crate) struct Client {
    http: reqwest::Client,
    server: Server,
    tool_calls: ToolCalls,
    answer_tokens: Option<u32>,
    retries: u32,
    /// What the server's refusals have shown about each of its models.
    adjustments: Mutex<HashMap<Option<String>, BTreeSet<Adjustment>>>,
}

impl Client {
    pub(crate) fn new(server: Server, config: &Config) -> Result<Self> {
        // A redirect could take the key and the page to another host.
        let builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let builder = if is_loopback(&server.url) { builder.no_proxy() } else { builder };
        let http = builder.default_headers(server.headers()?).connect_timeout(CONNECT_TIMEOUT).build();
        Ok(Self {
            http: http.map_err(|error| Failure::unreachable(&server, &error).error)?,
            server,
            tool_calls: config.require(&TOOL_CALLS)?,
            answer_tokens: config.get(&ANSWER_TOKENS)?.map(Into::into),
            retries: 5,
            adjustments: Mutex::default(),
        })
    }

    /// How often a rate limit, a server's failure or a broken connection is tried again. By default, 5 times.
    #[must_use]
    pub(crate) fn with_retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    fn request<'a>(&self, prompt: &'a Prompt, model: Option<&'a str>) -> Request<'a> {
        let adjustments = lock(&self.adjustments).get(&model.map(str::to_owned)).cloned().unwrap_or_default();
        let api = if adjustments.contains(&Adjustment::UseResponses) { api::Api::Responses } else { self.server.api };
        let answer_tokens = self.answer_tokens.unwrap_or(api.usual_answer_tokens());
        Request { api, model, answer_tokens, adjustments, ..Request::of(prompt, self.tool_calls) }
    }

    async fn try_once(&self, request: &Request<'_>) -> Result<Answer, Failure> {
        let unreachable = |error| Failure::unreachable(&self.server, &error);
        let endpoint = request.api.endpoint(self.server.url.clone(), request.model);
        let mut response =
            self.http.post(endpoint).json(&request.api.body(request)).send().await.map_err(unreachable)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)?.filter(|_| body.len() <= MAX_REPLY_BYTES) {
            body.extend(chunk);
        }
        let reply = serde_json::from_slice(&body).unwrap_or_default();
        let is_answer = response.status().is_success() && failure::error_in(&reply).is_none();
        match request.api.answer(&reply).filter(|_| is_answer) {
            // Without the API's own tool calls no reasoning is owed, and a small model's would fill its context.
            Some(answer) => Ok(Answer { original: answer.original.filter(|_| !request.tools.is_empty()), ..answer }),
            None => Err(Failure::refused(&self.server, &response, &reply, &String::from_utf8_lossy(&body))),
        }
    }
}

#[async_trait]
impl Model for Client {
    async fn answer(&self, prompt: &Prompt) -> Result<Answer> {
        let (model, mut retries) = (self.server.model(prompt.model.as_deref())?, 0);
        loop {
            let request = self.request(prompt, model);
            let Failure { error, remedy } = match self.try_once(&request).await {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            match remedy {
                Remedy::Shorten => return Ok(Answer::overflow(error.page_text().unwrap_or_default())),
                Remedy::Adjust(adjustment) if request.can_take(adjustment) => {
                    lock(&self.adjustments).entry(model.map(str::to_owned)).or_default().insert(adjustment);
                }
                Remedy::Wait(asked) if retries < self.retries && asked.is_none_or(|pause| pause <= LONGEST_PAUSE) => {
                    tokio::time::sleep(asked.unwrap_or(FIRST_PAUSE * (1 << retries.min(5)))).await;
                    retries += 1;
                }
                _ => return Err(error),
            }
        }
    }
}
