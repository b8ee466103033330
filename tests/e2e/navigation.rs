//! A call returns once the page is usable, and says where the tab is.

use serde_json::json;
use tabyard::ErrorCode::{NavigationFailed, NotFound, Timeout};

use crate::support::{Agent, Page, assert_has};

#[tokio::test]
async fn redirects_of_every_kind_end_on_the_last_page() {
    let agent = Agent::new().await;
    agent.site.serve("script", "<script>location.replace('$OTHER/meta')</script>");
    agent.site.serve("meta", "<meta http-equiv=refresh content='0;url=$HOME/last'>Wait");
    let last = agent.site.serve("last", "<title>Last</title>");
    assert_eq!(agent.open(Page::redirect("/script")).await, format!("Opened this page.\nLast | {last}"));
}

#[tokio::test]
async fn a_bare_address_works_and_an_error_status_is_told() {
    let agent = Agent::new().await;
    let reply = agent.ok("navigate", json!({ "url": agent.site.other.replace("http://", "") + "/nothing" })).await;
    assert_eq!(
        reply,
        format!("Opened this page, with HTTP status 404.\n | {}/nothing\n- text: Not here", agent.site.other)
    );
}

#[tokio::test]
async fn a_stalled_image_leaves_the_page_usable_and_holds_only_load() {
    let agent = Agent::new().await;
    agent.site.serve("banner", Page::bytes("").held());
    agent.site.serve("ping", Page::bytes("").status(204));
    assert_has(&agent.open("<a href=ping id=it>Read</a><img src=banner>").await, "It is still loading.");
    assert_eq!(agent.click("Read").await, "Clicked @e1.\nNo text or control changed.");
    assert_eq!(agent.seen().await, "it");

    let until = |stage: &str| json!({ "url": format!("{}/index?{stage}", agent.site.home), "waitUntil": stage });
    agent.ok("navigate", until("commit")).await;
    agent.ok("navigate", until("domcontentloaded")).await;
    assert_has(&agent.gives_up(Timeout, "navigate", until("load")).await, "did not reach `load`");
    agent.site.release();
    assert_has(&agent.ok("navigate", until("networkidle")).await, "Opened this page.\n");
}

#[tokio::test]
async fn history_moves_within_and_between_documents() {
    let agent = Agent::in_full_on(
        "<title>One</title><button onclick=\"history.pushState(0, '', 'route')\">Route</button><a href=two>On</a>",
    )
    .await;
    let (home, two) = (&agent.site.home, agent.site.serve("two", "<title>Two</title>"));
    assert_has(&agent.click("Route").await, &format!("The tab moved to this page.\nOne | {home}/route"));
    assert_has(&agent.ok("back", json!({})).await, &format!("One | {home}/index"));
    assert_eq!(agent.site.hits("index"), 1);

    assert_has(&agent.click("On").await, &format!("Two | {two}"));
    assert_has(&agent.fails(NotFound, "back", json!({ "forward": true })).await, "no page to go forward to");
    assert_has(&agent.ok("back", json!({})).await, &format!("One | {home}/index"));
    agent.find("Route").await;
    assert_has(&agent.ok("back", json!({ "forward": true })).await, &format!("Two | {two}"));
}

#[tokio::test]
async fn links_that_lead_to_no_page_are_followed_once_and_leave_refs_alone() {
    let agent = Agent::in_full_on("<a href=ping>Ping</a><a href=rows>Rows</a><button id=it>Stay</button>").await;
    agent.site.serve("ping", Page::bytes("").status(204));
    agent.site.serve("rows", Page::attachment("rows.csv", "a,b"));
    agent.find("Stay").await;
    for selector in ["e1", "e2", "e3"] {
        agent.ok("click", json!({ "selector": selector })).await;
    }
    assert_eq!((agent.seen().await, agent.site.hits("ping"), agent.site.hits("rows")), ("it".to_owned(), 1, 1));
}

#[tokio::test]
async fn a_page_that_cannot_be_loaded_says_why() {
    let agent = Agent::new().await;
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let nowhere = format!("http://{}/", closed.local_addr().unwrap());
    assert_has(
        &agent.fails(NavigationFailed, "navigate", json!({ "url": nowhere })).await,
        "ERR_CONNECTION_REFUSED. Check that a server",
    );
    agent.open(&*format!("<a href={nowhere}>Dead</a>")).await;
    assert_has(&agent.click("Dead").await, &format!("this address did not load.\n{nowhere}"));
}

#[tokio::test]
async fn a_silent_server_costs_only_the_deadline() {
    let agent = Agent::in_full_on("<h1>Here</h1><a href=silent>Go</a>").await;
    let silent = agent.site.serve("silent", Page::html("").held());
    assert_has(&agent.gives_up(Timeout, "navigate", json!({ "url": silent })).await, "the navigation was stopped");
    let go = agent.find("Go").await;
    assert_has(
        &agent.ok("click", json!({ "selector": go, "timeoutMs": 2500 })).await,
        "its server has not answered yet",
    );
    assert_has(&agent.open("<title>Again</title>").await, "Again");
}

#[tokio::test]
async fn a_site_that_asks_for_a_password_gets_a_hint_on_giving_one() {
    let agent = Agent::new().await;
    let url = agent.site.serve("index", Page::bytes("").status(401).header("www-authenticate", "Basic realm=staff"));
    assert_has(&agent.fails(NavigationFailed, "navigate", json!({ "url": url })).await, "user name and password");
}
