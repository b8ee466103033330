//! A DevTools endpoint: reading its address, finding its socket and dialling that.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use reqwest::header::{HeaderName, HeaderValue};
use tabyard_core::action::Bytes;
use tabyard_core::{Error, ErrorCode, Result, Secret};
use tabyard_driver::Transport;
use url::Url;

use crate::active_port::{ActivePort, BROWSER_PATH};
use crate::version::{Version, VersionReply};

/// Where a browser is to be found.
#[derive(Debug, Clone)]
pub(crate) enum Endpoint {
    Address(Address),
    /// A data folder, in which the browser names a new socket at each start.
    Folder(PathBuf),
}

impl Endpoint {
    pub(crate) fn new(address: &Secret, headers: BTreeMap<String, Secret>) -> Result<Self> {
        match Path::new(address.expose()) {
            folder if folder.is_absolute() => Ok(Self::Folder(folder.to_owned())),
            _ => Address::new(address, headers).map(Self::Address),
        }
    }

    pub(crate) async fn check_reachable(&self) -> Result<()> {
        self.address()?.check_reachable().await.map_err(|error| self.reword(error))
    }

    pub(crate) async fn dial(self) -> Result<Transport> {
        self.address()?.dial().await.map_err(|error| self.reword(error))
    }

    fn address(&self) -> Result<Address> {
        match self {
            Self::Address(address) => Ok(address.clone()),
            Self::Folder(folder) => {
                let active = ActivePort::read(folder).map_err(|why| self.unreachable(why))?;
                Address::new(&active.socket().into(), BTreeMap::new())
            }
        }
    }

    pub(crate) fn unreachable(&self, why: impl fmt::Display) -> Error {
        self.reword(unreachable(self, why))
    }

    /// A folder's browser is a person's own, who starts it without switches.
    fn reword(&self, error: Error) -> Error {
        const HINT: &str = "Have that browser running with remote debugging on, and click Allow if it asks. \
            `tabyard connect` picks or launches one, and `tabyard disconnect` goes back";
        if matches!(self, Self::Folder(_)) { Error::new(error.code(), error.message(), HINT) } else { error }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Address(address) => address.fmt(f),
            Self::Folder(_) => f.write_str("the data folder in `cdp.endpoint`"),
        }
    }
}

/// It may hold a token anywhere, so it shows only scheme, host and port.
#[derive(Clone)]
pub(crate) struct Address {
    url: Url,
    headers: Vec<(String, Secret)>,
}

impl Address {
    fn new(address: &Secret, headers: BTreeMap<String, Secret>) -> Result<Self> {
        let address = match address.expose() {
            port if port.parse::<u16>().is_ok() => format!("http://127.0.0.1:{port}"),
            digits if digits.bytes().all(|byte| byte.is_ascii_digit()) => String::new(),
            whole if whole.contains("://") => whole.to_owned(),
            host_and_port => format!("http://{host_and_port}"),
        };
        let mut url = Url::parse(&address)
            .ok()
            .filter(|url| matches!(url.scheme(), "ws" | "wss" | "http" | "https"))
            .ok_or_else(|| {
            Error::invalid(
                "`cdp.endpoint` is not an endpoint",
                "Give a port such as 9222, or a ws://, wss://, http:// or https:// address, or a data folder's absolute path",
            )
        })?;
        let is_valid = |name: &str, value: &Secret| {
            HeaderName::try_from(name).is_ok() && HeaderValue::try_from(value.expose()).is_ok()
        };
        if let Some((name, _)) = headers.iter().find(|(name, value)| !is_valid(name, value)) {
            return Err(Error::invalid(
                format!("{name:?} in `cdp.headers` is not a valid header"),
                "Remove line breaks and other control characters",
            ));
        }
        let mut headers: Vec<_> = headers.into_iter().collect();
        // A WebSocket handshake has no other place for the address's user and password.
        if !url.username().is_empty() {
            let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
            let pair = Bytes::from(percent_encoding::percent_decode_str(&pair).collect::<Vec<_>>());
            headers.push(("Authorization".to_owned(), format!("Basic {}", pair.to_base64()).into()));
            let _ = (url.set_username(""), url.set_password(None));
        }
        Ok(Self { url, headers })
    }

    /// Only opens a TCP connection: at some endpoints, any request starts a browser that is billed.
    async fn check_reachable(&self) -> Result<()> {
        let place = format!(
            "{}:{}",
            self.url.host_str().unwrap_or_default(),
            self.url.port_or_known_default().unwrap_or_default()
        );
        tokio::net::TcpStream::connect(place).await.map(drop).map_err(|error| self.unreachable(error))
    }

