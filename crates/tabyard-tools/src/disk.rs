//! Work on the caller's disk, kept off the runtime's threads.

use std::io;

use tabyard_core::{Error, Result};

pub(crate) const PROJECT: &str = "the project folder";
pub(crate) const TEMPORARY: &str = "the temporary folder";

/// A failure says what it was `doing`, and in which `place`.
pub(crate) async fn on_disk<T: Send + 'static>(
    doing: &str,
    place: &str,
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> Result<T> {
    let done = tokio::task::spawn_blocking(work).await.unwrap_or_else(|stopped| Err(io::Error::other(stopped)));
    done.map_err(|error| Error::disk(doing, place, &error))
}
