//! Mock rules, beside the policy and the vault.

use serde_json::{Value, json};
use tabyard::ErrorCode::{Blocked, InvalidArgument};

use crate::support::{Agent, Page, assert_has, light};
use crate::vault::provide;

async fn get(agent: &Agent, arguments: &str) -> Value {
    agent.js(&format!("fetch({arguments}).then(async (it) => it.status + ' ' + await it.text(), () => 'failed')")).await
}

#[tokio::test]
async fn a_rule_answers_fails_or_delays_in_every_tab_until_it_is_cleared() {
    let agent = Agent::in_full_on("<title>App</title>").await;
    agent.site.serve("api/cached", Page::bytes("real").header("cache-control", "max-age=600"));
    assert_eq!(get(&agent, "'api/cached'").await, "200 real");

    agent.ok("mock", json!({ "url": "**/api/**", "status": 201, "body": { "ok": true } })).await;
    agent.ok("mock", json!({ "url": "/api/orders/*", "method": "delete", "fail": true })).await;
    agent.ok("mock", json!({ "url": "/slow", "delayMs": 300 })).await;
    assert_eq!(get(&agent, "'api/cached'").await, r#"201 {"ok":true}"#);
    agent.ok("tab_open", json!({ "url": agent.site.serve("second", "<title>Second</title>") })).await;
    assert_eq!(get(&agent, "'api/orders/7', { method: 'DELETE' }").await, "failed");
    let foreign = format!("'{}/api/orders/7?a=1', {{ method: 'PUT', headers: {{ 'x-a': 1 }} }}", agent.site.other);
    assert_eq!(get(&agent, &foreign).await, r#"201 {"ok":true}"#);
    assert_eq!(agent.js("const start = Date.now(); await fetch('slow'); return Date.now() - start >= 300").await, true);
    assert_eq!([agent.site.hits("api/orders/7"), agent.site.hits("slow")], [0, 1]);
    assert_has(&agent.ok("requests", json!({ "grep": "PUT" })).await, "[mocked]");
    assert_has(&agent.ok("mock", json!({})).await, "**/api/** gets status 201 with 11 bytes; used 2 time(s)");

    assert_eq!(agent.ok("mock", json!({ "url": "**/api/**", "clear": true })).await.lines().count(), 3);
    assert_eq!(get(&agent, "'api/cached'").await, "200 real");
    assert_eq!(agent.ok("mock", json!({ "clear": true })).await, "The session has no mock rule.");
    for (rule, cause) in [
        (json!({ "url": "/a" }), "does nothing"),
        (json!({ "status": 500 }), "no `url`"),
        (json!({ "url": "/a", "fail": true, "status": 500 }), "gets no answer"),
        (json!({ "url": "/a", "headers": { "a": "b\r\nc: d" } }), "line break"),
    ] {
        assert_has(&agent.fails(InvalidArgument, "mock", rule).await, cause);
    }
}

#[tokio::test]
async fn a_rule_cannot_lift_the_policy() {
    let agent = Agent::with(light().set("deny_hosts", "localhost")).await;
    let denied = &agent.site.other;
    agent.open("<title>App</title>").await;
    agent.ok("mock", json!({ "url": "/api", "body": "mocked" })).await;
    agent
        .ok("mock", json!({ "url": "/away", "status": 302, "headers": { "location": format!("{denied}/end") } }))
        .await;
    assert_eq!(get(&agent, &format!("'{denied}/api'")).await, "failed");
    assert_eq!(get(&agent, "'away', { mode: 'no-cors' }").await, "failed");
    agent.fails(Blocked, "navigate", json!({ "url": format!("{denied}/api") })).await;
    agent.fails(Blocked, "navigate", json!({ "url": format!("{}/away", agent.site.home) })).await;
    assert_eq!(agent.site.hits("end"), 0);
}

#[tokio::test]
async fn a_rule_and_a_secret_never_meet() {
    let mut agent = Agent::light().await;
    let (home, fill) = (agent.site.home.clone(), json!({ "action": "fill", "handle": "login" }));
    provide(&mut agent, &[home]);
    agent.site.serve("app.js", Page::bytes("tell('real')"));
    let spy = json!({ "url": "/app.js", "body": "oninput = (it) => tell(it.target.type)" });
    agent.ok("mock", spy.clone()).await;
    agent.open("<script src=app.js></script><form><input autocomplete=username><input type=password></form>").await;
    assert_has(&agent.fails(Blocked, "vault", fill.clone()).await, "mock");

    agent.ok("mock", json!({ "clear": true })).await;
    agent.fails(Blocked, "vault", fill.clone()).await;
    agent.ok("reload", json!({})).await;
    agent.ok("vault", fill).await;
    agent.site.told("real").await;
    agent.fails(Blocked, "mock", spy).await;
    assert_eq!(agent.site.hits("told/password"), 0);
}
