//! A browser that is started for a person, and is theirs to close.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tabyard_core::{Error, ErrorCode, Result};
use tabyard_system::{create_private_folder, has_display, start_own_group};

use crate::config::Settings;
use crate::process::is_root;
use crate::profile::Profile;
use crate::switches::user_data_dir;

const LOG: &str = "tabyard-launch.log";

/// A browser with a window. Dropping this leaves it running.
#[derive(Debug)]
pub struct VisibleBrowser {
    child: Child,
    log: PathBuf,
}

impl VisibleBrowser {
    pub(crate) fn launch(program: &Path, folder: &Path, settings: &Settings) -> Result<Self> {
        let failed = |why: &dyn std::fmt::Display, hint| {
            Error::new(ErrorCode::Unavailable, format!("{} did not start: {why}", program.display()), hint)
        };
        if !has_display() {
            return Err(failed(&"there is no display for its window", "Run this in a desktop session"));
        }
        Profile::new(Some(folder.to_owned()), None)?.iter().try_for_each(Profile::check)?;
        let mut command = tabyard_system::command_with_proxy(program);
        // On a port of its own choosing, it writes that port into the folder.
        command.args(["--remote-debugging-port=0", "--no-first-run", "--no-default-browser-check"]);
        command.args((settings.no_sandbox || is_root()).then_some("--no-sandbox"));
        command.args(&settings.switches.0).arg(user_data_dir(folder));
        Self::spawn(command, folder).map_err(|error| failed(&error, "Check `local.executable`, and tabyard's home"))
    }

    /// It gets no pipe or process group of ours, so that nothing waits for it or ends it with us.
    fn spawn(mut command: Command, folder: &Path) -> io::Result<Self> {
        start_own_group(&mut command);
        create_private_folder(folder)?;
        let log = folder.join(LOG);
        let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log)?).spawn()?;
        Ok(Self { child, log })
    }

    /// Fails if the browser has ended, with the last that it said.
    pub fn check_running(&mut self) -> Result<()> {
        let Ok(Some(status)) = self.child.try_wait() else { return Ok(()) };
        let said = fs::read_to_string(&self.log).unwrap_or_default();
        let last = said.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("nothing");
        let message = format!("The browser ended at once ({status}). It said: {last}");
        Err(Error::new(ErrorCode::Unavailable, message, format!("See {}", self.log.display())))
    }

    /// Ends a browser that is of no use.
    pub fn abandon(mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
