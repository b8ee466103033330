//! The folder that Firefox runs on, and the preferences that are written into it for each start.

use std::fmt::Write;
use std::fs::{self, File};
use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tabyard_bidi::PREFERENCES;
use tabyard_bidi::Preference::{self, Number, Off, On, Text};
use tabyard_core::{Error, ErrorCode, Result};
use tabyard_system::{create_private_folder, private_file};

/// Marks a profile as ours, and is locked while a browser runs on it.
const MARK: &str = "tabyard.lock";

/// What leaves the gate as the only way out.
const GATED: [(&str, Preference); 19] = [
    ("network.proxy.type", Number(1)),
    ("network.proxy.socks", Text("127.0.0.1")),
    ("network.proxy.socks_version", Number(5)),
    // Firefox then looks up no name itself.
    ("network.proxy.socks5_remote_dns", On),
    ("network.proxy.no_proxies_on", Text("")),
    ("network.proxy.allow_hijacking_localhost", On),
    ("network.proxy.testing_localhost_is_secure_when_hijacked", On),
    ("network.proxy.allow_bypass", Off),
    ("network.proxy.failover_direct", Off),
    ("network.trr.mode", Number(5)),
    ("network.dns.native_https_query", Off),
    ("network.dns.disablePrefetch", On),
    ("network.dns.disablePrefetchFromHTTPS", On),
    // Such a connection belongs to no request, so nobody can say which page wants it.
    ("network.http.speculative-parallel-limit", Number(0)),
    ("network.preconnect", Off),
    // SOCKS carries no UDP.
    ("network.http.http3.enable", Off),
    ("network.webtransport.enabled", Off),
    ("media.peerconnection.ice.proxy_only", On),
    // It would announce a made-up name by multicast.
    ("media.peerconnection.ice.obfuscate_host_addresses", Off),
];

/// A profile that is ours to start a browser on, until this is dropped.
#[derive(Debug)]
pub(crate) struct Profile {
    pub(crate) folder: PathBuf,
    _lock: File,
}

impl Profile {
    /// Refuses a folder that holds anything but a profile of ours. Our preferences would ruin a person's own.
    pub(crate) fn check(folder: &Path) -> Result<()> {
        let is_new = !folder.exists() || fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
        if is_new || folder.join(MARK).is_file() {
            return Ok(());
        }
        let message = format!(
            "`firefox.profile` is {}, which is neither empty nor a profile that tabyard has made",
            folder.display()
        );
        Err(Error::invalid(message, "Name a new folder, and sign in there once with `firefox.headed` on"))
    }

    /// Takes the folder, and points all of its browser's connections at this gate.
    pub(crate) fn prepare(folder: &Path, gate: SocketAddr) -> Result<Self> {
        Self::check(folder)?;
        let unwritable = |error: io::Error| Error::disk("write Firefox's profile", &folder.to_string_lossy(), &error);
        let lock = create_private_folder(folder)
            .and_then(|()| private_file().create(true).open(folder.join(MARK)))
            .map_err(unwritable)?;
        if lock.try_lock().is_err() {
            let message = format!("The profile {} is in use by another tabyard", folder.display());
            return Err(Error::new(
                ErrorCode::Unavailable,
                message,
                "Close its sessions, or use another `firefox.profile`",
            ));
        }
        let mut script = String::new();
        let port = ("network.proxy.socks_port", Number(gate.port().into()));
        for (name, value) in PREFERENCES.iter().copied().chain(GATED).chain([port]) {
            let _ = writeln!(script, "user_pref({name:?}, {});", Value::from(value));
        }
        fs::write(folder.join("user.js"), script).map_err(unwritable)?;
        Ok(Self { folder: std::path::absolute(folder).map_err(unwritable)?, _lock: lock })
    }
}
