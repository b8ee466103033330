//! What a sleeping session keeps of its pages.

use serde::{Deserialize, Serialize};
use tabyard_core::Secret;
use tabyard_core::outcome::Point;

use crate::ElementId;

/// What one origin has stored.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SiteStorage {
    /// Whose it is.
    pub origin: String,
    /// Its local storage, if that holds anything.
    pub local: Option<Secret>,
    /// The rest.
    pub parts: Vec<StoredPart>,
}

/// One database, one cache, or one file or folder at the top of the origin's private file system.
#[derive(Debug, Clone, Deserialize)]
pub struct StoredPart {
    /// Which of these it is.
    pub kind: StoreKind,
    /// What the site calls it.
    pub name: String,
    /// `None` if it is too large or cannot be read.
    pub saved: Option<Secret>,
}

/// Where a site stores a part.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum StoreKind {
    /// IndexedDB.
    Database,
    /// The origin's private file system.
    File,
    /// Cache Storage.
    Cache,
}

/// What has been typed and chosen in one document.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentDrafts {
    #[serde(serialize_with = "Secret::serialize_exposed")]
    address: Secret,
    /// Its text, by which it is known if its query changes.
    #[serde(serialize_with = "Secret::serialize_exposed")]
    words: Secret,
    /// One for each changed control that can be kept.
    pub drafts: Vec<Draft>,
    /// How many others there are: sensitive fields, chosen files and code editors.
    pub left_out: usize,
    /// The place of the control that has the focus.
    #[serde(serialize_with = "Secret::serialize_exposed")]
    focus: Secret,
    scroll: Point,
    /// Its frames, in order.
    #[serde(skip_serializing)]
    pub frames: Vec<ElementId>,
}

/// What has been entered in one control.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Draft {
    /// Its text, or what is ticked or chosen.
    pub state: String,
    /// Whether it is a text rather than a box or a list.
    pub is_text: bool,
    /// How long ago a box or a list was last changed.
    pub changed_ms_ago: Option<f64>,
    /// Whether entering it would make the page repeat a request, so that it must not be entered.
    pub would_be_resent: bool,
    /// What only the library reads.
    #[serde(flatten)]
    rest: serde_json::Map<String, serde_json::Value>,
}

/// The drafts that have found no control.
#[derive(Debug, Deserialize)]
#[non_exhaustive]
pub struct LeftDrafts {
    /// Those drafts.
    pub drafts: Vec<Draft>,
    /// The document's frames, in order.
    pub frames: Vec<ElementId>,
}
