//! The hub's calls.

use serde::Deserialize;
use serde_json::Value;
use tabyard_core::action::Bytes;
use tabyard_core::{Config, Error, ErrorCode, Result, Secret, async_trait};
use tabyard_hosted::{Adapter, Api, Credential, Disk, Method, Rented, Reply, Status, Terms, Vendor};
use tokio::time::Instant;
use url::Url;

use crate::config::{CREDENTIALS, SessionRequest, URL};
use crate::firefox::Firefox;

const QUEUE_HINT: &str =
    "Close a session, add a node or allow more time; check that a node matches `grid.capabilities`";

/// A Selenium Grid, as a [`Vendor`].
#[derive(Debug)]
pub struct Grid {
    hub: Result<Hub>,
    order: SessionRequest,
}

struct Hub {
    api: Api,
    url: Url,
    /// The credentials as a `Basic` header holds them.
    encoded: Option<Secret>,
}

/// Its address may hold a token.
impl std::fmt::Debug for Hub {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Hub").finish_non_exhaustive()
    }
}

/// WebDriver wraps every reply.
#[derive(Deserialize)]
struct Wrapped<T> {
    value: T,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Session {
    session_id: String,
    #[serde(default)]
    capabilities: Value,
}

#[derive(Deserialize)]
struct Failure {
    error: String,
}

impl Hub {
    fn read(config: &Config) -> Result<Self> {
        let url = config.require(&URL)?;
        let encode = |pair: Secret| Secret::from(Bytes::from(pair.expose().as_bytes().to_vec()).to_base64());
        let encoded = config.get(&CREDENTIALS)?.map(encode);
        let credential = encoded.clone().map(|pair| Credential::new("authorization", "Basic ", pair, &CREDENTIALS));
        Ok(Self {
            api: Api::new("Selenium Grid", url.clone(), "TABYARD_GRID_URL", credential.transpose()?),
            url,
            encoded,
        })
    }

    /// A hub in a container advertises an address that works only inside, so just its path is used.
    /// That also keeps the credentials from going anywhere else.
    fn socket(&self, advertised: &Value) -> Option<Secret> {
        let mut socket = self.url.join(Url::parse(advertised.as_str()?).ok()?.path()).ok()?;
        socket.set_scheme(if self.url.scheme() == "https" { "wss" } else { "ws" }).ok()?;
        socket.set_query(self.url.query());
        (socket.host() == self.url.host()).then(|| socket.as_str().into())
    }

    fn rented(&self, Session { session_id, capabilities }: Session) -> Rented {
        let socket = if capabilities["browserName"] == "firefox" { "webSocketUrl" } else { "se:cdp" };
        let mut rented = Rented::new(session_id, self.socket(&capabilities[socket]));
        let basic = |pair: &Secret| ("authorization".to_owned(), format!("Basic {}", pair.expose()).into());
        rented.headers.extend(self.encoded.as_ref().map(basic));
        // A node outlives its browsers, but removes each one's profile.
        let profiles = [
            &capabilities["chrome"]["userDataDir"],
            &capabilities["msedge"]["userDataDir"],
            &capabilities["moz:profile"],
        ];
        if let Some(profile) = profiles.into_iter().find_map(Value::as_str) {
            rented.disk = Disk::Remote(format!("{profile}/tabyard-downloads"));
        }
        rented
    }
}

impl Grid {
    fn hub(&self) -> Result<&Hub> {
        self.hub.as_ref().map_err(Error::clone)
    }
}

#[async_trait]
impl Vendor for Grid {
    fn from_config(config: &Config) -> Result<Self> {
        Ok(Self { hub: Hub::read(config), order: SessionRequest::read(config)? })
    }

    fn terms(&self) -> Terms {
        Terms::new(crate::ID)
    }

    fn adapter(&self) -> Option<&dyn Adapter> {
        self.order.is_for_firefox().then_some(&Firefox)
    }

    fn api(&self) -> Result<&Api> {
        Ok(&self.hub()?.api)
    }

    /// A full grid keeps the request waiting. Hanging up at the deadline takes it out of the queue.
    async fn create(&self, deadline: Instant) -> Result<Rented> {
        let hub = self.hub()?;
        let reply = match hub.api.call(Method::POST, &["session"]).json(&self.order.0).create(deadline, deadline).await
        {
            Err(error) if error.code() == ErrorCode::Timeout => {
                return Err(Error::new(ErrorCode::Timeout, "Selenium Grid had no free browser in time", QUEUE_HINT));
            }
            reply => reply?,
        };
        Ok(hub.rented(reply.success(refusal)?.read::<Wrapped<Session>>()?.value))
    }

    async fn status(&self, id: &str) -> Result<Status> {
        let reply = self.api()?.call(Method::GET, &["session", id, "url"]).send().await?;
        match failure_in(&reply).as_deref() {
            // The second is what a hub says once the session's node has gone.
            Some("invalid session id" | "unknown error") => Ok(Status::Ended),
            // Such as an open dialog, or a window that we have closed.
            Some(_) => Ok(Status::Running),
            None => reply.success(refusal).map(|_| Status::Running),
        }
    }

    async fn release(&self, id: &str) -> Result<()> {
        let reply = self.api()?.call(Method::DELETE, &["session", id]).send().await?;
        if reply.status() == 404 { Ok(()) } else { reply.success(refusal).map(drop) }
    }
}

fn failure_in(reply: &Reply<'_>) -> Option<String> {
    reply.read::<Wrapped<Failure>>().ok().map(|wrapped| wrapped.value.error)
}

fn refusal(reply: &Reply<'_>) -> Error {
    match (reply.status(), failure_in(reply).as_deref()) {
        (401, _) => reply.error(ErrorCode::Unavailable, "refused the credentials", "Check TABYARD_GRID_CREDENTIALS"),
        (_, Some("session not created")) if reply.words().contains("timed out") => {
            reply.error(ErrorCode::QuotaExceeded, "had no free browser within its own limit", QUEUE_HINT)
        }
        (_, Some("session not created")) => reply.error(
            ErrorCode::Unavailable,
            "could not start the browser",
            "See the node's log; one that runs as root needs --no-sandbox in TABYARD_GRID_CHROMIUM_ARGS",
        ),
        _ => reply.usual_error(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_in_the_hubs_address_goes_to_its_socket_and_is_not_shown() {
        let grid = Grid::from_config(&Config::new().set("grid.url", "https://hub.test/?token=canary")).unwrap();
        let socket = grid.hub().unwrap().socket(&"ws://inside.invalid:4444/session/1/se/cdp".into()).unwrap();
        assert_eq!(socket.expose(), "wss://hub.test/session/1/se/cdp?token=canary");
        assert!(!format!("{grid:?}").contains("canary"));
    }
}
