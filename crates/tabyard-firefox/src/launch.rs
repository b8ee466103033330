//! Starting Firefox, and saying why if it does not start.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tabyard_bidi::{Connection, Traits, Transport};
use tabyard_core::{Error, ErrorCode, Result};
use tabyard_gate::{Gates, Layout};
use tabyard_system::{BoundProcess, Scratch};
use tokio::sync::oneshot;
use tokio::time::timeout;
use url::Url;

use crate::config::Settings;
use crate::profile::Profile;

/// A browser that has been told to close gets this long to write a kept profile.
const EXIT_PATIENCE: Duration = Duration::from_secs(10);
const HINT: &str = "Check that this program is Firefox 153 or later and may use the temporary folder, which a snap may not, \
                    or name another in TABYARD_FIREFOX_EXECUTABLE";
const ENDED: &str = "it ended at once";

pub(crate) async fn launch(program: &Path, settings: &Settings, mut traits: Traits) -> Result<Connection> {
    let failed = |why: &dyn Display| {
        Error::new(ErrorCode::Unavailable, format!("{} did not start: {why}", program.display()), HINT)
    };
    Scratch::sweep().await;
    let scratch =
        Scratch::new().map_err(|error| Error::disk("make a folder for Firefox", "the temporary folder", &error))?;
    let layout = if traits.shares_profile { Layout::Shared } else { Layout::PerSession };
    let gates = Gates::start(layout, settings.upstream.clone())?.with_unheld_requests();
    let profile =
        Profile::prepare(settings.profile.as_deref().unwrap_or(&scratch.path().join("profile")), gates.address())?;
    traits.egress = Some(Arc::new(gates));

    let mut command = tabyard_system::command(program);
    command.args(["--no-remote", "--remote-debugging-port=0", "--profile"]).arg(&profile.folder);
    command.args((!settings.has_window()).then_some("--headless"));
    command.env("MOZ_CRASHREPORTER_DISABLE", "1").env("TMPDIR", scratch.path());
    // Only with this does a release build take our address for its remote settings, which is none.
    command.env("MOZ_REMOTE_SETTINGS_DEVTOOLS", "1").env_remove("MOZ_REMOTE_ALLOW_SYSTEM_ACCESS");

    let (announce, announced) = oneshot::channel();
    let mut announce = Some(announce);
    let on_line = move |line: &str| match line.strip_prefix("WebDriver BiDi listening on ") {
        Some(address) => announce.take().is_some_and(|announce| announce.send(format!("{address}/session")).is_err()),
        None => true,
    };
    let patience = if traits.shares_profile { EXIT_PATIENCE } else { Duration::ZERO };
    let process = BoundProcess::spawn(command, scratch, patience, on_line).map_err(|error| failed(&error))?;

    let dial = async {
        let unreachable = |why: &dyn Display| Error::new(ErrorCode::Unavailable, why.to_string(), HINT);
        let address: Url =
            announced.await.map_err(|_| unreachable(&ENDED))?.parse().map_err(|error| unreachable(&error))?;
        Transport::websocket(&address, &[]).await.map_err(|error| unreachable(&error))
    };
    let why = match timeout(settings.launch_timeout, Connection::open(dial, traits)).await {
        Ok(Ok(connection)) => return Ok(connection.owning((process, profile))),
        Ok(Err(error)) if error.code() == ErrorCode::SessionLost => ENDED.to_owned(),
        Ok(Err(error)) => error.message().trim_end_matches('.').to_owned(),
        Err(_) => {
            format!("it gave no answer within `firefox.launch_timeout` ({} s)", settings.launch_timeout.as_secs_f32())
        }
    };
    let said = tokio::task::spawn_blocking(|| process.abort()).await.unwrap_or_default();
    Err(failed(&if said.is_empty() { why } else { format!("{why}. It said: {said}") }))
}
