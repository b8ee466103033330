//! The `[lightpanda]` settings.

use std::path::PathBuf;
use std::time::Duration;

use sha2::{Digest, Sha256};
use tabyard_core::config::{Program, Setting};
use tabyard_core::{Config, Result, Scope};
use tabyard_gate::Upstream;

pub(crate) static EXECUTABLE: Setting<Program> =
    Setting::new("lightpanda.executable", "The program to launch. By default `lightpanda` on the PATH.")
        .env(&["TABYARD_LIGHTPANDA_EXECUTABLE"]);

pub(crate) static CACHE: Setting<bool> = Setting::new(
    "lightpanda.cache",
    "Whether the sessions of one user and profile share an HTTP cache in tabyard's state folder. \
     It can serve one login's pages to another.",
)
.env(&["TABYARD_LIGHTPANDA_CACHE"])
.default_value("false");

pub(crate) static LAUNCH_TIMEOUT: Setting<Duration> =
    Setting::new("lightpanda.launch_timeout", "How long Lightpanda may take to start.")
        .env(&["TABYARD_LIGHTPANDA_LAUNCH_TIMEOUT"])
        .default_value("15");

#[derive(Debug, Clone)]
pub(crate) struct Settings {
    pub(crate) executable: Option<PathBuf>,
    /// `None` if the cache is off, or there is no home to keep it in.
    caches: Option<PathBuf>,
    pub(crate) launch_timeout: Duration,
    pub(crate) upstream: Option<Upstream>,
}

impl Settings {
    pub(crate) fn read(config: &Config) -> Result<Self> {
        let home = if config.require(&CACHE)? { config.home() } else { None };
        Ok(Self {
            executable: config.get(&EXECUTABLE)?.map(|Program(program)| program),
            caches: home.map(|home| home.state_folder().join("lightpanda-cache")),
            launch_timeout: config.require(&LAUNCH_TIMEOUT)?,
            upstream: Upstream::from_config(config)?,
        })
    }

    /// One for each user and profile, since Lightpanda serves a cached response whoever's cookies fetched it.
    pub(crate) fn cache_folder(&self, scope: &Scope) -> Option<PathBuf> {
        let mut hash = Sha256::new();
        for name in [&scope.user, &scope.profile] {
            hash.update(name.as_ref().map_or_else(String::new, |name| format!("{}:{name}", name.len())) + ",");
        }
        let name: String = hash.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect();
        Some(self.caches.as_ref()?.join(name))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use tabyard_core::config::Home;

    use super::*;

    #[test]
    fn each_user_and_profile_has_a_cache_folder_of_its_own() {
        let config = Config::new().with_home(Home::at("home"));
        let settings = Settings::read(&config.clone().set("lightpanda.cache", true)).unwrap();
        assert_eq!(Settings::read(&config).unwrap().cache_folder(&Scope::default()), None);
        let names =
            [None, Some(""), Some("a"), Some("A"), Some("a,"), Some("../a")].map(|name| name.map(str::to_owned));
        let scope =
            |user: &Option<_>, profile: &Option<_>| Scope::default().user(user.clone()).profile(profile.clone());
        let scopes = names.iter().flat_map(|user| names.iter().map(move |profile| scope(user, profile)));
        let folders: HashSet<_> = scopes.map(|scope| settings.cache_folder(&scope).unwrap()).collect();
        assert_eq!(folders.len(), names.len().pow(2));
        assert!(folders.iter().all(|folder| folder.parent() == settings.caches.as_deref()));
    }
}
