//! The server's routes, as one of its users calls them.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::Method;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tabyard_core::action::{Bytes, KeyChord};
use tabyard_core::internal::lock;
use tabyard_core::outcome::Size;
use tabyard_core::{Result, TabId};
use tabyard_engine::Attempt;
use tokio::task::AbortHandle;
use tokio::time::timeout;
use url::Url;

use crate::fault::{joined, unintelligible};
use crate::random_name;
use crate::server::{Guard, Route, Server};

const LISTING_PATIENCE: Duration = Duration::from_secs(2);

/// A user has one cookie jar, and whoever knows its id can drive its tabs.
#[derive(Clone)]
pub(crate) struct Api {
    server: Server,
    user: String,
    slow_listing: Arc<Mutex<Option<AbortHandle>>>,
}

/// What the server does in a tab one at a time. Selectors are Playwright's.
pub(crate) enum Command {
    Navigate(Url),
    Traverse { forward: bool },
    Reload,
    Evaluate(String),
    Click { selector: String },
    Hover { selector: String },
    Fill { selector: String, text: String },
    TypeKeys(String),
    Press(KeyChord),
    Resize(Size),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ListedTab {
    pub(crate) tab_id: TabId,
    pub(crate) url: String,
    pub(crate) title: String,
}

impl ListedTab {
    /// Whether a navigation waits for its server. Playwright says so in place of the title.
    pub(crate) fn is_leaving(&self) -> bool {
        self.title.strip_prefix("Loading ").is_some_and(|url| url.starts_with("http") && !url.contains(' '))
    }
}

/// A download that has ended. The server lists none before.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ListedDownload {
    pub(crate) id: String,
    pub(crate) url: String,
    pub(crate) suggested_filename: String,
    pub(crate) bytes: Option<u64>,
    pub(crate) failure: Option<String>,
    pub(crate) data_base64: Option<Bytes>,
}

impl Api {
    /// The server saves a user's cookies under its id, so an id is never used twice.
    pub(crate) fn for_new_user(server: Server) -> Result<Self> {
        Ok(Self { server, user: format!("tabyard-{}", random_name()?), slow_listing: Arc::default() })
    }

    /// The same user over new connections, for use on another runtime.
    pub(crate) fn reconnected(&self) -> Result<Self> {
        Ok(Self { server: self.server.reconnected()?, ..self.clone() })
    }

    pub(crate) fn server(&self) -> &Server {
        &self.server
    }

    pub(crate) async fn tabs(&self) -> Attempt<Vec<ListedTab>> {
        #[derive(Deserialize)]
        struct Listed {
            tabs: Vec<ListedTab>,
        }
        Ok(decode::<Listed>(self.ask(Method::GET, &["tabs"], &[]).await?)?.tabs)
    }

    /// Listing asks every tab for its title, so a busy page holds it up. Until one that was slow has
    /// ended, no other is waited for.
    pub(crate) async fn tabs_if_prompt(&self) -> Attempt<Option<Vec<ListedTab>>> {
        if lock(&self.slow_listing).as_ref().is_some_and(|listing| !listing.is_finished()) {
            return Ok(None);
        }
        let api = self.clone();
        let mut listing = tokio::spawn(async move { api.tabs().await });
        let Ok(listed) = timeout(LISTING_PATIENCE, joined(&mut listing)).await else {
            *lock(&self.slow_listing) = Some(listing.abort_handle());
            return Ok(None);
        };
        listed.map(Some)
    }

