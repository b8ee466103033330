//! Sessions: what they keep apart, and how they end.

use serde_json::json;
use tabyard::ErrorCode::InvalidArgument;

use crate::support::{Agent, assert_has, assert_lacks, eventually, is_running, processes_with, quiet};

#[tokio::test]
async fn each_session_has_its_own_cookies_and_clears_only_those() {
    let agent =
        Agent::in_full_on("<script>document.cookie = 'who=first'; localStorage.a = sessionStorage.a = 1</script>")
            .await;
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
    let (agent, profile, _home) = Agent::traceable(quiet()).await;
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
    let (agent, profile, _home) = Agent::traceable(quiet()).await;
    agent.open("").await;
    assert!(is_running(&profile));
    drop(agent);
    eventually("the browser to end", async || !is_running(&profile)).await;
}

#[tokio::test]
async fn sessions_share_a_process_unless_each_is_to_have_its_own() {
    for (is_set, processes) in [(false, 1), (true, 2)] {
        let home = crate::support::Home::new();
        let mark = format!("--test-mark={}", home.path("").display());
        let config = quiet().set("local.chromium_args", [crate::support::QUIET_SWITCH, &mark].as_slice());
        let agent = Agent::with(config.set("local.process_per_session", is_set)).await;
        for session in ["a", "b"] {
            agent.ok("evaluate", json!({ "session": session, "expression": "0" })).await;
        }
        // For a moment after a fork, a helper looks like the browser.
        let browsers = || processes_with(&mark).iter().filter(|(_, command)| !command.contains("--type=")).count();
        eventually("the count of browsers", async || browsers() == processes).await;
        agent.browser.close_all().await.unwrap();
        eventually("them to end", async || !is_running(&mark)).await;
    }
}
