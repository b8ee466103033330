//! The backends that rent their browsers.

mod connection;
mod ledger;
mod real;
mod refusals;
mod vendors;

use serde_json::json;
use tabyard::{Browser, Config, Registry};
use tabyard_conformance::Suite;

use crate::conformance::{LIFETIME, PARTICULAR, all_that_local_declares, only};
use crate::stand_in::{Kind, Served, Service};
use crate::support::{Agent, Page};

async fn browser(config: Config) -> Browser {
    Browser::from_config(&config).await.unwrap()
}

/// Loads a page at the address that counts as public.
async fn open_public(agent: &Agent, page: impl Into<Page>) -> String {
    agent.site.serve("index", page);
    agent.ok("navigate", json!({ "url": format!("{}/index", agent.site.public) })).await
}

async fn agent_on(kind: Kind, html: &str) -> (Agent, Served) {
    let service = Service::start(kind).await;
    let agent = Agent::with(service.config()).await;
    open_public(&agent, html).await;
    (agent, service)
}

async fn conforms(kind: Kind, parts: &[&str]) {
    // These two cover the ways for files to travel on the full browser, and the others on the shell.
    let service = match kind {
        Kind::Browserbase | Kind::Grid => Service::start_with(kind, crate::support::PersonsBrowser::program()).await,
        Kind::BrowserUse | Kind::Firecrawl => Service::start(kind).await,
    };
    let backend = Registry::linked().backend(kind.facts()[0], &service.config()).unwrap();
    let suite = only(parts, Suite::new(backend)).at_least(all_that_local_declares());
    let report = suite.holdings(move || service.running().max(service.ledger().len())).run().await;
    report.assert_passed();
    for part in parts {
        assert!(report.verdicts().iter().any(|(name, _)| name.contains(part)), "no case's name has {part:?}");
    }
}

#[tokio::test]
async fn browser_use_conforms() {
    conforms(Kind::BrowserUse, &LIFETIME).await;
}

#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_browser_use_conforms() {
    conforms(Kind::BrowserUse, &[]).await;
}

#[tokio::test]
async fn browserbase_conforms() {
    conforms(Kind::Browserbase, &PARTICULAR).await;
}

#[tokio::test]
async fn firecrawl_conforms() {
    conforms(Kind::Firecrawl, &LIFETIME).await;
}

#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_firecrawl_conforms() {
    conforms(Kind::Firecrawl, &PARTICULAR).await;
}

#[tokio::test]
async fn grid_conforms() {
    conforms(Kind::Grid, &PARTICULAR).await;
}
