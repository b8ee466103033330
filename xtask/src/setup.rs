//! Gets what a fresh machine lacks. What is already there is left alone.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{Run, cargo, program, root};

struct PackageManager {
    program: &'static str,
    refresh: Option<&'static str>,
    install: &'static str,
    chromium: &'static str,
    firefox: &'static str,
    node: &'static str,
}

const PACKAGE_MANAGERS: [PackageManager; 6] = {
    const fn linux(program: &'static str, install: &'static str) -> PackageManager {
        PackageManager { program, refresh: None, install, chromium: "chromium", firefox: "firefox", node: "nodejs npm" }
    }
    [
        PackageManager { refresh: Some("update -qq"), firefox: "firefox-esr", ..linux("apt-get", "install -y -qq") },
        linux("dnf", "install -y"),
        linux("pacman", "-S --needed --noconfirm"),
        linux("zypper", "--non-interactive install"),
        linux("apk", "add"),
        PackageManager {
            chromium: "--cask google-chrome",
            firefox: "--cask firefox",
            node: "node",
            ..linux("brew", "install")
        },
    ]
};

fn install(packages: fn(&PackageManager) -> &'static str) -> Result<()> {
    let manager = PACKAGE_MANAGERS
        .iter()
        .find(|manager| which::which(manager.program).is_ok())
        .context("no package manager was found")?;
    let needs_sudo = manager.program != "brew" && program("id", "-u").read()?.trim() != "0";
    let command = |words: &str| -> Command {
        let mut command = if needs_sudo { program("sudo", manager.program) } else { program(manager.program, "") };
        command.args(words.split_whitespace()).env("DEBIAN_FRONTEND", "noninteractive");
        command
    };
    manager.refresh.iter().try_for_each(|words| command(words).run())?;
    command(manager.install).args(packages(manager).split_whitespace()).run()
}

/// The system's packages come first, since they bring the libraries that a browser needs.
pub(crate) fn browser() -> Result<PathBuf> {
    if let Some(found) = find_browser()? {
        return Ok(found);
    }
    let found = || find_browser()?.context("no browser was found");
    // Some systems' `chromium` is only a stub for a snap, so it has to be seen to run.
    let runs = |()| program(found()?, "--version").read();
    if let Err(error) = install(|manager| manager.chromium).and_then(runs) {
        eprintln!("The system's packages gave no browser ({error:#}), so one is downloaded.");
        cargo("run --quiet --package tabyard-cli -- install").run()?;
    }
    found()
}

fn find_browser() -> Result<Option<PathBuf>> {
    let found = cargo("run --quiet --package xtask-find-browser").read()?;
    Ok((!found.is_empty()).then(|| found.into()))
}

/// Both of the browsers that the tests use. Nothing is compiled to look for them where the system's packages have them.
pub(crate) fn browsers_for_tests() -> Result<()> {
    let is_there = || which::which("chromium").is_ok_and(|found| program(found, "--version").read().is_ok());
    let is_chosen = std::env::var_os("TABYARD_EXECUTABLE").is_some();
    if !(is_chosen || is_there() || (install(|manager| manager.chromium).is_ok() && is_there())) {
        browser()?;
    }
    headless_shell()
}

fn headless_shell() -> Result<()> {
    if which::which("chromium-headless-shell").is_err() {
        install(|_| "chromium-headless-shell").context("the tests need `chromium-headless-shell` on the PATH")?;
    }
    Ok(())
}

pub(crate) fn firefox() -> Result<PathBuf> {
    let find = || which::which("firefox-esr").or_else(|_| which::which("firefox"));
    if find().is_err() {
        install(|manager| manager.firefox)?;
    }
    find().context("the tests need `firefox` on the PATH")
}

/// For the videos of traces.
pub(crate) fn ffmpeg() -> Result<()> {
    if which::which("ffmpeg").is_err() {
        install(|_| "ffmpeg").context("the tests need `ffmpeg` on the PATH")?;
    }
    Ok(())
}

/// A display for browsers with windows, and `ip` for a network that has only loopback. These are Debian's names.
pub(crate) fn display_and_namespaces() -> Result<()> {
    if ["Xvfb", "ip"].iter().any(|program| which::which(program).is_err()) {
        install(|_| "xvfb iproute2").context("these tests need `Xvfb` and `ip` on the PATH")?;
    }
    Ok(())
}

/// Installs the MCP SDK and the JavaScript linters, and gives their folder.
pub(crate) fn node_packages() -> Result<PathBuf> {
    if which::which("node").is_err() || which::which("npm").is_err() {
        install(|manager| manager.node).context("Node.js 18 or later, with npm, is needed")?;
    }
    let folder = root().join("tests/js");
    let (lock, installed) =
        (std::fs::read(folder.join("package-lock.json"))?, folder.join("node_modules/.installed-lock"));
    if std::fs::read(&installed).ok().as_ref() != Some(&lock) {
        program(which::which("npm")?, "ci --ignore-scripts").current_dir(&folder).run()?;
        std::fs::write(installed, lock)?;
    }
    Ok(folder.join("node_modules"))
}

/// Gives the path of `cargo-deny`, which is put under `target/` if the machine has none.
pub(crate) fn cargo_deny() -> Result<PathBuf> {
    let prefix = root().join("target/tools/cargo-deny");
    let find = || which::which("cargo-deny").or_else(|_| which::which(prefix.join("bin/cargo-deny")));
    // A ready-made build takes seconds, and compiling one takes minutes.
    if find().is_err() && program("micromamba", "create -y -q -c conda-forge cargo-deny -p").arg(&prefix).run().is_err()
    {
        cargo("install --locked cargo-deny@0.19.0 --root").arg(&prefix).run()?;
    }
    Ok(find()?)
}

/// Gives the path of `cargo-semver-checks`, which is built under `target/` if the machine has none.
pub(crate) fn cargo_semver_checks() -> Result<PathBuf> {
    let prefix = root().join("target/tools/cargo-semver-checks");
    let find = || which::which("cargo-semver-checks").or_else(|_| which::which(prefix.join("bin/cargo-semver-checks")));
    if find().is_err() {
        cargo("install --locked --debug cargo-semver-checks --root").arg(&prefix).run()?;
    }
    Ok(find()?)
}
