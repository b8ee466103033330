//! Text that must not reach a log, an error or a report by accident.

use std::fmt;

use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

use crate::{Error, ErrorCode, Result};

pub(crate) const REDACTED: &str = "[redacted]";

/// Text that `Debug` hides and that has no `Display`. It serializes in the clear.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    /// A new token that nobody can guess, as 48 hexadecimal digits.
    pub fn random() -> Result<Self> {
        let mut bytes = [0; 24];
        getrandom::fill(&mut bytes).map_err(|error| {
            Error::new(ErrorCode::ProviderError, format!("This system gives no random numbers: {error}"), "Try again")
        })?;
        Ok(Self(bytes.iter().map(|byte| format!("{byte:02x}")).collect()))
    }

    /// Whether the text is this one, in a time that does not tell how much of it is right.
    pub fn matches(&self, text: &str) -> bool {
        self.0.as_bytes().ct_eq(text.as_bytes()).into()
    }

    /// The text itself.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl From<&str> for Secret {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(REDACTED)
    }
}

/// Replaces each of the secrets in the text.
pub(crate) fn scrub(text: &str, secrets: &[Secret]) -> String {
    // A shorter value, such as a bare port, would also match ordinary words and numbers.
    const SHORTEST_SECRET: usize = 6;
    secrets
        .iter()
        .filter(|secret| secret.0.len() >= SHORTEST_SECRET)
        .fold(text.to_owned(), |text, secret| text.replace(&secret.0, REDACTED))
}
