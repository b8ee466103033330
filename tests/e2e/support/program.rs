//! The `tabyard` binary, and the processes of this machine.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

use super::{PersonsBrowser, QUIET_SWITCH};

pub(crate) fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Cargo builds a binary only for its own package's tests, so it is asked for this one unless `xtask` names it.
static TABYARD: LazyLock<PathBuf> = LazyLock::new(|| {
    if let Some(built) = std::env::var_os("E2E_PROGRAM") {
        return built.into();
    }
    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo
        .args(["build", "--quiet", "--workspace", "--all-targets", "--message-format", "json"])
        .current_dir(workspace());
    // Some build scripts watch these, and would run again on seeing this package's.
    let describes_us = |name: &String| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for name in std::env::vars().map(|(name, _)| name).filter(describes_us) {
        cargo.env_remove(name);
    }
    let built = String::from_utf8(cargo.stderr(Stdio::inherit()).output().unwrap().stdout).unwrap();
    let messages = built.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut programs =
        messages.filter(|message| message["target"]["name"] == "tabyard" && message["profile"]["test"] == false);
    programs.find_map(|message| message["executable"].as_str().map(PathBuf::from)).expect("tabyard was not built")
});

/// The folders that a program runs in.
pub(crate) struct Home {
    /// Its working folder, which holds tabyard's home and the temporary folder.
    work: TempDir,
    /// The user's home folder, which can be no project folder.
    user: TempDir,
}

impl Home {
    pub(crate) fn new() -> Self {
        let home = Self { work: tempfile::tempdir().unwrap(), user: tempfile::tempdir().unwrap() };
        std::fs::create_dir(home.path("tmp")).unwrap();
        home
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.work.path().join(name)
    }

    /// What `~/name` is to the program.
    pub(crate) fn user_path(&self, name: &str) -> PathBuf {
        self.user.path().join(name)
    }

    pub(crate) fn binary() -> &'static Path {
        &TABYARD
    }

    /// A command with none of this machine's settings but its browser. Like a user's, it takes the headless shell
    /// where that will do.
    pub(crate) fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "TABYARD_EXECUTABLE"))
            .current_dir(self.work.path())
            .kill_on_drop(true);
        command.env("HOME", self.user.path()).env("TMPDIR", self.path("tmp")).env("TABYARD_HOME", self.path("tabyard"));
        command.env("TABYARD_CHROMIUM_ARGS", QUIET_SWITCH);
        // A copy from `tabyard install` lies in our own home, where the command would not look.
        let browser = PersonsBrowser::program();
        if !std::env::split_paths(&std::env::var_os("PATH").unwrap()).any(|folder| browser.parent() == Some(&folder)) {
            command.env("TABYARD_EXECUTABLE", browser);
        }
        command
    }

    pub(crate) fn tabyard(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(Self::binary());
        command.args(arguments);
        command
    }

    /// Writes a shell script, and gives its path.
    pub(crate) async fn script(&self, name: &str, body: &str) -> String {
        // Written by another process, since a file that any of our threads has open cannot be run.
        let write = r#"printf '#!/bin/sh\n%s\n' "$2" > "$1" && chmod +x "$1""#;
        assert!(
            Command::new("sh")
                .args(["-c", write, "-"])
                .arg(self.path(name))
                .arg(body)
                .status()
                .await
                .unwrap()
                .success()
        );
        self.path(name).to_str().unwrap().to_owned()
    }

    pub(crate) fn temporary_files(&self) -> Vec<PathBuf> {
        std::fs::read_dir(self.path("tmp")).unwrap().map(|entry| entry.unwrap().path()).collect()
    }
}

/// The id and command line of each live process whose command line has this text.
pub(crate) fn processes_with(text: &str) -> Vec<(u32, String)> {
    let listed = std::process::Command::new("ps").args(["-ww", "-eo", "pid=,args="]).output().unwrap();
    let lines = String::from_utf8_lossy(&listed.stdout).into_owned();
    let processes = lines.lines().filter_map(|line| line.trim().split_once(' '));
    processes
        .filter(|(_, command)| command.contains(text))
        .map(|(id, command)| (id.parse().unwrap(), command.to_owned()))
        .collect()
}

pub(crate) fn is_running(text: &str) -> bool {
    !processes_with(text).is_empty()
}

/// The exit code, and all that was printed.
pub(crate) async fn run(command: &mut Command) -> (i32, String) {
    let output = command.output().await.unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// [`run`], with this typed in.
pub(crate) async fn run_with_input(command: &mut Command, input: &str) -> (i32, String) {
    let (reader, mut writer) = std::io::pipe().unwrap();
    std::io::Write::write_all(&mut writer, input.as_bytes()).unwrap();
    drop(writer);
    run(command.stdin(reader)).await
}
