//! Files and folders that only their user can open.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::Path;

use tempfile::TempDir;

use crate::platform;

/// Makes a folder that only this user can enter, and those above it, unless they exist.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    platform::restrict_folder(&mut DirBuilder::new()).recursive(true).create(path)
}

/// The options for writing a file that only this user can open.
pub fn private_file() -> OpenOptions {
    platform::restrict_file(&mut OpenOptions::new()).write(true).clone()
}

/// A new folder in `parent` that only this user can enter. It is removed when dropped.
pub fn private_temp_folder(prefix: &str, parent: &Path) -> io::Result<TempDir> {
    platform::restrict_temp_folder(&mut tempfile::Builder::new()).prefix(prefix).tempdir_in(parent)
}
