//! The hook for a browser whose connections all go through a gate.

use std::fmt;
use std::sync::Arc;

use url::Url;

use crate::{Error, Policy, Result};

/// Hears of each connection that the policy stops. It must not block.
pub type OnBlock = Box<dyn Fn(&Error) + Send + Sync>;

/// Checks each of a browser's connections against its sessions' policies.
pub trait Egress: fmt::Debug + Send + Sync {
    /// Lets a new session's connections through, until the result is dropped.
    fn admit(&self, policy: Arc<Policy>, on_block: OnBlock) -> Result<Box<dyn SessionEgress>>;
}

/// One session's part of an [`Egress`].
pub trait SessionEgress: Send + Sync {
    /// The proxy for its browser context, if it has one of its own.
    fn proxy(&self) -> Option<String>;

    /// Says that a public page is about to load. From now on, a connection to a private address must be
    /// [announced](Self::announce_private_request), or name a private page as its sender.
    fn expect_public_pages(&self);

    /// Says that one of the session's private pages asks for this private URL.
    fn announce_private_request(&self, url: &Url);

    /// Why the latest connection for this URL failed, if it did: the browser's own code for such a
    /// failure, or a refusal.
    fn cause(&self, url: &Url) -> Option<Result<&'static str>>;
}
