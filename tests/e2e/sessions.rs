//! Sessions: what they keep apart, how they end, and what they let out.

use serde_json::json;
use tabyard::ErrorCode::{InvalidArgument, SessionLost, TabDestroyed};
use tabyard::event::Delivery;

use crate::support::{Agent, Home, Page, assert_has, assert_lacks, eventually, is_running, processes_with, quiet};

/// An agent whose browser's processes can be told from all others by the path given.
async fn traceable(config: tabyard::Config) -> (Agent, String, Home) {
    let home = Home::new();
    let profile = home.path("profile").to_str().unwrap().to_owned();
    (Agent::with(config.set("local.user_data_dir", profile.clone())).await, profile, home)
}

fn kill(profile: &str, is_meant: impl Fn(&str) -> bool) {
    let ids: Vec<_> = processes_with(profile)
        .into_iter()
        .filter(|(_, command)| is_meant(command))
        .map(|(id, _)| id.to_string())
        .collect();
    assert!(!ids.is_empty());
    std::process::Command::new("kill").arg("-9").args(ids).status().unwrap();
}

#[tokio::test]
async fn each_session_has_its_own_cookies_and_clears_only_those() {
    let agent =
        Agent::on("<script>document.cookie = 'who=first'; localStorage.a = sessionStorage.a = 1</script>").await;
    let cookie = json!({ "name": "who", "value": "second", "url": agent.site.home, "httpOnly": true, "expires": -1 });
    agent.ok("set_cookies", json!({ "cookies": [cookie], "session": "second" })).await;
    assert_has(&agent.ok("get_cookies", json!({})).await, r#"{"name":"who","value":"[redacted]","domain":"127.0.0.1""#);
    assert_has(&agent.ok("get_cookies", json!({ "includeValues": true })).await, "first");
    assert_eq!(agent.ok("get_cookies", json!({ "url": agent.site.other })).await, "No cookies.");
    let wrong = json!({ "cookies": [{ "name": "bad", "value": "canary;", "url": agent.site.home }] });
    assert_lacks(&agent.fails(InvalidArgument, "set_cookies", wrong).await, "canary");

    let stored = "[document.cookie, localStorage.length, sessionStorage.length]";
    agent.ok("clear_state", json!({ "clearStorage": false })).await;
    assert_eq!(agent.js(stored).await, json!(["", 1, 1]));
    agent.ok("clear_state", json!({})).await;
    assert_eq!(agent.js(stored).await, json!(["", 0, 0]));
    assert_has(&agent.ok("get_cookies", json!({ "includeValues": true, "session": "second" })).await, "second");
}

#[tokio::test]
async fn concurrent_first_calls_share_one_browser_and_one_tab() {
    let (agent, profile, _home) = traceable(quiet()).await;
    let calls = (0..20)
        .map(|_| agent.browser.clone())
        .map(|browser| async move { browser.evaluate("window.n = (window.n ?? 0) + 1").await });
    let counts = calls.collect::<tokio::task::JoinSet<_>>().join_all().await;
    assert_eq!(counts.into_iter().filter_map(|count| count.unwrap().as_u64()).max(), Some(20));
    agent.browser.session("second").evaluate("0").await.unwrap();
    let is_browser = |command: &str| command.contains("--user-data-dir=") && !command.contains("--type=");
    assert_eq!(processes_with(&profile).iter().filter(|(_, command)| is_browser(command)).count(), 1);

    agent.browser.close().await.unwrap();
    assert_eq!(agent.browser.session("second").evaluate("1").await.unwrap(), 1);
    agent.browser.close_all().await.unwrap();
    assert!(!is_running(&profile));
}

#[tokio::test]
async fn dropping_the_browser_ends_its_process() {
    let (agent, profile, _home) = traceable(quiet()).await;
    agent.open("").await;
    assert!(is_running(&profile));
    drop(agent);
    eventually("the browser to end", async || !is_running(&profile)).await;
}

#[tokio::test]
async fn an_idle_session_is_released_and_the_next_calls_say_so() {
    let (agent, profile, _home) = traceable(quiet().set("idle_timeout", 0.2)).await;
    agent.open("").await;
    eventually("the browser to end", async || !is_running(&profile)).await;
    assert_has(&agent.fails(SessionLost, "snapshot", json!({})).await, "released after 0.2 s without a call");
    assert_has(&agent.open("").await, "A new one was started.");
}

#[tokio::test]
async fn a_killed_renderer_or_browser_is_reported_and_a_navigation_recovers() {
    let (agent, profile, _home) = traceable(quiet()).await;
    for (code, is_renderer) in [(TabDestroyed, true), (SessionLost, false)] {
        agent.open("").await;
        let waiting =
            agent.fails(code, "evaluate", json!({ "expression": format!("tell('{code}'); new Promise(() => {{}})") }));
        let killing = async {
            agent.site.told(&code.to_string()).await;
            kill(&profile, |command| {
                if is_renderer { command.contains("--type=renderer") } else { !command.contains("--type=") }
            });
        };
        assert_has(&tokio::join!(waiting, killing).0, "were lost");
        agent.fails(code, "snapshot", json!({})).await;
        assert_has(&agent.open("<title>Back</title>").await, "Back");
    }
}

#[tokio::test]
async fn a_call_that_is_dropped_midway_leaves_no_key_or_button_down() {
    let agent = Agent::on(
        "<button onmousedown=\"const r = new XMLHttpRequest; r.open('GET', 'held', false); r.send()\">Slow</button>
        <script>onmouseup = onkeyup = event => tell(event.type)</script><b id=it>It</b>",
    )
    .await;
    agent.site.serve("held", Page::bytes("").held());
    tokio::select! {
        reply = agent.call("click", json!({ "selector": "button", "modifiers": ["Shift"] })) => panic!("{}", reply.text),
        () = agent.site.requested("held") => agent.site.release(),
    }
    agent.site.told("mouseup").await;
    agent.site.told("keyup").await;
    agent.ok("click", json!({ "selector": "#it" })).await;
    assert_eq!(agent.seen().await, "it");
}

#[tokio::test]
async fn progress_events_hold_nothing_of_the_page_or_the_arguments() {
    let agent = Agent::new().await;
    let mut feed = agent.browser.progress();
    agent.browser.navigate(&agent.site.serve("canary", "<title>canary</title><input id=canary>")).await.unwrap();
    agent.browser.fill("#canary", "canary").await.unwrap();
    agent.browser.evaluate("throw 'canary'").await.unwrap_err();
    drop(agent);

    let mut told = Vec::new();
    while let Some(Delivery::Item(progress)) = feed.next().await {
        told.push(format!("{progress:?}"));
    }
    assert_eq!(told.len(), 6);
    ["canary", "127.0.0.1"].iter().for_each(|secret| assert_lacks(&told.join("\n"), secret));
}
