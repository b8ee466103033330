//! Where a browser may go.

pub(crate) mod address;
pub(crate) mod egress;
pub(crate) mod hosts;
mod openings;
mod origin;
mod pages;
mod path;
mod project;
mod protected;
pub(crate) mod resolved_host;
pub(crate) mod rules;
pub(crate) mod settings;
mod url;

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::path::PathBuf;

use ::url::{Host, Url};
use serde::{Deserialize, Serialize};

use self::address::AddressClass;
use self::hosts::HostPattern;
use self::openings::Openings;
pub use self::origin::Origin;
pub use self::path::real_path;
use self::project::Homes;
pub use self::project::ProjectFolder;
use self::protected::AllowedFiles;
use self::resolved_host::{ResolvedHost, look_up};
use self::rules::Purpose;
pub(crate) use self::rules::{AddressRules, ClosedReason};
pub use self::url::{displayed_url, is_loopback, parse_url};
use crate::{Config, Error, ErrorCode, Result, Scope};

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
        /// Those that its caller has navigated to, and none if its backend is hosted.
        Auto = "auto",
        /// It may not.
        Public = "public",
        /// It may.
        Any = "any",
    }
}

/// The rules on addresses and files for one session.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Policy {
    project_folder: PathBuf,
    homes: Homes,
    allowed_files: AllowedFiles,
    rules: AddressRules,
    /// The rules of those that the browser is lent to, which hold as well.
    borrowers: Vec<AddressRules>,
    #[serde(default)]
    trusted_hosts: Vec<HostPattern>,
    #[serde(skip)]
    openings: Openings,
}

impl Policy {
    /// The policy that these settings give a new session in the working directory.
    pub fn from_config(config: &Config) -> Result<Self> {
        Ok(Self {
            project_folder: Scope::default().folder,
            homes: Homes::from_config(config),
            allowed_files: AllowedFiles::from_config(config)?,
            rules: AddressRules::from_config(config)?,
            borrowers: Vec::new(),
            trusted_hosts: config.get(&settings::TRUST_HOSTS)?.unwrap_or_default(),
            openings: Openings::default(),
        })
    }

    /// This policy with nothing opened yet.
    pub(crate) fn for_new_session(&self) -> Self {
        Self { openings: Openings::default(), ..self.clone() }
    }

    /// This machine's rules on addresses, and those of its borrowers.
    #[doc(hidden)]
    pub fn address_rules(&self) -> impl Iterator<Item = &AddressRules> {
        self.borrowers.iter().chain([&self.rules])
    }

    /// This policy for a browser that serves someone elsewhere, who has these rules.
    pub(crate) fn lent(&self, mut rules: Vec<AddressRules>) -> Self {
        // Having a borrower is what closes our files, so one who sends no rules must count too.
        if rules.is_empty() {
            rules.push(AddressRules::default());
        }
        Self { borrowers: [self.borrowers.clone(), rules].concat(), ..self.clone() }
    }

    /// This policy with private addresses closed, if they are not already.
    pub(crate) fn closed(&self, closed_reason: Option<ClosedReason>) -> Self {
        let mut policy = self.clone();
        policy.rules.closed_reason = policy.rules.closed_reason.or(closed_reason);
        policy
    }

    pub(crate) fn in_folder(&self, project_folder: PathBuf) -> Self {
        Self { project_folder, ..self.clone() }
    }

    /// Whether nothing of the URL may leave this machine.
    pub(crate) async fn is_private(&self, url: &Url) -> bool {
        self.is_private_with(url, look_up).await
    }

    async fn is_private_with(&self, url: &Url, look_up: impl AsyncFn(&str) -> Vec<IpAddr>) -> bool {
        let Some(host) = network_host(url) else { return true };
        self.rules.classes(&ResolvedHost::find(host, look_up).await).iter().any(|class| *class != AddressClass::Public)
    }

    /// Keeps a private site's address and cookies from a browser that is closed to it.
    pub(crate) async fn check_cookie_sites(&self, sites: BTreeSet<Url>) -> Result<()> {
        let Some(closed_reason) = self.rules.closed_reason else { return Ok(()) };
        for site in sites {
            if self.is_private(&site).await {
                return Err(closed_reason.refuse(&format!("{} is a private site", site.host_str().unwrap_or("This"))));
            }
        }
        Ok(())
    }

    /// Whether this URL is loaded although its certificate is not trusted. No name is looked up, since whoever can
    /// forge the answer could then pass for any site.
    pub fn accepts_any_certificate(&self, url: &Url) -> bool {
        // A browser keeps these names on this machine by itself.
        let is_here = is_loopback(url) || url.domain().is_some_and(|name| name.ends_with(".localhost"));
        is_here || network_host(url).is_some_and(|host| self.trusted_hosts.iter().any(|it| it.matches(&host, &[])))
    }

