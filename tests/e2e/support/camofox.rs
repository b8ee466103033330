//! The real Camofox server, driving Chromium's headless shell or Firefox through `tests/camofox/preload.mjs`.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tabyard::Config;
use tempfile::TempDir;
use tokio::sync::oneshot;

use super::{in_time, processes_with, quiet, workspace};

/// An address that nothing else listens on, so that a restarted server finds its port free.
const HOST: &str = "127.0.0.3";

pub(crate) struct Camofox {
    process: Child,
    port: u16,
    home: TempDir,
    browser: PathBuf,
    variables: Vec<(&'static str, &'static str)>,
}

impl Camofox {
    /// Starts a server with these variables set.
    pub(crate) async fn start(variables: &[(&'static str, &'static str)]) -> Self {
        Self::driving(found(&["chromium-headless-shell"]), variables).await
    }

    /// Its scripts run in a sandbox, as Camoufox's do.
    pub(crate) async fn on_firefox() -> Self {
        Self::driving(found(&["firefox-esr", "firefox"]), &[]).await
    }

    async fn driving(browser: PathBuf, variables: &[(&'static str, &'static str)]) -> Self {
        let home = tempfile::tempdir().unwrap();
        let (process, port) = launch(&home, 0, &browser, variables).await;
        Self { process, port, home, browser, variables: variables.to_vec() }
    }

    pub(crate) fn stop(&mut self) {
        drop(self.process.stdin.take());
        self.process.wait().unwrap();
    }

    /// Starts a stopped server again, at the same address and with the same disk.
    pub(crate) async fn resume(&mut self) {
        (self.process, _) = launch(&self.home, self.port, &self.browser, &self.variables).await;
    }

    /// Settings that select this server, without its keys.
    pub(crate) fn config(&self) -> Config {
        quiet().set("provider", "camofox").set("camofox.url", self.url())
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{HOST}:{}", self.port)
    }

    /// How many users' cookies it has on its disk.
    pub(crate) fn saved_users(&self) -> usize {
        let users = std::fs::read_dir(self.home.path().join(".camofox/profiles")).into_iter().flatten();
        users.filter(|user| user.as_ref().unwrap().path().read_dir().unwrap().next().is_some()).count()
    }

    pub(crate) fn has_processes(&self) -> bool {
        !processes_with(self.home.path().to_str().unwrap()).is_empty()
    }
}

impl Drop for Camofox {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Playwright takes only a whole path.
fn found(names: &[&str]) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    let mut places = std::env::split_paths(&path).flat_map(|folder| names.iter().map(move |name| folder.join(name)));
    places.find(|at| at.exists()).expect("the browser is not installed: run `cargo xtask test camofox`")
}

async fn launch(home: &TempDir, port: u16, browser: &Path, variables: &[(&str, &str)]) -> (Child, u16) {
    let (tools, pinned) = (workspace().join("target/tools"), workspace().join("tests/camofox"));
    let installed = std::fs::read(tools.join("camofox/node_modules/.installed-lock")).ok();
    assert!(
        installed == Some(std::fs::read(pinned.join("package-lock.json")).unwrap()),
        "the Camofox server is not installed: run `cargo xtask test camofox`"
    );
    let node = Some(tools.join("node/bin/node")).filter(|node| node.exists()).unwrap_or(PathBuf::from("node"));
    let mut process = Command::new(node)
        .arg("--import")
        .arg(pinned.join("preload.mjs"))
        .arg(tools.join("camofox/node_modules/@askjo/camofox-browser/server.js"))
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .envs([("HOME", home.path()), ("TMPDIR", home.path())])
        .envs([("CAMOFOX_BIND_HOST", HOST), ("CAMOFOX_PORT", &port.to_string())])
        .env("SHIM_BROWSER", browser)
        .envs(variables.iter().copied())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();

    // A thread's output goes with that of the test that spawned it, which is shown only on failure.
    let errors = BufReader::new(process.stderr.take().unwrap());
    std::thread::spawn(|| errors.lines().map_while(Result::ok).for_each(|line| eprintln!("camofox: {line}")));
    let (log, (announce, announced)) = (BufReader::new(process.stdout.take().unwrap()), oneshot::channel());
    std::thread::spawn(|| {
        let mut lines = log.lines().map_while(Result::ok);
        let _ = announce.send(lines.find_map(|line| line.strip_prefix("port=")?.parse().ok()));
        lines.for_each(drop);
    });
    (process, in_time("the Camofox server", announced).await.unwrap().expect("the Camofox server did not start"))
}
