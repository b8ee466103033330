//! tabyard's browser tools, for any agent framework.
//!
//! A [`Toolbox`] gives the definitions to show a model, and answers its calls:
//!
//! ```no_run
//! # async fn serve(browser: tabyard_core::Browser) {
//! let toolbox = tabyard_tools::Toolbox::new(browser);
//! for tool in toolbox.definitions() {
//!     println!("{}: {}", tool.name, tool.description);
//! }
//! let reply = toolbox.call("browser_navigate", serde_json::json!({ "url": "localhost:3000" })).await;
//! println!("{}", reply.text);
//! # }
//! ```
//!
//! Implement [`Tool`] to add one of your own.

mod activity;
mod arguments;
mod artifacts;
mod baselines;
mod captures;
mod context;
mod disk;
mod effects;
mod har;
mod json;
mod notifier;
mod observing;
mod pdf;
mod recording;
mod registration;
mod reply;
mod saved_states;
mod saving;
mod schema;
mod services;
mod settings;
mod step;
mod table;
mod text;
mod tool;
mod toolbox;
mod tools;

pub use activity::{Activity, ActivityState, Control, Help, Viewer};
pub use arguments::{Choice, within};
pub use context::{Context, DEFAULT_LIMIT, HIGHEST_LIMIT};
pub use effects::with_effects;
pub use json::read_json;
pub use notifier::{HelpRequest, Notifier};
pub use reply::{Attachment, Draft, Reply, SavedFile};
pub use saved_states::SavedStates;
pub use schemars;
pub use settings::DEVELOPER_MODE;
pub use step::Step;
pub use tool::{Definition, Impact, Job, Reach, Tool, ToolSet};
pub use toolbox::{BusyGuard, Toolbox};

/// What only tabyard's own crates and macros need.
#[doc(hidden)]
pub mod internal {
    pub use inventory;

    pub use crate::recording::Recorder;
    pub use crate::registration::Registration;
    pub use crate::table::csv_field;
    pub use crate::text::start_of;
    pub use crate::tools::request_line;
}
