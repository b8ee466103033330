//! Linux and macOS.

use std::fs::{DirBuilder, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, geteuid, getpgid, kill_process, kill_process_group};
use tempfile::Builder;

/// Puts the program and whatever it starts into a process group of their own, out of reach of the terminal's signals.
pub fn start_own_group(command: &mut Command) {
    command.process_group(0);
}

/// Kills the group that a child leads. The child must not have been waited for, or its id may be someone else's.
pub fn kill_group(child: u32) {
    let _ = pid(child).map(|leader| kill_process_group(leader, Signal::KILL));
}

/// A file's inode and the time of its last change, which no program can set back.
pub fn file_identity(file: &Metadata) -> Option<(u64, i64, i64)> {
    Some((file.ino(), file.ctime(), file.ctime_nsec()))
}

pub(crate) fn restrict_folder(builder: &mut DirBuilder) -> &mut DirBuilder {
    builder.mode(0o700)
}

pub(crate) fn restrict_file(options: &mut OpenOptions) -> &mut OpenOptions {
    options.mode(0o600)
}

pub(crate) fn restrict_temp_folder<'a, 'b, 'c>(builder: &'a mut Builder<'b, 'c>) -> &'a mut Builder<'b, 'c> {
    builder.permissions(Permissions::from_mode(0o700))
}

pub(crate) fn is_own_folder(folder: &Path) -> bool {
    folder.symlink_metadata().is_ok_and(|found| found.is_dir() && found.uid() == geteuid().as_raw())
}

/// Whether the process's command line names the folder. Its number alone may have passed to anyone.
pub(crate) fn runs_in(process: u32, folder: &Path) -> bool {
    let name = folder.as_os_str().as_bytes();
    command_line(process).is_ok_and(|line| line.windows(name.len()).any(|part| part == name))
}

fn command_line(process: u32) -> io::Result<Vec<u8>> {
    if cfg!(target_os = "linux") {
        return std::fs::read(format!("/proc/{process}/cmdline"));
    }
    Ok(std::process::Command::new("ps").args(["-ww", "-o", "args=", "-p", &process.to_string()]).output()?.stdout)
}

/// Kills a process, with its group if it leads one.
pub(crate) fn kill(process: u32) {
    let Some(id) = pid(process) else { return };
    let send = if getpgid(Some(id)) == Ok(id) { kill_process_group } else { kill_process };
    let _ = send(id, Signal::KILL);
}

fn pid(process: u32) -> Option<Pid> {
    Pid::from_raw(process.try_into().ok()?)
}

/// A process group whose leader kills it when we end, even by SIGKILL.
#[derive(Debug)]
pub(crate) struct Group {
    /// Until it is reaped, its number cannot pass to anyone else.
    watcher: Child,
}

impl Group {
    pub(crate) fn around(command: &mut Command) -> io::Result<Self> {
        /// Waits for the end of its input, which only we hold open, and then kills its own process group.
        const WATCHER: &str = "trap '' TERM; read -r _; kill -s KILL 0";
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", WATCHER]).env_clear().process_group(0);
        let watcher = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        command.process_group(Pid::from_child(&watcher).as_raw_pid());
        Ok(Self { watcher })
    }

    pub(crate) fn terminate(&self) {
        let _ = kill_process_group(Pid::from_child(&self.watcher), Signal::TERM);
    }

    pub(crate) fn kill(&self) {
        kill_group(self.watcher.id());
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
        let _ = self.watcher.wait();
    }
}

/// What ends a process with ours on Windows. This system has process groups and pipes for that.
#[derive(Debug)]
pub struct Job;

impl Job {
    /// Does nothing on this system.
    pub fn around(_: &mut Child) -> io::Result<Self> {
        Ok(Self)
    }
}
