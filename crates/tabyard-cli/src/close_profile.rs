//! `tabyard close-profile`: closes the browser that holds the person's own profile.

use std::process::ExitCode;

use tabyard::local::ProfileHolder;
use tabyard::{Config, Registry, Result};

use crate::print;
use crate::prompt::ask;

/// Anything but a clear yes, the end of input included, leaves the browser running.
pub(crate) async fn run(config: &Config, is_agreed: bool) -> Result<ExitCode> {
    Registry::linked().check(config)?;
    let Some(holder) = ProfileHolder::find(config).await? else {
        print("No browser has the profile open.".to_owned());
        return Ok(ExitCode::SUCCESS);
    };
    let question = format!("Close {holder}, with all of its windows? Unsaved work in them may be lost. [y/N]");
    let is_yes = |answer: String| matches!(answer.to_lowercase().as_str(), "y" | "yes");
    if !is_agreed && !ask(&question).await?.is_some_and(is_yes) {
        print("The browser was left running.".to_owned());
        return Ok(ExitCode::FAILURE);
    }
    holder.close().await?;
    print("The browser has closed.".to_owned());
    Ok(ExitCode::SUCCESS)
}
