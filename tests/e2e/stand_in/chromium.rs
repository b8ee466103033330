//! The browser behind one session, with a folder that stands for its machine's disk.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::support::{PersonsBrowser, UNATTENDED, in_time};

pub(crate) struct Chromium {
    pub(super) socket: String,
    process: Child,
    disk: TempDir,
}

impl Chromium {
    pub(super) async fn launch(program: PathBuf) -> Self {
        let mut chromium = Self::spawn_as(program, &["--remote-debugging-port=0", "--site-per-process", "about:blank"]);
        chromium.socket = chromium.announced_socket().await;
        chromium
    }

    pub(crate) fn spawn(arguments: &[&str]) -> Self {
        Self::spawn_as(PersonsBrowser::program(), arguments)
    }

    fn spawn_as(program: PathBuf, arguments: &[&str]) -> Self {
        let disk = tempfile::tempdir().unwrap();
        let process = Command::new(program)
            .args(UNATTENDED)
            .args((disk.path().metadata().unwrap().uid() == 0).then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", disk.path().join("profile").display()))
            .args(arguments)
            .env("HOME", disk.path())
            .env("TMPDIR", disk.path())
            .process_group(0)
            .stdout(Stdio::null())
            .stderr(if arguments.contains(&"--remote-debugging-port=0") { Stdio::piped() } else { Stdio::null() })
            .spawn()
            .unwrap();
        Self { socket: String::new(), process, disk }
    }

    pub(crate) async fn announced_socket(&mut self) -> String {
        let mut lines = BufReader::new(self.process.stderr.take().unwrap()).lines();
        let socket = loop {
            let line = in_time("Chromium to start", lines.next_line()).await.unwrap().expect("Chromium ended");
            if let Some(socket) = line.strip_prefix("DevTools listening on ") {
                break socket.to_owned();
            }
        };
        tokio::spawn(async move { tokio::io::copy(&mut lines.into_inner(), &mut tokio::io::sink()).await });
        socket
    }

    /// Where a path of its machine really is, so that none of ours works by accident.
    pub(crate) fn real_path(&self, path: &str) -> PathBuf {
        self.disk.path().join(path.trim_start_matches('/'))
    }

    pub(super) fn apparent_path(&self, real: &str) -> String {
        real.trim_start_matches(self.disk.path().to_str().unwrap()).to_owned()
    }

    /// It is not reaped until it is dropped, so its id stays its own.
    pub(crate) fn kill(&self) {
        let _ = kill_process_group(Pid::from_raw(self.process.id().unwrap() as i32).unwrap(), Signal::KILL);
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        self.kill();
    }
}
