//! The browser's process, and the differences between systems in talking to it and ending it.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use tabyard_core::internal::lock;
use tabyard_core::{Error, ErrorCode, Result};
use tabyard_driver::Transport;
use tabyard_system::{Job, Scratch, kill_group};
use tokio::sync::oneshot;

/// A browser that has been told to close gets this long to write its cookies.
const EXIT_PATIENCE: Duration = Duration::from_secs(10);
/// Nothing of a throwaway profile needs saving.
const THROWAWAY_EXIT_PATIENCE: Duration = Duration::from_secs(1);

/// A running browser. Dropping it blocks until the browser has ended, by force if need be.
pub(crate) struct Process {
    child: Child,
    /// The end of what it wrote to standard error, sent once it and its helpers have all ended.
    output_tail: Mutex<mpsc::Receiver<String>>,
    _job: Job,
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
        let job = Job::around(&mut child)?;
        throwaway_profile.iter().for_each(|profile| profile.note_process(child.id()));
        let stderr = child.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let (finish, output_tail) = mpsc::channel();
        let process = Self { child, output_tail: Mutex::new(output_tail), _job: job, throwaway_profile };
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
        self.kill_all();
        self.wait_for_silence(THROWAWAY_EXIT_PATIENCE).unwrap_or_default()
    }

    /// Where there are no process groups, its helpers end with it.
    fn kill_all(&mut self) {
        kill_group(self.child.id());
        let _ = self.child.kill();
    }

    fn wait_for_silence(&self, patience: Duration) -> Option<String> {
        lock(&self.output_tail).recv_timeout(patience).ok()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.wait_for_silence(if self.throwaway_profile.is_some() { THROWAWAY_EXIT_PATIENCE } else { EXIT_PATIENCE });
        // The child is not yet reaped, so its number cannot have passed to anyone else.
        self.kill_all();
        let _ = self.child.wait();
        // Its helpers may write to the profile until they too have ended.
        self.wait_for_silence(THROWAWAY_EXIT_PATIENCE);
    }
}

fn drain(stderr: impl Read, announce_endpoint: oneshot::Sender<String>) -> String {
    let mut announce_endpoint = Some(announce_endpoint);
    tabyard_system::output_tail(stderr, |line| match line.strip_prefix("DevTools listening on ") {
        Some(endpoint) => {
            let _ = announce_endpoint.take().map(|announce| announce.send(endpoint.to_owned()));
            false
        }
        // Lines that start with `#` are a stack trace, which would push out the reason above it.
        None => !line.starts_with('#'),
    })
}

pub(crate) use system::{is_root, lock_holder};

#[cfg(unix)]
mod system {
    use std::os::unix::process::CommandExt;

    use command_fds::{CommandFdExt, FdMapping};
    use rustix::process::{Pid, geteuid, test_kill_process};
    use tokio::net::unix::pipe;

    use super::*;

    pub(crate) fn is_root() -> bool {
        geteuid().is_root()
    }

    /// Chromium's lock is a symlink to `host-pid`.
    pub(crate) fn lock_holder(folder: &Path) -> Option<String> {
        let lock = std::fs::read_link(folder.join("SingletonLock")).ok()?;
        let (host, pid) = lock.to_str()?.rsplit_once('-')?;
        if rustix::system::uname().nodename().to_str() != Ok(host) {
            return Some(format!("process {pid} on the host {host}"));
        }
        let is_running = test_kill_process(Pid::from_raw(pid.parse::<u32>().ok()?.try_into().ok()?)?)
            != Err(rustix::io::Errno::SRCH);
        // After a crash the number may belong to anything, but nobody listens on the lock's socket.
        if !is_running
            || std::os::unix::net::UnixStream::connect(std::fs::read_link(folder.join("SingletonSocket")).ok()?)
                .is_err()
        {
            return None;
        }
        let name = std::fs::read_to_string(format!("/proc/{pid}/comm")).map(|name| format!(" ({})", name.trim()));
        Some(format!("process {pid}{}", name.unwrap_or_default()))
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
}

#[cfg(not(unix))]
mod system {
    use super::*;

    pub(crate) fn is_root() -> bool {
        false
    }

    /// Chromium holds this file open, unshared, and does not record who it is.
    pub(crate) fn lock_holder(folder: &Path) -> Option<String> {
        let refusal = std::fs::OpenOptions::new().write(true).open(folder.join("lockfile")).err()?;
        (refusal.kind() != std::io::ErrorKind::NotFound).then(|| "another browser".to_owned())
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
}
