//! Prints the browser that tabyard would launch, or nothing if there is none. It is no part of `xtask`, which would
//! otherwise compile half the workspace before every chore.

use std::process::ExitCode;

use tabyard_core::{Config, Result};
use tabyard_local::LocalBackend;

fn main() -> ExitCode {
    find().inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn find() -> Result<()> {
    let backend = LocalBackend::from_config(&Config::from_env()?)?;
    match backend.executable() {
        Ok(found) => print!("{}", found.display()),
        Err(missing) if backend.has_configured_executable() => return Err(missing),
        Err(_) => {}
    }
    Ok(())
}
