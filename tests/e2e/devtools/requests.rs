//! The log of requests, and what is kept out of it.

use axum::extract::ws::{Message, WebSocketUpgrade};
use serde_json::{Value, json};
use tabyard::ErrorCode::{Blocked, NotFound};

use super::request_with;
use crate::stand_in::chromium::Chromium;
use crate::support::{Agent, Page, assert_has, assert_lacks, serve_routes, value_of};
use crate::vault::provide;

#[tokio::test]
async fn a_failed_save_is_explained_also_after_its_page_is_left() {
    let agent = Agent::new().await;
    agent.site.serve("app.js", Page::bytes("0"));
    agent.site.serve("old", Page::redirect("/api"));
    agent.site.serve("api", Page::bytes(r#"{"error":"Zoë has no price"}"#).status(422));
    agent
        .open(
            "<script src=app.js></script><script src=gone.js></script><button onclick=\"fetch('old');
            fetch('api?draft=1', { method: 'PUT', body: '{&quot;name&quot;:&quot;Zoë&quot;}' })\">Save</button>",
        )
        .await;
    agent.click("Save").await;
    agent.ok("navigate", json!({ "url": format!("{}/elsewhere", agent.site.other) })).await;

    let (home, list) = (&agent.site.home, agent.ok("requests", json!({})).await);
    for part in
        [format!("GET 404 {home}/gone.js script"), format!("GET 302 {home}/old fetch"), "1 static file(s)".into()]
    {
        assert_has(&list, &part);
    }
    assert_lacks(&list, "app.js");
    assert_has(&agent.ok("requests", json!({ "includeStatic": true })).await, "app.js");
    let failed = agent.ok("requests", json!({ "failedOnly": true, "grep": "put|old" })).await;
    assert_has(&failed, &format!("PUT 422 {home}/api?draft=1 fetch 29 B"));
    assert_eq!(failed.lines().count(), 1, "{failed}");

    let whole = agent.ok("requests", json!({ "id": value_of(&failed, "id") })).await;
    assert_has(&whole, "Payload:\n{\"name\":\"Zoë\"}\nResponse headers:");
    assert_has(&whole, "Response:\n{\"error\":\"Zoë has no price\"}");
    assert_has(&agent.fails(NotFound, "requests", json!({ "id": 9999 })).await, "no request 9999");
}

#[tokio::test]
async fn a_har_file_has_bodies_and_websocket_messages() {
    let echo = async |upgrade: WebSocketUpgrade| {
        upgrade.on_upgrade(async |mut socket| {
            while let Some(Ok(Message::Text(text))) = socket.recv().await {
                socket.send(format!("got {text}").into()).await.unwrap();
            }
        })
    };
    let server = serve_routes(axum::Router::new().fallback(echo)).await.replace("http", "ws");
    let agent = Agent::light().await;
    let script = format!(
        "const it = new WebSocket('{server}'); it.onopen = () => it.send('hi'); it.onmessage = () => tell('back')"
    );
    agent.open(&*format!("<h1>Chat</h1><script>{script}</script>")).await;
    agent.site.told("back").await;
    assert_has(&request_with(&agent, "websocket", json!({})).await, "Messages:\nsent: hi\nreceived: got hi");

    assert_has(&agent.ok("requests", json!({ "path": "out/log.har" })).await, "log.har");
    let har: Value = serde_json::from_slice(&std::fs::read(agent.path("out/log.har")).unwrap()).unwrap();
    let (page, socket) = (&har["log"]["entries"][0], &har["log"]["entries"][1]);
    assert_eq!([&har["log"]["version"], &page["response"]["status"]], [&json!("1.2"), &json!(200)]);
    assert_has(page["response"]["content"]["text"].as_str().unwrap(), "<h1>Chat</h1>");
    assert_eq!(agent.js(&format!("Math.abs(Date.parse({}) - Date.now()) < 6e5", page["startedDateTime"])).await, true);
    assert_eq!(
        [&socket["_webSocketMessages"][1]["type"], &socket["_webSocketMessages"][1]["data"]],
        ["receive", "got hi"]
    );
    assert!(page["response"]["_transferSize"].as_u64() > page["response"]["content"]["size"].as_u64(), "{page}");
}

#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_chromes_devtools_import_a_har_file() {
    let agent = Agent::light().await;
    agent.site.serve("save", Page::bytes("No price").header("content-type", "text/plain").status(422));
    agent.open("<script>fetch('save', { method: 'POST', body: 'Sencha' })</script>").await;
    agent.ok("requests", json!({ "path": "log.har" })).await;

    let mut chromium = Chromium::spawn(&["--remote-debugging-port=0", "--remote-allow-origins=*", "about:blank"]);
    let socket = chromium.announced_socket().await;
    let origin = socket.split_once("/devtools").unwrap().0.replace("ws:", "http:");
    let new_tab = reqwest::Client::new().put(format!("{origin}/json/new")).send().await.unwrap();
    let new_tab: Value = new_tab.json().await.unwrap();
    let inspected = new_tab["webSocketDebuggerUrl"].as_str().unwrap().replace("://", "=");
    agent
        .ok("navigate", json!({ "url": format!("{origin}/devtools/devtools_app.html?panel=network&{inspected}") }))
        .await;

    let import = json!({ "selector": "role=button[name=\"Import HAR file…\"]", "paths": ["log.har"] });
    agent.ok("upload_file", import).await;
    let panel = agent.outline(json!({})).await;
    assert!(panel.contains("2 requests") && panel.contains("422") && !panel.contains("\"0 B transferred"), "{panel}");
    agent.ok("click", json!({ "selector": "text=save" })).await;
    for (tab, words) in [("Payload", "Sencha"), ("Response", "No price")] {
        assert_has(&agent.ok("click", json!({ "selector": format!("role=tab[name={tab}]") })).await, words);
    }
}

/// Sends what the fields hold under harmless names, in each way that a page might.
const SENDER: &str = "<form onsubmit='send(); return false'><input id=user autocomplete=username><input id=pass type=password>
    <button>Send</button></form><script>
    function send() {
        const text = pass.value, bytes = [...new TextEncoder().encode(text)], form = new FormData();
        form.set('a', text);
        const base64 = (start) => btoa(start + String.fromCharCode(...bytes));
        const escaped = JSON.stringify({ a: text }).replace(/[^ -~]/g, (it) => '\\\\u00' + it.charCodeAt(0).toString(16));
        const hex = bytes.map((byte) => byte.toString(16).padStart(2, 0)).join('');
        for (const body of [form, new URLSearchParams(form), JSON.stringify({ a: text }), escaped, base64(''), base64('ada:'), hex])
            fetch('sink?a=' + encodeURIComponent(text), { method: 'POST', body, headers: { 'x-a': base64('a') } });
        pass.value = '';
    }</script>";

async fn assert_nothing_shows_the_password(agent: &Agent) {
    agent.ok("requests", json!({ "path": "log.har", "includeValues": true, "grep": "sink" })).await;
    let har = std::fs::read_to_string(agent.path("log.har")).unwrap();
    assert_eq!(har.matches("\"postData\"").count(), 7);
    let everything = har + &agent.ok("requests", json!({})).await + &request_with(agent, "sink", json!({})).await;
    for spelling in ["canary", "Y2FuYXJ5", "NhbmFy", "jYW5hcn", "63616e617279"] {
        assert_lacks(&everything, spelling);
    }
}

#[tokio::test]
async fn a_password_from_the_vault_is_in_no_request_however_it_is_encoded() {
    let mut agent = Agent::light().await;
    let home = agent.site.home.clone();
    provide(&mut agent, &[home]);
    agent.open(SENDER).await;
    agent.ok("vault", json!({ "action": "fill", "handle": "login", "submit": true })).await;
    assert_nothing_shows_the_password(&agent).await;
}

#[tokio::test]
async fn nor_is_one_that_was_typed() {
    let agent = Agent::on(SENDER).await;
    agent.ok("type", json!({ "selector": "#pass", "text": "canary &\"ä/+?7", "submit": true })).await;
    assert_nothing_shows_the_password(&agent).await;
}

#[tokio::test]
async fn cookies_and_tokens_are_shown_only_on_request_and_where_cookies_may_be_read() {
    let mut agent = Agent::light().await;
    let answer =
        Page::bytes(r#"{"access_token":"canary1","user":"ada"}"#).header("set-cookie", "sid=canary2; HttpOnly");
    agent.site.serve("api", answer);
    agent.open("<title>App</title>").await;
    agent.js("const get = () => fetch('api?api_key=canary3', { headers: { authorization: 'Bearer canary4' } }).then((it) => it.text()); await get(); return get()").await;

    agent.ok("requests", json!({ "path": "log.har" })).await;
    let whole = request_with(&agent, "api", json!({})).await;
    assert_lacks(&(std::fs::read_to_string(agent.path("log.har")).unwrap() + &whole), "canary");
    for part in ["api_key=[redacted]", "Bearer [redacted]", "sid=[redacted]; HttpOnly", r#""user":"ada""#] {
        assert_has(&whole, part);
    }
    let shown = request_with(&agent, "api", json!({ "includeValues": true })).await;
    (1..=4).for_each(|number| assert_has(&shown, &format!("canary{number}")));
    agent.tools = agent.tools.clone().without(&["browser_get_cookies"]);
    agent.fails(Blocked, "requests", json!({ "includeValues": true })).await;
}

#[tokio::test]
async fn the_log_is_bounded_and_says_what_it_has_dropped() {
    let agent = Agent::on("<title>App</title>").await;
    agent.ok("mock", json!({ "url": "/told/*", "status": 204 })).await;
    agent.js("Promise.all(Array.from({ length: 1005 }, (_, n) => fetch('told/' + n))).then(() => 0)").await;
    let list = agent.ok("requests", json!({ "limit": 2 })).await;
    assert_has(&list, "/told/1004 ");
    assert_has(&list, "log was full, and has dropped 6 older");
    agent.ok("clear_state", json!({})).await;
    assert_eq!(agent.ok("requests", json!({})).await, "No request to show.");
}
