//! A loopback page on which a person watches a toolbox's sessions, and takes control of one.
//!
//! ```no_run,standalone_crate
//! use tabyard_live::{LiveView, Options};
//!
//! # async fn show(toolbox: tabyard_tools::Toolbox) -> tabyard_core::Result<()> {
//! let view = LiveView::start(&toolbox, Options::default()).await?;
//! eprintln!("Watch at {}", view.url(None).expose());
//! # Ok(())
//! # }
//! ```
//!
//! The address gives control of every session that the toolbox reaches. To show one user only their own, start a view
//! of a [confined](tabyard_tools::Toolbox::confined_to) toolbox.
//!
//! Linking this crate also adds `browser_handoff`, which asks a person for help. It reaches one who is not watching through
//! the toolbox's [notifier](tabyard_tools::Toolbox::with_notifier), such as a [`LocalNotifier`].

mod connection;
mod handoff;
mod input;
mod notifier;
mod options;
mod pictures;
mod routes;
mod state;
mod view;
mod wire;

pub use notifier::LocalNotifier;
pub use options::Options;
pub use view::LiveView;
