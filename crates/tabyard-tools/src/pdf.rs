//! The text of a PDF, in a build that can read one.

use tabyard_core::{Browser, Result};

pub(crate) const CAN_BE_READ: bool = cfg!(feature = "pdf");

/// Readers take one that has up to a kilobyte before its header.
pub(crate) fn is_pdf(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(1024)];
    start.starts_with(b"%PDF-") || (start.windows(5).any(|five| five == b"%PDF-") && str::from_utf8(bytes).is_err())
}

/// Each page under a line with its number.
#[cfg(feature = "pdf")]
pub(crate) async fn text_of(pdf: Vec<u8>, browser: &Browser) -> Result<String> {
    let pages = tabyard_pdf::pages(pdf, tokio::time::Instant::now() + browser.timeout()).await?;
    let page = |(at, text): (usize, &String)| {
        let text = if text.trim().is_empty() { "(No text: it is empty or scanned.)" } else { text.trim_end() };
        format!("--- Page {} of {} ---\n{text}", at + 1, pages.len())
    };
    // The file's bytes were scrubbed while they were compressed.
    Ok(browser.redact(&pages.iter().enumerate().map(page).collect::<Vec<_>>().join("\n\n")))
}

#[cfg(not(feature = "pdf"))]
pub(crate) async fn text_of(_: Vec<u8>, _: &Browser) -> Result<String> {
    let hint = "Build it with the cargo feature `pdf`, or open the saved file with another tool";
    Err(tabyard_core::Error::new(tabyard_core::ErrorCode::Unsupported, "This build reads no PDFs", hint))
}
