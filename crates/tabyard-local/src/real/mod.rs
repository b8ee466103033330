//! `use_real_profile`: launching a person's own browser on a copy of their profile.
//!
//! The settings exist in every build, so that one without the feature can say why it has no copy.

#[cfg(feature = "real_profile")]
mod copy;
#[cfg(feature = "real_profile")]
mod database;
#[cfg(feature = "real_profile")]
mod default_browser;
#[cfg(feature = "real_profile")]
mod holder;
#[cfg(feature = "real_profile")]
mod kept;
#[cfg(feature = "real_profile")]
mod source;

use std::io::ErrorKind;
use std::path::PathBuf;

#[cfg(feature = "real_profile")]
pub use holder::ProfileHolder;
use tabyard_core::config::Setting;
use tabyard_core::{Config, Error, ErrorCode, Result};

use crate::Brand;
use crate::launch::Data;

pub(crate) static USE: Setting<bool> = Setting::new(
    "use_real_profile",
    "Starts `local` on a copy of your own browser's profile, with your logins. While it is off, kept copies are deleted.",
)
.env(&["TABYARD_USE_REAL_PROFILE"])
.default_value("false");

pub(crate) static PIN: Setting<String> =
    Setting::new("real_profile_pin", "The profile to copy, by its folder or its name. By default the last-used one.")
        .env(&["TABYARD_REAL_PROFILE_PIN"]);

pub(crate) static BROWSER: Setting<Brand> = Setting::new(
    "real_profile_browser",
    "The browser whose profile is copied. By default the system's default browser.",
)
.env(&["TABYARD_REAL_PROFILE_BROWSER"]);

pub(crate) static REQUIRED: Setting<bool> =
    Setting::new("real_profile_required", "Fails where there can be no copy, instead of starting on an empty profile.")
        .env(&["TABYARD_REAL_PROFILE_REQUIRED"])
        .default_value("false");

#[derive(Debug, Clone)]
#[cfg_attr(not(feature = "real_profile"), expect(dead_code))]
pub(crate) struct RealProfile {
    pub(crate) is_on: bool,
    pin: Option<String>,
    browser: Option<Brand>,
    is_required: bool,
    /// Where the last copy of each profile's cookies is kept.
    kept: Option<PathBuf>,
}

pub(crate) enum ProfileChoice<T> {
    Profile(T),
    /// The usual browser is to be launched, with this to say if the profile was asked for.
    Instead(Option<String>),
}

/// A copy that is ready to be launched.
pub(crate) struct Copied {
    pub(crate) program: PathBuf,
    pub(crate) data: Data,
    pub(crate) notice: String,
}

impl RealProfile {
    pub(crate) fn read(config: &Config) -> Result<Self> {
        Ok(Self {
            is_on: config.require(&USE)?,
            pin: config.get(&PIN)?,
            browser: config.get(&BROWSER)?,
            is_required: config.require(&REQUIRED)?,
            kept: config.home().map(|home| home.state_folder().join("real-profile")),
        })
    }

    /// What would be copied, in words. Nothing is written.
    pub(crate) async fn survey(&self) -> Result<ProfileChoice<String>> {
        self.offer(self.describe()).await
    }

    pub(crate) async fn copy(&self) -> Result<ProfileChoice<Copied>> {
        self.forget_if_off()?;
        self.offer(self.make_copy()).await
    }

    pub(crate) fn forget_if_off(&self) -> Result<()> {
        let Some(kept) = self.kept.as_ref().filter(|kept| !self.is_on && kept.exists()) else { return Ok(()) };
        match std::fs::remove_dir_all(kept) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(unavailable(
                format!("`use_real_profile` is off, but the copies in {} cannot be deleted: {error}", kept.display()),
                "Delete that folder",
            )),
            _ => Ok(()),
        }
    }

    async fn offer<T>(&self, attempt: impl Future<Output = Result<T>>) -> Result<ProfileChoice<T>> {
        if !self.is_on {
            return Ok(ProfileChoice::Instead(None));
        }
        attempt.await.map(ProfileChoice::Profile).or_else(|error| {
            let why = format!("real_profile_unavailable: {}", error.message());
            if self.is_required {
                return Err(unavailable(why, error.hint()));
            }
            Ok(ProfileChoice::Instead(Some(format!(
                "{why} The browser has an empty profile instead. {}",
                error.hint()
            ))))
        })
    }
}

#[cfg(feature = "real_profile")]
impl RealProfile {
    async fn describe(&self) -> Result<String> {
        let source = source::Source::find(self).await?;
        Ok(format!("Found {}, for a copy of {source}.", source.program.display()))
    }

    async fn make_copy(&self) -> Result<Copied> {
        let (source, kept) = (source::Source::find(self).await?, self.kept.clone());
        let copied = tokio::task::spawn_blocking(move || copy::make(&source, kept.as_deref())).await;
        copied.unwrap_or_else(|error| Err(unavailable(format!("The copying was cut short: {error}"), "Try again")))
    }
}

#[cfg(not(feature = "real_profile"))]
impl RealProfile {
    async fn describe(&self) -> Result<String> {
        self.make_copy().await.map(|copy| copy.notice)
    }

    async fn make_copy(&self) -> Result<Copied> {
        Err(unavailable("Copying a profile is not compiled in", "Build with the cargo feature `real_profile`"))
    }
}

fn unavailable(message: impl Into<String>, hint: &str) -> Error {
    Error::new(ErrorCode::Unavailable, message, hint)
}
