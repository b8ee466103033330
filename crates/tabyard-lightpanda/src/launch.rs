//! Starting `lightpanda serve`, and saying why if it does not start.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use tabyard_core::{Error, ErrorCode, Result, Scope};
use tabyard_driver::{Connection, Traits, Transport};
use tabyard_gate::{Gates, Layout};
use tabyard_system::{BoundProcess, Scratch, create_private_folder};
use tokio::net::UnixStream;
use tokio::time::{Instant, interval, timeout_at};

use crate::config::Settings;

/// Each is passed if the program's help names it.
const OPTIONS: [(&str, &str); 5] = [
    // Without stylesheets, what they hide would be in snapshots.
    ("--load-resources", "stylesheet"),
    ("--load-resources", "iframe"),
    ("--load-resources", "worker"),
    // Calls have deadlines of their own, and a download or a long poll may well take longer.
    ("--http-timeout", "0"),
    // A larger command would end the connection.
    ("--cdp-max-message-size", "67108864"),
];
const CACHE_OPTION: &str = "--http-cache-dir";
/// The server checks the host, although none is dialled.
const ENDPOINT: &str = "ws://localhost:9222/";
/// Nothing but its log announces that it listens.
const DIAL_INTERVAL: Duration = Duration::from_millis(5);
/// Time to close the cache, which is all that there is to save.
const EXIT_PATIENCE: Duration = Duration::from_secs(1);
const HINT: &str =
    "Check that this program is Lightpanda 1.0 or later, or name another in TABYARD_LIGHTPANDA_EXECUTABLE";

pub(crate) async fn launch(
    program: &Path,
    settings: &Settings,
    scope: &Scope,
    mut traits: Traits,
) -> Result<(BoundProcess, Connection)> {
    let failed = |why: &dyn std::fmt::Display, hint: &str| {
        Error::new(ErrorCode::Unavailable, format!("{} did not start: {why}", program.display()), hint)
    };
    let deadline = Instant::now() + settings.launch_timeout;
    let too_slow =
        format!("it gave no answer within `lightpanda.launch_timeout` ({} s)", settings.launch_timeout.as_secs_f32());

    let help = timeout_at(deadline, help(program)).await.map_err(|_| failed(&too_slow, HINT))?;
    let help = help.map_err(|error| failed(&error, HINT))?;
    let offers = |option: &str| help.split_whitespace().any(|word| word == option);

    Scratch::sweep().await;
    // Only this user can reach a socket in here, where any local program could use a port.
    let folder = Scratch::new().map_err(|error| failed(&error, "Check the temporary folder"))?;
    let socket = folder.path().join("cdp");
    std::os::unix::net::SocketAddr::from_pathname(&socket)
        .map_err(|error| failed(&format!("{}: {error}", socket.display()), "Set TMPDIR to a shorter path"))?;
    let mut serve = command(program);
    serve.args(["serve", "--unix-socket"]).arg(&socket);
    let gates = Gates::start(Layout::Shared, settings.upstream.clone())?;
    // With `socks5h` names reach the gate unresolved, and these variables would lead hosts round it.
    serve.args(["--http-proxy", &format!("socks5h://{}", gates.address())]);
    serve.env_remove("NO_PROXY").env_remove("no_proxy");
    traits.egress = Some(Arc::new(gates));
    serve.args(OPTIONS.into_iter().filter(|(option, _)| offers(option)).flat_map(<[&str; 2]>::from));
    if let Some(cache) = settings.cache_folder(scope).filter(|_| offers(CACHE_OPTION)) {
        create_private_folder(&cache).map_err(|error| {
            failed(&format!("{}: {error}", cache.display()), "Check that folder, or turn off `lightpanda.cache`")
        })?;
        serve.arg(CACHE_OPTION).arg(cache);
    }
    let mut process =
        BoundProcess::spawn(serve, folder, EXIT_PATIENCE, |_| true).map_err(|error| failed(&error, HINT))?;

    let why = match timeout_at(deadline, connect(&mut process, &socket, traits)).await {
        Ok(Ok(connection)) => return Ok((process, connection)),
        Ok(Err(why)) => why,
        Err(_) => too_slow,
    };
    let said = tokio::task::spawn_blocking(|| process.abort()).await.unwrap_or_default();
    Err(failed(&if said.is_empty() { why } else { format!("{why}. It said: {said}") }, HINT))
}

fn command(program: &Path) -> Command {
    let mut command = tabyard_system::command(program);
    command.env("LIGHTPANDA_DISABLE_TELEMETRY", "true");
    command
}

async fn help(program: &Path) -> std::io::Result<String> {
    let mut help = tokio::process::Command::from(command(program));
    let output = help.args(["help", "serve"]).stdin(Stdio::null()).kill_on_drop(true).output().await?;
    Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

/// Waits for the socket and then for the browser's first answer, or says why neither will come.
async fn connect(process: &mut BoundProcess, socket: &Path, traits: Traits) -> Result<Connection, String> {
    const ENDED: &str = "it ended at once";

    let mut ticks = interval(DIAL_INTERVAL);
    let stream = loop {
        ticks.tick().await;
        match UnixStream::connect(socket).await.and_then(UnixStream::into_std) {
            Ok(stream) => break stream,
            Err(_) if process.has_ended() => return Err(ENDED.to_owned()),
            Err(_) => {}
        }
    };
    // The stream moves to the connection's own runtime.
    let dial = async {
        let upgrade = async { Transport::websocket_over(UnixStream::from_std(stream)?, ENDPOINT).await };
        upgrade.await.map_err(|error| Error::new(ErrorCode::Unavailable, error.to_string(), HINT))
    };
    Connection::open(dial, traits).await.map_err(|error| match error.code() {
        ErrorCode::SessionLost => ENDED.to_owned(),
        _ => error.message().trim_end_matches('.').to_owned(),
    })
}
