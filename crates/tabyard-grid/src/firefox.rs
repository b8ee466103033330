//! A Firefox node, which is driven through the BiDi socket of its WebDriver session.

use std::time::Duration;

use serde_json::{Map, Value, json};
use tabyard_bidi::{Connection, PREFERENCES, Pool, Traits, Transport};
use tabyard_core::{BrowserSession, Capabilities, Error, ErrorCode, Result, SessionSpec, async_trait};
use tabyard_hosted::{Adapter, Disk, Rented};
use tokio::time::timeout;
use url::Url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct Firefox;

impl Firefox {
    /// Adds what a session on such a node must be asked for with.
    pub(crate) fn complete(wanted: &mut Value, is_headed: bool) {
        let mut preferences: Map<_, _> =
            PREFERENCES.iter().map(|(name, value)| ((*name).to_owned(), (*value).into())).collect();
        // Downloads are read back through a file input.
        preferences.insert("dom.file.createInChild".to_owned(), true.into());
        let arguments = Vec::from_iter((!is_headed).then_some("--headless"));
        wanted["moz:firefoxOptions"] =
            json!({ "args": arguments, "prefs": preferences, "env": { "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1" } });
        wanted["unhandledPromptBehavior"] = Connection::capabilities()["unhandledPromptBehavior"].take();
        // The node's driver would accept any certificate.
        (wanted["webSocketUrl"], wanted["acceptInsecureCerts"]) = (true.into(), false.into());
    }
}

#[async_trait]
impl Adapter for Firefox {
    fn capabilities(&self) -> Capabilities {
        Traits::default().capabilities()
    }

    async fn open(
        &self,
        Rented { endpoint, headers, disk, .. }: Rented,
        spec: SessionSpec,
    ) -> Result<Box<dyn BrowserSession>> {
        let failed = |why: &dyn std::fmt::Display| {
            Error::new(
                ErrorCode::NotConnected,
                format!("Selenium Grid started a Firefox that cannot be reached: {why}"),
                "Try again",
            )
        };
        let socket = endpoint
            .and_then(|socket| Url::parse(socket.expose()).ok())
            .ok_or_else(|| failed(&"it named no BiDi socket"))?;
        let mut traits = Traits::default();
        traits.has_session = true;
        traits.remote_folder = if let Disk::Remote(folder) = disk { Some(folder) } else { None };
        let dial = async move { Transport::websocket(&socket, &headers).await.map_err(|error| failed(&error)) };
        let connect = async {
            timeout(CONNECT_TIMEOUT, Connection::open(dial, traits)).await.map_err(|_| failed(&"it gave no answer"))?
        };
        Pool::default().open(spec, connect).await
    }
}
