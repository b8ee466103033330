//! Elements in words that outlast their page, and finding them again. Every text in here is a page's, and untrusted.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Ref, Selector};
use crate::outcome::{Image, Point};

/// One element, in several independent ways. A text is empty where the element has none.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Description {
    /// Its ARIA role, or `generic`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub role: String,
    /// Its accessible name, or else its text.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// For one without a name, the words beside it or what its icon is called.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub label: String,
    /// The texts that tell its row from the others.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub row: Vec<String>,
    /// The heading that it stands under, or the name of the dialog or group around it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub section: String,
    /// Its `data-testid`, `data-test`, `data-cy` or `data-qa`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub test_id: String,
    /// The name that its form sends it by, with `=` and the value for a box or a button.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub field: String,
    /// Where a link leads: the path and the query, or the whole address of another origin.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub href: String,
    /// Its `id`, unless that looks generated.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// Whether it lies in a frame.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_frame: bool,
    /// The other elements of its page that could be taken for it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unlike: Vec<Description>,
    /// Which it is of how many that are described alike in every way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<[usize; 2]>,
}

/// Such as `button "Delete" in the row "Ada"`.
impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.role)?;
        match (self.caption(), [&self.test_id, &self.field, &self.id].into_iter().find(|key| !key.is_empty())) {
            ("", Some(key)) => write!(f, " ({key})")?,
            ("", None) => {}
            (caption, _) => write!(f, " {caption:?}")?,
        }
        match self.row.first() {
            Some(row) => write!(f, " in the row {row:?}"),
            None if self.section.is_empty() => Ok(()),
            None => write!(f, " under {:?}", self.section),
        }
    }
}

impl Description {
    /// Its name, or else its label.
    pub fn caption(&self) -> &str {
        if self.name.is_empty() { &self.label } else { &self.name }
    }

    /// All of its texts but roles, those of its look-alikes included.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        let Self { name, label, row, section, test_id, field, href, id, unlike, role: _, in_frame: _, position: _ } =
            self;
        let own = [name, label, section, test_id, field, href, id].into_iter().chain(row);
        own.chain(unlike.iter_mut().flat_map(Self::texts_mut)).collect()
    }
}

record! {
    /// An element that an action has found, as it was before the action.
    pub struct Target {
        /// What it is.
        description: Description,
    }
    with {
        /// What has named it. `None` for the element that had the focus.
        selector: Option<Selector> = None,
        /// Whether it is a field for a password, a code or a card number.
        is_sensitive: bool = false,
        /// The viewport with every sensitive field covered, and the element's top left and bottom right corners in it.
        picture: Option<(Image, [Point; 2])> = None,
    }
}

record! {
    /// Lists the visible elements, in any frame, that a description may mean. It does not wait for one.
    pub struct FindCandidates {
        /// The description. One without a role finds none.
        like: Description,
    }
    with {
        /// Whether to list others too where some have exactly its name.
        is_wide: bool = false,
    }
}

record! {
    /// What [`FindCandidates`] has found.
    pub struct Candidates {
        /// In the page's order, each with all the texts of its row.
        elements: Vec<(Ref, Description)>,
        /// Whether a modal covers the page.
        has_modal: bool,
    }
}

record! {
    /// Reads how a page and one of its elements stand. It does not wait for the element.
    pub struct ReadElement {}
    with {
        /// The element.
        selector: Option<Selector> = None,
    }
}

record! {
    /// What [`ReadElement`] has read. The element's parts are empty unless exactly one is visible.
    pub struct ElementReading {}
    with {
        /// The page's address.
        url: String = String::new(),
        /// How many visible elements match.
        count: usize = 0,
        /// The element's text.
        text: String = String::new(),
        /// What it holds, if it is a field and no sensitive one.
        value: Option<String> = None,
        /// Its states, as a snapshot has them.
        states: Vec<String> = Vec::new(),
    }
}
