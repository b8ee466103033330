//! The script's files and its process.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tabyard_core::{Error, ErrorCode, Result};
use tabyard_system::{kill_group, private_temp_folder, start_own_group};
use tempfile::TempDir;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

macro_rules! sources {
    ($($name:literal),+) => {
        [$(($name, include_str!(concat!("../../python/tabyard/", $name)))),+]
    };
}

const PACKAGE: [(&str, &str); 6] =
    sources!["__init__.py", "_wire.py", "_page.py", "_helpers.py", "_runner.py", "_supervisor.py"];
/// The supervisor ends the script's processes at once, unless something has stopped the supervisor.
const ENDING_PATIENCE: Duration = Duration::from_secs(2);
/// A socket's path has room for about a hundred bytes.
const LONGEST_TEMPORARY_PATH: usize = 70;

/// A private folder with the script, our package and the socket between them.
pub(super) struct ScriptFolder(TempDir);

/// A running script, under the supervising process `_supervisor.py`. Dropping it ends the script and all that it has started.
pub(super) struct Script {
    supervisor: Child,
    /// The supervisor acts when this closes, as it also does if we are killed.
    keep_alive: Option<ChildStdin>,
    output: Option<ChildStdout>,
}

impl ScriptFolder {
    pub(super) fn create(code: &str) -> Result<Self> {
        let create = || {
            let temporary = Some(std::env::temp_dir()).filter(|path| path.as_os_str().len() <= LONGEST_TEMPORARY_PATH);
            // Private, since the script may hold a password.
            let folder = private_temp_folder("tabyard-exec-", &temporary.unwrap_or("/tmp".into()))?;
            fs::create_dir(folder.path().join("tabyard"))?;
            PACKAGE
                .iter()
                .try_for_each(|(name, source)| fs::write(folder.path().join("tabyard").join(name), source))?;
            fs::write(folder.path().join("script"), code).map(|()| Self(folder))
        };
        create().map_err(|error: io::Error| Error::disk("write the script", "the temporary folder", &error))
    }

    pub(super) fn socket(&self) -> PathBuf {
        self.0.path().join("socket")
    }

    pub(super) fn traceback(&self) -> Option<String> {
        fs::read_to_string(self.0.path().join("traceback")).ok()
    }

    pub(super) fn start(&self, python: &Path, project: &Path, workspace: &Path) -> Result<Script> {
        let mut command = Command::from(tabyard_system::command(python));
        // Run by its path, so that no file of the project can stand in for a module that it imports.
        command.args(["-X", "utf8", "-u", "-B"]).arg(self.0.path().join("tabyard/_supervisor.py"));
        command.current_dir(project).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        command.env("BH_AGENT_WORKSPACE", workspace);
        start_own_group(command.as_std_mut());
        let mut supervisor = command.spawn().map_err(|error| {
            let message = format!("`{}` did not start: {error}", python.display());
            Error::new(ErrorCode::Unavailable, message, "Install Python 3, or name it in TABYARD_PYTHON")
        })?;
        Ok(Script { keep_alive: supervisor.stdin.take(), output: supervisor.stdout.take(), supervisor })
    }
}

impl Script {
    /// Passes on what is printed until the script has ended, and gives its exit code if it has one.
    pub(super) async fn wait(&mut self, print: impl Fn(&[u8])) -> Option<i32> {
        let mut buffer = vec![0; 1 << 16];
        while let Some(output) = &mut self.output {
            match output.read(&mut buffer).await {
                Ok(size @ 1..) => print(&buffer[..size]),
                _ => self.output = None,
            }
        }
        self.supervisor.wait().await.ok()?.code()
    }

    pub(super) async fn end(&mut self, print: impl Fn(&[u8])) {
        self.keep_alive = None;
        if timeout(ENDING_PATIENCE, self.wait(print)).await.is_err() {
            self.supervisor.id().into_iter().for_each(kill_group);
            let _ = self.supervisor.kill().await;
        }
    }
}
