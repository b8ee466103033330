//! Any text as a URL, held against the standard library's view of its host. Nothing is resolved or dialled.

#![no_main]

use std::net::{IpAddr, Ipv4Addr};
use std::sync::LazyLock;

use tabyard_core::internal::HostPattern;
use tabyard_core::policy::{displayed_url, parse_url};
use tabyard_core::{Config, Policy};
use url::{Host, Url};

static CLOSED: LazyLock<Policy> = LazyLock::new(|| policy("public"));
static OPEN: LazyLock<Policy> = LazyLock::new(|| policy("any"));
const PUBLIC: IpAddr = IpAddr::V4(Ipv4Addr::new(203, 0, 113, 1));
const METADATA: Ipv4Addr = Ipv4Addr::new(169, 254, 169, 254);

fn policy(network: &str) -> Policy {
    Policy::from_config(&Config::new().set("network", network)).expect("the setting is valid")
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (_, pattern) = (displayed_url(text), text.parse::<HostPattern>());
    let Some(url) = parse_url(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")) else { return };
    let host = url.host().expect("a web address has a host").to_owned();
    let _ = pattern.map(|pattern| pattern.matches(&host, &[PUBLIC]));

    // The browser is given the URL as text, and the gate its host as text.
    assert_eq!(Url::parse(url.as_str()).expect("it parses again").host(), url.host());
    assert_eq!(Host::parse(&host.to_string()).as_ref(), Ok(&host));

    let passes = |policy: &Policy, resolved: &[IpAddr]| policy.check_connection(&host, resolved).is_ok();
    let (is_private, is_metadata) = match &host {
        Host::Ipv4(address) => judge(IpAddr::V4(*address)),
        Host::Ipv6(address) => judge(address.to_canonical()),
        Host::Domain(name) => {
            let name = name.trim_end_matches('.');
            let is_localhost = name == "localhost" || name.ends_with(".localhost");
            assert!(!passes(&CLOSED, &[PUBLIC, Ipv4Addr::LOCALHOST.into()]));
            assert!(is_localhost || !passes(&OPEN, &[PUBLIC, METADATA.into()]));
            (is_localhost || name.ends_with(".internal"), name == "metadata.google.internal")
        }
    };
    assert!(!is_private || !passes(&CLOSED, &[PUBLIC]));
    assert!(!is_metadata || !passes(&OPEN, &[PUBLIC]));
});

/// Whether it is certainly private, and whether it is the usual metadata address.
fn judge(address: IpAddr) -> (bool, bool) {
    let is_private = match address {
        IpAddr::V4(v4) => v4.is_private() || v4.is_link_local() || v4.is_broadcast(),
        IpAddr::V6(v6) => v6.is_unique_local() || v6.is_unicast_link_local(),
    };
    (is_private || address.is_loopback() || address.is_unspecified(), address == METADATA)
}
