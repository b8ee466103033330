//! The script's files and its process.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tabyard_core::{Error, ErrorCode, Result, private};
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
    sources!["__init__.py", "_wire.py", "_page.py", "_helpers.py", "_runner.py", "_warden.py"];
/// The warden ends the script's processes at once, unless something has stopped the warden.
const ENDING_PATIENCE: Duration = Duration::from_secs(2);
/// A socket's path has room for about a hundred bytes.
const LONGEST_TEMPORARY_PATH: usize = 70;

/// A private folder with the script, our package and the socket between them.
pub(super) struct Stage(TempDir);

/// A running script. Dropping it ends the script and all that it has started.
pub(super) struct Script {
    warden: Child,
    /// The warden acts when this closes, as it also does if we are killed.
    lifeline: Option<ChildStdin>,
    output: Option<ChildStdout>,
}

impl Stage {
    pub(super) fn set(code: &str) -> Result<Self> {
        let set = || {
            let temporary = Some(std::env::temp_dir()).filter(|path| path.as_os_str().len() <= LONGEST_TEMPORARY_PATH);
            let folder =
                tempfile::Builder::new().prefix("tabyard-exec-").tempdir_in(temporary.unwrap_or("/tmp".into()))?;
            // The script may hold a password, so it is written only once the folder is private.
            #[cfg(unix)]
            fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
            fs::create_dir(folder.path().join("tabyard"))?;
            PACKAGE
                .iter()
                .try_for_each(|(name, source)| fs::write(folder.path().join("tabyard").join(name), source))?;
            fs::write(folder.path().join("script"), code).map(|()| Self(folder))
        };
        set().map_err(|error: io::Error| Error::disk("write the script", "the temporary folder", &error))
    }

    pub(super) fn socket(&self) -> PathBuf {
        self.0.path().join("socket")
    }

    pub(super) fn traceback(&self) -> Option<String> {
        fs::read_to_string(self.0.path().join("traceback")).ok()
    }

    pub(super) fn start(&self, python: &Path, project: &Path, workspace: &Path) -> Result<Script> {
        let mut command = Command::from(private::command(python));
        // Run by its path, so that no file of the project can stand in for a module that it imports.
        command.args(["-X", "utf8", "-u", "-B"]).arg(self.0.path().join("tabyard/_warden.py"));
        command.current_dir(project).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        command.env("BH_AGENT_WORKSPACE", workspace);
        #[cfg(unix)]
        command.process_group(0);
        let mut warden = command.spawn().map_err(|error| {
            let message = format!("`{}` did not start: {error}", python.display());
            Error::new(ErrorCode::Unavailable, message, "Install Python 3, or name it in TABYARD_PYTHON")
        })?;
        Ok(Script { lifeline: warden.stdin.take(), output: warden.stdout.take(), warden })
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
        self.warden.wait().await.ok()?.code()
    }

    pub(super) async fn end(&mut self, print: impl Fn(&[u8])) {
        self.lifeline = None;
        if timeout(ENDING_PATIENCE, self.wait(print)).await.is_err() {
            // It has not been waited for, so its number cannot have passed to anyone else.
            #[cfg(unix)]
            if let Some(group) = self.warden.id().and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)) {
                let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
            }
            let _ = self.warden.kill().await;
        }
    }
}
