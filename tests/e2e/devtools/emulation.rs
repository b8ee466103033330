//! Another device, place and network.

use serde_json::{Value, json};
use tabyard::ErrorCode::{Blocked, InvalidArgument, NavigationFailed};

use crate::support::{Agent, Page, assert_has, assert_lacks, eventually, let_pass, light};

/// Shows what a document saw as it began to load.
const FACTS: &str = "<meta name=viewport content='width=device-width'><p><script>
    const is = (query) => matchMedia(query).matches;
    document.write([devicePixelRatio, /iPhone/.test(navigator.userAgent), is('(pointer: coarse)'), is('(prefers-color-scheme: dark)'),
        is('(prefers-reduced-motion)'), navigator.language, (1234.5).toLocaleString(), new Date(0).getHours()].join(' '))
    </script></p>";
const EMULATED: &str = "3 true true true true de-DE 1.234,5 9";

fn everything() -> Value {
    json!({ "device": "iphone 15", "colorScheme": "dark", "reducedMotion": true, "locale": "de-DE", "timezone": "Asia/Tokyo" })
}

#[tokio::test]
async fn it_holds_for_new_tabs_popups_and_foreign_frames_and_for_no_other_session() {
    let agent = Agent::new().await;
    let facts = agent.site.serve("facts", FACTS);
    assert_has(&agent.ok("emulate", everything()).await, "emulates iPhone 15, dark mode, reduced motion, locale de-DE");
    let page = format!("{FACTS}<iframe src=$OTHER/facts></iframe><a href=facts target=_blank>Popup</a>");
    agent.ok("tab_open", json!({ "url": agent.site.serve("outer", &*page) })).await;
    let outline = agent.outline(json!({})).await;
    // Chromium gives a frame of another site the real screen's pixel ratio.
    assert_eq!(outline.matches(&EMULATED[1..]).count(), 2, "{outline}");
    assert_eq!(agent.js("innerWidth").await, 393);

    let popup = crate::support::value_of(&agent.click("Popup").await, "targetId");
    assert_has(&agent.outline(json!({ "targetId": popup })).await, EMULATED);
    assert_has(&agent.ok("navigate", json!({ "url": facts, "session": "other" })).await, "1 false false false false");

    assert!(agent.call("screenshot", json!({ "fullPage": true })).await.text.contains("pixel ratio 3"));
    assert_eq!(agent.js("matchMedia('(pointer: coarse)').matches").await, true);
    assert_has(&agent.ok("emulate", json!({ "reset": true })).await, "emulates nothing");
    assert_has(&agent.ok("reload", json!({})).await, "1 false false false false");
    assert_eq!(agent.js("[innerWidth, matchMedia('(hover: hover)').matches]").await, json!([1280, true]));
}

#[tokio::test]
async fn a_reply_shows_the_new_layout_and_clicks_land_on_a_page_that_a_phone_shrinks() {
    let agent = Agent::on(
        "<meta name=viewport content='width=device-width'><button id=menu>Menu</button>
        <style>@media (min-width: 600px) { button { display: none } }</style>",
    )
    .await;
    assert_has(&agent.ok("emulate", json!({ "device": "Pixel 7" })).await, "+ button \"Menu\"");
    agent.open("<button id=far style='margin: 2500px 0 0 900px'>Far</button><input aria-label=Name>").await;
    agent.click("Far").await;
    agent.fill("Name", "Ada").await;
    assert_has(&agent.seen().await, "far");
}

#[tokio::test]
async fn settings_give_the_start_and_a_session_that_has_slept_goes_on_emulating() {
    let agent =
        Agent::with(light().set("emulate.device", "iPhone 15").set("emulate.locale", "de-DE").set("idle_timeout", 60))
            .await;
    assert_has(&agent.open(FACTS).await, "3 true true false false de-DE");
    agent.ok("emulate", everything()).await;
    agent.ok("mock", json!({ "url": "/api", "body": "mocked" })).await;
    let_pass(61).await;
    eventually("the session to sleep", async || !agent.browser.sleeping_sessions().is_empty()).await;
    assert_has(&agent.outline(json!({})).await, EMULATED);
    assert_eq!(agent.js("fetch('api').then((it) => it.text())").await, "mocked");
    assert_has(&agent.ok("emulate", json!({ "reset": true })).await, "emulates iPhone 15, locale de-DE.");
}

