//! Covering sensitive fields for a picture.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::ElementId;

/// Names what one screenshot covers, so that its end does not uncover another's.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct Mask(u32);

impl Mask {
    /// One that no other screenshot has.
    pub fn fresh() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// What a document has covered for an onlooker.
#[derive(Debug, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Cover {
    /// A picture is safe if every document gives the same stamp after it as before.
    pub stamp: Stamp,
    /// Whether the covers have been drawn. A frame that is out of sight keeps its last picture.
    pub is_drawn: bool,
    /// The frames that may have more.
    pub frames: Vec<ElementId>,
    /// The covered fields that have text or the focus.
    pub fields: Vec<Dots>,
}

/// What an onlooker draws on a field's cover.
#[derive(Debug, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Dots {
    /// The field's box, in its document's viewport.
    pub area: crate::Area,
    /// How many.
    pub dots: usize,
    /// Whether the field has its document's focus.
    pub has_focus: bool,
}

/// Differs between documents, and changes whenever one covers another element.
#[derive(Debug, Clone, Copy, PartialEq, serde::Deserialize)]
pub struct Stamp(f64);
