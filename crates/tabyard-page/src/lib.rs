//! The scripts that tabyard runs inside a page, and the snapshot model.
//!
//! A backend needs only a way to evaluate: it runs [`library_source`] once in a document, keeps the
//! object that results, and passes each [`Call`] to that object's `answer` method as a value. What
//! follows from the answers is here too, so that every backend waits, picks and explains alike.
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

mod action_class;
mod action_progress;
mod answer;
mod call;
mod choose;
mod exposure;
mod geometry;
mod hands;
mod json;
mod mask;
mod news;
mod outline;
mod refusal;
mod saved;
mod search;
mod secrets;
mod source;
mod typing;
mod upload;

pub use action_class::ActionClass;
pub use action_progress::{ActionProgress, Setback, Subject};
pub use answer::{
    About, Focused, FoundOption, Gesture, GestureStage, LinkedFile, ListState, Mark, Match, Matches, Piece,
    ScrollResult, TypingMethod, Viewport,
};
pub use call::{Call, ElementId};
pub use exposure::{Exposure, Watcher, is_made_by_script};
pub use geometry::{Area, Transform};
pub use hands::Hands;
pub use json::mend_surrogates;
pub use mask::{Cover, Mask, Stamp};
pub use news::{Clipboard, Clipping, News, note_secrets_in, read_answer};
pub use outline::{DocumentOutline, Outline};
pub use refusal::{Reason, Refusal};
pub use saved::{DocumentDrafts, Drafts, LeftDrafts, SiteStorage, TabRestored, words_of_waking};
pub use search::{Presence, in_another_tab, sole_match};
pub use secrets::{DocumentFields, add_frame, origin_of, require_origin};
pub use source::{dialog_bridge_source, library_source, natives_source, plain_value_source};
pub use upload::{CHOOSER_TIMEOUT, DROP_ZONE_AFTER, InlineFile, no_chooser, require_whole};
