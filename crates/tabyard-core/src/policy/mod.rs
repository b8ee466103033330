//! Where a browser may go.

mod address;
mod path;
mod url;

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use ::url::{Host, Url};
use ipnet::IpNet;
use serde::{Deserialize, Serialize};

pub use self::address::AddressClass;
pub use self::path::real_path;
pub use self::url::{displayed_url, parse_url};
use crate::action::Cookie;
use crate::{Action, Error, ErrorCode, Result};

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

named! {
    /// Whether a session may reach private addresses.
    pub enum Network {
        /// It may, unless its backend is hosted.
        Auto = "auto",
        /// It may not.
        Public = "public",
        /// It may.
        Any = "any",
    }
}

/// Why private addresses and files are closed to a session.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Closure {
    Setting,
    Hosted,
    PublicSide,
    Lent,
}

impl Closure {
    fn refuse(self, what: &str) -> Error {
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

/// The rules on addresses and files for one session.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Policy {
    project_folder: PathBuf,
    own_folders: Vec<PathBuf>,
    treat_as_public: Vec<IpNet>,
    closure: Option<Closure>,
    /// The rules of those that the browser is lent to, which hold as well.
    borrowers: Vec<AddressRules>,
}

/// The part of a [`Policy`] that means something on another machine.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AddressRules {
    treat_as_public: Vec<IpNet>,
    closure: Option<Closure>,
}

impl Policy {
    pub(crate) fn new(project_folder: PathBuf, own_folders: Vec<PathBuf>, treat_as_public: Vec<IpNet>) -> Self {
        Self { project_folder, own_folders, treat_as_public, closure: None, borrowers: Vec::new() }
    }

    /// Its own rules on addresses, and those that it holds for others.
    pub(crate) fn address_rules(&self) -> Vec<AddressRules> {
        let own = AddressRules { treat_as_public: self.treat_as_public.clone(), closure: self.closure };
        self.borrowers.iter().cloned().chain([own]).collect()
    }

    /// This policy for a browser that serves someone elsewhere, who has these rules.
    pub(crate) fn lent(&self, mut rules: Vec<AddressRules>) -> Self {
        // Having a borrower is what closes our files, so one who sends no rules must count too.
        if rules.is_empty() {
            rules.push(AddressRules { treat_as_public: Vec::new(), closure: None });
        }
        Self { borrowers: [self.borrowers.clone(), rules].concat(), ..self.clone() }
    }

    /// This policy with private addresses closed, if they are not already.
    pub(crate) fn closed(&self, closure: Option<Closure>) -> Self {
        Self { closure: self.closure.or(closure), ..self.clone() }
    }

    /// Whether nothing of the URL may leave this machine.
    pub(crate) async fn is_private(&self, url: &Url) -> bool {
        self.is_private_with(url, look_up).await
    }

    /// Keeps a private site's address and cookies from a browser that is closed to it.
    pub(crate) async fn check_cookie_sites(&self, action: &Action) -> Result<()> {
        let Some(closure) = self.closure else { return Ok(()) };
        let sites: BTreeSet<_> = match action {
            Action::GetCookies(get) => get.url.iter().cloned().collect(),
            Action::SetCookies(set) => set.cookies.iter().filter_map(Cookie::site).collect(),
            _ => return Ok(()),
        };
        for site in sites {
            if self.is_private(&site).await {
                return Err(closure.refuse(&format!("{} is a private site", site.host_str().unwrap_or("This"))));
            }
        }
        Ok(())
    }

    async fn is_private_with(&self, url: &Url, look_up: impl AsyncFn(&str) -> Vec<IpAddr>) -> bool {
        match (url.scheme(), url.host()) {
            ("http" | "https" | "ws" | "wss", Some(host)) => {
                self.classify_host(&host, look_up).await.iter().any(|class| *class != AddressClass::Public)
            }
            _ => true,
        }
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

    /// Whether what a browser has already loaded from this address may be handed over. For a backend
    /// that cannot stop a redirect.
    pub async fn check_reached(&self, address: &str, route: Route) -> Result<()> {
        let Some(url) = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https")) else {
            return Ok(());
        };
        self.check_url(&url, route).await.map_err(|refusal| {
            let message = format!("{} This backend cannot stop a page from going there, and it has", refusal.message());
            Error::new(refusal.code(), message, "Navigate elsewhere")
        })
    }

    async fn check_url_with(
        &self,
        url: &Url,
        route: Route,
        look_up: impl AsyncFn(&str) -> Vec<IpAddr> + Copy,
    ) -> Result<()> {
        for AddressRules { treat_as_public, closure } in self.borrowers.iter().cloned() {
            if url.scheme() == "file" {
                let message = "This browser is lent by another machine, whose files stay closed";
                return Err(Error::new(ErrorCode::Blocked, message, "Serve the file over HTTP, or upload it"));
            }
            Self::new(PathBuf::new(), Vec::new(), treat_as_public).closed(closure).judge(url, route, look_up).await?;
        }
        self.judge(url, route, look_up).await
    }

    async fn judge(&self, url: &Url, route: Route, look_up: impl AsyncFn(&str) -> Vec<IpAddr>) -> Result<()> {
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
            ("file", _) if let Some(closure) = self.closure => return Err(closure.refuse("This is a `file:` URL")),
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
            _ if let Some(closure) = self.closure.filter(|_| classes.contains(&AddressClass::Private)) => {
                Err(closure.refuse(&format!("{host} is a private address")))
            }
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

    /// Every class that the host may turn out to have. Empty for an ordinary name that does not resolve.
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
                let by_looks = (addresses.is_empty() && address::looks_internal(name)).then_some(AddressClass::Private);
                addresses.into_iter().map(|address| self.classify(address)).chain(by_name.or(by_looks)).collect()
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
mod tests;
