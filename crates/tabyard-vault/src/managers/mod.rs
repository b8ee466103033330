//! Password managers, through their own commands. A secret reaches one by its environment or input only.

mod bitwarden;
mod onepassword;

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

pub use bitwarden::Bitwarden;
pub use onepassword::OnePassword;
use serde::de::DeserializeOwned;
use tabyard_core::{Config, Error, ErrorCode, Result, Secret};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::settings::PROGRAM;

/// A desktop app may wait for its user's approval.
const PATIENCE: Duration = Duration::from_secs(60);
const LONGEST_COMPLAINT: usize = 300;

#[derive(Debug)]
struct Manager {
    program: PathBuf,
}

/// What a command printed, or its complaint.
type CommandOutput = std::result::Result<Secret, String>;

impl Manager {
    fn from_config(config: &Config, usual: &str) -> Result<Self> {
        Ok(Self { program: config.get(&PROGRAM)?.map_or_else(|| usual.into(), |program| program.0) })
    }

    async fn run(
        &self,
        words: &[&str],
        variables: &[(&str, &Secret)],
        input: Option<&Secret>,
    ) -> Result<CommandOutput> {
        let mut command = Command::new(&self.program);
        command.args(words).envs(variables.iter().map(|(name, value)| (name, value.expose()))).kill_on_drop(true);
        // `op` takes a pipe on its input for more work.
        command.stdin(input.map_or_else(Stdio::null, |_| Stdio::piped())).stdout(Stdio::piped()).stderr(Stdio::piped());
        let run = async {
            let mut child = command.spawn()?;
            if let Some((mut pipe, line)) = child.stdin.take().zip(input) {
                let _ = pipe.write_all(format!("{}\n", line.expose()).as_bytes()).await;
            }
            child.wait_with_output().await
        };
        let output = tokio::time::timeout(PATIENCE, run).await.map_err(|_| {
            Error::new(
                ErrorCode::Timeout,
                format!("`{}` did not answer", self.name()),
                "See whether it waits for the user",
            )
        })?;
        let output = output.map_err(|error| {
            let hint = "Install it, or name it in TABYARD_VAULT_PROGRAM";
            Error::new(ErrorCode::Unavailable, format!("`{}` did not start: {error}", self.name()), hint)
        })?;
        if output.status.success() {
            return Ok(Ok(String::from_utf8_lossy(&output.stdout).trim().into()));
        }
        let secrets =
            variables.iter().map(|(_, value)| *value).chain(input).map(Secret::expose).filter(|text| !text.is_empty());
        let complaint = secrets.fold(String::from_utf8_lossy(&output.stderr).into_owned(), |text, secret| {
            text.replace(secret, "[redacted]")
        });
        Ok(Err(complaint.trim().lines().last().unwrap_or_default().chars().take(LONGEST_COMPLAINT).collect()))
    }

    /// serde's own words would quote the output.
    fn parse<T: DeserializeOwned>(&self, printed: &Secret) -> Result<T> {
        serde_json::from_str(printed.expose()).map_err(|_| self.failure("its output is not the JSON that was expected"))
    }

    fn failure(&self, complaint: &str) -> Error {
        let message = format!("`{}` failed: {complaint}", self.name());
        Error::new(ErrorCode::ProviderError, message, "Have the user check it in a terminal")
    }

    fn name(&self) -> std::path::Display<'_> {
        self.program.display()
    }
}

/// Anything else could be taken for an option, or for words to search by.
fn is_id(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}
