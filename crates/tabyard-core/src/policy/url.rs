//! URLs as people type them, and as they may be shown.

use url::{Host, Url};

use super::address::{AddressClass, classify_name};
use crate::{Error, Result};

/// The longest URL that Chromium loads.
const MAX_URL_BYTES: usize = 2 << 20;

/// Reads a URL. Without a scheme, an IP address or a local name gets `http` and the rest `https`.
pub fn parse_url(text: &str) -> Result<Url> {
    const EXAMPLE: &str = "Give an address such as https://example.com or localhost:3000";
    if text.len() > MAX_URL_BYTES {
        return Err(Error::invalid("The URL is longer than 2 MiB", EXAMPLE));
    }
    let text = text.trim();
    let wrong = |why: &dyn std::fmt::Display| {
        // What follows the path, or precedes an `@`, may be a credential.
        let shown = text.split(['?', '#']).next().and_then(|head| head.rsplit('@').next()).unwrap_or_default();
        Error::invalid(format!("`{shown}` is not a URL: {why}"), EXAMPLE)
    };
    if has_scheme(text) {
        return Url::parse(text).map_err(|error| wrong(&error));
    }
    if text.starts_with(['/', '.', '\\']) {
        return Err(wrong(&"it has no host"));
    }
    let plain = Url::parse(&format!("http://{text}")).map_err(|error| wrong(&error))?;
    match plain.host() {
        Some(Host::Domain(name)) if name.contains('.') && classify_name(name) != Some(AddressClass::Private) => {
            Url::parse(&format!("https://{text}")).map_err(|error| wrong(&error))
        }
        _ => Ok(plain),
    }
}

/// Whether the text starts with `scheme:`, as opposed to `host:port`.
fn has_scheme(text: &str) -> bool {
    text.split_once(':').is_some_and(|(before, after)| {
        let port = after.split(['/', '?', '#']).next().unwrap_or_default();
        let is_port = !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
        let is_word = before.starts_with(|c: char| c.is_ascii_alphabetic())
            && before.chars().all(|c| c.is_ascii_alphanumeric() || "+-".contains(c));
        is_word && (!is_port || ["javascript", "tel"].iter().any(|scheme| before.eq_ignore_ascii_case(scheme)))
    })
}

/// Whether the address names this machine, without a look-up. A service there is never asked through a proxy.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        host => host == Some(url::Host::Domain("localhost")),
    }
}

/// A page's address as replies show it: without a user name and password, and at most 2,000 bytes.
pub fn displayed_url(address: &str) -> String {
    const LONGEST: usize = 2000;
    let mut shown = match Url::parse(address) {
        Ok(mut url) if url.has_authority() => {
            let _ = (url.set_username(""), url.set_password(None));
            url.into()
        }
        _ => address.to_owned(),
    };
    if shown.len() > LONGEST {
        shown.replace_range(shown.floor_char_boundary(LONGEST).., "…");
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bare_addresses_get_a_scheme() {
        for (text, url) in [
            ("example.com", "https://example.com/"),
            (" example.com:8443/a?b=c:d ", "https://example.com:8443/a?b=c:d"),
            ("localhost:3000", "http://localhost:3000/"),
            ("app.localhost/x", "http://app.localhost/x"),
            ("127.0.0.1:80", "http://127.0.0.1/"),
            ("[::1]:3000", "http://[::1]:3000/"),
            ("HTTP://Example.com", "http://example.com/"),
            ("about:blank", "about:blank"),
            ("data:text/html,hi", "data:text/html,hi"),
        ] {
            assert_eq!(parse_url(text).unwrap().as_str(), url);
        }
    }

    #[test]
    fn what_is_no_url_is_named_without_its_credentials() {
        for text in ["", "two words", "/cart", "http://", "localhost:99999"] {
            assert!(parse_url(text).unwrap_err().message().contains(&format!("`{text}` is not a URL")));
        }
        assert!(!parse_url("http://ada:hunter2@a b/?key=hunter2").unwrap_err().to_string().contains("hunter2"));
    }

    #[test]
    fn a_shown_address_has_no_password() {
        assert_eq!(displayed_url("http://ada:hunter2@localhost/a?b"), "http://localhost/a?b");
    }
}
