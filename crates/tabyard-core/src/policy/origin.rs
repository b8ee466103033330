//! The unit that a browser keeps sites apart by.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{is_loopback, parse_url};
use crate::{Error, Result};

/// An `http` or `https` scheme, a host and a port, spelled as a browser does. Two are the same site only if equal.
///
/// ```
/// use tabyard_core::policy::Origin;
///
/// assert_eq!("Example.com/login".parse::<Origin>()?.as_str(), "https://example.com");
/// # Ok::<(), tabyard_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(String);

impl Origin {
    /// Such as `https://example.com:8443`. A host in another script is in Punycode.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Takes the origin of any address. Without a scheme, only loopback gets plain HTTP.
impl FromStr for Origin {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut url = parse_url(text)?;
        // A browser keeps these names on this machine too, though another program may not.
        let is_local = is_loopback(&url) || url.domain().is_some_and(|name| name.ends_with(".localhost"));
        if url.scheme() == "http" && !is_local && !text.trim().to_lowercase().starts_with("http:") {
            url = parse_url(&format!("https://{}", text.trim()))?;
        }
        if !matches!(url.scheme(), "http" | "https") || url.host_str().is_some_and(|host| host.contains('*')) {
            return Err(Error::invalid("That is not one site's address", "Give one such as https://example.com"));
        }
        Ok(Self(url.origin().ascii_serialization()))
    }
}

impl TryFrom<String> for Origin {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_only_for_loopback_or_where_it_is_written() {
        for (text, origin) in [
            (" HTTPS://Ada:pw@Example.com:443/a?b ", "https://example.com"),
            ("localhost:3000", "http://localhost:3000"),
            ("shop.localhost", "http://shop.localhost"),
            ("127.0.0.1", "http://127.0.0.1"),
            ("router.lan", "https://router.lan"),
            ("192.168.1.1:80", "https://192.168.1.1:80"),
            ("http://router.lan/", "http://router.lan"),
            ("ex\u{430}mple.com", "https://xn--exmple-4nf.com"),
        ] {
            assert_eq!(text.parse::<Origin>().unwrap().as_str(), origin);
        }
        for text in ["", "file:///a", "data:,", "android://app", "*.example.com"] {
            assert!(text.parse::<Origin>().is_err(), "{text}");
        }
    }
}
