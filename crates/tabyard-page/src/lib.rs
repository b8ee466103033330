//! The scripts that tabyard runs inside a page, and the snapshot model.
//!
//! A backend needs only a way to evaluate: it runs [`library_source`] once in a document, keeps the
//! object that results, and passes each [`Call`] to that object's `answer` method as a value.
//! `tabyard-engine` builds the actions on these calls.
//!
//! ```
//! use tabyard_page::Call;
//!
//! let call = Call::about();
//! let argument = serde_json::to_value(&call)?;
//! // What `library.answer(argument)` has given in the page:
//! let answer = r#"{"Ok": {"title": "Shop", "url": "http://localhost/", "status": 200}}"#;
//! assert!(call.decode(answer.to_owned())?.is_ok_and(|about| about.title == "Shop"));
//! # Ok::<(), serde_json::Error>(())
//! ```

mod answer;
mod bundle;
mod call;
mod exposure;
mod geometry;
mod json;
mod mask;
mod news;
mod observation;
mod outline;
mod refusal;
mod saved;
mod secrets;
mod seen_screens;
mod source;
mod upload;
mod work;

pub use answer::{About, ChangeAtPoint, Focused, FoundPicker, KeyTarget, Match, Matches, Piece, Viewport};
#[doc(hidden)]
pub use answer::{
    BoxState, FoundOption, Gesture, GestureStage, LinkedFile, ListState, Mark, Removal, RowsWait, ScrollResult,
    Selection, StepToValue, Steps, ToolResult, TypingMethod,
};
#[doc(hidden)]
pub use bundle::bundle;
pub use call::{Call, ElementId};
#[doc(hidden)]
pub use exposure::Exposure;
pub use geometry::{Area, Transform};
pub use json::mend_surrogates;
#[doc(hidden)]
pub use mask::{Cover, Dots, Mask, Stamp};
#[doc(hidden)]
pub use news::{Clipping, Entered, News};
#[doc(hidden)]
pub use observation::{DocumentChanges, Observation, ShownFrame, Wanted};
pub use outline::{DocumentOutline, Outline};
pub use refusal::{Reason, Refusal};
#[doc(hidden)]
pub use saved::{DocumentDrafts, Draft, LeftDrafts, SiteStorage, StoreKind, StoredPart};
#[doc(hidden)]
pub use secrets::{DocumentFields, add_frame, origin_of, require_origin};
pub use seen_screens::SeenScreens;
pub use source::library_source;
#[doc(hidden)]
pub use source::{
    dialog_bridge_source, hears_keys_source, key_listeners_source, natives_source, plain_value_source,
    work_watch_source,
};
#[doc(hidden)]
pub use upload::InlineFile;
#[doc(hidden)]
pub use work::{Rested, WorkStep};
