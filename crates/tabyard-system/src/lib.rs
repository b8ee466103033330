//! Processes, private files and scratch folders, the same on every operating system.
//!
//! ```no_run,standalone_crate
//! use tabyard_system::Scratch;
//!
//! let profile = Scratch::new()?;
//! let browser = tabyard_system::command("firefox").arg("--profile").arg(profile.path()).spawn()?;
//! profile.note_process(browser.id());
//! # Ok::<(), std::io::Error>(())
//! ```

mod bound;
mod command;
mod output;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "windows.rs")]
mod platform;
mod private;
mod scratch;

pub use bound::BoundProcess;
pub use command::{command, command_with_proxy, has_display, opener};
pub use output::output_tail;
pub use platform::{Job, file_identity, kill_group, start_own_group};
pub use private::{create_private_folder, private_file, private_temp_folder};
pub use scratch::Scratch;
