//! `tabyard install`: the only code that puts a program on the machine.

use std::error::Error as _;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde::Deserialize;
use tabyard::local::InstalledCopy;
use tabyard::{Config, Error, ErrorCode, Result};
use url::Url;

pub(crate) const INDEX: &str =
    "https://googlechromelabs.github.io/chrome-for-testing/last-known-good-versions-with-downloads.json";
const VERSION_FILE: &str = "version";
const SILENCE_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
struct Index {
    channels: Channels,
}

#[derive(Deserialize)]
struct Channels {
    #[serde(rename = "Stable")]
    stable: Release,
}

#[derive(Deserialize)]
struct Release {
    version: String,
    downloads: Downloads,
}

#[derive(Deserialize)]
struct Downloads {
    chrome: Vec<Archive>,
}

#[derive(Deserialize)]
struct Archive {
    platform: String,
    url: Url,
}

/// Installs the stable release unless it is already there, and says what was done.
pub(crate) async fn install(config: &Config, index: Url) -> Result<String> {
    const ELSEWHERE: &str = "Install Chromium with the system's package manager";
    let home = config.home().ok_or_else(|| Error::invalid("This user has no home folder", "Set TABYARD_HOME"))?;
    let unsupported =
        || Error::new(ErrorCode::Unsupported, "Chrome for Testing has no build for this platform", ELSEWHERE);
    let copy = InstalledCopy::under(&home).ok_or_else(unsupported)?;
    let program = copy.folder.join(&copy.program);

    let client = reqwest::Client::builder()
        .connect_timeout(SILENCE_TIMEOUT)
        .read_timeout(SILENCE_TIMEOUT)
        .build()
        .map_err(download_failed)?;
    let listed = async { client.get(index).send().await?.error_for_status()?.json::<Index>().await };
    let Release { version, downloads } = listed.await.map_err(download_failed)?.channels.stable;
    if program.is_file()
        && fs::read_to_string(copy.folder.join(VERSION_FILE)).is_ok_and(|installed| installed == version)
    {
        return Ok(format!("Chrome for Testing {version} is already at {}", program.display()));
    }
    let archive =
        downloads.chrome.into_iter().find(|archive| archive.platform == copy.platform).ok_or_else(unsupported)?;

    let disk_failed = |error: io::Error| {
        let message = format!("Could not install into {}: {error}", home.state_folder().display());
        Error::new(ErrorCode::ProviderError, message, "Check its space and permissions, and run this again")
    };
    fs::create_dir_all(home.state_folder()).map_err(disk_failed)?;
    let mut zipped = tempfile::tempfile_in(home.state_folder()).map_err(disk_failed)?;
    let mut response =
        client.get(archive.url).send().await.and_then(reqwest::Response::error_for_status).map_err(download_failed)?;
    let bar = progress_bar(&version, response.content_length());
    while let Some(chunk) = response.chunk().await.map_err(download_failed)? {
        zipped.write_all(&chunk).map_err(disk_failed)?;
        bar.inc(chunk.len() as u64);
    }
    bar.finish();
    unpack(zipped, &copy, home.state_folder(), &version).map_err(disk_failed)?;
    Ok(format!("Installed Chrome for Testing {version} at {}", program.display()))
}

/// The old copy is replaced only once the new one is whole.
fn unpack(zipped: File, copy: &InstalledCopy, beside: &Path, version: &str) -> io::Result<()> {
    let work = tempfile::tempdir_in(beside)?;
    let (new, old) = (work.path().join("new"), work.path().join("old"));
    zip::ZipArchive::new(zipped)?.extract(&new)?;
    if !new.join(&copy.program).is_file() {
        return Err(io::Error::other(format!("the archive has no {}", copy.program.display())));
    }
    fs::write(new.join(VERSION_FILE), version)?;
    if copy.folder.exists() {
        fs::rename(&copy.folder, old)?;
    }
    fs::rename(new, &copy.folder)?;
    admit_sandbox(&copy.folder.join(&copy.program))
}

/// On Windows, the sandbox's processes may read the browser's files only once its own `setup.exe` has allowed that.
fn admit_sandbox(program: &Path) -> io::Result<()> {
    let setup = program.with_file_name("setup.exe");
    let Some(folder) = program.parent().filter(|_| cfg!(windows) && setup.is_file()) else { return Ok(()) };
    let mut switch = OsString::from("--configure-browser-in-directory=");
    switch.push(folder);
    // It reports success with an exit code that is not 0.
    Command::new(setup).arg(switch).status().map(drop)
}

fn progress_bar(version: &str, length: Option<u64>) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes} of {total_bytes}, {eta} left")
        .expect("the template is valid");
    length
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(style)
        .with_message(format!("Chrome for Testing {version}"))
}

fn download_failed(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let cause = std::iter::successors(error.source(), |&cause| cause.source()).last().map(|cause| format!(": {cause}"));
    Error::new(
        ErrorCode::NotConnected,
        format!("Chrome for Testing could not be downloaded: {error}{}", cause.unwrap_or_default()),
        "Check the network and run this again, or install Chromium with the system's package manager",
    )
}
