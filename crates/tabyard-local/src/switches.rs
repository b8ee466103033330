//! The browser's command line, and the preferences that stand in where it has no switch.

use std::ffi::OsString;
use std::path::Path;

use crate::config::Settings;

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
    // The headless shell would otherwise keep another site's frame in the page's process, where it can hang the page.
    "--site-per-process",
    // The headless shell would load a page again on going back, and lose what was done in it.
    "--enable-bfcache",
    // An error page that reloads itself would repeat a request.
    "--disable-auto-reload",
    // A container's /dev/shm is often too small for a page.
    "--disable-dev-shm-usage",
];

/// Nothing may wait for a person to unlock a keyring.
pub(crate) const NO_KEYRING: &[&str] = &["--password-store=basic", "--use-mock-keychain"];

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
    // It builds a new frame even for a page that is not kept for going back.
    "RenderDocument",
    // Each window would load two hidden pages, at 40 MiB.
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxPopup",
];

const ENABLED_FEATURES: &[&str] = &[
    // A screenshot is taken a frame sooner.
    "CDPScreenshotNewSurface",
    // Pages can offer tools.
    "WebMCP",
];

/// On Linux, selecting text would copy it, even a password, and a middle click in any session would paste it.
const NO_SELECTION_CLIPBOARD: &[&str] = &["selectionClipboardBufferAvailable=false"];

/// Without a real mouse, pages would be told that nothing can hover.
const MOUSE: &[&str] =
    &["primaryHoverType=2", "availableHoverTypes=2", "primaryPointerType=4", "availablePointerTypes=4"];

/// What no switch turns off: fetching a dictionary, checking passwords for leaks, and keeping what is typed into forms.
pub(crate) const PREFERENCES: &str = r#"{
    "autofill": { "credit_card_enabled": false, "profile_enabled": false },
    "browser": { "enable_spellchecking": false },
    "spellcheck": { "dictionaries": [], "dictionary": "" },
    "credentials_enable_service": false,
    "profile": { "password_manager_leak_detection": false }
}"#;

pub(crate) fn arguments(settings: &Settings, folder: &Path, has_display: bool, is_root: bool) -> Vec<OsString> {
    let mut switches: Vec<String> = SWITCHES.iter().map(|&switch| switch.to_owned()).collect();
    let is_headless = !(settings.headed && has_display);
    let engine = [NO_SELECTION_CLIPBOARD, if is_headless { MOUSE } else { &[] }].concat();
    let mut lists = [
        ("--disable-features=", DISABLED_FEATURES),
        ("--enable-features=", ENABLED_FEATURES),
        ("--blink-settings=", &engine),
    ]
    .map(|(name, features)| (name, features.join(",")));
    if is_headless {
        switches.extend(["--headless", "--hide-scrollbars", "--mute-audio"].map(str::to_owned));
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

pub(crate) fn switch(name: &str, folder: &Path) -> OsString {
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
