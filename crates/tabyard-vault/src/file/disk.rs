//! Reading and replacing the vault's file, so that a crash at any moment leaves the old one or the new one.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tabyard_core::policy::real_path;
use tabyard_system::private_file;

pub(super) const MAX_BYTES: usize = 64 << 20;

/// `None` if there is no such file.
pub(super) fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let (file, mut bytes) = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        file => (file?, Vec::new()),
    };
    file.take(MAX_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// The sole right to replace the file, until it is dropped or its process ends.
pub(super) struct Writer {
    path: PathBuf,
    _lock: File,
}

impl Writer {
    pub(super) fn wait_for(path: &Path) -> io::Result<Self> {
        // A link, as into a synced folder, must stay one.
        let path = real_path(path)?;
        path.parent().map(fs::create_dir_all).transpose()?;
        let lock = private_file().create(true).truncate(false).open(path.with_added_extension("lock"))?;
        lock.lock()?;
        Ok(Self { path, _lock: lock })
    }

    pub(super) fn replace(&self, bytes: &[u8]) -> io::Result<()> {
        let draft = self.path.with_added_extension("new");
        let _ = fs::remove_file(&draft);
        let mut file = private_file().create_new(true).open(&draft)?;
        let written =
            file.write_all(bytes).and_then(|()| file.sync_all()).and_then(|()| fs::rename(&draft, &self.path));
        written.inspect_err(|_| drop(fs::remove_file(&draft)))?;
        // Makes the rename last through a power cut, where a folder can be opened.
        let _ = self.path.parent().map(|folder| File::open(folder)?.sync_all());
        Ok(())
    }
}
