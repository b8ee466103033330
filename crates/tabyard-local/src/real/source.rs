//! Which profile is copied. If that one cannot be told, no other is taken.

use std::collections::BTreeMap;
use std::env::consts::OS;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use tabyard_core::Result;

use super::{RealProfile, default_browser, unavailable};
use crate::brand::folder_in_environment;
use crate::profile::DEFAULT_DIRECTORY;
use crate::{Brand, DataFolder};

pub(super) const LOCAL_STATE: &str = "Local State";

pub(super) struct Source {
    pub(super) program: PathBuf,
    pub(super) data: DataFolder,
    /// The profile's folder inside `data`.
    pub(super) directory: String,
    /// Where the cookies' key is, or on Windows the key itself, wrapped.
    pub(super) os_crypt: Option<Value>,
}

#[derive(Deserialize)]
struct LocalState {
    profile: Profiles,
    os_crypt: Option<Value>,
}

#[derive(Deserialize)]
struct Profiles {
    /// Left out while it is `Default`.
    last_used: Option<String>,
    /// By folder.
    info_cache: BTreeMap<String, Info>,
}

#[derive(Deserialize)]
struct Info {
    name: Option<String>,
}

/// The data folder of the browser that the settings or the system name.
pub(super) async fn data_folder(real_profile: &RealProfile) -> Result<DataFolder> {
    let brand = match real_profile.browser {
        Some(brand) => brand,
        None => default_browser::find().await?,
    };
    let root = root(brand, OS, folder_in_environment)
        .ok_or_else(|| unavailable("This user has no home folder", "Run tabyard as the person whose profile it is"))?;
    Ok(DataFolder { brand, path: root.join(brand.data_folder(OS, "")) })
}

fn root(brand: Brand, os: &str, folder_in: impl Fn(&str) -> Option<PathBuf>) -> Option<PathBuf> {
    match os {
        "macos" => Some(folder_in("HOME")?.join("Library/Application Support")),
        "windows" => folder_in("LOCALAPPDATA"),
        _ => folder_in("CHROME_CONFIG_HOME")
            .filter(|_| matches!(brand, Brand::Chromium | Brand::Chrome))
            .or_else(|| folder_in("XDG_CONFIG_HOME"))
            .or_else(|| Some(folder_in("HOME")?.join(".config"))),
    }
}

impl Source {
    pub(super) async fn find(real_profile: &RealProfile) -> Result<Self> {
        let data = data_folder(real_profile).await?;
        let (brand, file) = (data.brand, data.path.join(LOCAL_STATE));
        let unreadable = |why: &dyn fmt::Display| {
            let message = format!("{brand}'s list of profiles, {}, cannot be read: {why}", file.display());
            unavailable(message, "Start that browser once, or name another in `real_profile_browser`")
        };
        let bytes = std::fs::read(&file).map_err(|error| unreadable(&error))?;
        let state: LocalState = serde_json::from_slice(&bytes).map_err(|error| unreadable(&error))?;
        let directory = state.profile.pick(real_profile.pin.as_deref())?.to_owned();
        if Path::new(&directory).file_name() != Some(directory.as_ref()) || !data.path.join(&directory).is_dir() {
            let message = format!("{brand}'s profile {directory:?} has no folder in {}", data.path.display());
            return Err(unavailable(message, "Open it in that browser, or pin another with `real_profile_pin`"));
        }
        let program = brand.programs(OS, folder_in_environment).into_iter().find_map(|path| which::which(path).ok());
        let program = program.ok_or_else(|| {
            unavailable(
                format!("{brand}'s own program was not found, and no other can read its cookies"),
                "Put it on the PATH",
            )
        })?;
        Ok(Self { program, data, directory, os_crypt: state.os_crypt })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} profile {:?}", self.data.brand, self.directory)
    }
}

impl Profiles {
    fn pick(&self, pin: Option<&str>) -> Result<&str> {
        let wanted = pin.or(self.last_used.as_deref()).unwrap_or(DEFAULT_DIRECTORY);
        if let Some((directory, _)) = self.info_cache.get_key_value(wanted) {
            return Ok(directory);
        }
        let named = self.info_cache.iter().filter(|(_, info)| pin.is_some() && info.name.as_deref() == pin);
        let message = match (&named.collect::<Vec<_>>()[..], pin) {
            ([(directory, _)], _) => return Ok(directory),
            ([], None) => format!("The last-used profile, {wanted:?}, is not one that the browser keeps"),
            ([], Some(_)) => format!("`real_profile_pin` is {wanted:?}, and the browser has no such profile"),
            _ => format!("`real_profile_pin` is {wanted:?}, and several profiles have that name"),
        };
        // A profile's name is often a person's, so only the folders are listed.
        let folders: Vec<_> = self.info_cache.keys().collect();
        Err(unavailable(message, &format!("Set `real_profile_pin` to one of {folders:?}")))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_pinned_or_last_used_profile_is_taken_and_never_another() {
        let pick = |last_used: Option<&str>, pin| {
            let known = json!({ "Default": { "name": "Ada" }, "Profile 1": { "name": "Work" }, "Profile 2": { "name": "Ada" } });
            let profiles: Profiles =
                serde_json::from_value(json!({ "last_used": last_used, "info_cache": known })).unwrap();
            profiles.pick(pin).map_or_else(|error| error.message().to_owned(), str::to_owned)
        };
        assert_eq!(pick(None, None), "Default");
        assert_eq!(pick(Some("Profile 2"), None), "Profile 2");
        assert_eq!(pick(Some("Profile 2"), Some("Default")), "Default");
        assert_eq!(pick(None, Some("Work")), "Profile 1");
        assert!(pick(None, Some("Ada")).contains("several profiles"));
        assert!(pick(None, Some("../Default")).contains("no such profile"));
        assert!(pick(Some("Guest Profile"), None).contains("not one that the browser keeps"));
    }
}
