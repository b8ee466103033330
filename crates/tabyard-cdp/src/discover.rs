//! Finding the browsers on this machine that can be attached to.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use futures_util::future::join_all;

use crate::active_port::ActivePort;
use crate::version::VersionReply;

const ANSWER_TIMEOUT: Duration = Duration::from_secs(3);

/// The places to look in. It opens no WebSocket, so no browser asks its person anything.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Search {
    folders: Vec<PathBuf>,
    ports: Vec<u16>,
}

/// A browser that takes connections.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// The value for `cdp.endpoint` that still leads to it after it has restarted.
    pub endpoint: String,
    /// Its port on loopback.
    pub port: u16,
    /// Its data folder, if it was found through one.
    pub folder: Option<PathBuf>,
    /// Its name and version. `None` for one that asks "Allow remote debugging?" before it tells anything.
    pub product: Option<String>,
    /// When it opened the port, if it was found through its folder.
    pub since: Option<SystemTime>,
}

impl Search {
    /// Also looks in these data folders.
    pub fn folders(mut self, folders: impl IntoIterator<Item = PathBuf>) -> Self {
        self.folders.extend(folders);
        self
    }

    /// Also tries these ports on loopback.
    pub fn ports(mut self, ports: impl IntoIterator<Item = u16>) -> Self {
        self.ports.extend(ports);
        self
    }

    /// Each browser once, the most recently started first.
    pub async fn run(&self) -> Vec<Found> {
        let (in_folders, on_ports) = tokio::join!(
            join_all(self.folders.iter().map(|folder| in_folder(folder))),
            join_all(self.ports.iter().map(|port| on_port(*port, None)))
        );
        let (mut found, mut ports): (Vec<_>, _) =
            (in_folders.into_iter().chain(on_ports).flatten().collect(), HashSet::new());
        found.sort_by_key(|browser| Reverse(browser.since));
        found.retain(|browser| ports.insert(browser.port));
        found
    }
}

async fn in_folder(folder: &Path) -> Option<Found> {
    let folder = std::path::absolute(folder).ok()?;
    let ActivePort { port, path, written } = ActivePort::read(&folder).ok()?;
    let found = on_port(port, Some(&path)).await?;
    Some(Found { endpoint: folder.to_str()?.to_owned(), folder: Some(folder), since: written, ..found })
}

/// A browser with another socket than the one that is expected has taken the port since.
async fn on_port(port: u16, socket_path: Option<&str>) -> Option<Found> {
    let endpoint = format!("http://127.0.0.1:{port}");
    let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    // Plain HTTP needs no certificates, which are slow to load.
    let client = client.tls_certs_only([]).timeout(ANSWER_TIMEOUT).build().ok()?;
    let response = client.get(format!("{endpoint}/json/version")).send().await.ok()?;
    let product = match VersionReply::read(response).await.ok()? {
        VersionReply::Open(version) if socket_path.is_none_or(|path| path == version.socket.path()) => {
            Some(version.product)
        }
        VersionReply::AsksFirst => None,
        _ => return None,
    };
    Some(Found { endpoint, port, folder: None, product, since: None })
}
