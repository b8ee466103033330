//! Commands whose programs do not inherit our secrets.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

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

/// Shows the address in the user's own browser, by this program or else the system's.
pub fn opener(program: Option<&Path>, url: &str) -> Command {
    let usual = match std::env::consts::OS {
        "macos" => "open",
        // Unlike Explorer, it does not fail when it has worked.
        "windows" => "rundll32",
        _ => "xdg-open",
    };
    let mut command = command_with_proxy(program.unwrap_or(usual.as_ref()));
    command.args((cfg!(windows) && program.is_none()).then_some("url.dll,FileProtocolHandler")).arg(url);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// Whether a program can open a window.
pub fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(target_os = "macos", windows)) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}
