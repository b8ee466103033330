//! What a script of the caller's could learn in a document.

use serde::Deserialize;
use tabyard_core::Secret;

use crate::ElementId;

/// What a script could learn in one document.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Exposure {
    /// The document's origin, which is `null` if it shares that with no other.
    pub origin: String,
    /// Its frames.
    pub frames: Vec<ElementId>,
    /// Whether a sensitive field holds something that the caller has not put there.
    pub holds_secret: bool,
    /// The addresses that can be read for as long as the document lasts.
    pub addresses: Secret,
    /// The addresses in the tab's history and the document's list of requests, which can both be cleared.
    pub earlier_addresses: Secret,
}
