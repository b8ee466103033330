//! The `[local]` settings.

use std::path::PathBuf;
use std::time::Duration;

use tabyard_core::config::{Home, Program, Setting};
use tabyard_core::internal::Switches;
use tabyard_core::policy::Origin;
use tabyard_core::{Config, Error, Result};
use tabyard_gate::Upstream;

use crate::certificates::Certificates;
use crate::profile::Profile;
use crate::real::RealProfile;

pub(crate) static EXECUTABLE: Setting<Program> = Setting::new(
    "local.executable",
    "The browser to launch. By default the copy from `tabyard install`, else the system's Chromium, Chrome, Edge or Brave.",
)
.env(&["TABYARD_EXECUTABLE"]);

pub(crate) static HEADED: Setting<bool> = Setting::new(
    "local.headed",
    "Shows a window. Where there is no display, the browser runs headless and the first reply says so.",
)
.env(&["TABYARD_HEADED"])
.default_value("false");

pub(crate) static USER_DATA_DIR: Setting<PathBuf> = Setting::new(
    "local.user_data_dir",
    "A folder that keeps cookies and logins between runs, shared by all sessions. A browser's default folder is refused.",
)
.env(&["TABYARD_USER_DATA_DIR"]);

pub(crate) static PROFILE_DIRECTORY: Setting<String> =
    Setting::new("local.profile_directory", "The profile inside `user_data_dir`, such as `Profile 1`.")
        .env(&["TABYARD_PROFILE_DIRECTORY"]);

pub(crate) static CHROMIUM_ARGS: Setting<Switches> =
    Setting::new("local.chromium_args", "Further switches for the browser.").env(&["TABYARD_CHROMIUM_ARGS"]);

pub(crate) static NO_SANDBOX: Setting<bool> = Setting::new(
    "local.no_sandbox",
    "Turns off the browser's sandbox, its defence against hostile pages. As root it is always off, since Chromium does not start otherwise.",
)
.env(&["TABYARD_NO_SANDBOX"])
.default_value("false");

pub(crate) static LAUNCH_TIMEOUT: Setting<Duration> =
    Setting::new("local.launch_timeout", "How long the browser may take to start.")
        .env(&["TABYARD_LAUNCH_TIMEOUT"])
        .default_value("25");

pub(crate) static PROCESS_PER_SESSION: Setting<bool> = Setting::new(
    "local.process_per_session",
    "Gives each session a browser of its own, so that a crash costs only that one. By default they share a process.",
)
.env(&["TABYARD_PROCESS_PER_SESSION"])
.default_value("false");

pub(crate) static HEADLESS_SHELL: Setting<bool> = Setting::new(
    "local.headless_shell",
    "Launches `chromium-headless-shell`, which starts sooner, if it is on the PATH and no window, profile, extension, certificate setting, `executable` or installed copy is in use. It has no PDF viewer.",
)
.env(&["TABYARD_HEADLESS_SHELL"])
.default_value("true");

pub(crate) static CDP_PORT: Setting<u16> = Setting::new(
    "local.cdp_port",
    "Also opens this debugging port on loopback. Any local program can control the browser through it.",
)
.env(&["TABYARD_CDP_PORT"]);

pub(crate) static CA_FILE: Setting<PathBuf> =
    Setting::new("local.ca_file", "A PEM file of certificate authorities to trust beside the system's.")
        .env(&["TABYARD_CA_FILE"]);

pub(crate) static CLIENT_CERTIFICATE_ORIGINS: Setting<Vec<Origin>> = Setting::new(
    "local.client_certificate_origins",
    "The sites that are shown a client certificate from the system's store, if they ask for one.",
)
.env(&["TABYARD_CLIENT_CERTIFICATE_ORIGINS"]);

/// Switches that would undo a check, with the setting that does their job.
const MANAGED_SWITCHES: [(&str, &str); 12] = [
    ("--proxy-server", "proxy"),
    ("--proxy-pac-url", "proxy"),
    ("--proxy-auto-detect", "proxy"),
    ("--winhttp-proxy-resolver", "proxy"),
    ("--no-proxy-server", "no_proxy"),
    ("--proxy-bypass-list", "no_proxy"),
    ("--webrtc-ip-handling-policy", "network"),
    ("--force-webrtc-ip-handling-policy", "network"),
    ("--user-data-dir", "local.user_data_dir"),
    ("--profile-directory", "local.profile_directory"),
    ("--remote-debugging-port", "local.cdp_port"),
    ("--remote-debugging-pipe", "local.cdp_port"),
];

