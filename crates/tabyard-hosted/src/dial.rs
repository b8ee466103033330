//! Connecting to a rented browser.

use std::time::Duration;

use reqwest::Method;
use serde::Deserialize;
use tabyard_core::{Error, ErrorCode, Result, Secret};
use tabyard_driver::{Connection, Jar, Traits, Transport};
use tokio::time::timeout;
use url::Url;

use crate::{Api, Rented, Reply, Terms};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// All that it takes to connect to one browser, again and again. Its address gives full control.
pub(crate) struct Dial {
    service: &'static str,
    socket: Url,
    headers: Vec<(String, Secret)>,
    traits: Traits,
}

pub(crate) fn traits(terms: &Terms, rented: Rented) -> Traits {
    let mut traits = Traits::new(Jar::Whole, rented.disk);
    (traits.may_raise_tabs, traits.bridges_dialogs, traits.notice) = (true, terms.dismisses_dialogs, rented.notice);
    traits
}

impl Dial {
    pub(crate) async fn new(api: &Api, terms: &Terms, rented: Rented) -> Result<Self> {
        let endpoint = rented.endpoint.as_ref().and_then(|endpoint| Url::parse(endpoint.expose()).ok());
        let socket = match endpoint {
            Some(url) if matches!(url.scheme(), "ws" | "wss") => url,
            Some(url) if matches!(url.scheme(), "http" | "https") => discover(&api.at(url)).await?,
            _ => return Err(failed(api.name, "it named no DevTools endpoint")),
        };
        Ok(Self { service: api.name, socket, headers: rented.headers.clone(), traits: traits(terms, rented) })
    }

    pub(crate) async fn connect(&self) -> Result<Connection> {
        let (socket, headers, service) = (self.socket.clone(), self.headers.clone(), self.service);
        let dial = async move { Transport::websocket(&socket, &headers).await.map_err(|error| failed(service, error)) };
        match timeout(CONNECT_TIMEOUT, Connection::open(dial, self.traits.clone())).await {
            Ok(Err(error)) if error.code() == ErrorCode::SessionLost => {
                Err(failed(service, "its socket closed at once"))
            }
            Ok(connection) => connection,
            Err(_) => Err(failed(service, "it gave no answer")),
        }
    }

    /// The first reply over each later connection carries this notice.
    pub(crate) fn with_notice(mut self, notice: &str) -> Self {
        self.traits.notice = Some(notice.to_owned());
        self
    }
}

async fn discover(browser: &Api) -> Result<Url> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Version {
        web_socket_debugger_url: Url,
    }
    let ask = async {
        let reply = browser.call(Method::GET, &["json", "version"]).send().await?;
        reply.success(Reply::usual_error)?.read::<Version>()
    };
    // The error would name the browser's own host, which may be all that it takes to control it.
    ask.await
        .map(|version| version.web_socket_debugger_url)
        .map_err(|_| failed(browser.name, "its /json/version named no socket"))
}

fn failed(service: &str, why: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorCode::NotConnected,
        format!("{service} started a browser that cannot be reached: {why}"),
        "Try again",
    )
}
