//! A process that cannot outlive ours.

use std::io;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use tabyard_core::internal::lock;

use crate::platform::Group;
use crate::{Job, Scratch};

/// For the last output of programs that have been killed.
const KILLING_PATIENCE: Duration = Duration::from_secs(1);

/// A running program, which ends with this process even if that is killed. Dropping it blocks until the
/// program has ended, by force if need be.
#[derive(Debug)]
pub struct BoundProcess {
    child: Child,
    /// The end of its output, sent once it and whatever it started have all ended.
    output_tail: Mutex<mpsc::Receiver<String>>,
    exit_patience: Duration,
    group: Group,
    _job: Job,
    _folder: Scratch,
}

impl BoundProcess {
    /// Starts the program. `folder` is kept until it has ended, which it gets `exit_patience` to do by itself.
    /// `on_line` hears its output, and says whether a line would help to explain a failure.
    pub fn spawn(
        mut command: Command,
        folder: Scratch,
        exit_patience: Duration,
        on_line: impl FnMut(&str) -> bool + Send + 'static,
    ) -> io::Result<Self> {
        let group = Group::around(&mut command)?;
        let ((output, writer), (finish, output_tail)) = (io::pipe()?, mpsc::channel());
        std::thread::Builder::new()
            .name("tabyard-output".to_owned())
            .spawn(move || finish.send(crate::output_tail(output, on_line)))?;
        let mut child = command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
        let job = Job::around(&mut child)?;
        folder.note_process(child.id());
        Ok(Self { child, output_tail: output_tail.into(), exit_patience, group, _job: job, _folder: folder })
    }

    /// Whether the program has ended.
    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    /// Asks it to end, where the system has a way to.
    pub fn terminate(&self) {
        self.group.terminate();
    }

    /// Ends a program that did not start properly, and gives the last that it said.
    pub fn abort(mut self) -> String {
        self.kill()
    }

    fn kill(&mut self) -> String {
        self.group.kill();
        // It may have left the group.
        let _ = (self.child.kill(), self.child.wait());
        // Its helpers may write to the folder until they too have ended.
        lock(&self.output_tail).recv_timeout(KILLING_PATIENCE).unwrap_or_default()
    }
}

impl Drop for BoundProcess {
    fn drop(&mut self) {
        let _ = lock(&self.output_tail).recv_timeout(self.exit_patience);
        self.kill();
    }
}
