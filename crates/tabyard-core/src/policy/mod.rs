//! Where a browser may go.

mod address;
mod path;
mod url;

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use ::url::{Host, Url};
use ipnet::IpNet;
use serde::{Deserialize, Serialize};

pub use self::address::AddressClass;
pub use self::path::real_path;
pub use self::url::{displayed_url, parse_url};
use crate::{Error, ErrorCode, Result};

const LOOKUP_TIMEOUT: Duration = Duration::from_secs(5);

named! {
    /// Which addresses one navigation, with all its redirects, may reach.
    pub enum Route {
        /// Public and private ones.
        Auto = "auto",
        /// Only public ones: no private address, `data:` or `file:`.
        Public = "public",
        /// Only private ones, `data:` and `file:`.
        Local = "local",
    }
}

/// The rules on addresses and files for one session.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Policy {
    project_folder: PathBuf,
    own_folders: Vec<PathBuf>,
    treat_as_public: Vec<IpNet>,
}

impl Policy {
    pub(crate) fn new(project_folder: PathBuf, own_folders: Vec<PathBuf>, treat_as_public: Vec<IpNet>) -> Self {
        Self { project_folder, own_folders, treat_as_public }
    }

    pub(crate) fn in_folder(&self, project_folder: PathBuf) -> Self {
        Self { project_folder, ..self.clone() }
    }

    /// The class of an address, however it is spelled. No setting makes a metadata address public.
    pub fn classify(&self, address: IpAddr) -> AddressClass {
        let declared_public = || self.treat_as_public.iter().any(|range| range.contains(&address::canonical(address)));
        match address::classify_address(address) {
            AddressClass::Private if declared_public() => AddressClass::Public,
            class => class,
        }
    }

    /// Whether a navigation on this route may load the URL. A name is judged by what it resolves to.
    pub async fn check_url(&self, url: &Url, route: Route) -> Result<()> {
        self.check_url_with(url, route, look_up).await
    }

    async fn check_url_with(&self, url: &Url, route: Route, look_up: impl AsyncFn(&str) -> Vec<IpAddr>) -> Result<()> {
        let blocked = |message: String, hint: &str| Err(Error::new(ErrorCode::Blocked, message, hint));
        let host = match (url.scheme(), url.host()) {
            ("http" | "https", Some(host)) => host,
            ("about", _) if url.path() == "blank" => return Ok(()),
            (scheme @ ("data" | "file"), _) if route == Route::Public => {
                return blocked(
                    format!("The route `public` refuses `{scheme}:` URLs"),
                    "Use the route `auto` or `local`",
                );
            }
            ("data", _) => return Ok(()),
            ("file", None) if let Ok(path) = url.to_file_path() => {
                return self.check_path(&path).map(drop);
            }
            (scheme, _) => {
                return blocked(
                    format!("This `{scheme}:` URL is refused"),
                    "Use an http, https or data URL, a file in the project folder, or about:blank",
                );
            }
        };
        let classes = self.classify_host(&host, look_up).await;
        match route {
            _ if classes.contains(&AddressClass::Metadata) => blocked(
                format!("{host} is a cloud metadata endpoint, which hands out credentials"),
                "No route or setting allows it",
            ),
            Route::Public if classes.contains(&AddressClass::Private) => blocked(
                format!("{host} is a private address, and the route is `public`"),
                "Use the route `auto` or `local`, or list its range in the setting `treat_as_public`",
            ),
            Route::Local if classes.is_empty() || classes.contains(&AddressClass::Public) => blocked(
                format!("{host} is not a private address, and the route is `local`"),
                "Use the route `auto` or `public`",
            ),
            _ => Ok(()),
        }
    }

