//! Gives a task to a model, which does it in a browser with tabyard's tools.
//!
//! ```no_run,standalone_crate
//! use tabyard_agent::{Agent, Task};
//! use tabyard_core::Config;
//! use tabyard_tools::Toolbox;
//!
//! # async fn delegate() -> tabyard_core::Result<()> {
//! let config = Config::from_env()?;
//! let (agent, toolbox) = (Agent::from_config(&config)?, Toolbox::from_config(config).await?);
//! let task = Task::new("Find the price of {{item}}").var("item", "sencha").url("localhost:3000");
//! let report = agent.start(&toolbox, task).await?.finished().await;
//! println!("{}: {}", report.stop_reason, report.final_result);
//! # Ok(())
//! # }
//! ```
//!
//! Linking this crate also adds `browser_agent` and `browser_analyze` to every toolbox whose settings name a model.

mod agent;
mod agent_loop;
mod analyze;
mod answer_schema;
mod client;
mod decision;
mod hold;
mod memory;
mod model;
mod quota;
mod report;
mod run;
mod settings;
mod task;
mod tool;

pub use agent::Agent;
pub use model::{Answer, Fidelity, Message, Model, Offer, Prompt, Shortfall, ToolCall};
pub use report::{Entry, Report, StopReason, Usage};
pub use run::{Phase, Run, Status};
pub use task::Task;
