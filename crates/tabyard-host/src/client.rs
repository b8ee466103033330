//! The caller's end of the socket, and starting a host.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::process::{Command, Stdio};
use std::time::Duration;

use tabyard_core::{Error, ErrorCode, Result};
use tabyard_tools::Reply;
use tokio::time::timeout;

use crate::wire::{Greeting, JsonLines, MAX_REQUEST_BYTES, VERSION};
use crate::{Address, Request, system};

const GREETING_PATIENCE: Duration = Duration::from_secs(30);
/// A host may be found just as it exits.
const STARTS: usize = 3;

/// A connection to a host that has greeted us.
#[derive(Debug)]
pub struct Client {
    line: JsonLines,
    version: u32,
}

impl Client {
    /// Connects to the host, if one is running.
    pub async fn connect(address: &Address) -> Result<Option<Self>> {
        let greeted = async {
            let mut line = JsonLines::new(system::connect(address.socket()).await?);
            let Greeting { version } = line.read(MAX_REQUEST_BYTES).await?;
            io::Result::Ok(Self { line, version })
        };
        let socket = address.socket().display();
        match timeout(GREETING_PATIENCE, greeted).await {
            Ok(Err(error)) if error.kind() == ErrorKind::PermissionDenied => Err(Error::new(
                ErrorCode::Unavailable,
                format!("This command may not connect to the host at {socket}"),
                "Run it with the same rights as the host, and outside any sandbox that forbids sockets",
            )),
            Ok(greeted) => Ok(greeted.ok()),
            Err(_) => {
                let hint = format!("End the process that listens on {socket}");
                Err(Error::new(ErrorCode::Timeout, "The host does not answer", hint))
            }
        }
    }

    /// Connects to the host. If none is running, `host` gives the command for a program that serves on
    /// [`Listener::inherit`](crate::Listener::inherit).
    pub async fn start(address: &Address, host: impl Fn() -> io::Result<Command>) -> Result<Self> {
        let failed = |why: String| {
            let hint = format!("Read {}", address.log().display());
            Error::new(ErrorCode::Unavailable, format!("The host did not start: {why}"), hint)
        };
        for start in 0..=STARTS {
            if let Some(client) = Self::connect(address).await? {
                return Ok(client);
            }
            let spawn = |bound| {
                let mut command = host()?;
                // The caller's folder may be removed or unmounted meanwhile.
                command.current_dir(&address.folder).stdout(Stdio::null()).stderr(File::create(address.log())?);
                system::hand_over(bound, &mut command)
            };
            if start < STARTS {
                address.claim().await?.map(spawn).transpose().map_err(|error| failed(error.to_string()))?;
            }
        }
        Err(failed("it ended at once".to_owned()))
    }

    /// Sends the request and waits for its reply. Dropping the future cancels the call.
    pub async fn send(mut self, request: &Request) -> Result<Reply> {
        if self.version != VERSION && !matches!(request, Request::Stop) {
            let message = "The running host belongs to another version of tabyard";
            return Err(Error::new(ErrorCode::Unavailable, message, "End it with `tabyard stop`"));
        }
        if let Err(error) = self.line.write(request).await
            && error.kind() == ErrorKind::InvalidData
        {
            return Err(Error::invalid(format!("The call cannot be sent: {error}"), "Change to another folder"));
        }
        self.line.read(u64::MAX).await.map_err(|_| {
            Error::new(ErrorCode::SessionLost, "The host ended during the call", "Navigate to start a new one")
                .cut_short(true)
        })
    }
}
