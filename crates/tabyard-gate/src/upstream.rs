//! A company's HTTP proxy, which the gate chains to.

use std::fmt;
use std::io;
use std::net::IpAddr;

use tabyard_core::action::Bytes;
use tabyard_core::internal::HostPattern;
use tabyard_core::{Error, ErrorCode, Result, Secret};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time::timeout;
use url::{Host, Url};

use crate::first_message::{FirstMessage, read_head};
use crate::network::DIAL_TIMEOUT;

/// An HTTP proxy, and the hosts that go round it. `Debug` shows no credentials.
#[derive(Debug, Clone)]
pub struct Upstream {
    pub(crate) host: Host,
    pub(crate) port: u16,
    /// The header line that carries the credentials, or nothing.
    authorization: Secret,
    exceptions: Vec<(HostPattern, Option<u16>)>,
}

impl Upstream {
    /// Reads an address such as `http://user:password@proxy:3128`, and the entries of a `NO_PROXY`.
    /// Programs disagree on that list, so an entry that means nothing here is passed over.
    pub fn new(address: &Secret, no_proxy: &[String]) -> Result<Self> {
        let address = address.expose();
        let url = Url::parse(&if address.contains("://") { address.to_owned() } else { format!("http://{address}") });
        let url = url.ok().filter(|url| url.scheme() == "http");
        let Some((host, url)) = url.as_ref().and_then(|url| Some((url.host()?.to_owned(), url))) else {
            let hint = "Give http://host:port, with user:password@ before the host if it needs them";
            return Err(Error::invalid("The setting `proxy` (or HTTPS_PROXY) names no HTTP proxy", hint));
        };
        let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let pair = Bytes::from(percent_encoding::percent_decode_str(&pair).collect::<Vec<_>>()).to_base64();
        let authorization =
            if url.username().is_empty() { String::new() } else { format!("Proxy-Authorization: Basic {pair}\r\n") };
        Ok(Self {
            host,
            port: url.port().unwrap_or(80),
            authorization: authorization.into(),
            exceptions: no_proxy.iter().flat_map(|entry| exceptions_in(entry.trim())).collect(),
        })
    }

    /// Whether `no_proxy` leaves a connection to it.
    pub(crate) fn serves(&self, host: &Host, addresses: &[IpAddr], port: u16) -> bool {
        let excepts = |(pattern, only): &(HostPattern, Option<u16>)| {
            pattern.matches(host, addresses) && only.is_none_or(|only| only == port)
        };
        !self.exceptions.iter().any(excepts)
    }

    /// Gets the proxy to carry what the client has begun to say. Many allow tunnels only for TLS, so
    /// plain HTTP goes as one request in the form that proxies take.
    pub(crate) async fn engage(&self, first_message: &FirstMessage, proxy: &mut TcpStream, place: &str) -> Result<()> {
        let broken = |error: io::Error| self.failure(format!("broke off: {error}"), "Try again");
        if let Some(request) = self.as_forwarded(first_message, place) {
            proxy.write_all(request.as_bytes()).await.map_err(broken)?;
            return Ok(());
        }
        let connect = format!("CONNECT {place} HTTP/1.1\r\nHost: {place}\r\n{}\r\n", self.authorization.expose());
        proxy.write_all(connect.as_bytes()).await.map_err(broken)?;
        let answer = timeout(DIAL_TIMEOUT, read_head(proxy)).await.map_err(io::Error::from).flatten();
        match answer.map_err(broken)?.split(' ').nth(1).and_then(|status| status.parse().ok()) {
            Some(200..300) => proxy.write_all(first_message.bytes()).await.map_err(broken),
            Some(407) => Err(self.failure("wants other credentials", "Put user:password@ in the setting `proxy`")),
            status => Err(self.failure(
                format!("would not connect to {place}, with status {}", status.unwrap_or(0_u16)),
                "Check the address, or list its host in `no_proxy`",
            )),
        }
    }

    /// `None` for what needs a tunnel: TLS, and a WebSocket's upgrade.
    fn as_forwarded(&self, first_message: &FirstMessage, place: &str) -> Option<String> {
        let FirstMessage::Http(head) = first_message else { return None };
        let ((method, rest), headers) =
            head.split_once("\r\n").and_then(|(line, headers)| Some((line.split_once(' ')?, headers)))?;
        let is_named =
            |line: &str, name: &str| line.split_once(':').is_some_and(|(given, _)| given.eq_ignore_ascii_case(name));
        if !rest.starts_with('/') || !first_message.is_for_requests() {
            return None;
        }
        // Later requests on this connection would reach the proxy unchanged, so there must be none.
        let kept: String = headers.split_inclusive("\r\n").filter(|line| !is_named(line, "connection")).collect();
        Some(format!("{method} http://{place}{rest}\r\n{}Connection: close\r\n{kept}", self.authorization.expose()))
    }

    pub(crate) fn failure(&self, what: impl fmt::Display, hint: &str) -> Error {
        Error::new(ErrorCode::NavigationFailed, format!("The proxy at {}:{} {what}", self.host, self.port), hint)
    }
}

/// A name stands for its subdomains too, with or without a leading dot.
fn exceptions_in(entry: &str) -> Vec<(HostPattern, Option<u16>)> {
    if let Ok(address) = entry.parse::<IpAddr>() {
        return address.to_string().parse().map(|pattern| (pattern, None)).into_iter().collect();
    }
    let with_port = entry.rsplit_once(':').and_then(|(host, port)| Some((host, Some(port.parse().ok()?))));
    let (host, port) = with_port.unwrap_or((entry, None));
    let bare = host.trim_start_matches("*.").trim_start_matches('.');
    [bare.to_owned(), format!("*.{bare}")].iter().filter_map(|text| Some((text.parse().ok()?, port))).collect()
}
