//! The hook for a browser whose connections all go through a gate.

use std::fmt;
use std::sync::Arc;

use url::Url;

use crate::{Error, Policy, Result};

/// Hears of each connection that the policy stops. It must not block.
pub type OnBlock = Box<dyn Fn(&Error) + Send + Sync>;

/// What holds a browser's connections against its sessions' policies.
pub trait Egress: fmt::Debug + Send + Sync {
    /// Lets a new session's connections through, until the result is dropped.
    fn admit(&self, policy: Arc<Policy>, on_block: OnBlock) -> Result<Box<dyn Passage>>;
}

/// One session's way out.
pub trait Passage: Send + Sync {
    /// The proxy for its browser context, if it has one of its own.
    fn proxy(&self) -> Option<String>;

    /// Why the latest connection for this URL failed, if it did: the browser's own code for such a
    /// failure, or a refusal.
    fn cause(&self, url: &Url) -> Option<Result<&'static str>>;
}
