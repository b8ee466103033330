//! The scripts that tabyard runs inside a page, and the snapshot model.
//!
//! A backend needs only a way to evaluate: it runs [`library_source`] once in a document, keeps the
//! object that results, and passes each [`Call`] to that object's `answer` method as a value.

mod call;
mod geometry;
mod json;
mod outline;
mod refusal;
mod source;

pub use call::{
    About, Call, ElementId, Focused, FoundOption, Gesture, GestureStage, InlineFile, LinkedFile, Mark, Match, Matches,
    Piece, ScrollResult, TypingMethod, Viewport,
};
pub use geometry::{Area, Transform};
pub use json::mend_surrogates;
pub use outline::{DocumentOutline, Outline};
pub use refusal::{Reason, Refusal};
pub use source::{dialog_bridge_source, library_source, plain_value_source};