#[derive(Debug, Clone)]
pub(crate) struct Settings {
    pub(crate) home: Option<Home>,
    pub(crate) executable: Option<PathBuf>,
    pub(crate) headed: bool,
    pub(crate) profile: Option<Profile>,
    pub(crate) real_profile: RealProfile,
    pub(crate) switches: Switches,
    pub(crate) no_sandbox: bool,
    pub(crate) process_per_session: bool,
    headless_shell: bool,
    pub(crate) launch_timeout: Duration,
    pub(crate) cdp_port: Option<u16>,
    pub(crate) upstream: Option<Upstream>,
    pub(crate) certificates: Certificates,
}

impl Settings {
    pub(crate) fn read(config: &Config) -> Result<Self> {
        let switches = config.get(&CHROMIUM_ARGS)?.unwrap_or_default();
        let is_given =
            |(name, _): &&(&str, &str)| switches.0.iter().any(|switch| switch.split('=').next() == Some(name));
        if let Some((name, setting)) = MANAGED_SWITCHES.iter().find(is_given) {
            return Err(Error::invalid(
                format!("`local.chromium_args` cannot hold {name}"),
                format!("Use the setting `{setting}`"),
            ));
        }
        let settings = Self {
            home: config.home(),
            executable: config.get(&EXECUTABLE)?.map(|Program(program)| program),
            headed: config.require(&HEADED)?,
            profile: Profile::new(config.get(&USER_DATA_DIR)?, config.get(&PROFILE_DIRECTORY)?)?,
            real_profile: RealProfile::read(config)?,
            switches,
            no_sandbox: config.require(&NO_SANDBOX)?,
            process_per_session: config.require(&PROCESS_PER_SESSION)?,
            headless_shell: config.require(&HEADLESS_SHELL)?,
            launch_timeout: config.require(&LAUNCH_TIMEOUT)?,
            cdp_port: config.get(&CDP_PORT)?,
            upstream: Upstream::from_config(config)?,
            certificates: Certificates::read(config)?,
        };
        if settings.process_per_session && (settings.has_profile() || settings.cdp_port.is_some()) {
            return Err(Error::invalid(
                "`local.process_per_session` is set with a profile or `local.cdp_port`, which only one process can have",
                "Keep one of the two",
            ));
        }
        Ok(settings)
    }

    pub(crate) fn has_profile(&self) -> bool {
        self.profile.is_some() || self.real_profile.is_on
    }

    /// The shell has no window, loads no extension, reads no preferences, and keeps a profile in another form.
    pub(crate) fn shell_will_do(&self) -> bool {
        let has_extension = self.switches.0.iter().any(|switch| switch.contains("extension"));
        self.headless_shell
            && self.executable.is_none()
            && self.certificates.is_empty()
            && !(self.headed || self.has_profile() || has_extension)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn switches(value: impl Into<Value>) -> Result<Vec<String>> {
        Settings::read(&Config::new().set("local.chromium_args", value)).map(|settings| settings.switches.0)
    }

    #[test]
    fn switches_keep_their_spaces_and_commas() {
        let expected = ["--lang=de", "--user-agent=A B, C"];
        assert_eq!(switches(" --lang=de  --user-agent=A B, C").unwrap(), expected);
        assert_eq!(switches(expected.as_slice()).unwrap(), expected);
        assert!(switches("lang=de").unwrap_err().hint().contains("start with `--`"));
    }

    #[test]
    fn the_shell_does_unless_something_needs_the_full_browser() {
        let will_do = |config: Config| Settings::read(&config).unwrap().shell_will_do();
        assert!(will_do(Config::new()));
        for (key, value) in [
            ("local.headed", "true"),
            ("local.headless_shell", "false"),
            ("local.user_data_dir", "/profile"),
            ("local.executable", "chrome"),
            ("local.chromium_args", "--load-extension=/a"),
        ] {
            assert!(!will_do(Config::new().set(key, value)), "{key}");
        }
    }

    #[test]
    fn a_switch_cannot_sidestep_the_profile_check() {
        assert!(switches("--user-data-dir=/x").unwrap_err().hint().contains("`local.user_data_dir`"));
    }
}
