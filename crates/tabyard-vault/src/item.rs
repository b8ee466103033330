//! What a store holds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};
use tabyard_core::action::{FillSecret, Secrecy};
use tabyard_core::policy::Origin;
use tabyard_core::{Error, Result, Secret, named};

use crate::expiry::Expiry;
use crate::totp::Generator;

const LONGEST_LABEL: usize = 100;
const MOST_ORIGINS: usize = 1000;

named! {
    /// What an item is for.
    pub enum Kind {
        /// Signing in.
        Login = "login",
        /// Paying.
        Card = "card",
        /// Being reached.
        Address = "address",
    }
}

named! {
    /// One of an item's values, or a field that asks for it.
    pub enum Part {
        /// A login's name or email address.
        Username = "username",
        /// Its password.
        Password = "password",
        /// Its one-time code. An item holds the key for it, in Base32 or as an `otpauth:` address.
        Code = "code",
        /// A card's number.
        Number = "number",
        /// A card's last month, such as `03/29`.
        Expiry = "expiry",
        /// The month of a card's expiry.
        ExpiryMonth = "expiryMonth",
        /// The year of a card's expiry.
        ExpiryYear = "expiryYear",
        /// A card's security code.
        SecurityCode = "securityCode",
        /// The name on a card or an address.
        Name = "name",
        /// The given name. By default, all but the last word of the name.
        GivenName = "givenName",
        /// The family name. By default, the last word of the name.
        FamilyName = "familyName",
        /// A company.
        Organization = "organization",
        /// The street and number.
        Street = "street",
        /// A second line, such as a flat.
        Street2 = "street2",
        /// The town.
        City = "city",
        /// The state or province.
        Region = "region",
        /// The postal code.
        PostalCode = "postalCode",
        /// The country, by name or code as the site's list has it.
        Country = "country",
        /// An email address.
        Email = "email",
        /// A telephone number.
        Phone = "phone",
    }
}

impl Part {
    pub(crate) fn secrecy(self) -> Secrecy {
        match self {
            Self::Password => Secrecy::Password,
            Self::Code | Self::Number | Self::SecurityCode => Secrecy::Hidden,
            _ => Secrecy::Plain,
        }
    }
}

/// What a model may know of an item.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// Its name in its store.
    pub handle: String,
    /// What it is for.
    pub kind: Kind,
    /// What its owner calls it.
    pub label: String,
    /// The only places where it is filled in.
    pub origins: Vec<Origin>,
}

impl Summary {
    /// A summary whose label is cut to one short line.
    pub fn new(handle: String, kind: Kind, label: &str, origins: Vec<Origin>) -> Self {
        let label = label.trim().replace(char::is_control, " ").chars().take(LONGEST_LABEL).collect();
        Self { handle, kind, label, origins }
    }
}

impl std::fmt::Display for Summary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let origins: Vec<_> = self.origins.iter().map(Origin::as_str).collect();
        write!(f, "handle={} {} {:?} {}", self.handle, self.kind, self.label, origins.join(" "))
    }
}

/// A login, a card or an address. Its `Debug` shows no value.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    /// The item without its values.
    #[serde(flatten)]
    pub summary: Summary,
    #[serde(serialize_with = "serialize_exposed")]
    values: BTreeMap<Part, Secret>,
}

fn serialize_exposed<S: Serializer>(values: &BTreeMap<Part, Secret>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(values.iter().map(|(part, value)| (part, value.expose())))
}

impl Item {
    /// An item with no value yet. A store gives it its handle, and without a label it goes by its first host.
    pub fn new(kind: Kind, label: &str, origins: Vec<Origin>) -> Self {
        let host = origins.first().and_then(|origin| origin.as_str().split_once("://")).map(|(_, host)| host);
        let label = host.filter(|_| label.trim().is_empty()).unwrap_or(label);
        Self { summary: Summary::new(String::new(), kind, label, origins.clone()), values: BTreeMap::new() }
    }

    /// A login for one origin.
    pub fn login(origin: Origin, username: Secret, password: Secret) -> Self {
        Self::new(Kind::Login, "", vec![origin]).with(Part::Username, username).with(Part::Password, password)
    }

    /// Sets a value, unless that is empty. A password is kept exactly, and the others lose spaces at their ends.
    #[must_use]
    pub fn with(mut self, part: Part, value: impl Into<Secret>) -> Self {
        let value = value.into();
        let value = match part {
            Part::Password => value,
            Part::Number => value.expose().replace(|c: char| c.is_whitespace() || c == '-', "").into(),
            _ => value.expose().trim().into(),
        };
        self.values.extend((!value.expose().is_empty()).then_some((part, value)));
        self
    }

    /// One of the values that it was given.
    pub fn get(&self, part: Part) -> Option<&Secret> {
        self.values.get(&part)
    }

    /// Refuses an item that could not be filled in. The error shows no value.
    pub fn validate(&self) -> Result<()> {
        if !(1..=MOST_ORIGINS).contains(&self.summary.origins.len()) {
            return Err(Error::invalid("The item has no origin, or over 1,000", "Name the sites that it is for"));
        }
        if self.values.is_empty() {
            return Err(Error::invalid("The item has no value", "Give at least one"));
        }
        self.values.iter().try_for_each(|(part, value)| {
            let (value, is_digits) = (value.expose(), value.expose().bytes().all(|byte| byte.is_ascii_digit()));
            let wrong = |hint| Err(Error::invalid(format!("The `{part}` cannot be what was given"), hint));
            match part {
                _ if value.len() > FillSecret::MAX_BYTES => wrong("Give at most 10,000 bytes"),
                Part::Password if value.contains(['\n', '\r']) => wrong("Give one line, since a field takes no more"),
                Part::Code => Generator::read(value).map(drop),
                Part::Expiry if Expiry::read(value).is_none() => wrong("Give a month and year such as 03/29"),
                Part::Number if !(is_digits && (12..=19).contains(&value.len())) => wrong("Give 12 to 19 digits"),
                Part::SecurityCode if !(is_digits && (3..=4).contains(&value.len())) => wrong("Give 3 or 4 digits"),
                _ => Ok(()),
            }
        })
    }

    pub(crate) fn is_same_account(&self, other: &Self) -> bool {
        [self, other].iter().all(|item| item.summary.kind == Kind::Login)
            && self.summary.origins.first() == other.summary.origins.first()
            && self.get(Part::Username) == other.get(Part::Username)
    }

    pub(crate) fn has_all_of(&self, other: &Self) -> bool {
        self.summary.kind == other.summary.kind
            && other.summary.origins.iter().all(|origin| self.summary.origins.contains(origin))
            && other.values.iter().all(|(part, value)| self.get(*part) == Some(value))
    }

    /// Takes the other's values, origins and chosen label, and keeps those that it lacks.
    pub(crate) fn absorb(&mut self, other: Self) {
        if other.summary.label != Self::new(other.summary.kind, "", other.summary.origins.clone()).summary.label {
            self.summary.label = other.summary.label;
        }
        let known = self.summary.origins.clone();
        self.summary.origins.extend(other.summary.origins.into_iter().filter(|origin| !known.contains(origin)));
        self.values.extend(other.values);
    }
}

/// The origins of those addresses that have one, each once. An app's id has none.
pub(crate) fn origins_among<'a>(addresses: impl IntoIterator<Item = &'a str>) -> Vec<Origin> {
    let mut seen = std::collections::HashSet::new();
    addresses
        .into_iter()
        .filter_map(|text| text.parse().ok())
        .filter(|origin: &Origin| seen.insert(origin.clone()))
        .collect()
}