    /// Whether [`Self::accepts_any_certificate`] holds for any host off this machine.
    #[doc(hidden)]
    pub fn has_trusted_hosts(&self) -> bool {
        !self.trusted_hosts.is_empty()
    }

    /// The class of an address, however it is spelled. No setting makes a metadata address public.
    #[doc(hidden)]
    pub fn classify(&self, address: IpAddr) -> AddressClass {
        self.rules.classify(address)
    }

    /// Whether a page or a redirect may load the URL as a document on this route. A name is judged by what
    /// it resolves to.
    pub async fn check_url(&self, url: &Url, route: Route) -> Result<()> {
        self.check_page(url, route).await.map(drop)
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

    /// Whether the caller itself may go to the URL. If so, its host is open to the session's pages from now on.
    pub async fn admit(&self, url: &Url) -> Result<()> {
        self.approve(url, Route::Auto).await.map(|target| self.open(url, target.as_ref()))
    }

    /// The first half of [`admit`](Self::admit). One look-up serves both, since a second could give another answer.
    pub(crate) async fn approve(&self, url: &Url, route: Route) -> Result<Option<ResolvedHost>> {
        self.find_document(url, route, look_up).await
    }

    pub(crate) fn open(&self, url: &Url, target: Option<&ResolvedHost>) {
        let Some(target) = target else { return };
        self.rules_that_need_opening().for_each(|rules| self.openings.open(target, rules));
        if self.is_for_private_pages(target) {
            self.note_return_address(url);
        }
    }

    fn rules_that_need_opening(&self) -> impl Iterator<Item = &AddressRules> {
        self.address_rules().filter(|rules| rules.needs_opening)
    }

    /// Whether a page may have this host looked up. [`check_connection`](Self::check_connection) includes this.
    #[doc(hidden)]
    pub fn check_name(&self, host: &Host) -> Result<()> {
        self.address_rules()
            .try_for_each(|rules| rules.check_name(host, Purpose::Resource))
            .map_err(|refusal| refusal.quoting(host))
    }

    /// Whether a page may connect to this host, at any of the addresses that it has resolved to.
    #[doc(hidden)]
    pub fn check_connection(&self, host: &Host, addresses: &[IpAddr]) -> Result<()> {
        self.check_name(host)?;
        let target = ResolvedHost::new(host.clone(), addresses);
        let checked = self.address_rules().try_for_each(|rules| rules.check_target(&target, Route::Auto));
        checked.and_then(|()| self.check_opened(&target)).map_err(|refusal| refusal.quoting(host))
    }

    fn check_opened(&self, target: &ResolvedHost) -> Result<()> {
        self.rules_that_need_opening().try_for_each(|rules| self.openings.check(target, rules))
    }

    /// Checks a document's URL against every rule but the opened hosts, and gives its host if it is on a network.
    async fn find_document(
        &self,
        url: &Url,
        route: Route,
        look_up: impl AsyncFn(&str) -> Vec<IpAddr>,
    ) -> Result<Option<ResolvedHost>> {
        let Some(host) = network_host(url).filter(|_| matches!(url.scheme(), "http" | "https")) else {
            return self.check_hostless(url, route).map(|()| None);
        };
        self.address_rules().try_for_each(|rules| rules.check_name(&host, Purpose::Document))?;
        let target = ResolvedHost::find(host, look_up).await;
        self.address_rules().try_for_each(|rules| rules.check_target(&target, route)).map(|()| Some(target))
    }

    fn check_hostless(&self, url: &Url, route: Route) -> Result<()> {
        let blocked = |message: &str, hint| Err(Error::new(ErrorCode::Blocked, message, hint));
        match url.scheme() {
            "about" if url.path() == "blank" => Ok(()),
            "file" if let Err(refusal) = self.require_own_disk() => Err(refusal),
            scheme @ ("data" | "file") if route == Route::Public => {
                blocked(&format!("The route `public` refuses `{scheme}:` URLs"), "Use the route `auto` or `local`")
            }
            "data" => Ok(()),
            "file" if let Some(closed_reason) = self.rules.closed_reason => {
                Err(closed_reason.refuse("This is a `file:` URL"))
            }
            "file" if let (None, Ok(path)) = (url.host(), url.to_file_path()) => self.check_page_file(&path),
            scheme => blocked(
                &format!("This `{scheme}:` URL is refused"),
                "Use an http, https or data URL, a file in the project folder, or about:blank",
            ),
        }
    }
}

fn network_host(url: &Url) -> Option<Host> {
    url.host().filter(|_| matches!(url.scheme(), "http" | "https" | "ws" | "wss")).map(|host| host.to_owned())
}

#[cfg(test)]
mod spellings;
#[cfg(test)]
mod tests;
