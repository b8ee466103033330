//! Files whose bytes travel through the page library.

use serde::Serialize;
use tabyard_core::action::File;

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
