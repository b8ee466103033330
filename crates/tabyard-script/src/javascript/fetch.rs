//! A script's `fetch`. It goes through a gate with the session's policy, as a page's request does, so every
//! connection is checked, redirects included.

use std::sync::{Arc, OnceLock};

use reqwest::{Client, Method, Proxy};
use serde::Deserialize;
use serde_json::{Value, json};
use tabyard_core::action::Bytes;
use tabyard_core::policy::displayed_url;
use tabyard_core::{Config, Error, ErrorCode, Result};
use tabyard_gate::{Failure, Gate, System, Upstream};
use tabyard_tools::Context;
use tokio::sync::{OnceCell, Semaphore};
use url::Url;

const MAX_BODY_BYTES: usize = 32 << 20;
/// Bodies are held outside the engine's limit until they are handed over.
const MOST_AT_ONCE: usize = 8;

#[derive(Deserialize)]
pub(super) struct Request {
    url: Url,
    method: String,
    headers: Vec<(String, String)>,
    text: Option<String>,
    bytes: Option<Bytes>,
}

pub(super) struct Fetcher {
    way: OnceCell<(Gate, Client)>,
    turns: Semaphore,
}

impl Default for Fetcher {
    fn default() -> Self {
        Self { way: OnceCell::new(), turns: Semaphore::new(MOST_AT_ONCE) }
    }
}

impl Fetcher {
    pub(super) async fn fetch(
        &self,
        context: &Context,
        Request { url, method, headers, text, bytes }: Request,
    ) -> Result<Value> {
        if !matches!(url.scheme(), "http" | "https") {
            let message = format!("fetch does not load `{}:` URLs", url.scheme());
            return Err(Error::new(ErrorCode::Blocked, message, "Give an http or https address"));
        }
        let method = Method::from_bytes(method.as_bytes())
            .map_err(|_| Error::invalid("That is no HTTP method", "Give one such as POST"))?;
        let _turn = self.turns.acquire().await;
        let (gate, client) = self.way.get_or_try_init(async || open(context.config())).await?;
        let refusal = Arc::<OnceLock<Error>>::default();
        let noted = refusal.clone();
        let _member = gate.admit(context.browser().session_policy(), move |error| drop(noted.set(error.clone())));

        let failed = |error: reqwest::Error| match (gate.failure(error.url().unwrap_or(&url)), refusal.get()) {
            _ if error.is_builder() => Error::invalid("A header cannot be sent", "Check its name and value"),
            (Some(Failure::Refused(refusal)), _) => refusal,
            (Some(Failure::Network(code)), _) => unreachable(code),
            (_, Some(refusal)) if error.is_connect() => refusal.clone(),
            (_, _) => unreachable(&error.without_url().to_string()),
        };
        let request = headers
            .into_iter()
            .fold(client.request(method, url.clone()), |request, (name, value)| request.header(name, value));
        let request = text
            .map(String::into_bytes)
            .or(bytes.map(|bytes| bytes.to_vec()))
            .into_iter()
            .fold(request, |request, body| request.body(body));
        let (mut response, mut body) = (request.send().await.map_err(failed)?, Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            body.extend(chunk);
            if body.len() > MAX_BODY_BYTES {
                return Err(Error::new(
                    ErrorCode::QuotaExceeded,
                    "The response is larger than 32 MiB",
                    "Save it with browser_download",
                ));
            }
        }
        let headers =
            response.headers().iter().map(|(name, value)| (name.as_str(), String::from_utf8_lossy(value.as_bytes())));
        Ok(json!({
            "url": displayed_url(response.url().as_str()),
            "status": response.status().as_u16(),
            "statusText": response.status().canonical_reason().unwrap_or_default(),
            "headers": headers.collect::<Vec<_>>(),
            "body": Bytes::from(body),
        }))
    }
}

fn open(config: &Config) -> Result<(Gate, Client)> {
    let failed =
        |why: String| Error::new(ErrorCode::ProviderError, format!("fetch is not available: {why}"), "Try again");
    let gate =
        Gate::start(Arc::new(System), Upstream::from_config(config)?).map_err(|error| failed(error.to_string()))?;
    // With `socks5h`, the gate gets the name, and so resolves and checks it itself.
    let client =
        Proxy::all(format!("socks5h://{}", gate.address())).and_then(|proxy| Client::builder().proxy(proxy).build());
    Ok((gate, client.map_err(|error| failed(error.to_string()))?))
}

fn unreachable(why: &str) -> Error {
    Error::new(
        ErrorCode::NavigationFailed,
        format!("The request failed: {why}"),
        "Check the address, and that the site is up",
    )
}
