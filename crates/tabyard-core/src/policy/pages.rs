//! Telling a session's own private pages from public ones. Only the former may use what the caller has opened.

use url::{Host, Url};

use super::resolved_host::{ResolvedHost, look_up};
use super::{AddressClass, Policy, Route, network_host};
use crate::{Error, ErrorCode, Result};

#[doc(hidden)]
impl Policy {
    /// [`check_url`](Self::check_url), which also gives the host that it judged, if the URL is on a network.
    pub async fn check_page(&self, url: &Url, route: Route) -> Result<Option<ResolvedHost>> {
        let found = self.find_document(url, route, look_up).await;
        let checked =
            found.and_then(|target| target.iter().try_for_each(|target| self.check_opened(target)).map(|()| target));
        checked.map_err(|refusal| network_host(url).iter().fold(refusal, Error::quoting))
    }

    /// Whether the caller has opened any private host.
    pub fn has_openings(&self) -> bool {
        self.openings.has_hosts()
    }

    /// Whether only the session's private pages may reach this host.
    pub fn is_for_private_pages(&self, target: &ResolvedHost) -> bool {
        self.rules_that_need_opening().any(|rules| rules.classes(target).contains(&AddressClass::Private))
    }

    /// Notes where a page or frame comes from, since its name may resolve to something else later.
    pub fn note_page(&self, target: &ResolvedHost) {
        let is_private =
            self.is_for_private_pages(target) && !self.rules_that_need_opening().any(|rules| rules.is_mixed(target));
        target.name().into_iter().for_each(|name| self.openings.note_name(name, is_private));
    }

    /// Whether a document or worker that was loaded from this address is one of the session's private ones.
    pub fn is_private_page(&self, address: &str) -> bool {
        let Ok(url) = Url::parse(address.trim_start_matches("blob:")) else { return false };
        let Some(target) = network_host(&url).map(|host| ResolvedHost::new(host, &[])) else {
            return url.scheme() == "file";
        };
        match target.name() {
            Some(name) if !target.is_localhost() => self.openings.has_only_private_pages(name),
            _ => self.is_for_private_pages(&target),
        }
    }

    /// Notes a private server that the caller or a private page has sent a tab to.
    pub fn note_return_address(&self, url: &Url) {
        server_of(url).into_iter().for_each(|server| self.openings.note_server(server));
    }

    /// Whether a public page, such as one for signing in, may send its tab back there.
    pub fn is_return_address(&self, url: &Url) -> bool {
        server_of(url).is_some_and(|server| self.openings.has_server(&server))
    }

    /// The refusal of a public page's request to a private host.
    pub fn refuse_public_sender(host: &Host) -> Error {
        let message =
            format!("{host} is a private address, and no private page of this session is known to have asked");
        let hint = r#"If you trust it, navigate to it yourself, or set network = "any""#;
        Error::new(ErrorCode::Blocked, message, hint).quoting(host)
    }
}

/// A development server is reached under any of this machine's usual names, and is often registered under another.
fn server_of(url: &Url) -> Option<(Host, u16)> {
    let host = match url.host_str()? {
        "127.0.0.1" | "[::1]" => Host::Domain("localhost".to_owned()),
        _ => network_host(url)?,
    };
    Some((host, url.port_or_known_default()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Config;

    fn target(name: &str, address: &str) -> ResolvedHost {
        ResolvedHost::new(Host::parse(name).unwrap(), &[address.parse().unwrap()])
    }

    #[test]
    fn a_page_is_private_only_if_its_name_has_never_served_a_public_one() {
        let policy = Policy::from_config(&Config::new()).unwrap();
        policy.note_page(&target("intranet.test", "10.0.0.7"));
        policy.note_page(&target("flip.test", "198.51.100.7"));
        policy.note_page(&target("flip.test", "127.0.0.1"));
        for own in ["http://intranet.test/a", "blob:http://localhost:1/x", "http://10.0.0.8", "file:///a.html"] {
            assert!(policy.is_private_page(own), "{own}");
        }
        for other in ["http://flip.test", "http://unseen.test", "http://198.51.100.7", "about:blank", "null", ""] {
            assert!(!policy.is_private_page(other), "{other}");
        }
    }

    #[test]
    fn a_return_address_is_one_server() {
        let (policy, url) = (Policy::from_config(&Config::new()).unwrap(), |text: &str| text.parse::<Url>().unwrap());
        policy.note_return_address(&url("http://localhost:3000/app"));
        let is_one = |text| policy.is_return_address(&url(text));
        assert!(is_one("http://127.0.0.1:3000/callback") && is_one("http://[::1]:3000"));
        assert!(!is_one("http://localhost:3001") && !is_one("http://127.0.0.3:3000") && !is_one("http://a.test:3000"));
    }
}
