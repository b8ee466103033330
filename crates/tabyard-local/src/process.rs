//! The browser's process, and the differences between systems in talking to it and ending it.

use std::io::{self, Read};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;

use tabyard_core::{Error, ErrorCode, Result};
use tabyard_driver::{Scratch, Transport};
use tokio::sync::oneshot;

/// A browser that has been told to close gets this long to write its cookies.
const EXIT_PATIENCE: Duration = Duration::from_secs(10);
/// Nothing of a throwaway profile needs saving.
const THROWAWAY_EXIT_PATIENCE: Duration = Duration::from_secs(1);

/// A running browser. Dropping it blocks until the browser has ended, by force if need be.
pub(crate) struct Process {
    child: Child,
    /// The end of what it wrote to standard error, sent once it and its helpers have all ended.
    last_words: Mutex<mpsc::Receiver<String>>,
    throwaway_profile: Option<Scratch>,
}

impl Process {
    /// Starts the browser. The future connects to it.
    pub(crate) fn spawn(
        mut command: Command,
        throwaway_profile: Option<Scratch>,
    ) -> io::Result<(Self, impl Future<Output = Result<Transport>> + use<>)> {
        let (announce_endpoint, endpoint) = oneshot::channel();
        let dial = system::prepare(&mut command, endpoint)?;
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        throwaway_profile.iter().for_each(|profile| profile.lend_to(child.id()));
        let stderr = child.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let (finish, last_words) = mpsc::channel();
        let process = Self { child, last_words: Mutex::new(last_words), throwaway_profile };
        std::thread::Builder::new()
            .name("tabyard-stderr".to_owned())
            .spawn(move || finish.send(drain(stderr, announce_endpoint)))?;
        let dial =
            async { dial.await.map_err(|error| Error::new(ErrorCode::Unavailable, error.to_string(), "Try again")) };
        Ok((process, dial))
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    /// Ends a browser that did not start properly, and gives the last that it said.
    pub(crate) fn abort(mut self) -> String {
        system::kill_all(&mut self.child);
        self.wait_for_silence(THROWAWAY_EXIT_PATIENCE).unwrap_or_default()
    }

    fn wait_for_silence(&mut self, patience: Duration) -> Option<String> {
        self.last_words.get_mut().unwrap_or_else(PoisonError::into_inner).recv_timeout(patience).ok()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.wait_for_silence(if self.throwaway_profile.is_some() { THROWAWAY_EXIT_PATIENCE } else { EXIT_PATIENCE });
        // The child is not yet reaped, so its number cannot have passed to anyone else.
        system::kill_all(&mut self.child);
        let _ = self.child.wait();
        // Its helpers may write to the profile until they too have ended.
        self.wait_for_silence(THROWAWAY_EXIT_PATIENCE);
    }
}

fn drain(stderr: impl Read, announce_endpoint: oneshot::Sender<String>) -> String {
    let mut announce_endpoint = Some(announce_endpoint);
    tabyard_driver::last_words(stderr, |line| match line.strip_prefix("DevTools listening on ") {
        Some(endpoint) => {
            let _ = announce_endpoint.take().map(|announce| announce.send(endpoint.to_owned()));
            false
        }
        // Lines that start with `#` are a stack trace, which would push out the reason above it.
        None => !line.starts_with('#'),
    })
}

pub(crate) use system::is_root;

#[cfg(unix)]
mod system {
    use std::os::unix::process::CommandExt;

    use command_fds::{CommandFdExt, FdMapping};
    use rustix::process::{Pid, Signal, geteuid, kill_process_group};
    use tokio::net::unix::pipe;

    use super::*;

    pub(crate) fn is_root() -> bool {
        geteuid().is_root()
    }

    /// The browser reads descriptor 3 and writes 4, and ends when they close: even if we are killed.
    pub(super) fn prepare(
        command: &mut Command,
        _: oneshot::Receiver<String>,
    ) -> io::Result<impl Future<Output = io::Result<Transport>> + use<>> {
        let ((its_input, to_browser), (from_browser, its_output)) = (io::pipe()?, io::pipe()?);
        let mappings = vec![
            FdMapping { parent_fd: its_input.into(), child_fd: 3 },
            FdMapping { parent_fd: its_output.into(), child_fd: 4 },
        ];
        command.process_group(0).fd_mappings(mappings).map_err(io::Error::other)?;
        Ok(async {
            Ok(Transport::pipe(
                pipe::Receiver::from_owned_fd(from_browser.into())?,
                pipe::Sender::from_owned_fd(to_browser.into())?,
            ))
        })
    }

    pub(super) fn kill_all(child: &mut Child) {
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }
}

#[cfg(not(unix))]
mod system {
    use super::*;

    pub(crate) fn is_root() -> bool {
        false
    }

    /// Handing over a pipe takes unsafe code here, so the browser picks a loopback port and names it.
    pub(super) fn prepare(
        _: &mut Command,
        endpoint: oneshot::Receiver<String>,
    ) -> io::Result<impl Future<Output = io::Result<Transport>> + use<>> {
        Ok(async {
            let endpoint = endpoint.await.map_err(|_| io::Error::other("it ended at once"))?;
            Transport::websocket(&endpoint.parse().map_err(io::Error::other)?, &[]).await
        })
    }

    /// Its helpers end with it.
    pub(super) fn kill_all(child: &mut Child) {
        let _ = child.kill();
    }
}
