//! The settings on addresses.

use ipnet::IpNet;

use super::{HostPattern, Network};
use crate::config::Setting;

pub(crate) static NETWORK: Setting<Network> = Setting::new(
    "network",
    "Whether private addresses open. `any`: they do. `public`: they do not, nor does `file:`. `auto`: those that the caller has navigated to, and none on a hosted backend.",
)
.env(&["TABYARD_NETWORK"])
.default_value("auto");

pub(crate) static TREAT_AS_PUBLIC: Setting<Vec<IpNet>> = Setting::new(
    "treat_as_public",
    "Private ranges that count as public, such as a VPN's fake addresses. Metadata endpoints stay refused.",
)
.env(&["TABYARD_TREAT_AS_PUBLIC"]);

pub(crate) static ALLOW_HOSTS: Setting<Vec<HostPattern>> =
    Setting::new("allow_hosts", "If set, the only hosts that sessions reach. It opens no private address.")
        .env(&["TABYARD_ALLOW_HOSTS"]);

pub(crate) static ALLOW_RESOURCE_HOSTS: Setting<Vec<HostPattern>> = Setting::new(
    "allow_resource_hosts",
    "Beside `allow_hosts`, further hosts that pages may load from and send to, but not show as a page or frame.",
)
.env(&["TABYARD_ALLOW_RESOURCE_HOSTS"]);

pub(crate) static DENY_HOSTS: Setting<Vec<HostPattern>> =
    Setting::new("deny_hosts", "Hosts that sessions never reach. A range also covers the names that resolve into it.")
        .env(&["TABYARD_DENY_HOSTS"]);

pub(crate) static TRUST_HOSTS: Setting<Vec<HostPattern>> = Setting::new(
    "trust_hosts",
    "Hosts whose certificate is accepted whatever is wrong with it, as on loopback. Anyone on the way can then pass for them.",
)
.env(&["TABYARD_TRUST_HOSTS"]);
