//! The `doctor` report: what the resolver would do, and the state of every backend.

use std::fmt;

use serde::Serialize;

use super::{BUILT_IN, Registry, may_claim, requested};
use crate::config::Declaration;
use crate::hybrid::{self, AUTO_LOCAL, LOCAL_BACKEND, PUBLIC_BACKEND};
use crate::policy::ProjectFolder;
use crate::secret::scrub;
use crate::{Config, Error, Feature, GuardDepth, Named, Policy, Readiness};

/// What a program with these backends and settings would do. `Display` is for people.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The provider that the settings ask for.
    pub requested: String,
    /// The provider that calls would use. `None` if it is unavailable.
    pub selected: Option<String>,
    /// Why it was selected, or why none was and what to do.
    pub reason: String,
    /// The project folder of a program that works where this one does. `None` if it would have none.
    pub folder: Option<ProjectFolder>,
    /// Every reserved or linked backend.
    pub backends: Vec<BackendReport>,
    /// Settings and registrations that have no effect.
    pub warnings: Vec<String>,
}

/// One backend's state.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct BackendReport {
    /// Its id.
    pub id: String,
    /// Whether it is linked into this program.
    pub compiled: bool,
    /// Whether it could open a session.
    pub ready: bool,
    /// What was found and, if it is not ready, the fix.
    pub reason: String,
    /// What it can do, if it could be built.
    pub features: Vec<Feature>,
    /// How far the policy reaches on it, if it could be built.
    pub guard: Option<GuardDepth>,
}

impl Registry {
    /// Reports what [`resolve`](Self::resolve) would do. Starts no browser and shows no secret.
    ///
    /// Settings that could not be loaded are reported too, as the reason why nothing is selected.
    pub async fn diagnose(&self, loaded: Result<Config, Error>) -> Report {
        let (config, selection) = match loaded {
            Ok(config) => {
                let selection = self.select(&config).await;
                (config, selection)
            }
            Err(error) => (Config::new(), Err(error)),
        };
        let has_local_side = selection.as_ref().is_ok_and(|selection| selection.backend.capabilities().real_profile);
        let (selected, reason) = match selection {
            Ok(selection) => (Some(selection.backend.id().to_owned()), selection.reason),
            Err(error) => (None, format!("{} {}", error.message(), error.hint())),
        };
        let secrets = config.secrets(&self.settings());
        let mut backends = Vec::new();
        let added = self.ids().into_iter().filter(|id| BUILT_IN.iter().all(|(reserved, _)| reserved != id));
        for id in BUILT_IN.iter().map(|(id, _)| *id).chain([hybrid::ID]).chain(added) {
            let report = self.examine(id, &config).await;
            backends.push(BackendReport { reason: scrub(&report.reason, &secrets), ..report });
        }
        Report {
            requested: requested(&config).unwrap_or_default(),
            warnings: self.warnings(&config, selected.as_deref(), has_local_side),
            selected,
            reason: scrub(&reason, &secrets),
            folder: Policy::from_config(&config).and_then(|policy| policy.project_folder()).ok(),
            backends,
        }
    }

    async fn examine(&self, id: &str, config: &Config) -> BackendReport {
        let (readiness, capabilities) = match self.backend(id, config) {
            Ok(backend) => (backend.probe().await, Some(backend.capabilities())),
            Err(error) => (Readiness::from(error), None),
        };
        BackendReport {
            id: id.to_owned(),
            compiled: id == hybrid::ID || self.ids().contains(&id),
            ready: readiness.is_ready(),
            reason: [readiness.reason].into_iter().chain(readiness.fix).collect::<Vec<_>>().join(" "),
            features: capabilities.as_ref().map(|can| can.features()).unwrap_or_default(),
            guard: capabilities.map(|can| can.guard),
        }
    }

    fn warnings(&self, config: &Config, selected: Option<&str>, has_local_side: bool) -> Vec<String> {
        let mut warnings = config.ineffective(&self.settings());
        let router = self.hybrid(config).ok().filter(|_| selected == Some(hybrid::ID));
        let real_profile = self.real_profile_backend(config);
        if let Some(id) = selected.filter(|_| real_profile.is_some() && !has_local_side) {
            warnings.push(format!("`use_real_profile` is unused: the provider `{id}` launches no copy of a profile."));
        }
        let local_side = real_profile.filter(|_| has_local_side);
        let sides = router.iter().flat_map(|router| router.side_ids()).chain(local_side.iter().map(|side| side.id()));
        let in_use: Vec<_> = selected.into_iter().chain(sides).collect();
        let unused = |id: &str, settings: &[&Declaration]| -> Vec<_> {
            let set = settings.iter().filter_map(|setting| config.sources(setting).into_iter().next());
            let set = set.filter(|_| selected.is_some() && !in_use.contains(&id));
            set.map(|source| format!("{source} is unused: it applies only to the provider `{id}`.")).collect()
        };
        warnings.extend(unused(hybrid::ID, &[LOCAL_BACKEND.declaration(), PUBLIC_BACKEND.declaration()]));
        if selected.is_some_and(|id| id != hybrid::ID) && config.get(&AUTO_LOCAL) == Ok(Some(true)) {
            warnings
                .push("`auto_local_for_private_urls` is unused: it applies only beside a hosted provider.".to_owned());
        }
        for claim in &self.claims {
            let id = claim.id;
            if !may_claim(id, claim.package) {
                warnings.push(format!("The crate {} may not take the id `{id}`, and is ignored.", claim.package));
            } else {
                warnings.extend(unused(id, claim.settings));
            }
        }
        warnings
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "requested  {}", self.requested)?;
        writeln!(f, "selected   {}", self.selected.as_deref().unwrap_or("unavailable"))?;
        writeln!(f, "reason     {}", self.reason)?;
        self.folder.iter().try_for_each(|folder| writeln!(f, "folder     {folder}"))?;
        write!(f, "\n{:<12} {:<8} {:<5} reason", "backend", "compiled", "ready")?;
        let word = |yes| if yes { "yes" } else { "no" };
        for backend in &self.backends {
            write!(
                f,
                "\n{:<12} {:<8} {:<5} {}",
                backend.id,
                word(backend.compiled),
                word(backend.ready),
                backend.reason
            )?;
            if let Some(guard) = backend.guard.filter(|_| backend.ready) {
                let features: Vec<_> = backend.features.iter().map(|feature| feature.name()).collect();
                write!(f, "\n{:27} Can: {}. The guard sees: {guard}.", "", features.join(", "))?;
                guard.blind_spots().iter().try_for_each(|spots| write!(f, "\n{:27} It cannot stop {spots}.", ""))?;
            }
        }
        if !self.warnings.is_empty() {
            writeln!(f)?;
        }
        self.warnings.iter().try_for_each(|warning| write!(f, "\nwarning    {warning}"))
    }
}
