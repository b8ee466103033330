//! Starting the browser, and saying why if it does not start.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use tabyard_core::{Error, ErrorCode, Result};
use tabyard_driver::{Connection, Jar, Scratch, Traits};
use tabyard_gate::{Gates, Layout};

use crate::config::Settings;
use crate::process::Process;
use crate::profile::{DEFAULT_DIRECTORY, Profile};

const SWITCHES: &[&str] = &[
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-search-engine-choice-screen",
    "--hide-crash-restore-bubble",
    // Loopback addresses and WebRTC's UDP would go round the gate.
    "--proxy-bypass-list=<-loopback>",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    // The headless shell knows only this spelling.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    // No traffic but the pages' own.
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-field-trial-config",
    "--disable-sync",
    "--no-pings",
    // These services have no off switch. Port 9 is one that the browser refuses to dial.
    "--component-updater=url-source=http://127.0.0.1:9",
    "--gaia-url=http://127.0.0.1:9",
    "--gcm-checkin-url=http://127.0.0.1:9",
    // Tabs in the background are driven like the one in front.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-hang-monitor",
    "--disable-popup-blocking",
    // An error page that reloads itself would repeat a request.
    "--disable-auto-reload",
    // A container's /dev/shm is often too small for a page.
    "--disable-dev-shm-usage",
];

/// A socket's path has room for 107 bytes, and the browser adds some 50.
const LONGEST_TEMPORARY_PATH: usize = 57;

/// Nothing may wait for a person to unlock a keyring.
const NO_KEYRING: &[&str] = &["--password-store=basic", "--use-mock-keychain"];

const DISABLED_FEATURES: &[&str] = &[
    // These contact Google.
    "AutofillServerCommunication",
    "CertificateTransparencyComponentUpdater",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "Translate",
    // It would send `http://` navigations somewhere that was not asked for.
    "HttpsUpgrades",
    // It holds a page's reaction to a click back until the next frame.
    "DeferRendererTasksAfterInput",
    // It keeps input from a new page until that has been drawn.
    "PaintHolding",
    // With these, each navigation within a site builds a new frame, a quarter of its time. Going back loads the page again.
    "BackForwardCache",
    "ProactivelySwapBrowsingInstance",
    "RenderDocument",
    // Each window would load two hidden pages, at 40 MiB.
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxPopup",
];

/// A screenshot is taken a frame sooner.
const ENABLED_FEATURES: &[&str] = &["CDPScreenshotNewSurface"];

/// What no switch turns off: fetching a dictionary, and checking passwords for leaks.
pub(crate) const PREFERENCES: &str = r#"{
    "browser": { "enable_spellchecking": false },
    "spellcheck": { "dictionaries": [], "dictionary": "" },
    "credentials_enable_service": false,
    "profile": { "password_manager_leak_detection": false }
}"#;

/// The data that a browser starts on.
pub(crate) enum Data {
    /// `local.user_data_dir`, or else an empty folder.
    Configured,
    /// A copy of a person's own, with the switches that it needs. Its key is in their keyring.
    #[cfg_attr(not(feature = "real_profile"), expect(dead_code))]
    Copied(Scratch, &'static [&'static str]),
}

pub(crate) fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(target_os = "macos", windows)) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

