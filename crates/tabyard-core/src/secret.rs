//! Text that must not reach a log, an error or a report by accident.

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) const REDACTED: &str = "[redacted]";

/// Text that `Debug` hides and that has no `Display`. It serializes in the clear.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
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
