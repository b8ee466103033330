//! A session's cookies.

use serde::Deserialize;
use serde_json::{Value, json};
use tabyard_core::Named;
use tabyard_core::action::{Cookie, SameSite};
use tabyard_engine::{Attempt, Sent, StoredCookie};
use url::{Host, Url};

use super::Session;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    name: String,
    value: Text,
    domain: String,
    path: String,
    http_only: bool,
    secure: bool,
    same_site: String,
    expiry: Option<f64>,
}

#[derive(Deserialize)]
struct Text {
    value: String,
}

impl From<Stored> for Cookie {
    fn from(Stored { name, value, domain, path, http_only, secure, same_site, expiry }: Stored) -> Self {
        let same_site = SameSite::ALL.iter().copied().find(|known| known.name().eq_ignore_ascii_case(&same_site));
        Self::new(name, value.value.into())
            .domain(Some(domain))
            .path(Some(path))
            .expires(expiry)
            .http_only(http_only)
            .secure(secure)
            .same_site(same_site)
    }
}

impl Session {
    fn partition(&self) -> Value {
        json!({ "type": "storageKey", "userContext": self.shared.user_context })
    }

    pub(super) async fn stored_cookies(&self) -> Attempt<Vec<StoredCookie>> {
        #[derive(Deserialize)]
        struct Jar {
            cookies: Vec<StoredCookie>,
        }
        Ok(self.client().ask::<Jar>("storage.getCookies", json!({ "partition": self.partition() })).await?.cookies)
    }

    pub(super) async fn cookies_for(&self, url: Option<&Url>) -> Attempt<Vec<Cookie>> {
        let stored = self.stored_cookies().await?.into_iter().filter_map(|cookie| Stored::deserialize(cookie).ok());
        Ok(stored.map(Cookie::from).filter(|cookie| url.is_none_or(|url| is_sent_to(cookie, url))).collect())
    }

    pub(super) fn store(&self, cookie: Value) -> Sent {
        self.client().send("storage.setCookie", json!({ "cookie": cookie, "partition": self.partition() }))
    }

    pub(super) fn delete_cookies(&self) -> Sent {
        self.client().send("storage.deleteCookies", json!({ "partition": self.partition() }))
    }
}

/// What the cookie leaves out follows its address, as RFC 6265 has it.
pub(super) fn in_bidis_terms(cookie: &Cookie) -> Value {
    let url = cookie.url.as_ref();
    let folder =
        url.and_then(|url| url.path().rsplit_once('/')).map(|(folder, _)| folder).filter(|folder| !folder.is_empty());
    let mut stored = json!({
        "name": cookie.name,
        "value": { "type": "string", "value": cookie.value.expose() },
        "domain": cookie.domain.as_deref().or(url.and_then(Url::host_str)),
        "path": cookie.path.as_deref().or(folder).unwrap_or("/"),
        "httpOnly": cookie.http_only,
        "secure": cookie.secure || url.is_some_and(|url| url.scheme() == "https"),
        "sameSite": cookie.same_site.map_or("default".to_owned(), |same_site| same_site.name().to_lowercase()),
    });
    // Playwright writes a session cookie's end as -1.
    if let Some(expires) = cookie.expires.filter(|expires| *expires >= 0.0) {
        stored["expiry"] = (expires as u64).into();
    }
    stored
}

fn is_sent_to(cookie: &Cookie, url: &Url) -> bool {
    let path = cookie.path.as_deref().unwrap_or("/");
    let is_below = url
        .path()
        .strip_prefix(path)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || path.ends_with('/'));
    let is_trustworthy = match url.host() {
        _ if url.scheme() == "https" => true,
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    url.host_str().is_some_and(|host| cookie.is_for(host)) && is_below && (is_trustworthy || !cookie.secure)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cookie_goes_to_its_hosts_below_its_path() {
        let cookie = Cookie::new("a".to_owned(), "1".into())
            .domain(Some(".shop.test".to_owned()))
            .path(Some("/cart".to_owned()))
            .secure(true);
        for (address, is_sent) in [
            ("https://shop.test/cart", true),
            ("https://www.shop.test/cart/7", true),
            ("https://shop.test/carts", false),
            ("https://myshop.test/cart", false),
            ("http://shop.test/cart", false),
        ] {
            assert_eq!(is_sent_to(&cookie, &address.parse().unwrap()), is_sent, "{address}");
        }
    }
}
