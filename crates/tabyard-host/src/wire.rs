//! What crosses the socket, as lines of JSON: the host's greeting, one request, and its reply.

use std::collections::BTreeMap;
use std::fmt;
use std::io;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tabyard_core::config::Home;
use tabyard_core::{Config, Error, Result};
use tabyard_tools::read_json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use crate::system::Stream;

pub(crate) const VERSION: u32 = 1;
pub(crate) const MAX_REQUEST_BYTES: u64 = 64 << 20;

/// The host's first line. A client that has not received it knows that nothing was done, and may try again.
#[derive(Serialize, Deserialize)]
pub(crate) struct Greeting {
    pub(crate) version: u32,
}

/// What a client asks of the host.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "request", rename_all = "camelCase")]
#[non_exhaustive]
pub enum Request {
    /// Calls a tool.
    Call(Call),
    /// Ends a session.
    #[non_exhaustive]
    Close {
        /// Its name.
        session: String,
    },
    /// Gives the address of a live view.
    #[non_exhaustive]
    Watch {
        /// The session to show, if not any.
        session: Option<String>,
        /// Whose settings it follows.
        caller: Caller,
    },
    /// Describes the host and its sessions.
    Status,
    /// Ends every session, and the host.
    Stop,
}

impl Request {
    /// A [`Request::Close`].
    pub fn close(session: impl Into<String>) -> Self {
        Self::Close { session: session.into() }
    }

    /// A [`Request::Watch`].
    pub fn watch(session: Option<String>, caller: Caller) -> Self {
        Self::Watch { session, caller }
    }
}

/// One call of a tool.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Call {
    /// The tool's name.
    pub tool: String,
    /// Its arguments, `session` among them.
    pub arguments: Value,
    /// Who makes it.
    pub caller: Caller,
    /// Whether it has the [tools for a program](tabyard_tools::Toolbox::for_programs).
    #[serde(default)]
    pub by_program: bool,
    /// The project folder, if not the caller's working folder.
    #[serde(default)]
    pub project: Option<PathBuf>,
}

impl Call {
    /// A call such as a model could make.
    pub fn new(tool: impl Into<String>, arguments: Value, caller: Caller) -> Self {
        Self { tool: tool.into(), arguments, caller, by_program: false, project: None }
    }
}

/// Where a call is made from, and with which settings.
#[derive(Clone, Serialize, Deserialize)]
pub struct Caller {
    pub(crate) folder: PathBuf,
    #[serde(default)]
    variables: BTreeMap<String, String>,
    #[serde(default)]
    settings: BTreeMap<String, Value>,
}

impl Caller {
    /// This process, with its working folder and environment.
    pub fn here() -> Result<Self> {
        let folder = std::env::current_dir().map_err(|error| {
            Error::invalid(format!("The working folder cannot be read: {error}"), "Change to another folder")
        })?;
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let variables = std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect();
        Ok(Self { folder, variables, settings: BTreeMap::new() })
    }

    /// Sets a value by its key, above any from the environment or the file.
    #[must_use]
    pub fn set(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.settings.insert(key.to_owned(), value.into());
        self
    }

    pub(crate) fn config(&self, home: &Home) -> Result<Config> {
        let config = Config::in_home(Some(home.clone()), self.variables.clone())?;
        Ok(self.settings.iter().fold(config, |config, (key, value)| config.set(key, value.clone())))
    }
}

/// Arguments may be typed text.
impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("tool", &self.tool).finish_non_exhaustive()
    }
}

/// Variables may be keys.
impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caller").finish_non_exhaustive()
    }
}

#[derive(Debug)]
pub(crate) struct JsonLines(BufReader<Stream>);

impl JsonLines {
    pub(crate) fn new(stream: Stream) -> Self {
        Self(BufReader::new(stream))
    }

    pub(crate) async fn write(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.0.write_all(&line).await
    }

    pub(crate) async fn read<T: DeserializeOwned>(&mut self, most_bytes: u64) -> io::Result<T> {
        let mut line = Vec::new();
        if (&mut self.0).take(most_bytes).read_until(b'\n', &mut line).await? as u64 == most_bytes {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        Ok(serde_json::from_slice(&line)?)
    }

    /// Reads a request, or says why it is none. One that is too large is read to its end, so that its sender gets to
    /// the reply.
    pub(crate) async fn read_request(&mut self) -> io::Result<Result<Request>> {
        let mut line = Vec::new();
        if (&mut self.0).take(MAX_REQUEST_BYTES).read_until(b'\n', &mut line).await? as u64 == MAX_REQUEST_BYTES {
            while line.last().is_some_and(|last| *last != b'\n') {
                line.clear();
                (&mut self.0).take(MAX_REQUEST_BYTES).read_until(b'\n', &mut line).await?;
            }
            let message = format!("The request is larger than {} MiB", MAX_REQUEST_BYTES >> 20);
            return Ok(Err(Error::invalid(message, "Send less at once")));
        }
        let hint = "Use a client of the host's version";
        // The words of a wrong shape may quote a secret.
        let misshapen = |_| Error::invalid("The host cannot read the request", hint);
        Ok(read_json("The request", &line, hint).and_then(|json| serde_json::from_value(json).map_err(misshapen)))
    }

    /// Resolves when the other end has gone.
    pub(crate) async fn closed(&mut self) {
        let _ = tokio::io::copy_buf(&mut self.0, &mut tokio::io::sink()).await;
    }
}
