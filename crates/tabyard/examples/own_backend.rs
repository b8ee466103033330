//! A third party's backend, which gets its browser from a DevTools socket, and its run through the conformance suite:
//! `ACME_SOCKET=ws://… cargo run --example own_backend -- [CASES]`.

use tabyard::config::Setting;
use tabyard::{
    BrowserBackend, BrowserSession, Capabilities, Config, Error, ErrorCode, Readiness, Registry, Result, Secret,
    SessionSpec, async_trait,
};
use tabyard_conformance::Suite;
use tabyard_driver::{Connection, Disk, Jar, Pool, Traits, Transport};
use url::Url;

static SOCKET: Setting<Secret> = Setting::new("acme.socket", "The browser's DevTools socket.").env(&["ACME_SOCKET"]);

tabyard::register_backend! { id: "acme", settings: [SOCKET], build: Acme::from_config }

struct Acme {
    socket: Url,
    traits: Traits,
    pool: Pool,
}

impl Acme {
    fn from_config(config: &Config) -> Result<Self> {
        let socket = config.require(&SOCKET)?.expose().parse();
        let socket =
            socket.map_err(|_| Error::invalid("`acme.socket` is no address", "Give one that starts with ws://"))?;
        Ok(Self { socket, traits: Traits::new(Jar::PerSession, Disk::Unknown), pool: Pool::default() })
    }
}

#[async_trait]
impl BrowserBackend for Acme {
    fn id(&self) -> &str {
        "acme"
    }

    fn capabilities(&self) -> Capabilities {
        self.traits.capabilities()
    }

    async fn probe(&self) -> Readiness {
        Readiness::ready("It has a socket to dial.")
    }

    async fn open(&self, spec: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        let socket = self.socket.clone();
        let dial = async move {
            Transport::websocket(&socket, &[]).await.map_err(|error| {
                Error::new(ErrorCode::NotConnected, format!("Acme does not answer: {error}"), "Check `acme.socket`")
            })
        };
        self.pool.open(spec, Connection::open(dial, self.traits.clone())).await
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let backend = Registry::linked().backend("acme", &Config::from_env()?)?;
    let report = Suite::new(backend).only(std::env::args().nth(1).unwrap_or_default()).run().await;
    report.assert_passed();
    println!("{report}");
    Ok(())
}
