//! Actions on what sites have stored.

use std::collections::BTreeMap;

use url::Url;

use super::require_within;
use crate::policy::Origin;
use crate::{Error, Result, Secret};

named! {
    /// When a cookie goes along with a request from another site.
    pub enum SameSite {
        /// Never.
        Strict = "Strict",
        /// On top-level navigations.
        Lax = "Lax",
        /// Always.
        None = "None",
    }
}

record! {
    /// A cookie, in Playwright's shape. To set one, give it a `url` or a `domain`.
    pub struct Cookie {
        /// Its name.
        name: String,
        /// Its value.
        #[serde(serialize_with = "Secret::serialize_exposed")]
        value: Secret,
    }
    with {
        /// An address to take the domain, path and `secure` from.
        url: Option<Url> = None,
        /// Its host. A leading dot includes subdomains.
        domain: Option<String> = None,
        /// Its path.
        path: Option<String> = None,
        /// When it ends, in Unix seconds. By default, with the browser.
        expires: Option<f64> = None,
        /// Whether scripts cannot read it.
        http_only: bool = false,
        /// Whether it travels only over HTTPS.
        secure: bool = false,
        /// Its cross-site rule.
        same_site: Option<SameSite> = None,
    }
}

impl Cookie {
    /// Whether its `domain` covers this host.
    pub fn is_for(&self, host: &str) -> bool {
        let domain = self.domain.as_deref().unwrap_or_default();
        host == domain.trim_start_matches('.') || (domain.starts_with('.') && host.ends_with(domain))
    }

    /// The origin of the site that it is for.
    pub(crate) fn site(&self) -> Option<Url> {
        let host = self.url.as_ref().map_or(self.domain.as_deref(), Url::host_str)?;
        Url::parse(&format!("http://{}", host.trim_start_matches('.'))).ok()
    }

    fn validate(&self) -> Result<()> {
        if self.url.is_some() == self.domain.is_some() {
            return Err(Error::invalid(
                format!("The cookie `{}` needs either a `url` or a `domain`", self.name),
                "Give exactly one of the two",
            ));
        }
        if self.site().is_none() {
            let message = format!("The cookie `{}` names no host", self.name);
            return Err(Error::invalid(message, "Give an http or https `url`, or a `domain` such as example.com"));
        }
        Ok(())
    }
}

record! {
    /// Reads cookies.
    pub struct GetCookies {}
    with {
        /// Only those that a request to this address would carry.
        url: Option<Url> = None,
        /// Whether values are given. Otherwise each reads `[redacted]`.
        include_values: bool = false,
    }
}

record! {
    /// Stores cookies.
    pub struct SetCookies {
        /// The cookies.
        cookies: Vec<Cookie>,
    }
}

impl SetCookies {
    pub(super) fn validate(&self) -> Result<()> {
        self.cookies.iter().try_for_each(Cookie::validate)
    }
}

record! {
    /// Forgets what the session has gathered.
    pub struct ClearState {}
    with {
        /// Cookies.
        cookies: bool = true,
        /// Local and session storage, IndexedDB, caches and service workers of the sites visited.
        storage: bool = true,
        /// The event buffer and the log of requests.
        events: bool = true,
    }
}

record! {
    /// Reads the cookies, and the local storage and IndexedDB of the sites that the session's tabs have shown.
    pub struct ExportState {}
}

record! {
    /// Puts these in place of any cookies, keys and databases of the same names.
    pub struct ImportState {
        /// What [`ExportState`] has given.
        state: StorageState,
    }
}

impl ImportState {
    pub(super) fn validate(&self) -> Result<()> {
        require_within("The number of cookies", self.state.cookies.len(), 0, 10_000)?;
        require_within("The number of sites with storage", self.state.sites.len(), 0, StorageState::MOST_SITES)?;
        self.state.cookies.iter().try_for_each(Cookie::validate)
    }
}

record! {
    /// What keeps a session signed in. Never show it to a model.
    #[derive(Default)]
    pub struct StorageState {}
    with {
        /// Its cookies.
        cookies: Vec<Cookie> = Vec::new(),
        /// What each site has stored.
        sites: Vec<SiteState> = Vec::new(),
    }
}

impl StorageState {
    /// The most sites whose storage it holds, since each costs a page load to read or to write.
    pub const MOST_SITES: usize = 50;
}

record! {
    /// What one origin has stored. The values are JSON text, which can hold a string that is not valid Unicode.
    pub struct SiteState {
        /// Whose it is.
        origin: Origin,
    }
    with {
        /// Its local storage, as a list of pairs.
        #[serde(serialize_with = "Secret::serialize_optional")]
        local_storage: Option<Secret> = None,
        /// Its IndexedDB databases by name.
        #[serde(serialize_with = "Secret::serialize_map")]
        databases: BTreeMap<String, Secret> = BTreeMap::new(),
    }
}

impl SiteState {
    pub(crate) fn site(&self) -> Option<Url> {
        Url::parse(self.origin.as_str()).ok()
    }
}
