//! Running other programs from the workspace's root.

use std::ffi::OsStr;
use std::io::{self, Seek};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};

pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the workspace")
}

/// `words` is split at spaces, so it takes fixed text only; add anything else with `arg`.
pub(crate) fn program(name: impl AsRef<OsStr>, words: &str) -> Command {
    let mut command = Command::new(name);
    command.args(words.split_whitespace()).current_dir(root());
    // `cargo run` describes this package in variables that some build scripts watch, and passing
    // them on would rebuild those crates whenever cargo is next run directly.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            command.env_remove(name);
        }
    }
    command
}

pub(crate) fn cargo(words: &str) -> Command {
    program(env!("CARGO"), words)
}

pub(crate) trait Run {
    /// Shows the command, runs it, and fails if it does.
    fn run(&mut self) -> Result<()>;
    /// [`run`](Self::run) beside another command: what it prints is held back until its end.
    fn run_in_background(&mut self) -> Result<()>;
    /// Runs it and gives what it prints.
    fn read(&mut self) -> Result<String>;
    /// Runs it and makes its exit code ours.
    fn hand_over(&mut self) -> Result<ExitCode>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let line = line(self);
        eprintln!("$ {line}");
        ensure!(self.status().with_context(|| format!("could not start `{line}`"))?.success(), "`{line}` failed");
        Ok(())
    }

    fn run_in_background(&mut self) -> Result<()> {
        let (line, mut log) = (line(self), tempfile::tempfile()?);
        let status = self.stdout(log.try_clone()?).stderr(log.try_clone()?).status()?;
        log.rewind()?;
        eprint!("$ {line}\n{}", io::read_to_string(log)?);
        ensure!(status.success(), "`{line}` failed");
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stderr(Stdio::inherit()).output()?;
        ensure!(output.status.success(), "`{}` failed", line(self));
        Ok(String::from_utf8(output.stdout)?)
    }

    fn hand_over(&mut self) -> Result<ExitCode> {
        Ok(self.status()?.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
    }
}

fn line(command: &Command) -> String {
    let name = Path::new(command.get_program()).file_name().into_iter();
    name.chain(command.get_args()).map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}
