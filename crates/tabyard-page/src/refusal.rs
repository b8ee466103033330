//! Why an element cannot take an action, and how that is put to the caller.

use serde::Deserialize;
use tabyard_core::{Error, ErrorCode, Ref};

use crate::ElementId;

/// A reason with the page's own words on it.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Refusal {
    /// Why.
    pub reason: Reason,
    detail: String,
    /// The number that takes the place of a stale ref's.
    successor: Option<ElementId>,
    #[serde(skip)]
    new_ref: Option<Ref>,
}

impl From<Reason> for Refusal {
    fn from(reason: Reason) -> Self {
        Self { reason, detail: String::new(), successor: None, new_ref: None }
    }
}

macro_rules! reasons {
    ($($reason:ident $waiting:ident $code:ident $state:literal $hint:literal,)+) => {
        /// Why an element cannot take an action.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
        #[serde(rename_all = "camelCase")]
        #[non_exhaustive]
        pub enum Reason {
            $(#[doc = concat!("It ", $state, ".")] $reason,)+
        }

        impl Reason {
            fn facts(self) -> (Waiting, ErrorCode, &'static str, &'static str) {
                match self {
                    $(Self::$reason => (Waiting::$waiting, ErrorCode::$code, $state, $hint),)+
                }
            }
        }
    };
}

#[derive(PartialEq)]
enum Waiting {
    MayHelp,
    IsUseless,
}

reasons! {
    Missing MayHelp NotFound "matches nothing" "Take a snapshot and use a ref from it",
    Gone MayHelp StaleRef "is no longer in the page" "Take a new snapshot and use a ref from it",
    Replaced MayHelp Timeout "keeps being replaced" "Wait until the page rests",
    Hidden MayHelp NotActionable "is not visible" "Open or hover whatever reveals it first",
    Disabled MayHelp NotActionable "is disabled" "Do first what the page needs to enable it",
    Covered MayHelp NotActionable "is covered by another element" "Dismiss or move that one first",
    Unreachable MayHelp NotActionable "takes no pointer events, or is clipped away" "Act on what is drawn in its place",
    OutOfView MayHelp NotActionable "cannot be brought into the viewport" "Open whatever slides it in, or resize the viewport",
    Moving MayHelp NotActionable "keeps moving" "Wait until it rests",
    Unfocused MayHelp NotActionable "does not get the focus" "Close whatever holds the focus, or click it first",
    ListClosed MayHelp NotActionable "shows no options" "Type into it to bring some up, or click it and take a snapshot",
    Uncommitted MayHelp NotActionable "does not show the option as chosen, although that was clicked" "Take a snapshot to see its state",
    Reused IsUseless StaleRef "is stale, since what is around its element has changed, and nothing was done" "Take a new snapshot and use a ref from it",
    InvalidSelector IsUseless InvalidArgument "is not valid CSS" "Give a ref from a snapshot (`@e5`), CSS (`#save`), `text=Save` or `label=Email`",
    TakesNoKeys IsUseless NotActionable "cannot have the focus" "Click it, then press the key without a selector",
    NotEditable IsUseless NotActionable "is not a text field" "Name a textbox; click a checkbox or button; select an option of a list",
    ReadOnly IsUseless NotActionable "is read-only, and was left as it was" "Change it through the control that the page offers for that",
    WrongFormat IsUseless InvalidArgument "cannot hold this text, and was left as it was" "Give",
    Rejected IsUseless NotActionable "holds what it held before: the page refused the change or took it elsewhere" "Take a snapshot to see why",
    Vanished IsUseless NotActionable "left the page before it had the whole text" "Take a snapshot to see what took its place",
    ForeignOrigin IsUseless Blocked "is in a page of another origin than the value is for, and was not filled" "If that site is the right one, the user can add its origin to the item",
    NotForSecrets IsUseless Blocked "is not a field for such a secret, and was not filled" "Name the field that asks for it",
    Sensitive IsUseless Blocked "is or may be a password, card or security-code field, which this caller may not type into" "Fill it in from the vault, or leave it to the user",
    NotKept IsUseless NotActionable "does not hold the value: the page refused or changed it" "Take a snapshot to see why",
    ProbesSecret IsUseless Blocked "tests part of a value, on a page that holds a secret" "Use a ref from a snapshot",
    TakesFolder IsUseless NotActionable "takes a whole folder, and only files can be uploaded" "Use an input for files, if the page has one",
    NotSelectable IsUseless NotActionable "is not a select, combobox or listbox" "Click it, then click the choice",
    OneChoiceOnly IsUseless InvalidArgument "takes only one choice" "Give one",
    NoRows MayHelp NotFound "has no table, grid or list of look-alike items" "Name one with a selector, or read the page's content",
    ForScreenReaders MayHelp NotActionable "is drawn only for screen readers" "Click it, or press a key on it",
    KeepsOthers IsUseless NotActionable "has these choices, but does not let go of its others" "Take a snapshot, and remove those by clicking",
    NoSuchOption IsUseless NotFound "has no such option" "Give one of the labels or values that it has",
    SeveralOptions IsUseless Ambiguous "has several such options" "Give the value of the one that you mean",
    OptionDisabled IsUseless NotActionable "has that option disabled" "Choose another",
}

impl Refusal {
    pub(crate) fn with_detail(reason: Reason, detail: &str) -> Self {
        Self { detail: detail.to_owned(), ..reason.into() }
    }

    /// Issues the ref that takes the place of a stale one. A backend does so for every refusal from a document.
    #[must_use]
    pub fn with_new_ref(self, ref_of: impl FnOnce(ElementId) -> Ref) -> Self {
        Self { new_ref: self.successor.map(ref_of), ..self }
    }

    /// Whether the page may change so that trying again works.
    pub fn is_passing(&self) -> bool {
        self.reason.facts().0 == Waiting::MayHelp
    }

    /// The error for a caller who named the element `subject`. `effort` says how long it was tried.
    pub fn explain(&self, subject: &str, effort: Option<&str>) -> Error {
        let (_, code, state, hint) = self.reason.facts();
        let message = format!("{subject} {state}{}", effort.map(|effort| format!(" ({effort})")).unwrap_or_default());
        match (self.reason, self.new_ref) {
            (_, Some(new_ref)) => {
                let hint = format!("If the element as it is now is the one that you mean, use @{new_ref}");
                Error::new(code, message, hint).with_page_text(format!("@{new_ref} {}", self.detail))
            }
            // This detail is the library's own wording, not the page's.
            (Reason::WrongFormat, _) => Error::new(code, message, format!("{hint} {}", self.detail)),
            _ => Error::new(code, message, hint).with_page_text(&self.detail),
        }
    }
}
