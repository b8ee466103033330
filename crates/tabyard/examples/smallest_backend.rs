//! A backend that answers every script with a greeting: `cargo run --example smallest_backend`.

use tabyard_core::config::Setting;
use tabyard_core::*;

static GREETING: Setting<String> =
    Setting::new("acme.greeting", "What every script returns.").env(&["ACME_GREETING"]).default_value("hello");

#[derive(Clone)]
struct Acme {
    greeting: String,
}

impl Acme {
    fn from_config(config: &Config) -> Result<Self> {
        Ok(Self { greeting: config.require(&GREETING)? })
    }
}

register_backend! { id: "acme", settings: [GREETING], build: Acme::from_config }

#[async_trait]
impl BrowserBackend for Acme {
    fn id(&self) -> &str {
        "acme"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::of([ActionKind::Evaluate])
    }

    async fn probe(&self) -> Readiness {
        Readiness::ready("It needs nothing.")
    }

    async fn open(&self, _: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        Ok(Box::new(self.clone()))
    }
}

#[async_trait]
impl BrowserSession for Acme {
    async fn perform(&self, _: Request) -> Result<Outcome> {
        Ok(Outcome::new(Output::Value(format!("{} from acme", self.greeting).into())))
    }

    async fn close(&self) -> Result<()> {
        Ok(())
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let browser = Browser::from_config(&Config::new().set("provider", "acme")).await?;
    println!("{}", browser.evaluate("anything").await?.as_str().unwrap_or_default());
    browser.close().await
}
