//! The host's end of the socket.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use tabyard_core::{Error, ErrorCode, Result};
use tabyard_tools::{Draft, Reply};
use tokio::time::{sleep, timeout};

use crate::wire::{Greeting, JsonLines, VERSION};
use crate::{Address, Request, system};

/// A client that says nothing must not keep the host from exiting.
const REQUEST_PATIENCE: Duration = Duration::from_secs(30);
/// Accepting fails when descriptors run out, and would at once again.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);

/// A socket, or on Windows a named pipe, that is given up when this is dropped.
#[derive(Debug)]
pub struct Listener(system::Socket);

/// One client, who makes one request.
#[derive(Debug)]
pub struct Connection(JsonLines);

impl Listener {
    /// Listens at a home's address, unless a host already does.
    pub async fn claim(address: &Address) -> Result<Self> {
        let bound = address.claim().await?.ok_or_else(|| {
            let hint = "End it and its sessions with `tabyard stop`, or give this one another TABYARD_HOME";
            Error::new(ErrorCode::Unavailable, "A host is running already", hint)
        })?;
        Self::adopt(Ok(bound))
    }

    /// Takes the socket that [`Client::start`](crate::Client::start) has handed to this process, and leaves
    /// that client's terminal.
    pub fn inherit() -> Result<Self> {
        Self::adopt(system::take_over())
    }

    /// Listens at a new path, in a folder that only this user can enter.
    pub fn at(path: &Path) -> Result<Self> {
        let bind = || {
            path.parent().into_iter().try_for_each(system::make_private_folder)?;
            system::bind_unless_taken(path)?.ok_or(ErrorKind::AddrInUse.into())
        };
        Self::adopt(bind())
    }

    fn adopt(bound: io::Result<system::Bound>) -> Result<Self> {
        let socket = bound.and_then(system::Socket::listen);
        socket.map(Self).map_err(|error| Error::disk("listen on a socket", "its folder", &error))
    }

    /// Waits for the next client.
    pub async fn accept(&self) -> Connection {
        loop {
            match self.0.accept().await {
                Ok(stream) => return Connection(JsonLines::new(stream)),
                Err(_) => sleep(PAUSE_AFTER_FAILURE).await,
            }
        }
    }

    /// Leaves the path to the next host.
    pub(crate) fn withdraw(&self) {
        self.0.withdraw();
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.withdraw();
    }
}

impl Connection {
    /// Reads the request and sends the reply. If the client leaves first, the work is dropped.
    pub async fn answer<F: Future<Output = Reply>>(mut self, work: impl FnOnce(Request) -> F) {
        let request = async {
            self.0.write(&Greeting { version: VERSION }).await?;
            self.0.read_request().await
        };
        let reply = match timeout(REQUEST_PATIENCE, request).await {
            Ok(Ok(Ok(request))) => tokio::select! {
                biased;
                reply = work(request) => reply,
                () = self.0.closed() => return,
            },
            Ok(Ok(Err(refusal))) => Draft::failure(&refusal).finish(),
            Ok(Err(_)) | Err(_) => return,
        };
        let _ = self.0.write(&reply).await;
    }
}
