//! Asking the person at the terminal.

use std::io::Write;

use tabyard::{Error, Result};

/// Asks on standard error, and gives a line of standard input. `None` if that has ended.
pub(crate) async fn ask(question: &str) -> Result<Option<String>> {
    let _ = write!(std::io::stderr(), "{question} ");
    let read = tokio::task::spawn_blocking(|| std::io::stdin().lines().next().transpose()).await;
    let line = read
        .unwrap_or_else(|error| Err(error.into()))
        .map_err(|error| Error::invalid(format!("The answer cannot be read: {error}"), "Give a line of text"))?;
    Ok(line.map(|line| line.trim().to_owned()))
}

/// Anything but a clear yes, the end of input included, is a no.
#[cfg(any(feature = "real_profile", all(feature = "cdp", feature = "local")))]
pub(crate) async fn confirm(question: &str) -> Result<bool> {
    let answer = ask(&format!("{question} [y/N]")).await?.unwrap_or_default();
    Ok(matches!(answer.to_lowercase().as_str(), "y" | "yes"))
}
