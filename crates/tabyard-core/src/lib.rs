//! The part of tabyard that every backend and entry point shares.
//!
//! A [`Browser`] takes an [`Action`], applies the [`Policy`], a deadline and redaction, and hands it
//! to a session of its [`BrowserBackend`]. Backends live in other crates, which announce themselves
//! with [`register_backend!`]; the [`Registry`] picks one from a [`Config`].
//!
//! ```no_run
//! # async fn visit() -> tabyard_core::Result<()> {
//! let browser = tabyard_core::Browser::from_env().await?;
//! browser.navigate("localhost:3000").await?;
//! println!("{}", browser.snapshot().await?);
//! browser.click("@e5").await?;
//! browser.close().await
//! # }
//! ```

#[macro_use]
mod macros;

pub mod action;
mod backend;
mod browser;
mod call_options;
mod capability;
mod changes;
pub mod config;
mod error;
pub mod event;
mod gateway;
mod hybrid;
mod idle;
#[doc(hidden)]
pub mod internal;
mod kept;
mod named;
pub mod outcome;
pub mod policy;
#[cfg(test)]
mod properties;
mod raw_cdp;
mod resolve;
mod scope;
mod scrub;
mod secret;

pub use action::{Action, ActionKind, Ref, Selector};
pub use async_trait::async_trait;
pub use backend::{
    BrowserBackend, BrowserSession, DialogPolicy, Readiness, RefCounter, Rental, Request, SessionSpec, Swept,
};
pub use browser::{Browser, Progress, Stage};
pub use call_options::{CallOptions, Describe, Observe};
pub use capability::{Capabilities, Detail, Feature, GuardDepth, WaitDepth};
pub use config::Config;
pub use error::{Error, ErrorCode, Result};
pub use hybrid::Hybrid;
pub use idle::KeepOpenGuard;
pub use kept::Kept;
pub use named::{Named, suggest};
pub use outcome::{Effect, Outcome, Output, TabId};
pub use policy::Policy;
pub use resolve::{BackendReport, Registration, Registry, Report};
pub use scope::{Role, Scope};
pub use scrub::{Provenance, SessionSecrets};
pub use secret::Secret;
