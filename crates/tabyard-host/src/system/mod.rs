//! How a host is reached and started, which differs between systems.
//!
//! A path is first [bound](bind_unless_taken). The process that has done so listens there, or [hands it over](hand_over)
//! to a new one.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub(crate) use unix::*;
#[cfg(windows)]
pub(crate) use windows::*;
