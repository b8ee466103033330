//! The private hosts that a session's caller has gone to, and so opened to its pages.

use std::collections::HashSet;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use url::Host;

use super::AddressClass;
use super::address::canonical;
use super::resolved_host::ResolvedHost;
use super::rules::AddressRules;
use crate::internal::lock;
use crate::{Error, ErrorCode, Result};

/// Pages choose these names and servers, so there must be a limit. Past it, none is trusted anew.
const MOST_NOTED: usize = 10_000;

/// Clones share what is open.
#[derive(Debug, Clone, Default)]
pub(super) struct Openings(Arc<Mutex<Opened>>);

#[derive(Debug, Default, Clone, PartialEq)]
struct Opened {
    loopback: bool,
    addresses: HashSet<IpAddr>,
    names: HashSet<String>,
    /// The names that have served a page from a public address.
    public_names: HashSet<String>,
    /// Where a public page may send its tab.
    servers: HashSet<(Host, u16)>,
    folders: HashSet<PathBuf>,
}

/// A host's addresses under some rules.
struct AddressesByClass {
    private: Vec<IpAddr>,
    has_public: bool,
}

impl AddressesByClass {
    fn of(target: &ResolvedHost, rules: &AddressRules) -> Self {
        let (public, private): (Vec<_>, Vec<_>) = target
            .addresses
            .iter()
            .copied()
            .map(canonical)
            .partition(|address| rules.classify(*address) == AddressClass::Public);
        Self { private, has_public: !public.is_empty() }
    }

    /// Anyone can list a private address beside a public one, so navigating to such a name opens nothing.
    fn is_mixed(&self) -> bool {
        self.has_public && !self.private.is_empty()
    }
}

impl AddressRules {
    pub(super) fn is_mixed(&self, target: &ResolvedHost) -> bool {
        AddressesByClass::of(target, self).is_mixed()
    }
}

/// Dialling the unspecified address reaches this machine.
fn is_loopback(address: &IpAddr) -> bool {
    address.is_loopback() || address.is_unspecified()
}

impl Openings {
    pub(super) fn folders(&self) -> HashSet<PathBuf> {
        lock(&self.0).folders.clone()
    }

    pub(super) fn open_folders(&self, folders: impl IntoIterator<Item = PathBuf>) {
        lock(&self.0).folders.extend(folders);
    }

    pub(super) fn has_hosts(&self) -> bool {
        let opened = lock(&self.0);
        opened.loopback || !opened.addresses.is_empty() || !opened.names.is_empty()
    }

    pub(super) fn note_name(&self, name: &str, is_private: bool) {
        let opened = &mut *lock(&self.0);
        let names = if is_private { &mut opened.names } else { &mut opened.public_names };
        if names.len() < MOST_NOTED {
            names.insert(name.to_owned());
        }
    }

    pub(super) fn has_only_private_pages(&self, name: &str) -> bool {
        let Opened { names, public_names, .. } = &*lock(&self.0);
        names.contains(name) && !public_names.contains(name) && public_names.len() < MOST_NOTED
    }

    pub(super) fn note_server(&self, server: (Host, u16)) {
        let servers = &mut lock(&self.0).servers;
        if servers.len() < MOST_NOTED {
            servers.insert(server);
        }
    }

    pub(super) fn has_server(&self, server: &(Host, u16)) -> bool {
        lock(&self.0).servers.contains(server)
    }

    pub(super) fn open(&self, target: &ResolvedHost, rules: &AddressRules) {
        let (sorted, mut opened) = (AddressesByClass::of(target, rules), lock(&self.0));
        if sorted.is_mixed() {
            return;
        }
        opened.loopback |= target.is_localhost() || sorted.private.iter().any(is_loopback);
        opened.addresses.extend(sorted.private.iter().filter(|address| !is_loopback(address)));
        match target.name() {
            Some(name) if target.class_by_name().is_some() || !sorted.private.is_empty() => {
                opened.names.insert(name.to_owned())
            }
            name => name.is_some_and(|name| opened.names.remove(name)),
        };
    }

    pub(super) fn check(&self, target: &ResolvedHost, rules: &AddressRules) -> Result<()> {
        let (host, sorted, opened) = (&target.host, AddressesByClass::of(target, rules), lock(&self.0));
        let blocked = |message, hint| Err(Error::new(ErrorCode::Blocked, message, hint));
        let is_named = target.name().is_some_and(|name| opened.names.contains(name));
        let is_open =
            |address: &IpAddr| if is_loopback(address) { opened.loopback } else { opened.addresses.contains(address) };
        let name_passes = match target.class_by_name() {
            Some(_) if target.is_localhost() => opened.loopback,
            Some(_) => is_named || !sorted.private.is_empty(),
            // Otherwise a stranger's page could be served under a name that has just opened private hosts.
            None if is_named && sorted.has_public => {
                return blocked(
                    format!("{host} was a private address, and now resolves to a public one"),
                    "Navigate to it again if you trust it",
                );
            }
            None => true,
        };
        if name_passes && sorted.private.iter().all(is_open) {
            Ok(())
        } else if sorted.is_mixed() {
            blocked(
                format!("{host} is a name with both public and private addresses"),
                r#"Navigate to its private address first, or set network = "any""#,
            )
        } else {
            blocked(
                format!("{host} is a private address that this session has not opened"),
                r#"If you trust it, navigate to it yourself, or set network = "any""#,
            )
        }
    }
}

impl PartialEq for Openings {
    fn eq(&self, other: &Self) -> bool {
        // They may share one lock.
        let ours = lock(&self.0).clone();
        ours == *lock(&other.0)
    }
}
