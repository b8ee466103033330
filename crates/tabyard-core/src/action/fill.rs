//! Finding a page's fields, and giving them values that the caller must not get back.

use std::ops::Range;

use super::{ActionClass, Ref, Selector, require_within};
use crate::policy::Origin;
use crate::{Result, Secret};

record! {
    /// Describes the fields that a person sees and could fill, in any frame. It gives no value.
    pub struct FindFields {}
    with {
        /// Only this one, once it can be seen.
        selector: Option<Selector> = None,
        /// Whether a secret is to be filled in next. If a script of the caller's may be watching the page, and loading
/// the page again would end that and lose nothing, it is loaded again.
for_secret: bool = false,
/// As [`Navigate::local`](super::Navigate#structfield.local).
        local: bool = false,
    }
}

impl FindFields {
    pub(super) fn class(&self) -> ActionClass {
        if self.for_secret { ActionClass::Navigates } else { ActionClass::Reads }
    }
}

record! {
    /// A page's fields.
    pub struct Fields {
        /// The page's own origin, if it has one.
        origin: Option<Origin>,
        /// Each document's in reading order, at most 500 of them.
        fields: Vec<Field>,
        /// Whether any sensitive field, seen or not, holds something that the caller has not put there.
        holds_secret: bool,
    }
    with {
        /// The origin that has refused this page, or one of its requests, for want of HTTP credentials.
        challenger: Option<Origin> = None,
    }
}

record! {
    /// A text field or a `<select>`. Its words are the page's, and untrusted.
    pub struct Field {
        /// Its ref.
        reference: Ref,
        /// An input's `type`, or else `select` or `textarea`.
        kind: String,
    }
    with {
        /// The origin of its document, if that has one.
        origin: Option<Origin> = None,
        /// The same for the fields of one form, or for those of one document that are in none.
        form: usize = 0,
        /// Its `autocomplete` attribute.
        autocomplete: String = String::new(),
        /// Its `name` and `id`.
        name: String = String::new(),
        /// Its accessible name.
        label: String = String::new(),
        /// Its placeholder.
        placeholder: String = String::new(),
        /// The most characters that it takes.
        max_length: Option<usize> = None,
    }
}

named! {
    /// How a filled value is kept from the caller.
    pub enum Secrecy {
        /// The value is not kept from the caller. Only the rule on origins holds.
        Plain = "plain",
        /// It is removed from all that its session gives back, and its field is masked. It is filled in only
/// where no script of the caller's can be watching, and its origin takes none while a field or an address holds it.
        Hidden = "hidden",
        /// As `Hidden`, and the value goes only into a field that is meant for a secret.
        Password = "password",
    }
}

record! {
    /// Puts a value into a field, if that is visible and its document has one of the origins. Both are checked in
    /// the step that writes, and a document of another origin is never sent the value.
    pub struct FillSecret {
        /// The field: an `<input>`, or for a plain value also a `<select>` or `<textarea>`.
        selector: Selector,
        /// Where the value may go.
        origins: Vec<Origin>,
        /// The value.
        #[serde(serialize_with = "Secret::serialize_exposed")]
        value: Secret,
    }
    with {
        /// How it is kept from the caller.
        secrecy: Secrecy = Secrecy::Hidden,
        /// What a `<select>` may call it instead.
        #[serde(serialize_with = "Secret::serialize_list")]
        aliases: Vec<Secret> = Vec::new(),
        /// Only these of its characters, for a code or a number that is spread over several boxes.
        piece: Range<usize> = 0..Self::MAX_BYTES,
    }
}

impl FillSecret {
    /// The longest value.
    pub const MAX_BYTES: usize = 10_000;

    /// What the field is to hold.
    pub fn text(&self) -> String {
        self.value.expose().chars().take(self.piece.end).skip(self.piece.start).collect()
    }

    pub(super) fn validate(&self) -> Result<()> {
        require_within("The number of origins", self.origins.len(), 1, 1000)?;
        require_within("The value's length in bytes", self.value.expose().len(), 1, Self::MAX_BYTES)
    }
}
