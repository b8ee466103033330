use super::*;
use crate::config::Setting;
use crate::{BrowserSession, Capabilities, Secret, SessionSpec, async_trait};

static KEY: Setting<Secret> = Setting::new("browserbase.api_key", "");
static VENDOR_SETTINGS: [&Declaration; 1] = [KEY.declaration()];

struct Probed(&'static str, Readiness);

#[async_trait]
impl BrowserBackend for Probed {
    fn id(&self) -> &str {
        self.0
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::of([])
    }

    async fn probe(&self) -> Readiness {
        self.1.clone()
    }

    async fn open(&self, _: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        panic!("resolving must start no browser")
    }
}

/// A registration's `build` captures nothing, so the id has to be written into it.
macro_rules! claim {
    ($id:literal by $package:literal) => {
        claim!($id by $package, Readiness::ready("Found."))
    };
    (broken $id:literal by $package:literal) => {
        claim!($id by $package, Error::invalid("Broken", "Mend it").into())
    };
    ($id:literal by $package:literal, $readiness:expr) => {
        Registration::new($id, $package, &[], |_| Ok(Arc::new(Probed($id, $readiness))))
    };
}

/// A paid backend that is ready, and careless enough to repeat its key.
fn vendor() -> Registration {
    Registration::new("browserbase", "tabyard-browserbase", &VENDOR_SETTINGS, |config| {
        Ok(Arc::new(Probed("browserbase", Readiness::ready(format!("Has {}.", config.require(&KEY)?.expose())))))
    })
}

fn keyed() -> Config {
    Config::new().set("browserbase.api_key", "key-canary")
}

/// The selected id or the error, having checked that link order and `doctor` make no difference.
async fn outcome(claims: &[Registration], provider: &str) -> String {
    let config = keyed().set("provider", provider);
    let mut seen = Vec::new();
    for order in [claims.to_vec(), claims.iter().rev().copied().collect()] {
        let registry = order.into_iter().fold(Registry::default(), Registry::with);
        let resolved = registry.resolve(&config).await.map(|browser| browser.provider().to_owned());
        assert_eq!(registry.diagnose(Ok(config.clone())).await.selected, resolved.clone().ok());
        seen.push(resolved.unwrap_or_else(|error| error.to_string()));
    }
    assert_eq!(seen[0], seen[1]);
    seen.remove(0)
}

#[tokio::test]
async fn an_explicit_provider_fails_closed() {
    let claims = [claim!("local" by "tabyard-local"), claim!(broken "cdp" by "tabyard-cdp")];
    for (provider, error) in [
        ("cdp", "The provider `cdp` is not ready. Broken. Mend it."),
        ("Browser-Use", "The provider `browser_use` is not compiled in. Build with the cargo feature `browser_use`."),
        ("locl", "The provider `locl` is unknown. Did you mean `local`? Use one of: auto, cdp, local, hybrid."),
        ("lcu", "The id `lcu` is reserved and has no backend. Use one of: auto, cdp, local, hybrid."),
    ] {
        assert_eq!(outcome(&claims, provider).await, format!("[UNAVAILABLE] {error}"));
    }
}

#[tokio::test]
async fn auto_spends_nothing() {
    assert_eq!(
        outcome(&[vendor(), claim!("local" by "tabyard-local"), claim!("relay" by "tabyard-relay")], "auto").await,
        "relay"
    );
    assert_eq!(
        outcome(&[vendor(), claim!("local" by "tabyard-local"), claim!(broken "relay" by "tabyard-relay")], "auto")
            .await,
        "local"
    );
    let none_free = [vendor(), claim!("cdp" by "tabyard-cdp"), claim!(broken "local" by "tabyard-local")];
    assert!(outcome(&none_free, "auto").await.contains("`local` is not ready"));
}

#[tokio::test]
async fn an_id_can_be_added_but_not_taken() {
    assert_eq!(outcome(&[claim!("acme" by "acme")], "acme").await, "acme");
    assert!(
        outcome(&[claim!("local" by "thief"), claim!(broken "local" by "tabyard-local")], "local")
            .await
            .contains("Broken")
    );
    assert!(outcome(&[claim!("local" by "thief")], "local").await.contains("not compiled in"));
    assert!(outcome(&[claim!("acme" by "a"), claim!("acme" by "b")], "acme").await.contains("claimed by a and b"));
    let impostor = Registration::new("acme", "acme", &[], |_| Ok(Arc::new(Probed("local", Readiness::ready("")))));
    assert!(outcome(&[impostor], "acme").await.contains("calls itself `local`"));
    for id in ["auto", "hybrid", "lcu", "browser-use", "Acme", ""] {
        assert!(!may_claim(id, "acme"), "{id}");
    }
}

#[tokio::test]
async fn the_report_names_unused_settings_and_shows_no_secret() {
    let registry =
        Registry::default().with(vendor()).with(claim!("local" by "tabyard-local")).with(claim!("cdp" by "thief"));
    let report = registry.diagnose(Ok(keyed())).await;
    assert_eq!(
        report.warnings,
        [
            "`browserbase.api_key` is unused: it applies only to the provider `browserbase`.",
            "The crate thief may not take the id `cdp`, and is ignored."
        ]
    );
    assert!(report.to_string().contains("Has [redacted].") && !format!("{report:?}").contains("canary"));
}
