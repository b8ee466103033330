//! A host with the addresses that one look-up gave it.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use url::Host;

use super::AddressClass;
use super::address::{classify_name, looks_internal};
use super::hosts::literal;

const LOOKUP_TIMEOUT: Duration = Duration::from_secs(5);

/// A host with the addresses that one look-up gave it.
#[derive(Debug)]
pub struct ResolvedHost {
    pub(super) host: Host,
    /// Empty for a name that does not resolve, and for `localhost`, whose name settles it.
    pub(super) addresses: Vec<IpAddr>,
}

impl ResolvedHost {
    /// A host that has resolved to these addresses.
    pub fn new(host: Host, resolved: &[IpAddr]) -> Self {
        let addresses = match &host {
            Host::Domain(name) if is_localhost(name) => Vec::new(),
            Host::Domain(_) => resolved.to_vec(),
            address => literal(address).into_iter().collect(),
        };
        Self { host, addresses }
    }

    pub(super) async fn find(host: Host, look_up: impl AsyncFn(&str) -> Vec<IpAddr>) -> Self {
        let resolved = match &host {
            Host::Domain(name) if classify_name(name) != Some(AddressClass::Metadata) => look_up(name).await,
            _ => Vec::new(),
        };
        Self::new(host, &resolved)
    }

    /// Its host.
    pub fn host(&self) -> &Host {
        &self.host
    }

    pub(super) fn name(&self) -> Option<&str> {
        if let Host::Domain(name) = &self.host { Some(name.trim_end_matches('.')) } else { None }
    }

    pub(super) fn is_localhost(&self) -> bool {
        self.name().is_some_and(is_localhost)
    }

    /// What its name says of it, apart from its addresses.
    pub(super) fn class_by_name(&self) -> Option<AddressClass> {
        let name = self.name()?;
        classify_name(name).or((self.addresses.is_empty() && looks_internal(name)).then_some(AddressClass::Private))
    }
}

fn is_localhost(name: &str) -> bool {
    name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
}

/// A name's addresses, or none. As in a browser, `localhost` and its subdomains are loopback without asking.
pub async fn look_up(name: &str) -> Vec<IpAddr> {
    if is_localhost(name) {
        return vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
    }
    match tokio::time::timeout(LOOKUP_TIMEOUT, tokio::net::lookup_host((name, 0))).await {
        Ok(Ok(found)) => found.map(|socket| socket.ip()).collect(),
        _ => Vec::new(),
    }
}
