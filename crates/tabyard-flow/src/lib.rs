//! Traces of a session's steps, and flows that replay them without a model.
//!
//! Once this crate is linked, every [`Toolbox`](tabyard_tools::Toolbox) keeps a [`Recording`] of each session's calls.
//!
//! ```no_run,standalone_crate
//! use tabyard_flow::{Flow, Recording, Replay};
//!
//! # async fn again(toolbox: tabyard_tools::Toolbox) -> tabyard_core::Result<()> {
//! let recording = Recording::of(&toolbox, &toolbox.connect().await?).await?;
//! let (flow, _left_out) = recording.to_flow(&[("title".into(), "Plan".into())])?;
//! let flow: Flow = flow.to_string().parse()?;
//!
//! let report = Replay::new(&flow).session("again").var("title", "Budget").run(&toolbox, |_| {}).await?;
//! assert!(report.has_passed(), "{report}");
//! # Ok(())
//! # }
//! ```

mod authoring;
mod check;
mod disk;
mod flow;
mod matching;
mod playwright;
mod record;
mod replay;
mod tools;
mod trace;

pub use flow::{Flow, Step, Then};
pub use record::{RecordedCall, Recording};
pub use replay::{Progress, Replay, Report, RowResult, RowStatus, Rows, StepReport, ToolCaller, junit};
