//! Origins that password managers take for one site, and tabyard does not.

use tabyard_core::policy::Origin;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    /// The page differs from a listed origin by `www.`, or is its https form.
    SameSite,
    /// The page is the http form of one. Its password must not travel that way.
    Unencrypted,
}

impl Likeness {
    pub(crate) fn among(listed: &[Origin], page: &Origin) -> Option<Self> {
        let (is_encrypted, site) = parts(page);
        let same_site = listed.iter().map(parts).filter(|(_, other)| *other == site);
        same_site
            .map(|(was_encrypted, _)| if was_encrypted && !is_encrypted { Self::Unencrypted } else { Self::SameSite })
            .max()
    }
}

/// Whether it is https, and its host and port less any `www.`.
fn parts(origin: &Origin) -> (bool, &str) {
    let (scheme, rest) = origin.as_str().split_once("://").unwrap_or_default();
    (scheme == "https", rest.strip_prefix("www.").unwrap_or(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_www_and_the_scheme_make_origins_alike() {
        for (listed, page, likeness) in [
            ("http://a.test", "https://www.a.test", Some(Likeness::SameSite)),
            ("https://www.a.test", "https://a.test", Some(Likeness::SameSite)),
            ("https://a.test", "http://www.a.test", Some(Likeness::Unencrypted)),
            ("https://a.test", "https://login.a.test", None),
            ("https://a.test", "https://www.a.test:8443", None),
            ("https://a.test", "https://wwwa.test", None),
        ] {
            assert_eq!(Likeness::among(&[listed.parse().unwrap()], &page.parse().unwrap()), likeness, "{page}");
        }
    }
}
