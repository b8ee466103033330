//! Requests to a vendor's REST API.

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderValue};
use reqwest::{Client, Method, RequestBuilder};
use serde_json::Value;
use tabyard_core::config::Setting;
use tabyard_core::policy::is_loopback;
use tabyard_core::{Error, ErrorCode, Result, Secret};
use tokio::time::{Instant, sleep};
use url::Url;

use crate::Reply;
use crate::retry::Retries;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Some services answer a release only once the browser has stopped, which may take 30 seconds.
const USUAL_TIMEOUT: Duration = Duration::from_secs(45);
const USUAL_REPLY_BYTES: usize = 8 << 20;

/// A key, and the header that carries it.
#[derive(Debug, Clone)]
pub struct Credential {
    header: &'static str,
    value: HeaderValue,
    pub(crate) key: Secret,
}

impl Credential {
    /// The header `{header}: {scheme}{key}`, where `key` is the value of `setting`.
    pub fn new(header: &'static str, scheme: &str, key: Secret, setting: &Setting<Secret>) -> Result<Self> {
        let mut value = HeaderValue::try_from(format!("{scheme}{}", key.expose())).map_err(|_| {
            let message = format!("`{}` holds a character that no header can", setting.declaration().key);
            Error::invalid(message, "Copy it again, on one line")
        })?;
        value.set_sensitive(true);
        Ok(Self { header, value, key })
    }
}

/// One service's API. Clones share their client.
#[derive(Clone)]
pub struct Api {
    pub(crate) name: &'static str,
    pub(crate) credential: Option<Credential>,
    base: Url,
    base_variable: &'static str,
    client: Arc<OnceLock<Result<Client, String>>>,
}

impl Api {
    /// The API that messages call `name`, at `base`, which `base_variable` sets.
    pub fn new(name: &'static str, base: Url, base_variable: &'static str, credential: Option<Credential>) -> Self {
        Self { name, credential, base, base_variable, client: Arc::default() }
    }

    /// A request for the path below the base. Each segment is escaped, so an id stays one segment.
    pub fn call(&self, method: Method, path: &[&str]) -> Call<'_> {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }

        let (deadline, accept) = (Instant::now() + USUAL_TIMEOUT, "application/json");
        Call { api: self, method, url, body: None, accept, most_bytes: USUAL_REPLY_BYTES, deadline }
    }

    /// The same service at an address that it has handed out, which is not sent the key.
    pub(crate) fn at(&self, base: Url) -> Self {
        Self::new(self.name, base, self.base_variable, None)
    }

    /// The base without its query, which may hold a token.
    pub(crate) fn address(&self) -> String {
        format!("{}{}", self.base.origin().ascii_serialization(), self.base.path().trim_end_matches('/'))
    }

    pub(crate) fn base_variable(&self) -> &'static str {
        self.base_variable
    }

    /// Made on first use, since loading the system's certificates takes time.
    fn client(&self) -> Result<&Client> {
        let build = || {
            // A redirect could take the key to another host. A pooled connection would tie the client
            // to one runtime, and the last release may run on another.
            let builder = Client::builder().redirect(reqwest::redirect::Policy::none()).pool_max_idle_per_host(0);
            let builder = if is_loopback(&self.base) { builder.no_proxy() } else { builder };
            builder.connect_timeout(CONNECT_TIMEOUT).build().map_err(root_cause)
        };
        self.client.get_or_init(build).as_ref().map_err(|why| self.unreachable(why))
    }

    fn unreachable(&self, why: &str) -> Error {
        let message =
            format!("{} could not be reached at {}: {why}", self.name, self.base.origin().ascii_serialization());
        Error::new(ErrorCode::NotConnected, message, format!("Check the network and {}", self.base_variable))
    }
}

impl fmt::Debug for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Api").field(&self.name).finish()
    }
}

/// A request that has not been sent.
#[must_use]
pub struct Call<'a> {
    api: &'a Api,
    method: Method,
    url: Url,
    body: Option<String>,
    accept: &'static str,
    most_bytes: usize,
    deadline: Instant,
}

/// Why a request got no whole reply.
enum NoReply {
    NotSent(String),
    MayHaveArrived(String),
}

impl<'a> Call<'a> {
    /// Gives it a JSON body. Fields that are `null` stay.
    pub fn json(self, body: &Value) -> Self {
        Self { body: Some(body.to_string()), ..self }
    }

