//! A browser that a person has started, on its usual data folder in a home of the test's.

use std::path::PathBuf;
use std::process::Stdio;

use rustix::process::{Pid, Signal, geteuid, kill_process};
use tokio::process::Child;

use super::{Home, QUIET_SWITCH, eventually, in_time, quiet};

/// For a browser that a test starts by itself.
pub(crate) const UNATTENDED: [&str; 8] = [
    "--headless",
    "--no-first-run",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    QUIET_SWITCH,
    // These hidden pages are a fifth of a short test's work.
    "--disable-features=WebUIOmniboxAimPopup,WebUIOmniboxPopup",
];

pub(crate) struct PersonsBrowser(Child);

impl PersonsBrowser {
    pub(crate) fn program() -> PathBuf {
        tabyard::local::LocalBackend::from_config(&quiet()).unwrap().executable().unwrap()
    }

    pub(crate) fn folder(home: &Home) -> PathBuf {
        home.user_path(".config/chromium")
    }

    /// Waits until it has named a new debugging port.
    pub(crate) async fn start(home: &Home, arguments: &[&str]) -> Self {
        let port_file = || std::fs::read(Self::folder(home).join("DevToolsActivePort")).unwrap_or_default();
        let (before, mut command) = (port_file(), home.command(Self::program()));
        command
            .args(UNATTENDED)
            .args(geteuid().is_root().then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", Self::folder(home).display()));
        let process = command.args(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        eventually("the browser's port", async || ![Vec::new(), before.clone()].contains(&port_file())).await;
        Self(process)
    }

    /// Ends it in the way that writes its cookies.
    pub(crate) async fn quit(self) {
        kill_process(Pid::from_raw(self.0.id().unwrap() as i32).unwrap(), Signal::INT).unwrap();
        self.ended().await;
    }

    pub(crate) async fn ended(mut self) {
        assert!(in_time("the browser to end", self.0.wait()).await.unwrap().success());
    }
}
