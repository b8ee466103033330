//! Asking the system which browser opens links.

use std::env::consts::OS;
use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;
use tabyard_core::{Named, Result};
use tokio::process::Command;

use super::unavailable;
use crate::Brand;
use crate::brand::folder_in_environment;

const TIMEOUT: Duration = Duration::from_secs(10);
const HINT: &str = "Name the browser in `real_profile_browser`";

pub(super) async fn find() -> Result<Brand> {
    let mut command = question(OS);
    let program = command.as_std().get_program().display().to_string();
    let asked = tokio::time::timeout(TIMEOUT, command.stdin(Stdio::null()).kill_on_drop(true).output()).await;
    let output = asked.unwrap_or_else(|late| Err(late.into())).map_err(|error| {
        unavailable(format!("The default browser is unknown, since {program} cannot be asked: {error}"), HINT)
    })?;
    read_answer(OS, &String::from_utf8_lossy(&output.stdout))
}

fn question(os: &str) -> Command {
    const MAC_HANDLERS: &str = "Library/Preferences/com.apple.LaunchServices/com.apple.launchservices.secure.plist";
    const WINDOWS_CHOICE: &str = r"HKCU\Software\Microsoft\Windows\Shell\Associations\UrlAssociations\https\UserChoice";
    let (program, arguments): (_, &[&str]) = match os {
        "macos" => ("plutil", &["-convert", "json", "-o", "-"]),
        "windows" => ("reg", &["query", WINDOWS_CHOICE, "/v", "ProgId"]),
        _ => ("xdg-settings", &["get", "default-web-browser"]),
    };
    let mut command = Command::new(program);
    command.args(arguments);
    command.args(folder_in_environment("HOME").filter(|_| os == "macos").map(|home| home.join(MAC_HANDLERS)));
    command
}

/// Only a stable channel's own id counts: a beta, a snap or a flatpak keeps other profiles.
fn read_answer(os: &str, answer: &str) -> Result<Brand> {
    let (id, known): (_, [&[&str]; 4]) = match os {
        "macos" => (
            https_handler(answer),
            [&["org.chromium.chromium"], &["com.google.chrome"], &["com.microsoft.edgemac"], &["com.brave.browser"]],
        ),
        // An install for one user has a suffix after a dot.
        "windows" => (
            answer.split_once("REG_SZ").and_then(|(_, id)| id.trim().split('.').next()).map(str::to_owned),
            [&["ChromiumHTM"], &["ChromeHTML"], &["MSEdgeHTM"], &["BraveHTML"]],
        ),
        _ => (
            answer.trim().strip_suffix(".desktop").map(str::to_owned),
            [&["chromium", "chromium-browser"], &["google-chrome"], &["microsoft-edge"], &["brave-browser"]],
        ),
    };
    let id = id.ok_or_else(|| unavailable("The system names no default browser of the Chromium family", HINT))?;
    let is_it = |brand: &Brand| brand.pick(known).iter().any(|known| known.eq_ignore_ascii_case(&id));
    Brand::ALL.iter().copied().find(is_it).ok_or_else(|| {
        unavailable(
            format!("The default browser is {id:?}, not a plain install of Chromium, Chrome, Edge or Brave"),
            HINT,
        )
    })
}

fn https_handler(preferences: &str) -> Option<String> {
    let preferences: Value = serde_json::from_str(preferences).ok()?;
    let handler = preferences["LSHandlers"].as_array()?.iter().find(|each| each["LSHandlerURLScheme"] == "https")?;
    handler["LSHandlerRoleAll"].as_str().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_stable_chromium_browser_is_recognised() {
        let mac = r#"{"LSHandlers":[{"LSHandlerURLScheme":"mailto","LSHandlerRoleAll":"com.google.chrome"},
            {"LSHandlerURLScheme":"https","LSHandlerRoleAll":"com.brave.Browser"}]}"#;
        for (os, answer, brand) in [
            ("linux", "google-chrome.desktop\n", Some(Brand::Chrome)),
            ("linux", "google-chrome-beta.desktop\n", None),
            ("linux", "chromium_chromium.desktop\n", None),
            ("linux", "", None),
            ("macos", mac, Some(Brand::Brave)),
            ("macos", "{}", None),
            ("windows", "\r\nHKEY_CURRENT_USER\\…\r\n    ProgId    REG_SZ    MSEdgeHTM\r\n", Some(Brand::Edge)),
            ("windows", "ProgId REG_SZ ChromiumHTM.X7", Some(Brand::Chromium)),
            ("windows", "ProgId REG_SZ FirefoxURL-30", None),
        ] {
            assert_eq!(read_answer(os, answer).ok(), brand, "{answer}");
        }
    }
}
