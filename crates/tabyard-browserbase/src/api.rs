//! Browserbase's calls.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tabyard_core::{Config, Error, ErrorCode, Result, Secret, async_trait};
use tabyard_hosted::{Api, Credential, Disk, Method, Rented, Reply, Status, Terms, Vendor};
use tokio::time::Instant;

use crate::config::{API_KEY, BASE_URL, SessionRequest};
use crate::downloads::Downloads;

const CREATE_TIMEOUT: Duration = Duration::from_secs(60);

/// Browserbase, as a [`Vendor`].
#[derive(Debug)]
pub struct Browserbase {
    api: Result<Api>,
    order: SessionRequest,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Session {
    id: String,
    status: Option<String>,
    connect_url: Option<Secret>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LiveView {
    debugger_fullscreen_url: Option<Secret>,
}

#[async_trait]
impl Vendor for Browserbase {
    fn from_config(config: &Config) -> Result<Self> {
        let base = config.require(&BASE_URL)?;
        let key = config.require(&API_KEY).and_then(|key| Credential::new("x-bb-api-key", "", key, &API_KEY));
        let api = key.map(|key| Api::new("Browserbase", base, "BROWSERBASE_BASE_URL", Some(key)));
        Ok(Self { api, order: SessionRequest::read(config)? })
    }

    fn terms(&self) -> Terms {
        let mut terms = Terms::new(crate::ID);
        terms.lifetime = Some((self.order.lifetime, "BROWSERBASE_SESSION_TIMEOUT"));
        (terms.has_profile, terms.dismisses_dialogs) = (self.order.has_context, true);
        terms
    }

    fn api(&self) -> Result<&Api> {
        self.api.as_ref().map_err(Error::clone)
    }

    async fn create(&self, deadline: Instant) -> Result<Rented> {
        let (api, mut body) = (self.api()?, self.order.body.clone());
        let (mut dispensable, mut dropped) = (self.order.dispensable.iter(), Vec::new());
        let session: Session = loop {
            let call = api.call(Method::POST, &["v1", "sessions"]).json(&body);
            let reply = call.create(deadline, Instant::now() + CREATE_TIMEOUT).await?;
            if !refuses_a_feature(&reply) {
                break reply.success(refusal)?.read()?;
            }
            let extra = dispensable.next().ok_or_else(|| self.beyond_the_plan(&reply))?;
            body[extra.field] = false.into();
            dropped.push(extra.name);
        };
        let mut rented = Rented::new(session.id.clone(), session.connect_url);
        rented.disk = Disk::Stored(Arc::new(Downloads { api: api.clone(), session: session.id }));
        rented.notice = (!dropped.is_empty()).then(|| {
            format!(
                "Browserbase's plan refused the first request, so this browser runs without {}.",
                dropped.join(" and ")
            )
        });
        Ok(rented)
    }

    async fn status(&self, id: &str) -> Result<Status> {
        let reply = self.api()?.call(Method::GET, &["v1", "sessions", id]).send().await?;
        if reply.status() == 404 {
            return Ok(Status::Ended);
        }
        Ok(match reply.success(refusal)?.read::<Session>()?.status.as_deref() {
            Some("TIMED_OUT") => Status::Expired,
            Some("COMPLETED" | "ERROR") => Status::Ended,
            _ => Status::Running,
        })
    }

    async fn release(&self, id: &str) -> Result<()> {
        let body = json!({ "status": "REQUEST_RELEASE" });
        let reply = self.api()?.call(Method::POST, &["v1", "sessions", id]).json(&body).send().await?;
        if reply.status() == 404 {
            Err(reply.unknown_browser("BROWSERBASE_API_KEY"))
        } else {
            reply.success(refusal).map(drop)
        }
    }

    async fn live_view(&self, id: &str) -> Result<Option<Secret>> {
        let reply = self.api()?.call(Method::GET, &["v1", "sessions", id, "debug"]).send().await?;
        Ok(reply.success(refusal)?.read::<LiveView>()?.debugger_fullscreen_url)
    }
}

impl Browserbase {
    fn beyond_the_plan(&self, reply: &Reply<'_>) -> Error {
        match &self.order.insisted[..] {
            [] => refusal(reply),
            insisted => {
                let hint =
                    format!("Upgrade the plan, or unset {}: what you have set is never dropped", insisted.join(" or "));
                reply.error(ErrorCode::Unavailable, "refused a feature", hint)
            }
        }
    }
}

/// Which of the two statuses a refused feature gets is not documented. Spent minutes get 402.
fn refuses_a_feature(reply: &Reply<'_>) -> bool {
    reply.status() == 403 || (reply.status() == 402 && !reply.words().to_lowercase().contains("minutes"))
}

pub(crate) fn refusal(reply: &Reply<'_>) -> Error {
    match reply.status() {
        401 => reply.bad_key("BROWSERBASE_API_KEY"),
        402 => reply.no_credit("Upgrade the plan, or wait until its minutes renew"),
        403 => reply.error(
            ErrorCode::Unavailable,
            "refused the request",
            "Check BROWSERBASE_API_KEY, BROWSERBASE_PROJECT_ID and the plan",
        ),
        _ => reply.usual_error(),
    }
}