    /// Every class that the host may turn out to have. Empty for a name that does not resolve.
    async fn classify_host(&self, host: &Host<&str>, look_up: impl AsyncFn(&str) -> Vec<IpAddr>) -> Vec<AddressClass> {
        match *host {
            Host::Ipv4(address) => vec![self.classify(address.into())],
            Host::Ipv6(address) => vec![self.classify(address.into())],
            Host::Domain(name) => {
                let by_name = address::classify_name(name);
                // Browsers answer for `localhost` and its subdomains themselves.
                let is_loopback = name.trim_end_matches('.').rsplit('.').next() == Some("localhost");
                let settled = is_loopback || by_name == Some(AddressClass::Metadata);
                let addresses = if settled { Vec::new() } else { look_up(name).await };
                addresses.into_iter().map(|address| self.classify(address)).chain(by_name).collect()
            }
        }
    }
}

async fn look_up(name: &str) -> Vec<IpAddr> {
    match tokio::time::timeout(LOOKUP_TIMEOUT, tokio::net::lookup_host((name, 0))).await {
        Ok(Ok(found)) => found.map(|socket| socket.ip()).collect(),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Named;

    /// The routes on which the URL may be loaded. Names resolve from a table; nothing is dialled.
    async fn open_routes(url: &str) -> String {
        let ranges = ["198.18.0.0/15", "169.254.169.0/24"].map(|range| range.parse().unwrap());
        let policy = Policy::new("/project".into(), vec![], ranges.into());
        let table = async |name: &str| {
            let addresses: &[&str] = match name {
                "shop.test" => &["93.184.216.34"],
                "intranet.test" => &["10.0.0.7"],
                "both.test" => &["93.184.216.34", "10.0.0.7"],
                "alias.test" | "alias.internal" => &["169.254.169.254"],
                _ => &[],
            };
            addresses.iter().map(|address| address.parse().unwrap()).collect()
        };
        let mut open = Vec::new();
        for &route in Route::ALL {
            match policy.check_url_with(&url.parse().unwrap(), route, table).await {
                Ok(()) => open.push(route.name()),
                Err(error) => assert_eq!(error.code(), ErrorCode::Blocked),
            }
        }
        open.join(" ")
    }

    async fn check(routes: &str, urls: &[&str]) {
        for url in urls {
            assert_eq!(open_routes(url).await, routes, "{url}");
        }
    }

    #[tokio::test]
    async fn metadata_is_refused_on_every_route_in_every_spelling() {
        let hosts = [
            "169.254.169.254",
            "2852039166",
            "0xa9fea9fe",
            "0251.0376.0251.0376",
            "169.254.43518",
            "169.254.169.254.",
            "shop.test@169.254.169.254",
            "[::ffff:169.254.169.254]",
            "[64:ff9b::a9fe:a9fe]",
            "[2002:a9fe:a9fe::]",
            "[fd00:ec2::254]",
            "169.254.170.2",
            "100.100.100.200",
            "METADATA.google.internal.",
            "alias.test",
            "alias.internal",
        ];
        for host in hosts {
            check("", &[&format!("http://{host}/")]).await;
        }
    }

    #[tokio::test]
    async fn routes_separate_public_from_private() {
        check("auto public", &["https://shop.test", "http://8.8.8.8", "http://[2606:4700::1]", "http://nx.test"]).await;
        check("auto local", &["http://localhost:3000", "http://a.localhost.", "http://127.1", "http://[::1]"]).await;
        check("auto local", &["http://0.0.0.0", "http://192.168.1.1", "http://100.64.0.1", "http://[fe80::1]"]).await;
        check("auto local", &["http://[fc00::1]", "http://printer.lan", "http://intranet.test"]).await;
        check("auto", &["http://both.test"]).await;
    }

    #[tokio::test]
    async fn declared_ranges_count_as_public() {
        check("auto public", &["http://198.18.0.5", "http://[::ffff:198.18.0.5]"]).await;
    }

    #[tokio::test]
    async fn schemes_are_allow_listed() {
        check("auto public local", &["about:blank"]).await;
        check("auto local", &["data:text/html,hi", "file:///project/a.html"]).await;
        check("", &["file:///etc/passwd", "file:///project/../etc/passwd", "file://server/project/a"]).await;
        check("", &["chrome://settings", "about:version", "view-source:http://shop.test", "javascript:1"]).await;
    }
}
