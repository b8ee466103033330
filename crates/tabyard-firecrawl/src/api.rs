//! Firecrawl's calls.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tabyard_core::{Config, Error, ErrorCode, Result, Secret, async_trait};
use tabyard_hosted::{Api, Credential, Method, Rented, Reply, Status, Terms, Vendor};
use tokio::time::Instant;

use crate::config::{API_KEY, API_URL, BROWSER_TTL, PROFILE, PROFILE_SAVE, RECORD_SESSION};

/// Firecrawl answers once the browser runs, and waits about five minutes for that.
const CREATE_TIMEOUT: Duration = Duration::from_secs(330);
const LONGEST_PROFILE_NAME: usize = 128;

/// Firecrawl, as a [`Vendor`].
#[derive(Debug)]
pub struct Firecrawl {
    api: Result<Api>,
    terms: Terms,
    order: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Session {
    id: String,
    cdp_url: Option<Secret>,
    interactive_live_view_url: Option<Secret>,
    live_view_url: Option<Secret>,
}

#[derive(Deserialize)]
struct Listed {
    sessions: Vec<Session>,
}

#[async_trait]
impl Vendor for Firecrawl {
    fn from_config(config: &Config) -> Result<Self> {
        let base = config.require(&API_URL)?;
        let key = if config.is_set(&API_URL) { config.get(&API_KEY) } else { config.require(&API_KEY).map(Some) };
        let key =
            key.and_then(|key| key.map(|key| Credential::new("authorization", "Bearer ", key, &API_KEY)).transpose());
        let lifetime = Duration::from(config.require(&BROWSER_TTL)?);
        // CDP traffic is not known to count as activity, so the idle limit must not come first.
        let mut order = json!({
            "ttl": lifetime.as_secs(),
            "activityTtl": lifetime.as_secs(),
            "recordSession": config.allows_recording(&RECORD_SESSION)?,
        });
        let mut terms = Terms::new(crate::ID);
        terms.lifetime = Some((lifetime, "FIRECRAWL_BROWSER_TTL"));
        if let Some(name) = config.get(&PROFILE)? {
            if name.encode_utf16().count() > LONGEST_PROFILE_NAME {
                let hint = format!("Give at most {LONGEST_PROFILE_NAME} characters");
                return Err(Error::invalid("`firecrawl.profile` is too long", hint));
            }
            order["profile"] = json!({ "name": name, "saveChanges": config.require(&PROFILE_SAVE)? });
            terms.has_profile = true;
        }
        Ok(Self { api: key.map(|key| Api::new("Firecrawl", base, "FIRECRAWL_API_URL", key)), terms, order })
    }

    fn terms(&self) -> Terms {
        self.terms.clone()
    }

    fn api(&self) -> Result<&Api> {
        self.api.as_ref().map_err(Error::clone)
    }

    async fn create(&self, deadline: Instant) -> Result<Rented> {
        let call = self.api()?.call(Method::POST, &["v2", "browser"]).json(&self.order);
        let session: Session =
            call.create(deadline, Instant::now() + CREATE_TIMEOUT).await?.success(refusal)?.read()?;
        Ok(Rented::new(session.id, session.cdp_url))
    }

    async fn status(&self, id: &str) -> Result<Status> {
        Ok(self.find_active(id).await?.map_or(Status::Ended, |_| Status::Running))
    }

    async fn release(&self, id: &str) -> Result<()> {
        let reply = self.api()?.call(Method::DELETE, &["v2", "browser", id]).send().await?;
        if reply.status() == 404 {
            Err(reply.unknown_browser("FIRECRAWL_API_KEY"))
        } else {
            reply.success(refusal).map(drop)
        }
    }

    async fn live_view(&self, id: &str) -> Result<Option<Secret>> {
        let views =
            self.find_active(id).await?.map(|session| [session.interactive_live_view_url, session.live_view_url]);
        Ok(views.into_iter().flatten().flatten().find(|view| !view.expose().is_empty()))
    }
}

impl Firecrawl {
    /// No route gets one session by its id.
    async fn find_active(&self, id: &str) -> Result<Option<Session>> {
        let reply = self.api()?.call(Method::GET, &["v2", "browser"]).query("status", "active").send().await?;
        Ok(reply.success(refusal)?.read::<Listed>()?.sessions.into_iter().find(|session| session.id == id))
    }
}

fn refusal(reply: &Reply<'_>) -> Error {
    let unavailable = |did, hint| reply.error(ErrorCode::Unavailable, did, hint);
    match reply.status() {
        401 => reply.bad_key("FIRECRAWL_API_KEY"),
        402 => reply.no_credit("Add credits, or lower FIRECRAWL_BROWSER_TTL: they must cover all of it"),
        403 => unavailable(
            "refused the request",
            "Check that FIRECRAWL_API_KEY is the right team's, and that its safe mode is off",
        ),
        409 => unavailable(
            "has the profile or session in use",
            "Close the session that saves to it, or set FIRECRAWL_PROFILE_SAVE=false",
        ),
        503 => unavailable(
            "offers no browsers here",
            "On a server of your own, set up the service that its HANGAR_URL names",
        ),
        _ => reply.usual_error(),
    }
}
