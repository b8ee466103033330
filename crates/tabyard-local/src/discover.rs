//! Finding a browser: the setting, or else the best of our installed copy and the system's.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};

use tabyard_core::config::Home;
use tabyard_core::{Error, ErrorCode, Named, Result};

use crate::brand::{Brand, folder_in_environment};
use crate::process::is_root;
use crate::sandbox::Obstacle;
use crate::snap;

/// Where `tabyard install` puts Chrome for Testing.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct InstalledCopy {
    /// Chrome for Testing's name for this platform.
    pub platform: &'static str,
    /// The folder that its archive is unpacked into.
    pub folder: PathBuf,
    /// The program, relative to that folder.
    pub program: PathBuf,
}

impl InstalledCopy {
    /// The place under this home. `None` on a platform that Chrome for Testing has no name for.
    pub fn under(home: &Home) -> Option<Self> {
        Self::for_platform(home, OS, ARCH)
    }

    fn for_platform(home: &Home, os: &str, arch: &str) -> Option<Self> {
        const MAC_PROGRAM: &str = "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing";
        let (platform, program) = match (os, arch) {
            ("linux", "x86_64") => ("linux64", "chrome"),
            ("linux", "aarch64") => ("linux-arm64", "chrome"),
            ("macos", "aarch64") => ("mac-arm64", MAC_PROGRAM),
            ("macos", "x86_64") => ("mac-x64", MAC_PROGRAM),
            ("windows", "x86") => ("win32", "chrome.exe"),
            ("windows", _) => ("win64", "chrome.exe"),
            _ => return None,
        };
        let program = Path::new(&format!("chrome-{platform}")).join(program);
        Some(Self { platform, folder: home.state_folder().join("chrome-for-testing"), program })
    }
}

pub(crate) fn find_browser(configured: Option<&Path>, home: Option<&Home>, no_sandbox: bool) -> Result<PathBuf> {
    if let Some(program) = configured {
        return which::which(program).map_err(|_| {
            Error::new(
                ErrorCode::Unavailable,
                format!("The configured browser {} does not exist or cannot be run", program.display()),
                "Correct TABYARD_EXECUTABLE (`local.executable`), or unset it",
            )
        });
    }
    let system = system_places(OS, folder_in_environment).into_iter().filter_map(|program| which::which(program).ok());
    best(installed_program(home), system, || lacks_sandbox(no_sandbox), |program| snap::name_of(program).is_some())
        .ok_or_else(|| {
            Error::new(
                ErrorCode::Unavailable,
                "No Chromium, Chrome, Edge or Brave was found",
                "Install one, run `tabyard install`, or set TABYARD_EXECUTABLE",
            )
        })
}

/// Whoever has run `tabyard install` means that copy to be used, unless it cannot start. A snap sees few of the user's files.
fn best(
    installed: Option<PathBuf>,
    system: impl Iterator<Item = PathBuf>,
    installed_lacks_sandbox: impl Fn() -> bool,
    is_snap: impl Fn(&Path) -> bool,
) -> Option<PathBuf> {
    if installed.is_some() && !installed_lacks_sandbox() {
        return installed;
    }
    system.min_by_key(|program| is_snap(program)).or(installed)
}

/// Whether a browser that no package has installed cannot start its sandbox. As root, none is used.
fn lacks_sandbox(no_sandbox: bool) -> bool {
    // A filter on system calls would stop the system's browsers too.
    !no_sandbox && !is_root() && Obstacle::all().iter().any(|obstacle| *obstacle != Obstacle::Seccomp)
}

/// Our installed copy comes before it, as it does before the system's full browsers.
pub(crate) fn find_headless_shell(home: Option<&Home>, no_sandbox: bool) -> Option<PathBuf> {
    if installed_program(home).is_some() && !lacks_sandbox(no_sandbox) {
        return None;
    }
    ["chromium-headless-shell", "chrome-headless-shell"].into_iter().find_map(|name| which::which(name).ok())
}

fn installed_program(home: Option<&Home>) -> Option<PathBuf> {
    home.and_then(InstalledCopy::under).and_then(|copy| which::which(copy.folder.join(copy.program)).ok())
}

/// Paths and bare program names to try, best first.
fn system_places(os: &str, folder_in: impl Fn(&str) -> Option<PathBuf>) -> Vec<PathBuf> {
    Brand::ALL.iter().flat_map(|brand| brand.programs(os, &folder_in)).chain(["chrome".into()]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_is_searched_in_its_own_places() {
        for (os, place) in [
            ("linux", "google-chrome"),
            ("macos", "/HOME/Applications/Brave Browser.app/Contents/MacOS/Brave Browser"),
            ("windows", "/ProgramFiles(x86)/Microsoft/Edge/Application/msedge.exe"),
        ] {
            assert!(system_places(os, |name| Some(Path::new("/").join(name))).contains(&place.into()), "{os}");
        }
        let copy = InstalledCopy::for_platform(&Home::at("/h"), "windows", "x86_64").unwrap();
        assert_eq!(copy.folder.join(copy.program), Path::new("/h/chrome-for-testing/chrome-win64/chrome.exe"));
    }

    #[test]
    fn a_snap_comes_after_other_browsers_and_a_copy_without_a_sandbox_comes_last() {
        for (lacks_sandbox, system, expected) in [
            (false, &["snap", "chrome"][..], "ours"),
            (true, &["snap", "chrome", "edge"], "chrome"),
            (true, &["snap"], "snap"),
            (true, &[], "ours"),
        ] {
            let system = system.iter().map(PathBuf::from);
            let found = best(Some("ours".into()), system, || lacks_sandbox, |program| program == "snap");
            assert_eq!(found, Some(expected.into()));
        }
    }

    #[test]
    fn a_wrong_setting_is_never_replaced_by_another_browser() {
        let error = find_browser(Some(Path::new("/no/such/browser")), None, false).unwrap_err();
        assert!(error.to_string().starts_with("[UNAVAILABLE] The configured browser /no/such/browser"), "{error}");
    }
}
