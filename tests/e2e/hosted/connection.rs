//! A socket that drops or falls silent, and a browser that ends.

use serde_json::json;
use tabyard::ErrorCode::{NotConnected, SessionLost, StaleRef};

use super::{agent_on, open_public};
use crate::stand_in::Phase::{Released, Running, TimedOut};
use crate::stand_in::{CANARY, Kind, Service};
use crate::support::{Agent, Page, assert_has, assert_lacks, eventually, value_of};

#[tokio::test]
async fn a_dropped_socket_is_restored_with_the_sessions_tabs_events_and_downloads() {
    let (agent, service) = agent_on(Kind::Firecrawl, "<title>First</title><a href=rows>Rows</a>").await;
    agent.site.serve("rows", Page::attachment("rows.csv", "a,b"));
    agent.click("Rows").await;
    agent.site.serve("second", "<title>Second</title><button id=it>It</button><script>console.log('before')</script>");
    let opened = agent.ok("tab_open", json!({ "url": format!("{}/second", agent.site.public) })).await;
    agent.ok("resize", json!({ "width": 500, "height": 400 })).await;
    let (old_ref, tabs) = (agent.find("It").await, agent.ok("tabs", json!({})).await);

    service.books().cuts_at = Some(r#"method\":\"snapshot"#);
    let snapshot = agent.ok("snapshot", json!({})).await;
    assert_has(&snapshot, "button \"It\"");
    assert_has(&snapshot, "dropped and was restored");
    assert_eq!((agent.ok("tabs", json!({})).await, agent.js("innerWidth").await), (tabs, json!(500)));
    agent.fails(StaleRef, "click", json!({ "selector": old_ref })).await;
    agent.click("It").await;
    assert_eq!((agent.seen().await, service.phases()), ("it".to_owned(), vec![Running]));
    let events = agent.ok("events", json!({ "targetId": value_of(&opened, "targetId") })).await;
    assert_eq!(events.matches("before").count(), 1, "{events}");
    assert_has(&agent.ok("download", json!({})).await, "Downloaded 3 bytes");
}

#[tokio::test]
async fn an_action_that_the_drop_cut_short_is_not_repeated() {
    let (agent, service) = agent_on(Kind::Grid, "<button id=pay>Pay</button>").await;
    service.books().cuts_at = Some("mouseReleased");
    assert_has(
        &agent.fails(NotConnected, "click", json!({ "selector": "#pay" })).await,
        "may or may not have happened",
    );
    assert_eq!(agent.seen().await, "pay");
}

#[tokio::test]
async fn the_page_library_crosses_the_network_once_for_a_tab() {
    let (agent, service) = agent_on(Kind::Firecrawl, "").await;
    let copies = || service.books().commands.iter().filter(|command| command.contains("class Refusal")).count();
    for name in ["Buy", "Sell"] {
        open_public(&agent, &*format!("<button id=it>{name}</button>")).await;
        agent.click(name).await;
    }
    assert_eq!((copies(), agent.seen().await), (1, "it".to_owned()));
}

#[tokio::test]
async fn a_quiet_socket_is_pinged() {
    let (_agent, service) = agent_on(Kind::BrowserUse, "").await;
    let pings = || service.books().commands.iter().filter(|command| command.contains("Browser.getVersion")).count();
    let before = pings();
    eventually("a ping", async || pings() > before).await;
}

#[tokio::test]
async fn an_expired_browser_is_reported_with_the_fix_and_a_navigation_rents_another() {
    let (agent, service) = agent_on(Kind::Browserbase, "").await;
    service.latest().end(TimedOut);
    let error = agent.fails(SessionLost, "snapshot", json!({})).await;
    assert_has(&error, "has expired at Browserbase, which keeps one for 900 s");
    assert_has(&error, "raise BROWSERBASE_SESSION_TIMEOUT");
    assert_has(&open_public(&agent, "").await, "A new one was started.");
    assert_eq!((service.phases(), service.ledger().len()), (vec![TimedOut, Running], 1));
}

/// A grid's socket stays open and silent, so only asking the hub tells.
#[tokio::test]
async fn a_browser_that_its_service_ends_is_lost_in_mid_call() {
    for kind in [Kind::BrowserUse, Kind::Firecrawl, Kind::Grid] {
        let (agent, service) = agent_on(kind, "").await;
        let waiting = agent.fails(
            SessionLost,
            "evaluate",
            json!({ "expression": "tell('begun'); new Promise(r => window.r = r)" }),
        );
        let end = async {
            agent.site.told("begun").await;
            service.latest().end(TimedOut);
        };
        let (error, ()) = tokio::join!(waiting, end);
        assert_has(&error, "was ended at");
        assert_lacks(&error, CANARY);
        agent.browser.close().await.unwrap();
        assert_eq!(service.ledger(), [""; 0]);
    }
}

#[tokio::test]
async fn a_browser_that_cannot_be_reached_again_is_lost_and_released() {
    let (agent, service) = agent_on(Kind::BrowserUse, "").await;
    service.books().refuses_sockets = true;
    service.cut_sockets();
    service.until_released().await;
    assert_has(&agent.fails(SessionLost, "snapshot", json!({})).await, "could not be reached again");
}

#[tokio::test]
async fn without_keep_alive_a_drop_ends_the_session() {
    let service = Service::start(Kind::Browserbase).await;
    let agent = Agent::with(service.config().set("browserbase.keep_alive", false)).await;
    open_public(&agent, "").await;
    service.cut_sockets();
    service.until_released().await;
    agent.fails(SessionLost, "snapshot", json!({})).await;
    assert_eq!(service.phases(), [Released]);
}
