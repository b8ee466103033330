//! Carries messages between tabyard and a browser, whichever protocol they are in.
//!
//! A protocol's [`Client`] writes to an [`Outbox`] and is handed what arrives. A [`Line`] does both on a thread of its
//! own, and notices a browser that has stopped answering.

mod framing;
mod line;
mod liveness;
mod traffic;
mod transport;

pub use framing::MAX_MESSAGE_BYTES;
pub use line::Line;
pub use traffic::{Client, Outbox};
pub use transport::Transport;
