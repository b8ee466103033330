//! Text that must not reach a log, an error or a report by accident.

use std::collections::BTreeMap;
use std::fmt;

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize, Serializer};
use subtle::ConstantTimeEq;

use crate::{Error, ErrorCode, Result};

/// What stands in a secret's place.
pub const REDACTED: &str = "[redacted]";

/// Text that `Debug` hides, that has no `Display`, and that is wiped from memory when it is dropped.
///
/// It is not `Serialize`. A field that must travel in the clear opts in:
///
/// ```
/// use tabyard_core::Secret;
///
/// #[derive(serde::Serialize)]
/// struct Login {
///     #[serde(serialize_with = "Secret::serialize_exposed")]
///     token: Secret,
/// }
/// ```
///
/// ```compile_fail,E0277
/// serde_json::to_string(&tabyard_core::Secret::from("token"));
/// ```
#[derive(Clone, Default, Deserialize)]
#[serde(from = "String")]
pub struct Secret(SecretString);

impl Secret {
    /// A new token that nobody can guess, as 48 hexadecimal digits.
    pub fn random() -> Result<Self> {
        let mut bytes = [0; 24];
        getrandom::fill(&mut bytes).map_err(|error| {
            Error::new(ErrorCode::ProviderError, format!("This system gives no random numbers: {error}"), "Try again")
        })?;
        Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into())
    }

    /// Whether the text is this one, in a time that does not tell how much of it is right.
    pub fn matches(&self, text: &str) -> bool {
        self.expose().as_bytes().ct_eq(text.as_bytes()).into()
    }

    /// The text itself.
    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }

    /// Writes the text itself, for `#[serde(serialize_with = "…")]`.
    pub fn serialize_exposed<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.expose())
    }

    pub(crate) fn serialize_optional<S: Serializer>(secret: &Option<Self>, serializer: S) -> Result<S::Ok, S::Error> {
        secret.as_ref().map(Self::expose).serialize(serializer)
    }

    pub(crate) fn serialize_map<S: Serializer>(
        secrets: &BTreeMap<String, Self>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_map(secrets.iter().map(|(name, secret)| (name, secret.expose())))
    }

    #[doc(hidden)]
    pub fn serialize_list<S: Serializer>(secrets: &[Self], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(secrets.iter().map(Self::expose))
    }
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.matches(other.expose())
    }
}

impl Eq for Secret {}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl From<&str> for Secret {
    fn from(text: &str) -> Self {
        Self(text.into())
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
        .filter(|secret| secret.expose().len() >= SHORTEST_SECRET)
        .fold(text.to_owned(), |text, secret| text.replace(secret.expose(), REDACTED))
}
