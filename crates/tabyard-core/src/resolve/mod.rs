//! Picks a backend from the settings, or says why there is none. It never tries a second choice.

mod registration;
mod report;
mod upkeep;

use std::sync::Arc;

use registration::{BUILT_IN, UNCLAIMABLE};
pub use registration::{Registration, may_claim};
pub use report::{BackendReport, Report};

use crate::config::{Declaration, PROVIDER, Setting};
use crate::hybrid::{self, AUTO_LOCAL, LOCAL_BACKEND, PUBLIC_BACKEND};
use crate::internal::SettingGroup;
use crate::policy::settings::NETWORK;
use crate::secret::scrub;
use crate::{Browser, BrowserBackend, Config, Error, ErrorCode, Hybrid, Readiness, Result, suggest};

/// What `auto` may pick, best first. Neither costs money.
const AUTO_CHOICES: [&str; 2] = ["relay", "local"];
/// The tables, and the keys outside any, of tabyard's optional crates. One file serves builds with and without them.
const OPTIONAL_SETTINGS: &[&str] = &[
    "agent",
    "allow_exec",
    "anthropic",
    "deepseek",
    "developer_mode",
    "exec",
    "gemini",
    "host",
    "live",
    "mcp",
    "mistral",
    "no_proxy",
    "ollama",
    "openrouter",
    "proxy",
    "real_profile_browser",
    "real_profile_pin",
    "real_profile_required",
    "serve",
    "shell",
    "tools",
    "trace",
    "use_real_profile",
    "vault",
    "vision",
];

/// The backends that a program has, by id.
#[derive(Debug, Clone, Default)]
pub struct Registry {
    claims: Vec<Registration>,
}

/// A backend that is ready, and why it was picked.
struct Selection {
    backend: Arc<dyn BrowserBackend>,
    reason: String,
}

impl Registry {
    /// The backends whose crates are linked into this program.
    pub fn linked() -> Self {
        inventory::iter::<Registration>().copied().fold(Self::default(), Self::with)
    }

    /// Adds a backend. The rules on ids hold here too.
    #[must_use]
    pub fn with(mut self, registration: Registration) -> Self {
        self.claims.push(registration);
        // Link order must never show.
        self.claims.sort_by_key(|claim| (claim.id, claim.package));
        self
    }

