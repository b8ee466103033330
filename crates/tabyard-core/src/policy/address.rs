//! Which kind of host an address or name stands for.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

named! {
    /// How dangerous a destination is, least first.
    pub enum AddressClass {
        /// The open internet.
        Public = "public",
        /// This machine or its networks.
        Private = "private",
        /// A cloud's credential endpoint. Always refused.
        Metadata = "metadata",
    }
}

const METADATA_ADDRESSES: [IpAddr; 10] = [
    IpAddr::V4(Ipv4Addr::new(169, 254, 169, 254)), // AWS, Google, Azure, Oracle and most others
    IpAddr::V4(Ipv4Addr::new(169, 254, 170, 2)),   // AWS ECS
    IpAddr::V4(Ipv4Addr::new(169, 254, 170, 23)),  // AWS EKS
    IpAddr::V4(Ipv4Addr::new(168, 63, 129, 16)),   // Azure
    IpAddr::V4(Ipv4Addr::new(100, 100, 100, 200)), // Alibaba
    IpAddr::V4(Ipv4Addr::new(192, 0, 0, 192)),     // Oracle
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254)), // AWS
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x23)), // AWS EKS
    IpAddr::V6(Ipv6Addr::new(0xfd20, 0xce, 0, 0, 0, 0, 0, 0x254)), // Google
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xc1, 0, 0, 0, 0, 0xa9fe, 0xa9fe)), // Oracle
];
const METADATA_NAMES: [&str; 5] =
    ["metadata", "metadata.google.internal", "metadata.goog", "instance-data", "instance-data.ec2.internal"];
const PRIVATE_SUFFIXES: [&str; 5] = ["localhost", "local", "lan", "internal", "home.arpa"];

/// Never delegated on the internet, and common inside companies and homes.
const UNOFFICIAL_SUFFIXES: [&str; 5] = ["corp", "home", "intranet", "localdomain", "private"];

/// The IPv4 address that an IPv6 one stands for (mapped, compatible, NAT64 or 6to4), or else itself.
pub(super) fn canonical(address: IpAddr) -> IpAddr {
    let IpAddr::V6(v6) = address else { return address };
    let v4 = |high: u16, low: u16| IpAddr::V4(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)));
    match v6.segments() {
        _ if v6.is_loopback() || v6.is_unspecified() => address,
        [0, 0, 0, 0, 0, 0 | 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            v4(high, low)
        }
        _ => address,
    }
}

pub(super) fn classify_address(address: IpAddr) -> AddressClass {
    let address = canonical(address);
    let private = match address {
        IpAddr::V4(v4) => {
            // This network, carrier NAT, protocol assignments, benchmarking, multicast and reserved.
            let special = matches!(
                v4.octets(),
                [0, ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18..=19, ..] | [224..=255, ..]
            );
            special || v4.is_loopback() || v4.is_private() || v4.is_link_local()
        }
        // Everything outside 2000::/3 is loopback, link-local, unique-local, multicast or unassigned.
        IpAddr::V6(v6) => v6.segments()[0] & 0xe000 != 0x2000,
    };
    match private {
        _ if METADATA_ADDRESSES.contains(&address) => AddressClass::Metadata,
        true => AddressClass::Private,
        false => AddressClass::Public,
    }
}

/// The class of a lower-case name that needs no look-up to be judged.
pub(super) fn classify_name(name: &str) -> Option<AddressClass> {
    let name = name.trim_end_matches('.');
    let under = |suffix: &&str| name.strip_suffix(suffix).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    if METADATA_NAMES.contains(&name) {
        Some(AddressClass::Metadata)
    } else {
        PRIVATE_SUFFIXES.iter().any(under).then_some(AddressClass::Private)
    }
}

/// Whether a name that does not resolve here is likely to be some private network's.
pub(super) fn looks_internal(name: &str) -> bool {
    name.trim_end_matches('.').rsplit_once('.').is_none_or(|(_, last)| UNOFFICIAL_SUFFIXES.contains(&last))
}
