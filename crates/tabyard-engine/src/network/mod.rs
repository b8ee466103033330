//! What a session keeps about its pages' traffic: the log, mock rules and HTTP logins.

mod body;
mod log;
mod logins;
mod mocks;

pub use body::{LONGEST_BODY, readable_body};
pub(crate) use log::Excerpt;
pub use log::{RequestLog, Traffic};
pub use logins::{HttpLogins, Login};
pub use mocks::{MockRules, MockedRequest, MockedResponse};
