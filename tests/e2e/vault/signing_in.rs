//! A whole sign-in over MCP, at a site that repeats the password wherever it can.

use std::collections::HashMap;
use std::path::Path;

use axum::Form;
use axum::response::Html;
use axum::routing::{get, post};
use serde_json::{Value, json};
use tabyard::action::Bytes;

use super::{CODE_KEY, PASSWORD, codes, fill, mcp, save_login};
use crate::support::{Home, Server, assert_has, assert_lacks, value_of};

type Posted = Form<HashMap<String, String>>;

const ECHO: &str = r#"const basic = btoa(unescape(encodeURIComponent('ada:' + secret)));
    const spellings = [secret, encodeURIComponent(secret), JSON.stringify(secret), basic, new URLSearchParams({ secret })];
    document.title = secret;
    remind.onclick = () => history.replaceState(null, '', '?p=' + encodeURIComponent(secret)) ?? alert(secret);
    document.cookie = 'last=' + encodeURIComponent(secret);
    echo.textContent = spellings.join(' ') + ' filler'.repeat(3000) + secret;
    console.log(...spellings);
    backup.href = URL.createObjectURL(new Blob([spellings.join('\n')]));
    throw new Error(secret);"#;

fn form(action: &str, fields: &str) -> String {
    format!("<meta charset=utf-8><form method=post action={action}>{fields}<button>Next</button></form>")
}

/// Asks for the username, the password and a code in six boxes, each on its own page.
async fn start_site() -> String {
    let username = form("password", "<input type=search name=q><label>Account <input name=user></label>");
    let password = async |Form(posted): Posted| {
        assert_eq!(posted["user"], "ada");
        Html(form("code", "<input type=password name=pass>"))
    };
    let code = async |Form(posted): Posted| {
        assert_eq!(posted["pass"], PASSWORD);
        Html(form("home", &(0..6).map(|at| format!("<input name={at} maxlength=1 size=1>")).collect::<String>()))
    };
    let home = async |Form(posted): Posted| {
        let code: String = (0..6).map(|at| posted[&at.to_string()].as_str()).collect();
        assert!(codes(CODE_KEY).contains(&code), "{code}");
        Html(format!(
            "<meta charset=utf-8><h1>Signed in with {code}</h1><a id=backup download=backup.txt>Backup</a><p id=echo></p>
            <button id=remind>Remind</button><script>var secret = {}; {ECHO}</script>",
            json!(PASSWORD)
        ))
    };
    let routes = axum::Router::new()
        .route("/", get(Html(username)))
        .route("/password", post(password))
        .route("/code", post(code))
        .route("/home", post(home));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, routes).into_future());
    origin
}

fn text_of_files(folder: &Path) -> String {
    let read = |path: &Path| match std::fs::read(path) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(_) => text_of_files(path),
    };
    std::fs::read_dir(folder).unwrap().map(|entry| read(&entry.unwrap().path())).collect()
}

#[tokio::test]
async fn an_mcp_client_signs_in_and_the_secrets_are_in_no_output() {
    let (home, site) = (Home::new(), start_site().await);
    save_login(&home, &site, ["ada", PASSWORD, CODE_KEY]).await;
    let mut command = mcp(&home);
    command.env("TABYARD_LOG", "trace").env("TABYARD_DEVELOPER_MODE", "1");
    let mut server = Server::start(command.stderr(std::fs::File::create(home.path("log")).unwrap())).await;
    let mut output = String::new();
    let mut call = async |tool: &str, arguments: Value| {
        let reply = server.call(tool, arguments).await;
        output += &reply.to_string();
        reply["content"][0]["text"].as_str().unwrap().to_owned()
    };

    call("navigate", json!({ "url": site })).await;
    assert_has(&call("vault", json!({ "action": "list" })).await, &format!("handle=site login \"site\" {site}\n"));
    assert_has(&call("vault", fill("site")).await, "Filled the password");
    for (tool, arguments) in [
        ("evaluate", json!({ "expression": "[...document.forms[0].pass.value]" })),
        ("cdp", json!({ "method": "DOMSnapshot.captureSnapshot", "params": { "computedStyles": [] } })),
        ("execute", json!({ "code": "await session.Runtime.evaluate({ expression: '1' })" })),
        ("wait_for_selector", json!({ "selector": "input[value^=c]" })),
    ] {
        assert_has(&call(tool, arguments).await, "BLOCKED");
    }
    call("click", json!({ "selector": "text=Next" })).await;
    call("vault", json!({ "action": "enter_code", "handle": "site", "submit": true })).await;

    let page = call("snapshot", json!({ "urls": true })).await;
    assert_has(&page, "heading \"Signed in with [redacted]\"");
    let rest = json!({ "uri": value_of(&page, "artifact_uri"), "limit": 100_000 });
    for (tool, arguments) in [
        ("read_artifact", rest),
        ("get_content", json!({ "includeHtml": true })),
        ("events", json!({})),
        ("tabs", json!({})),
        ("get_cookies", json!({ "includeValues": true })),
        ("evaluate", json!({ "expression": "({ [secret]: spellings })" })),
        ("evaluate", json!({ "expression": "throw secret" })),
        ("cdp", json!({ "method": "Page.getNavigationHistory" })),
        ("execute", json!({ "code": "return session.Runtime.evaluate({ expression: 'secret' })" })),
        ("click", json!({ "selector": "text=Remind" })),
    ] {
        assert_has(&call(tool, arguments).await, "[redacted]");
    }
    call("dialog", json!({ "action": "accept" })).await;
    assert_has(&call("tabs", json!({})).await, "?p=[redacted]");
    assert_has(&call("evaluate", json!({ "expression": "[...location.search]" })).await, "BLOCKED");
    assert_has(&call("download", json!({ "selector": "#backup" })).await, "overwritten with `*`");

    output += &text_of_files(&home.path(".tabyard"));
    output += &text_of_files(&home.path("tabyard"));
    output += &std::fs::read_to_string(home.path("log")).unwrap();
    let basic = Bytes::from(format!("ada:{PASSWORD}").into_bytes()).to_base64();
    ["canary", CODE_KEY, &basic[8..16]].iter().for_each(|secret| assert_lacks(&output, secret));
}
