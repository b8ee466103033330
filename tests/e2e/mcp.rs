//! `tabyard mcp` and `tabyard serve`, as processes.

use std::process::Stdio;

use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use crate::support::{
    Home, Page, Server, Shell, Shop, Site, assert_has, assert_lacks, assert_ordered, eventually, in_time, is_running,
    run, workspace,
};

#[tokio::test]
async fn the_official_sdk_lists_the_tools_and_orders_from_the_demo_shop() {
    let (home, shop) = (Home::new(), Shop::open().await.unwrap());
    let mut node = home.command("node");
    let output = node
        .arg(workspace().join("tests/js/order-with-sdk.mjs"))
        .arg(Home::binary())
        .arg(&shop.url)
        .output()
        .await
        .unwrap();
    assert!(
        output.status.success(),
        "`cargo xtask test` installs the SDK.\n{}",
        String::from_utf8_lossy(&output.stderr)
    );

    let listed = String::from_utf8(output.stdout).unwrap().replace("browser_", "");
    let expected = "navigate back tabs tab_open tab_activate tab_close snapshot get_content extract click type fill_form press hover drag \
        select_option scroll wait_for_selector upload_file download evaluate events dialog get_cookies set_cookies \
        clear_state screenshot resize read_artifact batch more handoff";
    assert_eq!(listed.lines().collect::<Vec<_>>().join(" "), expected);
    assert_ordered(&shop);
}

#[tokio::test]
async fn over_http_the_sdk_orders_in_the_shells_session_and_nobody_else_gets_in() {
    let (shell, shop) = (Shell::new(), Shop::open().await.unwrap());
    let mut server = shell.command(&["serve", "--port", "0"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut last_word = async || {
        let line = in_time("the server", lines.next_line()).await.unwrap().unwrap();
        line.rsplit(' ').next().unwrap().to_owned()
    };
    let (url, token) = (last_word().await, last_word().await);
    assert!(url.starts_with("http://127.0.0.1:"), "{url}");

    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
    let hello = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello });
    for (status, token, header) in [
        (200, &*token, None),
        (401, "", None),
        (401, &token[1..], None),
        (403, &token, Some(("origin", "https://stranger.test"))),
        (403, &token, Some(("origin", "http://localhost:3000"))),
        (403, &token, Some(("origin", "null"))),
        (403, &token, Some(("host", "rebound.test"))),
    ] {
        let request = client.post(&url).bearer_auth(token).header("accept", "application/json, text/event-stream");
        let request = header.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        assert_eq!(request.json(&hello).send().await.unwrap().status(), status, "{header:?}");
    }

    let mut node = shell.0.command("node");
    let (code, printed) =
        run(node.arg(workspace().join("tests/js/order-with-sdk.mjs")).args([&url, &shop.url, &token])).await;
    assert_eq!(code, 0, "{printed}");
    assert_ordered(&shop);
    assert_eq!(shell.value(&["eval", "document.title"]).await, "Thank you");
    assert_has(&shell.exits(1, &["serve", "--port", "0"]).await, "A host is running already");
    shell.ok(&["stop"]).await;
    assert!(in_time("the server to end", server.wait()).await.unwrap().success());
}

#[tokio::test]
async fn however_the_server_ends_its_browser_does_too() {
    for ending in ["EOF", "TERM", "INT", "KILL"] {
        let home = Home::new();
        let ours = home.path("tmp").to_str().unwrap().to_owned();
        let mut server = Server::start(&mut home.tabyard(&["mcp"])).await;
        assert!(!is_running(&ours), "a browser was started before the first call");
        assert_eq!(server.call("snapshot", json!({})).await["isError"], false);
        assert!(is_running(&ours));

        let input = server.process.stdin.take().filter(|_| ending != "EOF");
        if input.is_some() {
            Command::new("kill")
                .args(["-s", ending, &server.process.id().unwrap().to_string()])
                .status()
                .await
                .unwrap();
        }
        let status = in_time("the server to end", server.process.wait()).await.unwrap();
        eventually("the browser to end", async || !is_running(&ours)).await;
        if ending != "KILL" {
            assert_eq!((status.code(), home.temporary_files()), (Some(0), vec![]), "after {ending}");
        }
    }
}

#[tokio::test]
async fn nonsense_and_cancellation_leave_the_server_usable() {
    let (home, site) = (Home::new(), Site::start().await);
    let mut server = Server::start(&mut home.tabyard(&["mcp"])).await;
    server.write(r#"{"jsonrpc": "2.0", "id": 9, "method": "#).await;
    let silent = json!({ "name": "browser_navigate", "arguments": { "url": site.serve("silent", Page::html("").held()), "timeoutMs": 120_000 } });
    server.write(json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": silent })).await;
    site.requested("silent").await;
    server.write(json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 2 } })).await;

    assert_eq!(server.call("navigate", json!({ "url": site.serve("index", "") })).await["isError"], false);
    assert_eq!(server.call("navigate", json!({ "url": [1] })).await["isError"], true);
    let marked = server.call("screenshot", json!({ "path": "a.png", "sendToChannel": true })).await;
    assert_has(marked["_meta"]["tabyard/sendToChannel"][0].as_str().unwrap(), "a.png");
}

#[tokio::test]
#[cfg(target_os = "linux")]
async fn headed_without_a_display_runs_headless_and_says_so_once() {
    let home = Home::new();
    let mut server = Server::start(home.tabyard(&["mcp"]).env("TABYARD_HEADED", "yes")).await;
    assert_has(&server.call("snapshot", json!({})).await.to_string(), "There is no display");
    assert_lacks(&server.call("snapshot", json!({})).await.to_string(), "There is no display");
}

#[tokio::test]
async fn the_log_holds_nothing_of_pages_or_arguments_at_any_level() {
    let (home, site) = (Home::new(), Site::start().await);
    let log = std::fs::File::create(home.path("log")).unwrap();
    let mut server = Server::start(home.tabyard(&["mcp"]).env("TABYARD_LOG", "trace").stderr(log)).await;
    server.call("navigate", json!({ "url": site.serve("canary", "<title>canary</title><input id=canary>") })).await;
    server.call("type", json!({ "selector": "#canary", "text": "canary" })).await;
    server.call("evaluate", json!({ "expression": "console.log('canary'); throw 'canary'" })).await;
    server.call("screenshot", json!({ "path": "canary.png" })).await;

    let log = std::fs::read_to_string(home.path("log")).unwrap();
    assert_has(&log, "session=\"default\" action=navigate host=");
    assert_has(&log, "Failed(ScriptError)");
    ["canary", "127.0.0.1"].iter().for_each(|secret| assert_lacks(&log, secret));
}

#[tokio::test]
async fn a_client_that_cannot_choose_the_working_folder_names_the_project_folder() {
    let home = Home::new();
    assert_eq!(crate::support::run(&mut home.tabyard(&["mcp", "--folder", "~/work"])).await.0, 2);
    std::fs::create_dir(home.user_path("work")).unwrap();
    let mut server = Server::start(&mut home.tabyard(&["mcp", "--folder", "~/work"])).await;
    server.say("screenshot", json!({ "path": "page.png" })).await;
    assert!(home.user_path("work/page.png").is_file());
    assert_has(&server.say("screenshot", json!({ "path": "../page.png" })).await, "[BLOCKED]");
}
