//! Tabs and popups.

use serde_json::json;
use tabyard::ErrorCode::{InvalidArgument, NavigationFailed, NotOwner, TabDestroyed, TargetNotFound};

use crate::support::{Agent, Page, assert_has, eventually, value_of};

#[tokio::test]
async fn a_popup_is_named_can_be_driven_and_reaches_its_opener() {
    let agent = Agent::in_full_on(
        "<title>Shop</title><button onclick=\"window.open('$OTHER/consent', '', 'width=400,height=300')\">Sign in</button>
        <script>onmessage = event => tell(event.data)</script>",
    )
    .await;
    agent.site.serve(
        "consent",
        "<title>Consent</title><button onclick=\"opener.postMessage(event.isTrusted, '*')\">Allow</button>",
    );
    let reply = agent.click("Sign in").await;
    assert_has(&reply, "is not the active one");
    let popup = value_of(&reply, "targetId");
    agent.ok("wait_for_selector", json!({ "selector": "text=Allow", "targetId": popup })).await;
    assert_has(&agent.ok("tabs", json!({})).await, "[active] Shop | ");

    agent.ok("tab_activate", json!({ "targetId": popup })).await;
    agent.click("Allow").await;
    agent.site.told("true").await;
    assert_has(&agent.fails(InvalidArgument, "click", json!({ "selector": "e1" })).await, "@e1 belongs to another tab");
}

#[tokio::test]
async fn every_way_of_opening_a_link_elsewhere_is_reported() {
    let agent = Agent::in_full_on("<a id=plain href=next>A</a> <a id=blank href=next target=_blank>B</a>").await;
    let next = agent.site.serve("next", "");
    for click in [
        json!({ "selector": "#blank" }),
        json!({ "selector": "#plain", "button": "middle" }),
        json!({ "selector": "#plain", "modifiers": ["ControlOrMeta"] }),
    ] {
        let reply = agent.unobserved("click", click).await;
        assert!(reply.contains("A new tab opened") && reply.ends_with(&next), "{reply}");
    }
    assert_eq!(agent.browser.tabs().await.unwrap().len(), 4);
    assert_has(&agent.ok("screenshot", json!({})).await, "Image 1280x720");
}

#[tokio::test]
async fn tabs_open_and_close_and_a_failed_opening_leaves_none() {
    let agent = Agent::in_full_on("<title>First</title>").await;
    let first = value_of(&agent.ok("tabs", json!({})).await, "targetId");
    let url = agent.site.serve("second", "<title>Second</title>");
    let second = value_of(&agent.ok("tab_open", json!({ "url": url })).await, "targetId");
    agent
        .fails(NavigationFailed, "tab_open", json!({ "url": agent.site.serve("empty", Page::bytes("").status(204)) }))
        .await;
    let listed =
        format!("targetId={first} First | {}/index\ntargetId={second} [active] Second | {url}", agent.site.home);
    assert_eq!(agent.ok("tabs", json!({})).await, listed);

    assert_has(
        &agent.ok("tab_close", json!({ "targetId": second })).await,
        &format!("The active tab is now targetId={first}"),
    );
    agent.fails(TabDestroyed, "snapshot", json!({ "targetId": second })).await;
    agent.fails(TargetNotFound, "tab_activate", json!({ "targetId": "nonsense" })).await;
    agent.fails(NotOwner, "tab_close", json!({ "targetId": first, "session": "other" })).await;
    agent.ok("tab_close", json!({ "targetId": first })).await;
    assert_has(&agent.open("<title>Anew</title>").await, "Anew");
}

#[tokio::test]
async fn a_call_never_slips_to_another_tab_when_the_active_one_has_closed() {
    let agent = Agent::in_full_on("<button id=it onclick=\"popup = window.open('index')\">Open</button>").await;
    let opener = agent.browser.tab(agent.browser.tabs().await.unwrap().remove(0).id);
    let popup = value_of(&agent.click("Open").await, "targetId");
    agent.ok("tab_activate", json!({ "targetId": popup })).await;
    opener.evaluate("popup.close()").await.unwrap();
    eventually("the popup to close", async || {
        agent.call("events", json!({ "targetId": popup })).await.error == Some(TabDestroyed)
    })
    .await;

    assert_has(&agent.fails(TabDestroyed, "click", json!({ "selector": "#it" })).await, "The active tab is now");
    assert_eq!(agent.seen().await, "it");
}

#[tokio::test]
async fn a_flood_of_popups_stops_at_the_limit_and_starves_no_other_session() {
    let agent = Agent::in_full_on("<button onclick='for (let n = 0; n < 53; n++) window.open()'>Flood</button>").await;
    agent.ok("evaluate", json!({ "session": "other", "expression": "0" })).await;
    let (_, answer) =
        tokio::join!(agent.click("Flood"), agent.ok("evaluate", json!({ "session": "other", "expression": "6 * 7" })));
    assert_has(&answer, "42");
    crate::support::eventually("the excess to close", async || agent.browser.tabs().await.unwrap().len() == 50).await;
    assert_has(&agent.fails(tabyard::ErrorCode::QuotaExceeded, "tab_open", json!({})).await, "may have 50 tabs");
}

#[tokio::test]
async fn a_tab_that_names_no_opener_counts_against_the_limit_too() {
    let home = crate::support::Home::new();
    let mut chromium = crate::stand_in::chromium::Chromium::spawn(&[
        "--remote-debugging-port=0",
        "--disable-popup-blocking",
        "about:blank",
    ]);
    let config =
        crate::support::quiet().with_home(tabyard::config::Home::at(home.path("tabyard"))).set("provider", "cdp");
    let config =
        config.set("cdp.endpoint", chromium.announced_socket().await).set("cdp.max_tabs", 2).set("cdp.isolated", true);
    let agent = Agent::with(config).await;
    agent.open("<a id=link href=about:blank>Link</a>").await;
    agent.js("for (let n = 0; n < 23; n++) link.dispatchEvent(new MouseEvent('click', { ctrlKey: true }))").await;
    crate::support::eventually("the excess to close", async || agent.browser.tabs().await.unwrap().len() == 2).await;
}
