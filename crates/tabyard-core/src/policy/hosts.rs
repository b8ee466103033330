//! Patterns for hosts, as settings list them.

use std::net::IpAddr;
use std::str::FromStr;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Host;

use super::address::canonical;
use crate::config::SettingValue;
use crate::{Error, Result};

/// A name, its subdomains (`*.example.com`), an address, a range (`10.0.0.0/8`) or everything (`*`).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostPattern(Kind);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Any,
    Name(String),
    /// With its leading dot.
    Suffix(String),
    Range(IpNet),
}

impl HostPattern {
    /// Whether it covers the host, or one of these addresses that the host has.
    pub fn matches(&self, host: &Host, addresses: &[IpAddr]) -> bool {
        match (&self.0, host) {
            (Kind::Any, _) => true,
            (Kind::Name(wanted), Host::Domain(name)) => name.trim_end_matches('.') == wanted,
            (Kind::Suffix(suffix), Host::Domain(name)) => name.trim_end_matches('.').ends_with(suffix),
            (Kind::Range(range), _) => {
                addresses.iter().copied().chain(literal(host)).any(|address| range.contains(&canonical(address)))
            }
            _ => false,
        }
    }
}

/// The address that a host spells out, if it is no name.
pub(super) fn literal(host: &Host) -> Option<IpAddr> {
    match *host {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
        Host::Domain(_) => None,
    }
}

impl FromStr for HostPattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let single = |address| Kind::Range(canonical(address).into());
        let below = text.strip_prefix("*.");
        let kind = match (text.parse(), text.parse(), Host::parse(below.unwrap_or(text))) {
            _ if text == "*" => Some(Kind::Any),
            (Ok(range), ..) => Some(Kind::Range(range)),
            (_, Ok(address), _) => Some(single(address)),
            (.., Ok(Host::Domain(name))) if !name.contains('*') && !name.starts_with('.') => {
                let name = name.trim_end_matches('.');
                Some(if below.is_some() { Kind::Suffix(format!(".{name}")) } else { Kind::Name(name.to_owned()) })
            }
            (.., host) => host.ok().as_ref().and_then(literal).filter(|_| below.is_none()).map(single),
        };
        kind.map(Self).ok_or_else(|| {
            Error::invalid(format!("`{text}` is no pattern for hosts"), format!("Give {}", Self::expected()))
        })
    }
}

impl SettingValue for HostPattern {
    fn expected() -> String {
        "hosts such as example.com, *.example.com or 10.0.0.0/8, without scheme or port".to_owned()
    }

    fn parse(raw: &Value) -> Option<Self> {
        raw.as_str()?.trim().parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_covers_its_hosts_in_any_spelling_and_no_others() {
        for (pattern, covered, other) in [
            ("Shop.test.", "SHOP.test.", "www.shop.test"),
            ("*.shop.test", "a.b.shop.test", "shop.test"),
            ("*.shop.test", "www.shop.test.", "evilshop.test"),
            ("bücher.test", "xn--bcher-kva.test", "bucher.test"),
            ("10.0.0.0/8", "[::ffff:10.1.2.3]", "11.0.0.1"),
            ("0x7f.1", "2130706433", "localhost"),
            ("::1", "[0:0::1]", "[::2]"),
        ] {
            let matches = |host| pattern.parse::<HostPattern>().unwrap().matches(&Host::parse(host).unwrap(), &[]);
            assert!(matches(covered) && !matches(other), "{pattern}");
        }
        for wrong in ["https://shop.test", "shop.test:443", "shop.test/a", "*shop.test", ".shop.test", "*.10.0.0.1", ""]
        {
            assert!(wrong.parse::<HostPattern>().is_err(), "{wrong}");
        }
    }
}
