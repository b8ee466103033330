//! Writing a file anew without a moment in which it is cut short.

use std::io::{self, Write};
use std::path::Path;

/// The file must exist. It keeps its permissions, and a link to it stays one.
pub(crate) fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize()?;
    let mut partial = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
    partial.write_all(text.as_bytes())?;
    partial.as_file().set_permissions(path.metadata()?.permissions())?;
    partial.as_file().sync_all()?;
    Ok(partial.persist(path).map(drop)?)
}
