//! Checking the HTTP headers that a caller gives.

use super::{Header, require_within};
use crate::{Error, Result};

/// The browser writes these itself, and refuses a request that sets one.
const OF_THE_BROWSER: [&str; 11] = [
    "connection",
    "content-length",
    "cookie",
    "host",
    "keep-alive",
    "origin",
    "referer",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// Refuses what would not stay one header. No error quotes a value.
pub(super) fn validate_headers(headers: &[Header]) -> Result<()> {
    require_within("The number of headers", headers.len(), 0, 100)?;
    for (name, value) in headers {
        require_within("A header's length in bytes", name.len() + value.len(), 0, 16 << 10)?;
        if name.is_empty()
            || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
        {
            let hint = "Give a name such as X-Request-Id, without a colon or spaces";
            return Err(Error::invalid("A header's name is empty, or has a character that none may have", hint));
        }
        if value.contains(|character: char| character.is_control() && character != '\t') {
            return Err(Error::invalid(
                format!("The value of `{name}` has a line break or a control character"),
                "Give one line",
            ));
        }
    }
    Ok(())
}

pub(super) fn validate_request_headers(headers: &[Header]) -> Result<()> {
    validate_headers(headers)?;
    let is_reserved = |name: &String| OF_THE_BROWSER.contains(&name.as_str()) || name.starts_with("proxy-");
    match headers.iter().map(|(name, _)| name.to_lowercase()).find(is_reserved) {
        Some(name) => Err(Error::invalid(format!("Only the browser sets the header `{name}`"), "Leave it out")),
        None => Ok(()),
    }
}
