//! Shutting a server down.

use std::time::Duration;

use tabyard::{Config, Result};

use crate::system::told_to_end;

/// How long an ending server waits for the sweep that its start began.
const SWEEP_PATIENCE: Duration = Duration::from_secs(10);

/// Serves until that ends or a signal comes, and then closes. Meanwhile, what earlier processes rented is released.
pub(crate) async fn until_told_to_end(
    config: Config,
    serving: impl Future<Output = ()>,
    closing: impl Future<Output = Result<()>>,
) -> Result<()> {
    let sweep = tokio::spawn(async move { crate::rentals::sweep_quietly(&config).await });
    tokio::select! {
        () = serving => {}
        () = told_to_end() => {}
    }
    let (closed, _) = tokio::join!(closing, tokio::time::timeout(SWEEP_PATIENCE, sweep));
    closed
}