pub(crate) async fn launch(program: &Path, data: Data, settings: &Settings, mut traits: Traits) -> Result<Connection> {
    let failed = |why: String, hint: &str| {
        Error::new(ErrorCode::Unavailable, format!("{} did not start: {why}", program.display()), hint)
    };
    if let Some(port) = settings.cdp_port {
        // The browser itself would only log this, and run without the port.
        std::net::TcpListener::bind(("127.0.0.1", port))
            .map_err(|error| failed(format!("port {port}: {error}"), "Choose another `local.cdp_port`"))?;
    }
    let (folder, throwaway, data_switches) = match (data, &settings.profile) {
        (Data::Copied(copy, switches), _) => (copy.path().to_owned(), Some(copy), switches),
        (Data::Configured, Some(profile)) => (profile.user_data_dir.clone(), None, NO_KEYRING),
        (Data::Configured, None) => {
            let made = Scratch::new().map_err(|error| failed(error.to_string(), "Check the temporary folder"))?;
            (made.path().to_owned(), Some(made), NO_KEYRING)
        }
    };
    let profile = settings.profile.as_ref().map_or(DEFAULT_DIRECTORY, Profile::directory_name);
    seed_new_profile(&folder.join(profile))
        .map_err(|error| failed(format!("{}: {error}", folder.display()), "Check that folder's permissions"))?;
    let mut command = Command::new(program);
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
    let temporary = Scratch::new().map_err(|error| failed(error.to_string(), "Check the temporary folder"))?;
    if cfg!(target_os = "linux") && temporary.path().as_os_str().len() <= LONGEST_TEMPORARY_PATH {
        command.env("TMPDIR", temporary.path());
    }
    // The browser ignores it. It shows whose the process is, should it outlive us.
    command.arg(switch("--tabyard-owner=", temporary.path()));
    let (process, dial) =
        Process::spawn(command, throwaway).map_err(|error| failed(error.to_string(), "Check `local.executable`"))?;
    temporary.lend_to(process.id());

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
    let hint = if said.to_lowercase().contains("sandbox") {
        "Let the browser's sandbox work, or give up its protection with TABYARD_NO_SANDBOX=1"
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

fn arguments(settings: &Settings, folder: &Path, has_display: bool, is_root: bool) -> Vec<OsString> {
    let mut switches: Vec<String> = SWITCHES.iter().map(|&switch| switch.to_owned()).collect();
    let mut lists = [("--disable-features=", DISABLED_FEATURES), ("--enable-features=", ENABLED_FEATURES)]
        .map(|(name, features)| (name, features.join(",")));
    if !(settings.headed && has_display) {
        // Without a real mouse, pages would be told that nothing can hover.
        let pointer =
            "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4";
        switches.extend(["--headless", "--hide-scrollbars", "--mute-audio", pointer].map(str::to_owned));
    }
    switches.extend((settings.no_sandbox || is_root).then(|| "--no-sandbox".to_owned()));
    switches.extend(cfg!(unix).then(|| "--remote-debugging-pipe".to_owned()));
    switches.extend(
        settings.cdp_port.or(cfg!(not(unix)).then_some(0)).map(|port| format!("--remote-debugging-port={port}")),
    );
    switches.extend(
        settings
            .profile
            .iter()
            .filter_map(|profile| Some(format!("--profile-directory={}", profile.directory.as_ref()?))),
    );
    for switch in &settings.switches.0 {
        // The browser reads only the last such list, so the user's joins ours.
        match lists.iter_mut().find_map(|(name, list)| Some((list, switch.strip_prefix(*name)?))) {
            Some((list, features)) => list.extend([",", features]),
            None => switches.push(switch.clone()),
        }
    }
    switches.extend(lists.map(|(name, list)| format!("{name}{list}")));
    switches.into_iter().map(OsString::from).chain([user_data_dir(folder)]).collect()
}

pub(crate) fn user_data_dir(folder: &Path) -> OsString {
    switch("--user-data-dir=", folder)
}

fn switch(name: &str, folder: &Path) -> OsString {
    [name.as_ref(), folder.as_os_str()].into_iter().collect()
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use tabyard_core::Config;

    use super::*;

    fn command_line(config: &Config, has_display: bool, is_root: bool) -> String {
        arguments(&Settings::read(config).unwrap(), Path::new("/p"), has_display, is_root)
            .join(" ".as_ref())
            .into_string()
            .unwrap()
    }

    #[test]
    fn the_sandbox_is_off_only_as_root_or_when_asked() {
        let is_off = |config: Config, is_root| command_line(&config, true, is_root).contains("--no-sandbox");
        assert!(!is_off(Config::new(), false));
        assert!(is_off(Config::new(), true) && is_off(Config::new().set("local.no_sandbox", true), false));
    }

    #[test]
    fn a_window_needs_both_the_setting_and_a_display() {
        let is_headless = |headed, has_display| {
            command_line(&Config::new().set("local.headed", headed), has_display, false).contains("--headless")
        };
        assert!(is_headless(false, true) && is_headless(true, false) && !is_headless(true, true));
    }

    #[test]
    fn a_users_disabled_features_join_ours() {
        let line = command_line(&Config::new().set("local.chromium_args", "--disable-features=A,B"), false, false);
        assert!(line.matches("--disable-features").count() == 1 && line.contains("WebUIOmniboxPopup,A,B"), "{line}");
    }
}