    /// Adds to its query.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        self.url.query_pairs_mut().append_pair(name, value);
        self
    }

    /// Asks for something other than JSON, of at most this size.
    pub fn accept(self, media_type: &'static str, most_bytes: usize) -> Self {
        Self { accept: media_type, most_bytes, ..self }
    }

    /// Sends a request that does no harm twice, and so is repeated after any passing failure.
    pub async fn send(self) -> Result<Reply<'a>> {
        let mut retries = Retries::until(self.deadline);
        loop {
            let result = self.attempt(self.deadline).await?;
            let pause = match &result {
                Ok(reply) if reply.status() == 429 || reply.is_passing_failure() => retries.next(reply.asked_wait()),
                Ok(_) => None,
                Err(_) => retries.next(None),
            };
            match pause {
                Some(pause) => sleep(pause).await,
                None => {
                    return result
                        .map_err(|(NoReply::NotSent(why) | NoReply::MayHaveArrived(why))| self.api.unreachable(&why));
                }
            }
        }
    }

    /// Sends a request that rents a browser. It is repeated, until `deadline`, only when it is
    /// certain to have rented none. Its reply is awaited until `give_up`, which should be later:
    /// only the reply tells what there is to release.
    pub async fn create(self, deadline: Instant, give_up: Instant) -> Result<Reply<'a>> {
        let mut retries = Retries::until(deadline);
        loop {
            let (pause, result) = match self.attempt(give_up).await? {
                Ok(reply) if reply.status() == 429 => (retries.next(reply.asked_wait()), Ok(reply)),
                Ok(reply) => return Ok(reply),
                Err(NoReply::NotSent(why)) => (retries.next(None), Err(self.api.unreachable(&why))),
                Err(NoReply::MayHaveArrived(why)) => return Err(self.unanswered_create(&why, give_up)),
            };
            match pause {
                Some(pause) => sleep(pause).await,
                None => return result,
            }
        }
    }

    fn unanswered_create(&self, why: &str, give_up: Instant) -> Error {
        Error::new(
            if Instant::now() >= give_up { ErrorCode::Timeout } else { ErrorCode::ProviderError },
            format!("{} did not answer the request for a browser ({why}), which was not repeated", self.api.name),
            "Try again. If a browser did start, the service ends it at its timeout",
        )
    }

    async fn attempt(&self, give_up: Instant) -> Result<Result<Reply<'a>, NoReply>> {
        let mut request = self.api.client()?.request(self.method.clone(), self.url.clone()).header(ACCEPT, self.accept);
        if let Some(Credential { header, value, .. }) = &self.api.credential {
            request = request.header(*header, value);
        }
        if let Some(body) = &self.body {
            request = request.header(CONTENT_TYPE, "application/json; charset=utf-8").body(body.clone());
        }
        match self.exchange(request.timeout(give_up.saturating_duration_since(Instant::now()))).await {
            Ok(Some(reply)) => Ok(Ok(reply)),
            Ok(None) => {
                let message = format!("{} sent more than {} MiB in one reply", self.api.name, self.most_bytes >> 20);
                Err(Error::new(ErrorCode::QuotaExceeded, message, "Start a new session"))
            }
            Err(error) if error.is_connect() => Ok(Err(NoReply::NotSent(root_cause(error)))),
            Err(error) => Ok(Err(NoReply::MayHaveArrived(root_cause(error)))),
        }
    }

    /// `None` for a reply that is too large.
    async fn exchange(&self, request: RequestBuilder) -> reqwest::Result<Option<Reply<'a>>> {
        let (mut response, mut body) = (request.send().await?, Vec::new());
        while let Some(chunk) = response.chunk().await? {
            body.extend(chunk);
            if body.len() > self.most_bytes {
                return Ok(None);
            }
        }
        Ok(Some(Reply::new(self.api, response.status(), response.headers().clone(), body)))
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Call").field(&self.api).field(&self.method).finish()
    }
}

/// The outer errors only quote the URL.
fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_stays_one_segment_below_the_base() {
        for base in ["https://api.test/api/v4", "https://api.test/api/v4/"] {
            let api = Api::new("Acme", base.parse().unwrap(), "ACME_URL", None);
            let call = api.call(Method::GET, &["browsers", "../a?b#c"]);
            assert_eq!(call.url.as_str(), "https://api.test/api/v4/browsers/..%2Fa%3Fb%23c");
        }
    }
}
