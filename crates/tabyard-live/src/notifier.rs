//! Telling the person at this machine.

use std::io::{IsTerminal, Write};

use tabyard_core::{Config, Error, ErrorCode, Result, async_trait};
use tabyard_tools::{HelpRequest, Notifier};
use tokio::process::Command;

use crate::options::OPENER;

/// Gives the view's address to `live.opener`, or prints it if standard error is a terminal, or has the system open it.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct LocalNotifier {}

#[async_trait]
impl Notifier for LocalNotifier {
    async fn notify(&self, HelpRequest { reason, url, .. }: &HelpRequest, config: &Config) -> Result<()> {
        let unreachable = |why: String| {
            let hint = "Tell the user what you need. They can run `tabyard watch`, or start tabyard with `--live` or `live.opener`";
            Error::new(ErrorCode::Unavailable, format!("Nobody can be reached: {why}"), hint)
        };
        let program = config.get(&OPENER)?.map(|program| program.0);
        if program.is_none() && std::io::stderr().is_terminal() {
            let words = format!("\x07The agent asks for help: {reason}\nTake control at {}", url.expose());
            return writeln!(std::io::stderr(), "{words}").map_err(|error| unreachable(error.to_string()));
        }
        if program.is_none() && !has_a_screen() {
            return Err(unreachable("nobody is watching, and there is no screen".to_owned()));
        }
        match Command::from(tabyard_system::opener(program.as_deref(), url.expose())).status().await {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => Err(unreachable(format!("the program that opens a page has ended with {status}"))),
            Err(error) => Err(unreachable(format!("the program that opens a page did not start ({error})"))),
        }
    }
}

/// Without one, `xdg-open` starts a text browser that nobody sees.
fn has_a_screen() -> bool {
    cfg!(any(windows, target_os = "macos"))
        || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some_and(|it| !it.is_empty()))
}
