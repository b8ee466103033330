//! Finding a Firefox: the setting, then the system's.

use std::path::{Path, PathBuf};

use tabyard_core::{Error, ErrorCode, Result};

/// Paths and bare program names, best first. Those of another system are simply not found.
const PLACES: [&str; 6] = [
    "firefox",
    "firefox-esr",
    "firefox-developer-edition",
    "/Applications/Firefox.app/Contents/MacOS/firefox",
    r"C:\Program Files\Mozilla Firefox\firefox.exe",
    r"C:\Program Files (x86)\Mozilla Firefox\firefox.exe",
];

pub(crate) fn find_firefox(configured: Option<&Path>) -> Result<PathBuf> {
    let (found, message) = match configured {
        Some(program) => (
            which::which(program).ok(),
            format!("`firefox.executable` is {}, which is not a program", program.display()),
        ),
        None => (PLACES.into_iter().find_map(|place| which::which(place).ok()), "No Firefox was found".to_owned()),
    };
    found.ok_or_else(|| {
        Error::new(ErrorCode::Unavailable, message, "Install Firefox, or give its path in TABYARD_FIREFOX_EXECUTABLE")
    })
}
