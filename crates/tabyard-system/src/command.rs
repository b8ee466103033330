//! Commands whose programs do not inherit our secrets.

use std::ffi::OsStr;
use std::process::Command;

use tabyard_core::Registry;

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
