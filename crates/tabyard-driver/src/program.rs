//! A browser's process as backends that launch one see it: its last output, and its end as an orphan.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};

pub(crate) use system::{is_own_folder, kill, runs_in};

const KEPT_LINES: usize = 6;
const LONGEST_LINE: u64 = 500;

/// Reads a program's output to its end, since a full pipe would freeze it, and gives the last lines that
/// are worth keeping.
pub fn last_words(output: impl Read, mut is_worth_keeping: impl FnMut(&str) -> bool) -> String {
    let (mut reader, mut tail, mut bytes) = (BufReader::new(output), VecDeque::new(), Vec::new());
    while (&mut reader).take(LONGEST_LINE).read_until(b'\n', &mut bytes).is_ok_and(|read| read > 0) {
        let line = String::from_utf8_lossy(&std::mem::take(&mut bytes)).trim().to_owned();
        if !line.is_empty() && is_worth_keeping(&line) {
            tail.push_back(line);
            tail.drain(..tail.len().saturating_sub(KEPT_LINES));
        }
    }
    Vec::from(tail).join("\n")
}

#[cfg(unix)]
mod system {
    use std::io;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;

    use rustix::process::{Pid, Signal, geteuid, getpgid, kill_process, kill_process_group};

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

    /// With its helpers, if it leads their group.
    pub(crate) fn kill(process: u32) {
        let Some(id) = process.try_into().ok().and_then(Pid::from_raw) else { return };
        let send = if getpgid(Some(id)) == Ok(id) { kill_process_group } else { kill_process };
        let _ = send(id, Signal::KILL);
    }
}

/// A process cannot be shown to be ours here, so none is ever ended.
#[cfg(not(unix))]
mod system {
    use std::path::Path;

    /// Each user has a temporary folder of their own.
    pub(crate) fn is_own_folder(folder: &Path) -> bool {
        folder.symlink_metadata().is_ok_and(|found| found.is_dir())
    }

    pub(crate) fn runs_in(_: u32, _: &Path) -> bool {
        false
    }

    pub(crate) fn kill(_: u32) {}
}