    async fn dial(self) -> Result<Transport> {
        let socket = if self.url.scheme().starts_with("ws") { self.url.clone() } else { self.discover().await? };
        Transport::websocket(&socket, &self.headers).await.map_err(|error| self.unreachable(error))
    }

    /// Asks the browser where its socket is. Like the socket, this goes through no proxy.
    async fn discover(&self) -> Result<Url> {
        let mut address = self.url.clone();
        address.set_path(&format!(
            "{}/json/version",
            self.url.path().trim_end_matches('/').trim_end_matches("/json/version")
        ));
        let ask = async {
            // A redirect could take the headers to another host.
            let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build()?;
            let request = self
                .headers
                .iter()
                .fold(client.get(address), |request, (name, value)| request.header(name, value.expose()));
            VersionReply::read(request.send().await?).await
        };
        match ask.await {
            Ok(VersionReply::Open(Version { socket, .. })) => Ok(self.socket_at(&socket)),
            Ok(VersionReply::AsksFirst) => {
                let mut unnamed = self.url.clone();
                unnamed.set_path(BROWSER_PATH);
                Ok(self.socket_at(&unnamed))
            }
            Ok(VersionReply::Refused(status)) if status.is_server_error() && self.url.domain().is_some() => Err(self.unreachable(format!(
                "/json/version answered {status}, as Chromium does unless it is called by IP address or as localhost"
            ))),
            Ok(VersionReply::Refused(status)) => Err(self.unreachable(format!("/json/version answered {status}"))),
            Ok(VersionReply::Foreign) => Err(self.unreachable("/json/version names no DevTools socket")),
            Err(error) => {
                let error = error.without_url();
                let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
                Err(self.unreachable(causes.last().map(ToString::to_string).unwrap_or_default()))
            }
        }
    }

    /// A browser in a container or behind a tunnel advertises an address that works only inside, so
    /// just its path is used. That also keeps the headers from going anywhere else.
    fn socket_at(&self, advertised: &Url) -> Url {
        let mut socket = self.url.clone();
        let _ = socket.set_scheme(if self.url.scheme() == "https" { "wss" } else { "ws" });
        socket.set_path(advertised.path());
        socket.set_query(advertised.query());
        for (name, value) in
            self.url.query_pairs().filter(|(name, _)| advertised.query_pairs().all(|(known, _)| known != *name))
        {
            socket.query_pairs_mut().append_pair(&name, &value);
        }
        socket
    }

    fn unreachable(&self, why: impl fmt::Display) -> Error {
        unreachable(self, why)
    }
}

fn unreachable(place: impl fmt::Display, why: impl fmt::Display) -> Error {
    Error::new(
        ErrorCode::NotConnected,
        format!("No browser could be reached at {place}: {why}"),
        "Start one with --remote-debugging-port and a --user-data-dir of its own, or correct `cdp.endpoint` and `cdp.headers`",
    )
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url.origin().ascii_serialization())
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn endpoint(address: &str) -> Result<Address> {
        Address::new(&address.into(), BTreeMap::new())
    }

    #[test]
    fn every_form_is_read_and_shown_without_its_secrets() {
        for (address, shown) in [
            ("9222", "http://127.0.0.1:9222"),
            ("localhost:9222", "http://localhost:9222"),
            ("wss://user:canary@browser.test/canary?token=canary", "wss://browser.test"),
        ] {
            assert_eq!(format!("{:?}", endpoint(address).unwrap()), shown);
        }
        for wrong in ["99999", "ftp://canary", "ws://"] {
            assert!(!endpoint(wrong).unwrap_err().to_string().contains("canary"));
        }
    }

    #[test]
    fn the_advertised_socket_is_moved_to_our_address_with_its_token() {
        let advertised = "ws://0.0.0.0:9222/devtools/browser/1?id=2".parse().unwrap();
        let socket = endpoint("https://browser.test:8443/?token=t").unwrap().socket_at(&advertised);
        assert_eq!(socket.as_str(), "wss://browser.test:8443/devtools/browser/1?id=2&token=t");
    }

    #[test]
    fn credentials_in_the_address_become_a_header() {
        assert_eq!(
            endpoint("ws://a:b%40c@host").unwrap().headers,
            [("Authorization".to_owned(), "Basic YTpiQGM=".into())]
        );
    }
}
