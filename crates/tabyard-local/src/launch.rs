//! Starting the browser, and saying why if it does not start.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use tabyard_core::{Error, ErrorCode, Result};
use tabyard_driver::{Connection, Disk, Jar, Traits};
use tabyard_gate::{Gates, Layout};
use tabyard_system::{Scratch, has_display};

use crate::config::Settings;
use crate::process::Process;
use crate::profile::{DEFAULT_DIRECTORY, Profile};
use crate::sandbox::{self, Obstacle};
use crate::snap;
use crate::switches::{NO_KEYRING, PREFERENCES, arguments, switch};

/// A socket's path has room for 107 bytes, and the browser adds some 50.
const LONGEST_TEMPORARY_PATH: usize = 57;

/// The data that a browser starts on.
pub(crate) enum Data {
    /// `local.user_data_dir`, or else an empty folder.
    Configured,
    /// A copy of a person's own, with the switches that it needs. Its key is in their keyring.
    #[cfg_attr(not(feature = "real_profile"), expect(dead_code))]
    Copied(Scratch, &'static [&'static str]),
}

pub(crate) async fn launch(program: &Path, data: Data, settings: &Settings, mut traits: Traits) -> Result<Connection> {
    let failed = |why: String, hint: &str| {
        Error::new(ErrorCode::Unavailable, format!("{} did not start: {why}", program.display()), hint)
    };
    let common = snap::common_folder(program);
    let scratch =
        || Scratch::inside(common.as_deref()).map_err(|error| failed(error.to_string(), "Check the temporary folder"));
    if let Some(port) = settings.cdp_port {
        // The browser itself would only log this, and run without the port.
        std::net::TcpListener::bind(("127.0.0.1", port))
            .map_err(|error| failed(format!("port {port}: {error}"), "Choose another `local.cdp_port`"))?;
    }
    let (folder, throwaway, data_switches) = match (data, &settings.profile) {
        (Data::Copied(copy, switches), _) => (copy.path().to_owned(), Some(copy), switches),
        (Data::Configured, Some(profile)) => (profile.user_data_dir.clone(), None, NO_KEYRING),
        (Data::Configured, None) => {
            let made = scratch()?;
            (made.path().to_owned(), Some(made), NO_KEYRING)
        }
    };
    let profile = settings.profile.as_ref().map_or(DEFAULT_DIRECTORY, Profile::directory_name);
    seed_new_profile(&folder.join(profile))
        .and_then(|()| settings.certificates.write_to(&folder.join(profile)))
        .map_err(|error| failed(format!("{}: {error}", folder.display()), "Check that folder's permissions"))?;
    let mut command = tabyard_system::command(program);
    command.args(data_switches).args(arguments(settings, &folder, has_display(), crate::process::is_root()));
    let layout = match (traits.jar, settings.cdp_port) {
        (Jar::PerSession, None) => Layout::PerSession,
        (Jar::PerSession, Some(_)) => Layout::PerSessionWithGuests,
        _ => Layout::Shared,
    };
    let gates = Gates::start(layout, settings.upstream.clone())?;
    command.arg(format!("--proxy-server=socks5://{}", gates.address()));
    traits.egress = Some(Arc::new(gates));
    // Its crash handler would write into the person's own data folder, whichever one it is given.
    command.env("BREAKPAD_DUMP_LOCATION", folder.join("Crash Reports"));
    command.envs(utf8_locale(|name| std::env::var_os(name)).filter(|_| cfg!(target_os = "linux")));
    // A browser that is killed leaves its socket's folder in the temporary one.
    let temporary = scratch()?;
    if common.is_some() {
        (traits.disk, traits.temporary_folder) = (Disk::Unknown, common);
    }
    if cfg!(target_os = "linux") && temporary.path().as_os_str().len() <= LONGEST_TEMPORARY_PATH {
        command.env("TMPDIR", temporary.path());
    }
    // The browser ignores it. It shows whose the process is, should it outlive us.
    command.arg(switch("--tabyard-owner=", temporary.path()));
    let (process, dial) =
        Process::spawn(command, throwaway).map_err(|error| failed(error.to_string(), "Check `local.executable`"))?;
    temporary.note_process(process.id());

    let why = match tokio::time::timeout(settings.launch_timeout, Connection::open(dial, traits)).await {
        Ok(Ok(connection)) => return Ok(connection.owning((process, temporary))),
        Ok(Err(error)) if error.code() != ErrorCode::SessionLost => error.message().to_owned(),
        Ok(Err(_)) => "it ended at once".to_owned(),
        Err(_) => {
            format!("it gave no answer within `local.launch_timeout` ({} s)", settings.launch_timeout.as_secs_f32())
        }
    };
    let said = tokio::task::spawn_blocking(|| process.abort()).await.unwrap_or_default();
    // Another browser may have taken the profile since it was checked.
    settings.profile.iter().try_for_each(|profile| profile.check())?;
    let hint = if sandbox::is_blamed_in(&said) && !settings.no_sandbox {
        &sandbox::cure(&Obstacle::all(), program)
    } else if said.contains("error while loading shared libraries") {
        "Install that library. The system's own Chromium package brings all that a browser needs"
    } else {
        "Check that this program is a Chromium that runs here, or name another in TABYARD_EXECUTABLE"
    };
    Err(failed(if said.is_empty() { why } else { format!("{why}. It said: {said}") }, hint))
}

/// In the C locale, which is what a service or an MCP client often leaves us, the browser drops an
/// upload whose name is not ASCII.
fn utf8_locale(variable: impl Fn(&str) -> Option<OsString>) -> Option<(&'static str, &'static str)> {
    let set = |name| Some((name, variable(name).filter(|value| !value.is_empty())?));
    match ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(set) {
        Some((name, value)) => (value == "C" || value == "POSIX").then_some((name, "C.UTF-8")),
        None => Some(("LC_CTYPE", "C.UTF-8")),
    }
}

/// A profile that exists already is left as it is.
fn seed_new_profile(folder: &Path) -> std::io::Result<()> {
    if folder.exists() {
        return Ok(());
    }
    std::fs::create_dir_all(folder)?;
    std::fs::write(folder.join("Preferences"), PREFERENCES)
}
