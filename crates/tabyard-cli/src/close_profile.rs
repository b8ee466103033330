//! `tabyard close-profile`: closes the browser that holds the person's own profile.

use std::process::ExitCode;

use tabyard::local::ProfileHolder;
use tabyard::{Config, Registry, Result};

use crate::print;
use crate::prompt::confirm;

pub(crate) async fn run(config: &Config, is_agreed: bool) -> Result<ExitCode> {
    Registry::linked().check(config)?;
    let Some(holder) = ProfileHolder::find(config).await? else {
        print("No browser has the profile open.".to_owned());
        return Ok(ExitCode::SUCCESS);
    };
    let question = format!("Close {holder}, with all of its windows? Unsaved work in them may be lost.");
    if !is_agreed && !confirm(&question).await? {
        print("The browser was left running.".to_owned());
        return Ok(ExitCode::FAILURE);
    }
    holder.close().await?;
    print("The browser has closed.".to_owned());
    Ok(ExitCode::SUCCESS)
}
