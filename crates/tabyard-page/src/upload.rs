//! What an upload has in common, however its bytes travel.

use std::time::Duration;

use serde::Serialize;
use tabyard_core::action::File;
use tabyard_core::{Error, ErrorCode, Result, Selector};

/// A browser lets a page open a chooser only within five seconds of a click.
pub const CHOOSER_TIMEOUT: Duration = Duration::from_secs(5);
/// With no chooser by then, the element is asked whether it takes drops.
pub const DROP_ZONE_AFTER: Duration = Duration::from_secs(1);

/// A file whose bytes have travelled through [`Call::add_part`](crate::Call::add_part).
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct InlineFile {
    /// Its name.
    pub name: String,
    /// Its media type.
    #[serde(rename = "type")]
    pub media_type: String,
    /// How many parts it has.
    pub parts: usize,
}

impl InlineFile {
    /// These files, sent in parts of this size.
    pub fn list(files: &[File], part_bytes: usize) -> Vec<Self> {
        let inline = |File { name, bytes, .. }: &File| Self {
            name: name.clone(),
            media_type: media_type(name),
            parts: bytes.len().div_ceil(part_bytes),
        };
        files.iter().map(inline).collect()
    }
}

/// A file that a script makes gets no type from its name, and pages check the common ones.
fn media_type(name: &str) -> String {
    let extension = name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default();
    match extension.as_str() {
        "jpg" | "jpeg" => "image/jpeg".to_owned(),
        "svg" => "image/svg+xml".to_owned(),
        "txt" => "text/plain".to_owned(),
        "png" | "gif" | "webp" | "avif" => format!("image/{extension}"),
        "csv" | "html" | "css" | "xml" => format!("text/{extension}"),
        "pdf" | "json" | "zip" => format!("application/{extension}"),
        "mp4" | "webm" => format!("video/{extension}"),
        _ => String::new(),
    }
}

/// The error for a click that opened no chooser within [`CHOOSER_TIMEOUT`].
pub fn no_chooser(selector: &Selector) -> Error {
    Error::new(
        ErrorCode::NotActionable,
        format!("`{selector}` was clicked, but is no file input or drop zone and opened no file chooser"),
        "Name the file input, as in `input[type=file]`, or the button that opens its chooser",
    )
}

/// Fails, with this hint, unless the page has `received` the files' sizes.
pub fn require_whole(files: &[File], received: &[u64], hint: &str) -> Result<()> {
    let sent: Vec<_> = files.iter().map(|file| file.bytes.len() as u64).collect();
    if received == sent {
        return Ok(());
    }
    let message = format!("Files of {sent:?} bytes were sent, but the page has {received:?}");
    Err(Error::new(ErrorCode::ProviderError, message, hint))
}
