//! Windows. A user's own folders already keep others out, and no process can be shown to be ours, so none is ended.

use std::fs::Metadata;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::process::{Child, Command};

pub(crate) use std::convert::{
    identity as restrict_file, identity as restrict_folder, identity as restrict_temp_folder,
};

/// Does nothing on this system.
pub fn start_own_group(_: &mut Command) {}

/// Does nothing on this system.
pub fn kill_group(_: u32) {}

/// `None` on this system.
pub fn file_identity(_: &Metadata) -> Option<(u64, i64, i64)> {
    None
}

pub(crate) fn is_own_folder(folder: &Path) -> bool {
    folder.symlink_metadata().is_ok_and(|found| found.is_dir())
}

pub(crate) fn runs_in(_: u32, _: &Path) -> bool {
    false
}

pub(crate) fn kill(_: u32) {}

/// This system has no process groups.
#[derive(Debug)]
pub(crate) struct Group;

impl Group {
    pub(crate) fn around(_: &mut Command) -> io::Result<Self> {
        Ok(Self)
    }

    pub(crate) fn terminate(&self) {}

    pub(crate) fn kill(&self) {}
}

/// A job object. The system ends its processes when this is dropped, or when our process ends in any way.
#[derive(Debug)]
pub struct Job {
    _handle: win32job::Job,
}

impl Job {
    /// Takes in this process, and those that it starts from now on. If that fails, it is ended.
    pub fn around(child: &mut Child) -> io::Result<Self> {
        let made = win32job::Job::create_with_limit_info(win32job::ExtendedLimitInfo::new().limit_kill_on_job_close());
        let filled = made.and_then(|job| job.assign_process(child.as_raw_handle() as isize).map(|()| job));
        filled.map(|job| Self { _handle: job }).map_err(io::Error::other).inspect_err(|_| drop(child.kill()))
    }
}
