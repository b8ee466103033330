//! HTTP to one server: its address, its keys, and how much it may say.

use std::fmt;
use std::time::Duration;

use reqwest::header::HeaderValue;
use reqwest::{Client, Method, Response, StatusCode};
use serde_json::Value;
use tabyard_core::policy::is_loopback;
use tabyard_core::{Error, ErrorCode, Result, Secret};
use tabyard_engine::Attempt;
use url::Url;

use crate::fault::fault_of_response;

/// Enough for the largest download in base64.
const LONGEST_ANSWER: usize = 192 << 20;
const LONGEST_ERROR: usize = 1 << 20;
/// The server itself gives up on a request sooner.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(200);
/// The server hangs up after five idle seconds, and a request that crosses with that cannot be sent again.
const IDLE_CONNECTION_TIMEOUT: Duration = Duration::from_secs(3);

/// Which of the server's two keys a route asks for.
#[derive(Clone, Copy)]
pub(crate) enum Guard {
    Access,
    Api,
}

impl Guard {
    fn variable(self) -> &'static str {
        match self {
            Self::Access => "CAMOFOX_ACCESS_KEY",
            Self::Api => "CAMOFOX_API_KEY",
        }
    }
}

#[derive(Clone)]
pub(crate) struct Keys {
    access: Option<Secret>,
    api: Option<Secret>,
}

impl Keys {
    pub(crate) fn new(access: Option<Secret>, api: Option<Secret>) -> Result<Self> {
        for (key, guard) in [(&access, Guard::Access), (&api, Guard::Api)] {
            if key.as_ref().is_some_and(|key| HeaderValue::try_from(key.expose()).is_err()) {
                let message = format!("{} cannot be sent in a header", guard.variable());
                return Err(Error::invalid(message, "Remove line breaks and other control characters"));
            }
        }
        Ok(Self { access, api })
    }

    /// A server with one key takes it on the other's routes, so the only key given serves for both.
    fn passing(&self, guard: Guard) -> Option<&Secret> {
        match guard {
            Guard::Access => self.access.as_ref().or(self.api.as_ref()),
            Guard::Api => self.api.as_ref().or(self.access.as_ref()),
        }
    }

    fn scrub(&self, text: String) -> String {
        self.access.iter().chain(&self.api).fold(text, |text, key| text.replace(key.expose(), "[redacted]"))
    }
}

/// A request, relative to the server's address.
pub(crate) struct Route<'a> {
    pub(crate) method: Method,
    pub(crate) path: &'a [&'a str],
    pub(crate) query: &'a [(&'a str, &'a str)],
    pub(crate) body: Option<Value>,
    pub(crate) guard: Guard,
}

/// Its address may hold a token, so it shows only scheme, host and port.
#[derive(Clone)]
pub(crate) struct Server {
    url: Url,
    keys: Keys,
    client: Client,
}

impl Server {
    pub(crate) fn new(url: Url, keys: Keys) -> Result<Self> {
        // A redirect could take a key elsewhere, and a retry could repeat a click.
        let builder = Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .timeout(REQUEST_TIMEOUT)
            .pool_idle_timeout(IDLE_CONNECTION_TIMEOUT);
        let client = if is_loopback(&url) { builder.no_proxy() } else { builder }.build().map_err(|error| {
            let message = format!("No HTTP client could be made: {}", root_cause(error));
            Error::new(ErrorCode::Unavailable, message, "Check this machine's certificates and proxy settings")
        })?;
        Ok(Self { url, keys, client })
    }

    /// The same server over new connections, for use on another runtime.
    pub(crate) fn reconnected(&self) -> Result<Self> {
        Self::new(self.url.clone(), self.keys.clone())
    }

    pub(crate) fn is_loopback(&self) -> bool {
        is_loopback(&self.url)
    }

    /// Sends the request once, and gives the body of a successful response.
    pub(crate) async fn send(&self, route: Route<'_>) -> Attempt<Vec<u8>> {
        let mut url = self.url.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(route.path);
        }
        for (name, value) in route.query {
            url.query_pairs_mut().append_pair(name, value);
        }
        let mut request = self.client.request(route.method, url);
        if let Some(key) = self.keys.passing(route.guard) {
            request = request.bearer_auth(key.expose());
        }
        if let Some(body) = &route.body {
            request = request.json(body);
        }

        let response = request.send().await.map_err(|error| self.failed(error))?;
        match response.status() {
            status if status.is_success() => self.read(response, LONGEST_ANSWER).await,
            StatusCode::UNAUTHORIZED => Err(self.locked_out(Guard::Access).into()),
            StatusCode::FORBIDDEN => Err(self.locked_out(Guard::Api).into()),
            status => {
                let body = self.read(response, LONGEST_ERROR).await?;
                Err(fault_of_response(status, &String::from_utf8_lossy(&body), |text| self.keys.scrub(text)))
            }
        }
    }

    async fn read(&self, mut response: Response, limit: usize) -> Attempt<Vec<u8>> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.failed(error))? {
            if body.len() + chunk.len() > limit {
                let message = format!("The Camofox server's answer is longer than {} MiB", limit >> 20);
                return Err(Error::new(ErrorCode::QuotaExceeded, message, "Ask for less at once").into());
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    fn locked_out(&self, guard: Guard) -> Error {
        let variable = guard.variable();
        let problem = if self.keys.passing(guard).is_some() { "refused the key" } else { "asks for a key" };
        Error::new(
            ErrorCode::Unavailable,
            format!("The Camofox server at {self} {problem}"),
            format!("Set {variable} to the same value here and on the server"),
        )
    }

    fn failed(&self, error: reqwest::Error) -> Error {
        if error.is_connect() {
            return self.unreachable(root_cause(error));
        }
        Error::new(
            ErrorCode::NotConnected,
            format!("The Camofox server at {self} broke off, and the action may have happened: {}", root_cause(error)),
            "Check that it is running, and look at the page before trying again",
        )
    }

    pub(crate) fn unreachable(&self, why: impl fmt::Display) -> Error {
        let message = format!("No Camofox server could be reached at {self}: {why}");
        Error::new(ErrorCode::NotConnected, message, "Start it, or correct CAMOFOX_URL")
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url.origin().ascii_serialization())
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}