    /// The ids that have a backend, sorted.
    pub fn ids(&self) -> Vec<&'static str> {
        let mut ids: Vec<_> = self.accepted().map(|claim| claim.id).collect();
        ids.dedup();
        ids
    }

    /// Every setting that the linked crates declare: those outside any table first, then by table.
    pub fn settings(&self) -> Vec<&'static Declaration> {
        let mut shared: Vec<_> = inventory::iter::<SettingGroup>().map(|group| group.0).collect();
        // Link order must never show.
        shared.sort_by_key(|group| group.first().map(|first| (first.key != PROVIDER.declaration().key, first.key)));
        let mut all: Vec<_> =
            shared.into_iter().chain(self.accepted().map(|claim| claim.settings)).flatten().copied().collect();
        all.sort_by_key(|setting| setting.key.split_once('.').map(|(table, _)| table));
        all
    }

    /// Refuses a wrong value, an unknown key and a misspelt variable.
    pub fn check(&self, config: &Config) -> Result<()> {
        self.check_beside(config, &[])
    }

    /// As [`check`](Self::check), but the `own` tables pass, since their backends need not be registered.
    pub(crate) fn check_beside(&self, config: &Config, own: &[&str]) -> Result<()> {
        let known = self.settings();
        let has_settings = |table: &&str| known.iter().any(|setting| setting.key.split('.').next() == Some(table));
        let tables = BUILT_IN.iter().map(|(id, _)| *id).chain(OPTIONAL_SETTINGS.iter().chain(own).copied());
        config.check(&known, &tables.filter(|table| !has_settings(table)).collect::<Vec<_>>())
    }

    /// A [`Browser`] on the backend that the settings select. No browser starts until the first call.
    pub async fn resolve(&self, config: &Config) -> Result<Browser> {
        let selection = self.select(config).await?;
        selection.backend.prepare().await?;
        Browser::assemble(selection.backend, config, config.secrets(&self.settings()))
    }

    /// The backend of this id, whether or not it is ready.
    pub fn backend(&self, id: &str, config: &Config) -> Result<Arc<dyn BrowserBackend>> {
        if id == hybrid::ID {
            return Ok(Arc::new(self.hybrid(config)?));
        }
        let backend = (self.claim(id)?.build)(config)?;
        // Replies and reports use the id that a backend gives, so it must not claim another's.
        if backend.id() != id {
            let message = format!("The backend that is registered as `{id}` calls itself `{}`", backend.id());
            return Err(unavailable(message, "Report this to its author"));
        }
        Ok(backend)
    }

    fn hybrid(&self, config: &Config) -> Result<Hybrid> {
        let side = |setting: &Setting<String>| match canonical(&config.require(setting)?) {
            id if id == hybrid::ID || id == "auto" => Err(Error::invalid(
                format!("`{}` cannot be `{id}`", setting.declaration().key),
                format!("Name one backend: {}", self.ids().join(", ")),
            )),
            id => self.backend(&id, config),
        };
        let public = match self.shorthand_public_side(config)? {
            Some(backend) => backend,
            None => side(&PUBLIC_BACKEND)?,
        };
        Hybrid::new(side(&LOCAL_BACKEND)?, public)
    }

    /// The hosted provider that `auto_local_for_private_urls` makes the public side, if any.
    fn shorthand_public_side(&self, config: &Config) -> Result<Option<Arc<dyn BrowserBackend>>> {
        let id = requested(config)?;
        let is_asked = config.require(&AUTO_LOCAL)? && id != hybrid::ID;
        let backend = is_asked.then(|| self.backend(&id, config).ok()).flatten();
        Ok(backend.filter(|backend| backend.capabilities().hosted))
    }

    /// Puts the local backend beside a hosted one, if it has the person's profile to offer.
    fn with_local_side(&self, backend: Arc<dyn BrowserBackend>, config: &Config) -> Result<Arc<dyn BrowserBackend>> {
        let local = backend.capabilities().hosted.then(|| self.real_profile_backend(config)).flatten();
        Ok(match local {
            Some(local) => Arc::new(Hybrid::on_request(local, backend, config.require(&NETWORK)?)),
            None => backend,
        })
    }

    fn real_profile_backend(&self, config: &Config) -> Option<Arc<dyn BrowserBackend>> {
        let [_, local] = AUTO_CHOICES;
        self.backend(local, config).ok().filter(|local| local.capabilities().real_profile)
    }

    async fn select(&self, config: &Config) -> Result<Selection> {
        self.check(config)?;
        let id = requested(config)?;
        let selection = match id.as_str() {
            "auto" => self.select_automatically(config).await,
            _ if self.shorthand_public_side(config)?.is_some() => self.ready(hybrid::ID, config).await,
            id => self.ready(id, config).await,
        };
        selection.map_err(|error| error.map_text(|text| scrub(text, &config.secrets(&self.settings()))))
    }

    async fn select_automatically(&self, config: &Config) -> Result<Selection> {
        let [preferred, usual] = AUTO_CHOICES;
        let selection = match self.ready(preferred, config).await {
            Ok(selection) => selection,
            Err(_) => self.ready(usual, config).await?,
        };
        Ok(Selection { reason: format!("Picked by `auto`. {}", selection.reason), ..selection })
    }

    async fn ready(&self, id: &str, config: &Config) -> Result<Selection> {
        if id != hybrid::ID {
            self.claim(id)?;
        }
        let readiness = match self.backend(id, config).and_then(|backend| self.with_local_side(backend, config)) {
            Ok(backend) => match backend.probe().await {
                Readiness { reason, fix: None } => {
                    return Ok(Selection { backend, reason });
                }
                not_ready => not_ready,
            },
            Err(error) => error.into(),
        };
        Err(unavailable(
            format!("The provider `{id}` is not ready. {}", readiness.reason),
            readiness.fix.unwrap_or_default(),
        ))
    }

    fn accepted(&self) -> impl Iterator<Item = &Registration> {
        self.claims.iter().filter(|claim| may_claim(claim.id, claim.package))
    }

    fn claim(&self, id: &str) -> Result<&Registration> {
        match self.accepted().filter(|claim| claim.id == id).collect::<Vec<_>>()[..] {
            [claim] => Ok(claim),
            [] if BUILT_IN.iter().any(|(reserved, _)| *reserved == id) => Err(unavailable(
                format!("The provider `{id}` is not compiled in"),
                format!("Build with the cargo feature `{id}`"),
            )),
            [] if UNCLAIMABLE.contains(&id) => {
                Err(unavailable(format!("The id `{id}` is reserved and has no backend"), suggest("", &self.choices())))
            }
            [] => Err(unavailable(format!("The provider `{id}` is unknown"), suggest(id, &self.choices()))),
            ref rivals => {
                let packages: Vec<_> = rivals.iter().map(|claim| claim.package).collect();
                Err(unavailable(
                    format!("The id `{id}` is claimed by {}, so none of them is used", packages.join(" and ")),
                    "Link only one of these crates",
                ))
            }
        }
    }

    fn choices(&self) -> Vec<&'static str> {
        ["auto"].into_iter().chain(self.ids()).chain([hybrid::ID]).collect()
    }
}

fn requested(config: &Config) -> Result<String> {
    Ok(canonical(&config.require(&PROVIDER)?))
}

fn canonical(id: &str) -> String {
    id.to_lowercase().replace('-', "_")
}

fn unavailable(message: String, hint: impl Into<String>) -> Error {
    Error::new(ErrorCode::Unavailable, message, hint)
}

#[cfg(test)]
mod tests;
