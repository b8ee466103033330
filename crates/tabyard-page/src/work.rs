//! The steps of the script that follows what an action sets off in the page's own world.

use serde::{Deserialize, Serialize};

/// The argument of the function that [`work_watch_source`](crate::work_watch_source) gives.
#[derive(Debug, Serialize)]
#[serde(tag = "step", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum WorkStep {
    /// Wraps the page's timers.
    Begin {
        /// When it ends by itself, should no other step come.
        lifetime_ms: u64,
        /// Whether it also wraps `fetch` and `XMLHttpRequest`.
        follows_requests: bool,
    },
    /// Waits until nothing that the action has caused is left to run.
    Rest {
        /// For how long at most.
        patience_ms: u64,
        /// When each of the action's requests has ended since the last such step.
        answered_ms_ago: Vec<u64>,
        /// Whether the page hears of the action only with its next frame, as of a scroll.
        needs_frame: bool,
    },
    /// Gives the page its own functions back.
    End,
}

/// How a wait for the page's work has ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Rested {
    /// There was none.
    #[default]
    AtOnce,
    /// It is done.
    Waited,
    /// Some is left.
    Busy,
}
