//! A Unix socket in a private folder.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
pub(crate) use std::os::unix::net::UnixListener as Bound;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use tokio::net::UnixListener;
pub(crate) use tokio::net::UnixStream as Stream;

/// A folder that is someone else's, or a link, is refused: in `/tmp`, anyone may have put it there.
pub(crate) fn make_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let found = folder.symlink_metadata()?;
    if !found.is_dir() || found.uid() != rustix::process::geteuid().as_raw() {
        return Err(io::Error::other("it is a link, or another user's"));
    }
    if found.mode() & 0o077 == 0 { Ok(()) } else { fs::set_permissions(folder, Permissions::from_mode(0o700)) }
}

pub(crate) fn bind_unless_taken(path: &Path) -> io::Result<Option<Bound>> {
    match std::os::unix::net::UnixStream::connect(path) {
        Ok(_) => return Ok(None),
        Err(left) if left.kind() == ErrorKind::ConnectionRefused => fs::remove_file(path)?,
        Err(_) => {}
    }
    let bound = Bound::bind(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o600)).map(|()| Some(bound))
}

pub(crate) async fn connect(path: &Path) -> io::Result<Stream> {
    Stream::connect(path).await
}

/// The socket goes as standard input, and listens before the host does, so nobody has to wait for it.
pub(crate) fn hand_over(bound: Bound, command: &mut Command) -> io::Result<Child> {
    // A pipe that our own caller has left open would otherwise stay open for the host's life.
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
    command.stdin(OwnedFd::from(bound)).spawn()
}

pub(crate) fn take_over() -> io::Result<Bound> {
    // Out of reach of the terminal's signals, and of whatever ends the first command's group.
    let _ = rustix::process::setsid();
    io::stdin().as_fd().try_clone_to_owned().map(Bound::from)
}

#[derive(Debug)]
pub(crate) struct Socket {
    listener: UnixListener,
    path: PathBuf,
    identity: Option<(u64, i64, i64)>,
}

impl Socket {
    pub(crate) fn listen(bound: Bound) -> io::Result<Self> {
        let path = bound.local_addr()?.as_pathname().ok_or(ErrorKind::InvalidInput)?.to_owned();
        bound.set_nonblocking(true)?;
        Ok(Self { listener: UnixListener::from_std(bound)?, identity: identity(&path), path })
    }

    pub(crate) async fn accept(&self) -> io::Result<Stream> {
        Ok(self.listener.accept().await?.0)
    }

    pub(crate) fn withdraw(&self) {
        if identity(&self.path) == self.identity {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// What tells a file from a later one of its name.
fn identity(path: &Path) -> Option<(u64, i64, i64)> {
    path.metadata().ok().map(|file| (file.ino(), file.mtime(), file.mtime_nsec()))
}
