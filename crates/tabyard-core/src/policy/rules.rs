//! One machine's rules on addresses. They name no path, so they mean the same on another.

use std::net::IpAddr;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use url::Host;

use super::address::{canonical, classify_address, classify_name};
use super::resolved_host::ResolvedHost;
use super::settings::{ALLOW_HOSTS, ALLOW_RESOURCE_HOSTS, DENY_HOSTS, NETWORK, TREAT_AS_PUBLIC};
use super::{AddressClass, HostPattern, Network, Route};
use crate::{Config, Error, ErrorCode, Result};

/// Why private addresses and files are closed to a session.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ClosedReason {
    Setting,
    Hosted,
    PublicSide,
    Lent,
}

impl ClosedReason {
    pub(super) fn refuse(self, what: &str) -> Error {
        let (why, hint) = match self {
            Self::Setting => ("`network` is `public`", "Change that setting, or list its range in `treat_as_public`"),
            Self::Hosted => (
                "this browser runs elsewhere",
                r#"Set provider = "hybrid" to open it in a local browser, or network = "any" if the hosted one can reach it"#,
            ),
            Self::PublicSide => {
                ("this tab is in the public browser", "If you trust the address, navigate to it yourself")
            }
            Self::Lent => (
                "the machine that lends this browser keeps its network closed",
                r#"Its owner can set network = "any" there, or list the range in its `treat_as_public`"#,
            ),
        };
        Error::new(ErrorCode::Blocked, format!("{what}, and {why}"), hint)
    }
}

/// What is wanted of a host.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// A page or frame.
    Document,
    /// Anything that a page loads or sends, or a connection that may carry either.
    Resource,
}

/// One machine's rules on addresses.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AddressRules {
    treat_as_public: Vec<IpNet>,
    #[serde(rename = "closure")]
    pub(super) closed_reason: Option<ClosedReason>,
    /// Whether pages reach only the private hosts that the caller has gone to.
    #[serde(rename = "isWary")]
    pub(super) needs_opening: bool,
    /// `None` allows all.
    allowed: Option<Vec<HostPattern>>,
    allowed_resources: Vec<HostPattern>,
    denied: Vec<HostPattern>,
}

fn blocked(message: String, hint: &str) -> Result<()> {
    Err(Error::new(ErrorCode::Blocked, message, hint))
}

fn metadata(host: &Host) -> Result<()> {
    blocked(
        format!("{host} is a cloud metadata endpoint, which hands out credentials"),
        "No route or setting allows it",
    )
}

impl AddressRules {
    pub(super) fn from_config(config: &Config) -> Result<Self> {
        let network = config.require(&NETWORK)?;
        Ok(Self {
            treat_as_public: config.get(&TREAT_AS_PUBLIC)?.unwrap_or_default(),
            closed_reason: (network == Network::Public).then_some(ClosedReason::Setting),
            needs_opening: network == Network::Auto,
            allowed: config.get(&ALLOW_HOSTS)?,
            allowed_resources: config.get(&ALLOW_RESOURCE_HOSTS)?.unwrap_or_default(),
            denied: config.get(&DENY_HOSTS)?.unwrap_or_default(),
        })
    }

    pub(super) fn classify(&self, address: IpAddr) -> AddressClass {
        match classify_address(address) {
            AddressClass::Private if self.treat_as_public.iter().any(|range| range.contains(&canonical(address))) => {
                AddressClass::Public
            }
            class => class,
        }
    }

    /// Every class that the host may turn out to have. Empty for an ordinary name that does not resolve.
    pub(super) fn classes(&self, target: &ResolvedHost) -> Vec<AddressClass> {
        target.addresses.iter().map(|address| self.classify(*address)).chain(target.class_by_name()).collect()
    }

    /// What can be decided without a look-up.
    pub(super) fn check_name(&self, host: &Host, purpose: Purpose) -> Result<()> {
        let is_in = |patterns: &[HostPattern]| patterns.iter().any(|pattern| pattern.matches(host, &[]));
        match (&self.allowed, purpose) {
            _ if matches!(host, Host::Domain(name) if classify_name(name) == Some(AddressClass::Metadata)) => {
                metadata(host)
            }
            (Some(allowed), Purpose::Document) if !is_in(allowed) => {
                blocked(format!("{host} is not among the allowed hosts"), "Add it to the setting `allow_hosts`")
            }
            (Some(allowed), Purpose::Resource) if !is_in(allowed) && !is_in(&self.allowed_resources) => blocked(
                format!("{host} is not among the allowed hosts"),
                "Add it to the setting `allow_resource_hosts` or `allow_hosts`",
            ),
            _ => self.check_denied(host, &[]),
        }
    }

    fn check_denied(&self, host: &Host, addresses: &[IpAddr]) -> Result<()> {
        if self.denied.iter().any(|pattern| pattern.matches(host, addresses)) {
            return blocked(format!("{host} is a denied host"), "Take it out of the setting `deny_hosts`");
        }
        Ok(())
    }

    pub(super) fn check_target(&self, target: &ResolvedHost, route: Route) -> Result<()> {
        let (host, classes) = (&target.host, self.classes(target));
        let has = |class| classes.contains(&class);
        match route {
            _ if has(AddressClass::Metadata) => metadata(host),
            _ if let Some(closed_reason) = self.closed_reason.filter(|_| has(AddressClass::Private)) => {
                Err(closed_reason.refuse(&format!("{host} is a private address")))
            }
            Route::Public if has(AddressClass::Private) => blocked(
                format!("{host} is a private address, and the route is `public`"),
                "Use the route `auto` or `local`, or list its range in the setting `treat_as_public`",
            ),
            Route::Local if classes.is_empty() || has(AddressClass::Public) => blocked(
                format!("{host} is not a private address, and the route is `local`"),
                "Use the route `auto` or `public`",
            ),
            _ => self.check_denied(host, &target.addresses),
        }
    }
}
