//! Shell commands in a home of their own, whose host ends with the test.

use serde_json::Value;
use tokio::process::Command;

use super::{Home, in_time, run, unfenced, workspace};

pub(crate) struct Shell(pub(crate) Home);

impl Shell {
    pub(crate) fn new() -> Self {
        Self(Home::new())
    }

    /// Runs a file of the workspace with the tests' Python, the package, and the command on the PATH.
    pub(crate) fn python(&self, file: &str) -> Command {
        self.python_in("python", file)
    }

    pub(crate) fn python_in(&self, environment: &str, file: &str) -> Command {
        let mut python = self.0.command(workspace().join("target/tools").join(environment).join("bin/python"));
        let path = format!("{}:{}", Home::binary().parent().unwrap().display(), std::env::var("PATH").unwrap());
        python.env("PATH", path).env("PYTHONPATH", workspace().join("crates/tabyard-script/python"));
        python.env("PYTHONPYCACHEPREFIX", workspace().join("target/tools/pycache"));
        python.arg(workspace().join(file)).stdin(std::process::Stdio::null());
        python
    }

    pub(crate) fn command(&self, words: &[&str]) -> Command {
        self.0.tabyard(words)
    }

    /// What a command that must work prints.
    pub(crate) async fn ok(&self, words: &[&str]) -> String {
        self.exits(0, words).await
    }

    pub(crate) async fn exits(&self, code: i32, words: &[&str]) -> String {
        let (found, printed) = in_time(words[0], run(&mut self.command(words))).await;
        assert_eq!(found, code, "{words:?}: {printed}");
        unfenced(&printed)
    }

    /// The result as data.
    pub(crate) async fn value(&self, words: &[&str]) -> Value {
        serde_json::from_str::<Value>(&self.ok(&[&["--json"], words].concat()).await).unwrap()["value"].take()
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        let _ = self.command(&["stop"]).as_std_mut().output();
    }
}
