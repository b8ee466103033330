//! Actions that carry files. They hold bytes, never paths, since the browser's disk may not be ours.

use std::fmt;
use std::ops::Deref;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{ActionClass, Selector, require_within};
use crate::Result;

/// The most that one upload or download carries: 100 MiB.
pub const MAX_FILE_BYTES: u64 = 100 << 20;

/// Binary data, which is base64 in JSON.
#[derive(Clone, PartialEq, Eq)]
pub struct Bytes(Vec<u8>);

impl Bytes {
    /// The data in standard base64.
    pub fn to_base64(&self) -> String {
        STANDARD.encode(&self.0)
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{} bytes>", self.0.len())
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_base64())
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        STANDARD.decode(String::deserialize(deserializer)?).map(Self).map_err(serde::de::Error::custom)
    }
}

record! {
    /// A named file's contents.
    pub struct File {
        /// Its name. A download's comes from the page: use [`safe_name`](Self::safe_name) on a disk.
        name: String,
        /// Its contents.
        bytes: Bytes,
    }
    with {
        /// The `Content-Type` that a download came with, such as `text/csv; charset=shift_jis`, if that is known.
        media_type: Option<String> = None,
    }
}

impl File {
    /// The name as one visible path component that is valid on every system.
    pub fn safe_name(&self) -> String {
        const LONGEST: usize = 200;
        const DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];
        let last = self.name.rsplit(['/', '\\']).next().unwrap_or_default();
        // The extension is at the end, so a long name loses its start.
        let last = &last[last.ceil_char_boundary(last.len().saturating_sub(LONGEST))..];
        let name = last.replace(|c: char| c.is_control() || r#"<>:"|?*"#.contains(c), "_");
        let name = name.trim_matches(['.', ' ']);
        let stem = name.split('.').next().unwrap_or_default().trim_end_matches(|c: char| c.is_ascii_digit());
        if name.is_empty() {
            "file".to_owned()
        } else if DEVICES.iter().any(|device| device.eq_ignore_ascii_case(stem)) {
            format!("_{name}")
        } else {
            name.to_owned()
        }
    }
}

record! {
    /// Gives files to a page.
    pub struct Upload {
        /// A file input, or what opens its chooser when clicked.
        selector: Selector,
        /// From 1 to 100 files, of [`MAX_FILE_BYTES`] in all.
        files: Vec<File>,
    }
}

impl Upload {
    pub(super) fn validate(&self) -> Result<()> {
        require_within("The number of files", self.files.len(), 1, 100)?;
        let total = self.files.iter().map(|file| file.bytes.len() as u64).sum();
        require_within("The upload's size in bytes", total, 0, MAX_FILE_BYTES)
    }
}

record! {
    /// Waits for a download to finish and hands it over.
    pub struct Download {}
    with {
        /// What to click first. Without it: the latest download not yet handed over, or the next.
        selector: Option<Selector> = None,
    }
}

impl Download {
    pub(super) fn class(&self) -> ActionClass {
        if self.selector.is_some() { ActionClass::Handles } else { ActionClass::Reads }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_one_harmless_component() {
        for (name, safe) in [
            ("report 1.csv", "report 1.csv"),
            ("../../x", "x"),
            (r"C:\Users\x.exe", "x.exe"),
            ("..", "file"),
            (".gitignore", "gitignore"),
            ("a\nb:c", "a_b_c"),
            ("COM1.txt", "_COM1.txt"),
            ("console.log", "console.log"),
        ] {
            assert_eq!(File::new(name.into(), vec![].into()).safe_name(), safe);
        }
        assert_eq!(File::new("é".repeat(300) + ".pdf", vec![].into()).safe_name(), "é".repeat(98) + ".pdf");
    }
}
