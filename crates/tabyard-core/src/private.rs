//! Keeping things from others: files and folders that only their user can open, and commands without our secrets.
//!
//! On Windows the files and folders are plain ones, since a user's own folders already keep others out.

use std::ffi::OsStr;
use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::Path;
use std::process::Command;

use crate::Registry;

/// Makes the folder and those above it, unless they exist.
pub fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// The options for writing such a file.
pub fn file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// A command whose program inherits no variable of a secret setting.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    command_keeping(program, |_| false)
}

/// [`command`] for a browser that finds its own way to the web, and so needs `HTTPS_PROXY`.
pub fn command_with_proxy(program: impl AsRef<OsStr>) -> Command {
    command_keeping(program, |name| name.eq_ignore_ascii_case("HTTPS_PROXY"))
}

fn command_keeping(program: impl AsRef<OsStr>, is_kept: fn(&str) -> bool) -> Command {
    let mut command = Command::new(program);
    let secrets = Registry::linked().settings().into_iter().filter(|setting| setting.secret);
    for name in secrets.flat_map(|setting| setting.env).filter(|name| !is_kept(name)) {
        command.env_remove(name);
    }
    command
}