#[tokio::test]
async fn headers_go_to_their_origin_alone_also_after_a_redirect() {
    let agent = Agent::light().await;
    let (home, other) = (&agent.site.home, &agent.site.other);
    agent.site.serve("echo", Page::bytes("$HEADERS").header("access-control-allow-origin", "*"));
    agent.site.serve("away", Page::redirect("$OTHER/echo"));
    let reply = agent.call("emulate", json!({ "headers": { "X-Tenant": "canary" }, "origin": home })).await;
    assert_lacks(&json!(reply).to_string(), "canary");
    agent.open("<title>App</title>").await;
    for (url, is_sent) in
        [(format!("{home}/echo"), true), (format!("{other}/echo"), false), (format!("{home}/away"), false)]
    {
        let headers = agent.js(&format!("fetch('{url}').then((it) => it.text())")).await.to_string();
        assert_eq!(headers.contains("canary"), is_sent, "{url}: {headers}");
    }
    agent.fails(InvalidArgument, "emulate", json!({ "headers": { "X-Tenant": "a" } })).await;
}

#[tokio::test]
async fn a_position_and_permissions_are_given_but_never_the_machines_own() {
    let agent = Agent::in_full_on("<title>App</title>").await;
    agent.fails(Blocked, "emulate", json!({ "permissions": ["camera"] })).await;
    agent.fails(Blocked, "emulate", json!({ "permissions": ["geolocation"] })).await;
    agent
        .ok("emulate", json!({ "geolocation": "48.86, 2.35", "permissions": ["notifications"], "timezone": "UTC" }))
        .await;
    let position =
        "new Promise((give) => navigator.geolocation.getCurrentPosition((it) => give(it.coords.latitude), give))";
    assert_eq!(agent.js(position).await, 48.86);
    assert_eq!(
        agent.js("navigator.permissions.query({ name: 'notifications' }).then((it) => it.state)").await,
        "granted"
    );

    assert_has(&agent.fails(InvalidArgument, "emulate", json!({ "timezone": "Mars/Base" })).await, "no such timezone");
    assert_has(&agent.ok("emulate", json!({})).await, "timezone UTC");
}

#[tokio::test]
async fn offline_also_holds_for_a_service_worker_and_a_slow_network_is_slow() {
    let agent = Agent::light().await;
    let worker = "onactivate = () => clients.claim();
        onfetch = (event) => {
            if (event.request.url.endsWith('data')) event.respondWith(fetch('data').catch(() => new Response('kept')));
        }";
    agent.site.serve("worker.js", Page::bytes(worker).header("content-type", "text/javascript"));
    agent.site.serve("data", Page::bytes("fresh"));
    agent.open("<script>with (navigator.serviceWorker) { oncontrollerchange = () => tell('controlled'); register('worker.js') }</script>").await;
    agent.site.told("controlled").await;
    let state = "Promise.all([navigator.onLine, fetch('data').then((it) => it.text())])";
    agent.ok("emulate", json!({ "offline": true })).await;
    assert_eq!(agent.js(state).await, json!([false, "kept"]));
    agent.ok("emulate", json!({ "offline": false, "network": "slow-4g", "cpuSlowdown": 2 })).await;
    assert_eq!(agent.js(state).await, json!([true, "fresh"]));
    assert_eq!(
        agent.js("const start = Date.now(); await fetch('other'); return Date.now() - start >= 500").await,
        true
    );

    agent.ok("emulate", json!({ "offline": true })).await;
    let url = format!("{}/data", agent.site.other);
    assert_has(&agent.fails(NavigationFailed, "navigate", json!({ "url": url })).await, "offline");
}

#[tokio::test]
async fn offline_holds_for_a_dedicated_worker_and_a_mock_still_answers() {
    let agent = Agent::light().await;
    let worker = "onmessage = () => fetch('data').then((it) => it.text(), () => 'failed').then(postMessage)";
    agent.site.serve("worker.js", Page::bytes(worker).header("content-type", "text/javascript"));
    agent.site.serve("data", Page::bytes("fresh"));
    agent.open("<script>const worker = new Worker('worker.js')</script>").await;
    let ask = "new Promise((done) => { worker.onmessage = ({ data }) => done(data); worker.postMessage(0) })";
    assert_eq!(agent.js(ask).await, "fresh");
    agent.ok("emulate", json!({ "offline": true })).await;
    assert_eq!(agent.js(ask).await, "failed");
    agent.ok("mock", json!({ "url": "/data", "body": "mocked" })).await;
    assert_eq!(agent.js("fetch('data').then((it) => it.text())").await, "mocked");
}
