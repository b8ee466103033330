//! A process that cannot outlive ours.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tabyard_system::Scratch;

/// Waits for the end of its input, which only we hold open, and then kills its own process group.
const WATCHER: &str = "trap '' TERM; read -r _; kill -s KILL 0";
/// Time to close the cache, which is all that there is to save.
const EXIT_PATIENCE: Duration = Duration::from_secs(1);

/// A running program. Dropping it blocks until the program has ended, by force if need be.
pub(crate) struct Process {
    child: Child,
    /// The end of its output, sent once it and whatever it started have all ended.
    output_tail: mpsc::Receiver<String>,
    group: Group,
    _folder: Scratch,
}

impl Process {
    /// Starts the program. `folder` is kept until it has ended.
    pub(crate) fn spawn(mut command: Command, folder: Scratch) -> io::Result<Self> {
        let group = Group::start()?;
        let ((output, writer), (finish, output_tail)) = (io::pipe()?, mpsc::channel());
        std::thread::Builder::new()
            .name("tabyard-output".to_owned())
            .spawn(move || finish.send(tabyard_system::output_tail(output, |_| true)))?;
        command.process_group(group.id().as_raw_pid()).stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        let child = command.spawn()?;
        folder.note_process(child.id());
        Ok(Self { child, output_tail, group, _folder: folder })
    }

    pub(crate) fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    /// Ends a program that did not start properly, and gives the last that it said.
    pub(crate) fn abort(self) -> String {
        self.group.signal(Signal::KILL);
        self.output_tail.recv_timeout(EXIT_PATIENCE).unwrap_or_default()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.group.signal(Signal::TERM);
        let _ = self.output_tail.recv_timeout(EXIT_PATIENCE);
        self.group.signal(Signal::KILL);
        // It may have left the group.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A process group whose leader kills it when we end, even by SIGKILL.
struct Group {
    /// Until it is reaped, its number cannot pass to anyone else.
    watcher: Child,
}

impl Group {
    fn start() -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", WATCHER]).env_clear().process_group(0);
        Ok(Self { watcher: shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()? })
    }

    fn id(&self) -> Pid {
        Pid::from_child(&self.watcher)
    }

    fn signal(&self, signal: Signal) {
        let _ = kill_process_group(self.id(), signal);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        let _ = self.watcher.wait();
    }
}
