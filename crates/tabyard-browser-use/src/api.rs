//! Browser Use's calls.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tabyard_core::{Config, Error, ErrorCode, Result, Secret, async_trait};
use tabyard_hosted::{Api, Credential, Method, Rented, Reply, Status, Terms, Vendor};
use tokio::time::Instant;

use crate::config::{API_KEY, BASE_URL, PROFILE_ID, PROXY_COUNTRY, SESSION_TIMEOUT};

const CREATE_TIMEOUT: Duration = Duration::from_secs(60);

/// Browser Use Cloud, as a [`Vendor`].
#[derive(Debug)]
pub struct BrowserUse {
    api: Result<Api>,
    terms: Terms,
    order: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Browser {
    id: String,
    status: Option<String>,
    cdp_url: Option<Secret>,
    live_url: Option<Secret>,
}

#[async_trait]
impl Vendor for BrowserUse {
    fn from_config(config: &Config) -> Result<Self> {
        let base = config.require(&BASE_URL)?;
        let key = config.require(&API_KEY).and_then(|key| Credential::new("x-browser-use-api-key", "", key, &API_KEY));
        let minutes = Duration::from(config.require(&SESSION_TIMEOUT)?).as_secs().div_ceil(60);
        // A missing country would mean a proxy in the US; only `null` means none.
        let mut order =
            json!({ "timeout": minutes, "proxyCountryCode": config.require(&PROXY_COUNTRY)?.0, "allowResizing": true });
        let mut terms = Terms::new(crate::ID);
        terms.lifetime = Some((Duration::from_mins(minutes), "BROWSER_USE_SESSION_TIMEOUT"));
        if let Some(profile) = config.get(&PROFILE_ID)? {
            (order["profileId"], terms.has_profile) = (profile.into(), true);
        }
        Ok(Self { api: key.map(|key| Api::new("Browser Use", base, "BROWSER_USE_BASE_URL", Some(key))), terms, order })
    }

    fn terms(&self) -> Terms {
        self.terms.clone()
    }

    fn api(&self) -> Result<&Api> {
        self.api.as_ref().map_err(Error::clone)
    }

    async fn create(&self, deadline: Instant) -> Result<Rented> {
        let call = self.api()?.call(Method::POST, &["browsers"]).json(&self.order);
        let reply = call.create(deadline, Instant::now() + CREATE_TIMEOUT).await?;
        let browser: Browser = reply.success(|reply| self.create_refusal(reply))?.read()?;
        Ok(Rented::new(browser.id, browser.cdp_url))
    }

    async fn status(&self, id: &str) -> Result<Status> {
        let is_stopped = self.get(id).await?.is_none_or(|browser| browser.status.as_deref() == Some("stopped"));
        Ok(if is_stopped { Status::Ended } else { Status::Running })
    }

    /// Only this saves the profile and refunds the unused time: disconnecting does neither.
    async fn release(&self, id: &str) -> Result<()> {
        let reply =
            self.api()?.call(Method::PATCH, &["browsers", id]).json(&json!({ "action": "stop" })).send().await?;
        if reply.status() == 404 {
            Err(reply.unknown_browser("BROWSER_USE_API_KEY"))
        } else {
            reply.success(refusal).map(drop)
        }
    }

    async fn live_view(&self, id: &str) -> Result<Option<Secret>> {
        Ok(self.get(id).await?.and_then(|browser| browser.live_url))
    }
}

impl BrowserUse {
    async fn get(&self, id: &str) -> Result<Option<Browser>> {
        let reply = self.api()?.call(Method::GET, &["browsers", id]).send().await?;
        if reply.status() == 404 { Ok(None) } else { reply.success(refusal)?.read().map(Some) }
    }

    fn create_refusal(&self, reply: &Reply<'_>) -> Error {
        const BASE_HINT: &str = "that BROWSER_USE_BASE_URL ends in /api/v4";
        match reply.status() {
            403 => reply.error(ErrorCode::InvalidArgument, "refused the timeout", "Lower BROWSER_USE_SESSION_TIMEOUT"),
            404 if self.terms.has_profile => {
                let hint = format!("Check BROWSER_USE_PROFILE_ID, and {BASE_HINT}");
                reply.error(ErrorCode::InvalidArgument, "does not know the profile", hint)
            }
            404 => reply.error(ErrorCode::InvalidArgument, "has no such route", format!("Check {BASE_HINT}")),
            _ => refusal(reply),
        }
    }
}

fn refusal(reply: &Reply<'_>) -> Error {
    match reply.status() {
        401 => reply.bad_key("BROWSER_USE_API_KEY"),
        402 => reply.no_credit("Add credit, or lower BROWSER_USE_SESSION_TIMEOUT"),
        _ => reply.usual_error(),
    }
}
