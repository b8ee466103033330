//! The private places that a session's caller has gone to, and so opened to its pages.

use std::collections::HashSet;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use url::Host;

use super::AddressClass;
use super::address::canonical;
use super::place::Place;
use super::rules::AddressRules;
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

/// A place's addresses under some rules.
struct Sorted {
    private: Vec<IpAddr>,
    has_public: bool,
}

impl Sorted {
    fn of(place: &Place, rules: &AddressRules) -> Self {
        let (public, private): (Vec<_>, Vec<_>) = place
            .addresses
            .iter()
            .copied()
            .map(canonical)
            .partition(|address| rules.classify(*address) == AddressClass::Public);
        Self { private, has_public: !public.is_empty() }
    }

    /// Anyone's name can list a private address beside its own, so going there shows no wish to reach that.
    fn is_mixed(&self) -> bool {
        self.has_public && !self.private.is_empty()
    }
}

impl AddressRules {
    pub(super) fn is_mixed(&self, place: &Place) -> bool {
        Sorted::of(place, self).is_mixed()
    }
}

/// Dialling the unspecified address reaches this machine.
fn is_loopback(address: &IpAddr) -> bool {
    address.is_loopback() || address.is_unspecified()
}

impl Openings {
    fn lock(&self) -> MutexGuard<'_, Opened> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn folders(&self) -> HashSet<PathBuf> {
        self.lock().folders.clone()
    }

    pub(super) fn open_folders(&self, folders: impl IntoIterator<Item = PathBuf>) {
        self.lock().folders.extend(folders);
    }

    pub(super) fn has_places(&self) -> bool {
        let opened = self.lock();
        opened.loopback || !opened.addresses.is_empty() || !opened.names.is_empty()
    }

    pub(super) fn note_name(&self, name: &str, is_private: bool) {
        let opened = &mut *self.lock();
        let names = if is_private { &mut opened.names } else { &mut opened.public_names };
        if names.len() < MOST_NOTED {
            names.insert(name.to_owned());
        }
    }

    pub(super) fn has_only_private_pages(&self, name: &str) -> bool {
        let Opened { names, public_names, .. } = &*self.lock();
        names.contains(name) && !public_names.contains(name) && public_names.len() < MOST_NOTED
    }

    pub(super) fn note_server(&self, server: (Host, u16)) {
        let servers = &mut self.lock().servers;
        if servers.len() < MOST_NOTED {
            servers.insert(server);
        }
    }

    pub(super) fn has_server(&self, server: &(Host, u16)) -> bool {
        self.lock().servers.contains(server)
    }

    pub(super) fn open(&self, place: &Place, rules: &AddressRules) {
        let (sorted, mut opened) = (Sorted::of(place, rules), self.lock());
        if sorted.is_mixed() {
            return;
        }
        opened.loopback |= place.is_localhost() || sorted.private.iter().any(is_loopback);
        opened.addresses.extend(sorted.private.iter().filter(|address| !is_loopback(address)));
        match place.name() {
            Some(name) if place.class_by_name().is_some() || !sorted.private.is_empty() => {
                opened.names.insert(name.to_owned())
            }
            name => name.is_some_and(|name| opened.names.remove(name)),
        };
    }

    pub(super) fn check(&self, place: &Place, rules: &AddressRules) -> Result<()> {
        let (host, sorted, opened) = (&place.host, Sorted::of(place, rules), self.lock());
        let blocked = |message, hint| Err(Error::new(ErrorCode::Blocked, message, hint));
        let is_named = place.name().is_some_and(|name| opened.names.contains(name));
        let is_open =
            |address: &IpAddr| if is_loopback(address) { opened.loopback } else { opened.addresses.contains(address) };
        let name_passes = match place.class_by_name() {
            Some(_) if place.is_localhost() => opened.loopback,
            Some(_) => is_named || !sorted.private.is_empty(),
            // Otherwise a stranger's page could be served under a name that has just opened private places.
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
        let ours = self.lock().clone();
        ours == *other.lock()
    }
}
