//! What a session keeps about its pages' traffic: the guard, the log, mock rules and HTTP logins.

mod body;
mod guard;
mod held;
mod log;
mod logins;
mod media_types;
mod mocks;
mod names;

pub use body::{LONGEST_BODY, readable_body};
pub use guard::{Guard, GuardedRequest, Purpose, Sender};
pub use held::{Held, Verdict};
pub(crate) use log::Excerpt;
pub use log::{RequestLog, Traffic};
pub use logins::{HttpLogins, Login};
pub use media_types::MediaTypes;
pub use mocks::{MockRules, MockedRequest, MockedResponse};
pub(crate) use names::Names;
