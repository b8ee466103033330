//! Reads the text of an untrusted PDF, page by page, within limits on time and memory.
//!
//! lopdf supplies the object model, decompression, decryption and character encodings. Its parsers can neither be
//! interrupted nor held to a total of memory, so parsing is done here, against a budget.

mod budget;
mod content;
mod failure;
mod fields;
mod file;
mod font;
mod layout;
mod page;
mod syntax;
#[cfg(test)]
mod tests;
mod to_unicode;
mod widths;

use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};

use crate::budget::Budget;
use crate::failure::Failure;

/// The text of each page, in order. A page without text is an empty string.
///
/// The work is done on a blocking thread, which stops soon after `deadline` passes or this future is dropped.
///
/// # Errors
///
/// `Unsupported` if the PDF needs a password or has no text, `InvalidArgument` if it is damaged or not a PDF,
/// `QuotaExceeded` past a limit, and `Timeout` at the deadline.
pub async fn pages(pdf: Vec<u8>, deadline: Instant) -> tabyard_core::Result<Vec<String>> {
    if Instant::now() >= deadline {
        return Err(Failure::Timeout.into_error());
    }
    let (sender, receiver) = oneshot::channel();
    tokio::task::spawn_blocking(move || {
        let pages = read(&pdf, &Budget::new(&|| sender.is_closed()));
        let _ = sender.send(pages);
    });
    let sent = timeout_at(deadline, receiver).await.unwrap_or(Ok(Err(Failure::Timeout)));
    // A panic drops the sender.
    sent.unwrap_or(Err(Failure::Damaged)).map_err(Failure::into_error)
}

fn read(pdf: &[u8], budget: &Budget) -> failure::Result<Vec<String>> {
    let pages = page::texts(&file::load(pdf, budget)?, budget)?;
    if pages.iter().all(String::is_empty) { Err(Failure::NoText) } else { Ok(pages) }
}