    /// Opens a blank tab. At a limit, the server closes another to make room.
    pub(crate) async fn create_tab(&self) -> Attempt<TabId> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Created {
            tab_id: TabId,
        }
        Ok(self.post::<Created>(&["tabs"], json!({ "sessionKey": "tabyard" })).await?.tab_id)
    }

    pub(crate) async fn close_tab(&self, tab: &TabId) -> Attempt<()> {
        self.ask(Method::DELETE, &["tabs", tab.as_str()], &[]).await.map(drop)
    }

    /// Gives the value of an expression, and null for any other command.
    pub(crate) async fn run(&self, tab: &TabId, command: Command) -> Attempt<Value> {
        #[derive(Deserialize)]
        struct Ran {
            #[serde(default)]
            result: Value,
        }

        let (route, body) = match command {
            Command::Navigate(url) => (Some("navigate"), json!({ "url": url })),
            Command::Traverse { forward } => (Some(if forward { "forward" } else { "back" }), json!({})),
            Command::Reload => (Some("refresh"), json!({})),
            Command::Evaluate(expression) => (Some("evaluate"), json!({ "expression": expression })),
            // The tab's own click route clicks again when the first click sets off a slow navigation.
            Command::Click { selector } => (None, json!({ "kind": "click", "targetId": tab, "selector": selector })),
            Command::Hover { selector } => (None, json!({ "kind": "hover", "targetId": tab, "selector": selector })),
            Command::Fill { selector, text } => (Some("type"), json!({ "selector": selector, "text": text })),
            Command::TypeKeys(text) => (Some("type"), json!({ "mode": "keyboard", "text": text, "delay": 0 })),
            Command::Press(chord) => (Some("press"), json!({ "key": chord })),
            Command::Resize(size) => (Some("viewport"), json!(size)),
        };
        let path = route.map_or(vec!["act"], |route| vec!["tabs", tab.as_str(), route]);
        Ok(self.post::<Ran>(&path, body).await?.result)
    }

    /// Waits for the document, and perhaps for a quiet network. False if it is not parsed in time, or has closed.
    pub(crate) async fn wait(&self, tab: &TabId, patience: Duration, for_network: bool) -> Attempt<bool> {
        #[derive(Deserialize)]
        struct Waited {
            ready: bool,
        }
        let body = json!({ "timeout": patience.as_millis(), "waitForNetwork": for_network });
        Ok(self.post::<Waited>(&["tabs", tab.as_str(), "wait"], body).await?.ready)
    }

    /// A PNG.
    pub(crate) async fn screenshot(&self, tab: &TabId, full_page: bool) -> Attempt<Vec<u8>> {
        self.ask(Method::GET, &["tabs", tab.as_str(), "screenshot"], &[("fullPage", &full_page.to_string())]).await
    }

    /// The tab's last twenty downloads, without their contents.
    pub(crate) async fn downloads(&self, tab: &TabId) -> Attempt<Vec<ListedDownload>> {
        self.list_downloads(tab, &[]).await
    }

    /// The same with the contents of all up to a size. `consume` then erases them on the server.
    pub(crate) async fn fetch_downloads(&self, tab: &TabId, up_to: u64, consume: bool) -> Attempt<Vec<ListedDownload>> {
        let (up_to, consume) = (up_to.max(1).to_string(), consume.to_string());
        self.list_downloads(tab, &[("includeData", "true"), ("maxBytes", &up_to), ("consume", &consume)]).await
    }

    async fn list_downloads(&self, tab: &TabId, query: &[(&str, &str)]) -> Attempt<Vec<ListedDownload>> {
        #[derive(Deserialize)]
        struct Listed {
            downloads: Vec<ListedDownload>,
        }
        Ok(decode::<Listed>(self.ask(Method::GET, &["tabs", tab.as_str(), "downloads"], query).await?)?.downloads)
    }

    pub(crate) async fn add_cookies(&self, cookies: &[Value]) -> Attempt<()> {
        let (path, body) = (&["sessions", &self.user, "cookies"], Some(json!({ "cookies": cookies })));
        let route = Route { method: Method::POST, path, query: &[], body, guard: Guard::Api };
        decode::<IgnoredAny>(self.server.send(route).await?).map(drop)
    }

    /// Closes the user's tabs, and erases its cookies and storage from the server's disk too.
    /// The route is a plugin's, as is the saving.
    pub(crate) async fn erase_user(&self) -> Attempt<()> {
        self.ask(Method::DELETE, &["sessions", &self.user, "storage_state"], &[]).await.map(drop)
    }

    /// Closes the user's tabs. A server that saves cookies does so now.
    pub(crate) async fn close_user(&self) -> Attempt<()> {
        self.ask(Method::DELETE, &["sessions", &self.user], &[]).await.map(drop)
    }

    async fn ask(&self, method: Method, path: &[&str], query: &[(&str, &str)]) -> Attempt<Vec<u8>> {
        let query = &[&[("userId", self.user.as_str())], query].concat();
        self.server.send(Route { method, path, query, body: None, guard: Guard::Access }).await
    }

    async fn post<T: DeserializeOwned>(&self, path: &[&str], mut body: Value) -> Attempt<T> {
        body["userId"] = self.user.as_str().into();
        let route = Route { method: Method::POST, path, query: &[], body: Some(body), guard: Guard::Access };
        decode(self.server.send(route).await?)
    }
}

fn decode<T: DeserializeOwned>(mut json: Vec<u8>) -> Attempt<T> {
    tabyard_page::mend_surrogates(&mut json);
    serde_json::from_slice(&json).map_err(|_| unintelligible().into())
}
