//! The behaviour suite that every tabyard backend passes.
//!
//! A backend's capabilities choose its cases: what it declares must work, and what it does not must
//! be refused before it is asked. Effects are observed at a web server that the suite runs, so a
//! backend's own word is never the evidence.
//!
//! ```no_run,standalone_crate
//! # async fn conforms(backend: impl tabyard_core::BrowserBackend) {
//! tabyard_conformance::Suite::new(backend).run().await.assert_passed();
//! # }
//! ```

mod cases;
mod fixture;
mod report;
mod spy;
mod suite;
mod trial;

pub use report::{Report, Verdict};
pub use suite::Suite;
