//! Rewriting a file that a person also edits.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use tabyard::policy::real_path;
use tempfile::NamedTempFile;

pub(crate) fn has_only_crlf(text: &str) -> bool {
    text.contains('\n') && text.matches('\n').count() == text.matches("\r\n").count()
}

/// Replaces the file in one step. A link to it stays a link. A new file is its owner's alone, since
/// settings may hold a token.
pub(crate) fn replace_text(path: &Path, text: String, has_crlf: bool) -> io::Result<()> {
    let text = if has_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text };
    let path = real_path(path)?;
    let folder = path.parent().ok_or(ErrorKind::NotFound)?;
    fs::create_dir_all(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_link_stays_a_link_and_the_mode_stays_too() {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("link"));
        replace_text(&real, "one".into(), false).unwrap();
        assert_eq!(real.metadata().unwrap().mode() & 0o777, 0o600);
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&real, &link).unwrap();
        replace_text(&link, "two".into(), false).unwrap();
        assert_eq!(
            (fs::read_to_string(&real).unwrap(), real.metadata().unwrap().mode() & 0o777),
            ("two".into(), 0o640)
        );
    }
}
