//! Which folder is the project's, and which of its files stay closed.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tabyard::ErrorCode::Blocked;

use crate::support::{Agent, Home, Server, Shell, assert_has, assert_lacks, light, run};

fn file_url(path: &Path) -> String {
    reqwest::Url::from_file_path(path).unwrap().into()
}

#[tokio::test]
async fn hidden_files_and_key_files_are_closed_on_every_route_but_for_those_that_are_allowed() {
    let agent = Agent::with(light().set("developer_mode", true).set("allow_files", ".well-known")).await;
    for folder in ["src/.secrets", ".well-known"] {
        fs::create_dir_all(agent.path(folder)).unwrap();
    }
    let closed = ["src/.secrets/a.js", "src/TLS.PEM", ".well-known/id_rsa", "link.js"];
    for path in &closed[..3] {
        fs::write(agent.path(path), "document.title = 'canary'").unwrap();
    }
    std::os::unix::fs::symlink(closed[0], agent.path("link.js")).unwrap();
    fs::write(agent.path(".well-known/a.js"), "document.write('allowed')").unwrap();
    let loads = closed.map(|path| format!("<script src={path}></script><iframe src={path}></iframe>")).concat();
    let page = loads + "<iframe src=src/%2Esecrets/></iframe><script src=.well-known/a.js></script><input type=file>";
    fs::write(agent.path("page.html"), page).unwrap();

    agent.ok("navigate", json!({ "url": file_url(&agent.path("page.html")) })).await;
    let snapshot = agent.ok("snapshot", json!({})).await;
    assert_has(&snapshot, "allowed");
    ["canary", "a.js"].iter().for_each(|closed| assert_lacks(&snapshot, closed));
    agent.ok("upload_file", json!({ "selector": "input", "path": ".well-known/a.js" })).await;

    for path in closed {
        let (url, save) = (file_url(&agent.path(path)), json!({ "path": path, "overwrite": true }));
        for (tool, arguments) in [
            ("upload_file", json!({ "selector": "input", "path": path })),
            ("batch", json!({ "steps": [{ "tool": "browser_download", "arguments": save }] })),
            ("screenshot", save),
            ("tab_open", json!({ "url": url })),
            ("cdp", json!({ "method": "Page.navigate", "params": { "url": url } })),
            ("cdp", json!({ "method": "DOM.setFileInputFiles", "params": { "nodeId": 1, "files": [path] } })),
        ] {
            assert_has(&agent.fails(Blocked, tool, arguments).await, "`allow_files`");
        }
    }
}

#[tokio::test]
async fn the_root_and_the_home_folder_give_way_to_a_folder_that_replies_and_the_doctor_name() {
    let shell = Shell::new();
    let (own, notes) = (shell.0.path("tabyard/files").display().to_string(), shell.0.user_path("notes.txt"));
    fs::write(&notes, "").unwrap();
    for folder in [Path::new("/"), &shell.0.user_path(""), &shell.0.user_path("..")] {
        let there = async |words: &[&str]| run(shell.command(words).current_dir(folder)).await.1;
        assert_has(&there(&["doctor"]).await, &format!("folder     {own} (tabyard's own"));
        assert_has(&there(&["upload", "input", notes.to_str().unwrap()]).await, &format!("Use a file inside {own}"));
    }
    let mut server = Server::start(&mut shell.command(&["mcp", "--folder", "~"])).await;
    assert_has(&server.say("screenshot", json!({ "path": "a.png" })).await, &format!("Saved {own}/a.png"));
}

/// A call that needs no browser, and whose refusal names the project folder.
fn probe() -> Value {
    json!({ "name": "browser_screenshot", "arguments": { "path": "/a.png" } })
}

#[track_caller]
fn assert_folder(result: &Value, folder: &Path) {
    let folder = folder.canonicalize().unwrap();
    assert_has(result["content"][0]["text"].as_str().unwrap(), &format!("Use a file inside {}.", folder.display()));
}

fn roots(folder: &Path) -> Value {
    fs::create_dir_all(folder).unwrap();
    json!({ "roots": [{ "uri": "https://a.test/" }, { "uri": "file:///no/such/folder" }, { "uri": file_url(folder) }] })
}

#[tokio::test]
async fn a_clients_root_is_the_project_folder_unless_the_command_names_one() {
    let (home, has_roots) = (Home::new(), json!({ "roots": { "listChanged": true } }));
    let call = json!({ "jsonrpc": "2.0", "id": "call", "method": "tools/call", "params": probe() });
    let answer = |question: Value, folder| json!({ "jsonrpc": "2.0", "id": question["id"], "result": roots(folder) });
    let (first, second) = (home.path("my café 100%"), home.path("second"));

    let mut server = Server::start_with(&mut home.tabyard(&["mcp"]), has_roots.clone()).await;
    server.write(&call).await;
    let question = server.read().await;
    assert_eq!(question["method"], "roots/list");
    server.write(answer(question, &first)).await;
    assert_folder(&server.read().await["result"], &first);
    assert_folder(&server.request("tools/call", probe()).await, &first);

    // This time the client is too slow for the first call.
    server.write(json!({ "jsonrpc": "2.0", "method": "notifications/roots/list_changed" })).await;
    server.write(&call).await;
    let question = server.read().await;
    assert_folder(&server.read().await["result"], &home.path(""));
    server.write(answer(question, &second)).await;
    assert_folder(&server.request("tools/call", probe()).await, &second);

    let mut server = Server::start_with(&mut home.tabyard(&["mcp", "--folder", "second"]), has_roots).await;
    server.write(&call).await;
    assert_folder(&server.read().await["result"], &second);
}

#[tokio::test]
async fn a_client_without_a_handshake_is_asked_for_its_roots_through_the_call() {
    let (home, mut call) = (Home::new(), probe());
    call["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": { "name": "test", "version": "1" },
        "io.modelcontextprotocol/clientCapabilities": { "roots": {} },
    });
    let mut server = Server::spawn(&mut home.tabyard(&["mcp"]));
    assert_eq!(server.request("tools/call", call.clone()).await["inputRequests"]["roots"]["method"], "roots/list");
    call["inputResponses"] = json!({ "roots": roots(&home.path("shop")) });
    assert_folder(&server.request("tools/call", call).await, &home.path("shop"));
}

#[tokio::test]
async fn a_folders_listing_names_only_what_may_be_opened() {
    let agent = Agent::light().await;
    fs::create_dir_all(agent.path("site/.git")).unwrap();
    fs::create_dir_all(agent.path("site/more")).unwrap();
    for name in [".env", "id_rsa", "<b>a&amp;\".txt"] {
        fs::write(agent.path("site").join(name), "its words").unwrap();
    }
    let listing = agent.ok("navigate", json!({ "url": file_url(&agent.path("site")) })).await;
    assert_has(&listing, r#"link "more/""#);
    [".git", ".env", "id_rsa"].iter().for_each(|closed| assert_lacks(&listing, closed));
    assert_has(&agent.ok("click", json!({ "selector": "text=<b>a&amp;" })).await, "its words");
}
