//! A canary in every secret and every sensitive argument, looked for wherever it must not be.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tabyard::Registry;

use crate::support::{Home, Page, Server, Site, assert_has, assert_lacks, run, value_of};

const PAGE: &str = "<title>canary-title</title><input id=canary-field type=password><input id=canary-file type=file>
    <select id=canary-choice><option>a<option>canary-option</select><a id=canary-link href=canary-rows>canary-text</a>
    <button id=canary-ask onclick=\"console.log('canary-console'); prompt('canary-question')\">Ask</button>";

/// A variable for each secret setting, with a value of its form that holds a canary.
fn secret_variables(proxy: &Site) -> Vec<(&'static str, String)> {
    let secrets = Registry::linked().settings().into_iter().filter(|setting| setting.secret);
    let variable = |setting: &tabyard::config::Declaration| {
        let canary = format!("canary-secret-{}", setting.key.replace(['.', '_'], "-"));
        let value = match setting.key {
            "proxy" | "cdp.endpoint" => proxy.home.replace("//", &format!("//ada:{canary}@")),
            "cdp.headers" => json!({ "X-Key": canary }).to_string(),
            key if key.ends_with("_args") => format!("{} --lang={canary}", crate::support::QUIET_SWITCH),
            _ => canary,
        };
        Some((*setting.env.first()?, value))
    };
    secrets.filter_map(variable).collect()
}

#[tokio::test]
async fn no_canary_reaches_a_log_an_error_or_the_doctor() {
    let (home, site) = (Home::new(), Site::start().await);
    let url = format!("{}?canary-query", site.serve("canary-page", PAGE)).replace("//", "//ada:canary-secret-login@");
    site.serve("canary-rows", Page::attachment("canary-name.csv", "canary-bytes"));
    std::fs::write(home.path("canary-upload"), "canary-bytes").unwrap();
    let port = site.home.rsplit(':').next().unwrap();
    let tabyard = |arguments: &[&str]| {
        let mut command = home.tabyard(arguments);
        command.envs(secret_variables(&site)).env("TABYARD_LOG", "trace").env("TABYARD_PROVIDER", "local");
        // The doctor knocks at these, so they are the test's own.
        command.env("TABYARD_RELAY_PORT", port).env("TABYARD_CONTROLLER_LISTEN", "127.0.0.1:0");
        command.env("CAMOFOX_URL", &site.home).env("TABYARD_GRID_URL", &site.home);
        command
    };
    let mut server = Server::start(tabyard(&["mcp"]).stderr(std::fs::File::create(home.path("log")).unwrap())).await;
    let listed = server.request("tools/list", json!({})).await;
    let mut untried: BTreeSet<_> =
        listed["tools"].as_array().unwrap().iter().map(|tool| tool["name"].to_string()).collect();

    // What starts `canary-secret` may be in no reply either. The rest is the caller's or the page's to see.
    let mut call = async |tool: &str, arguments: Value| {
        untried.remove(&json!(format!("browser_{tool}")).to_string());
        let spoil = |(name, value): (&String, &Value)| (name.clone(), json!({ "canary-secret-nested": value }));
        let spoilt: serde_json::Map<_, _> = arguments.as_object().unwrap().iter().map(spoil).collect();
        let mut elsewhere = arguments.clone();
        elsewhere["targetId"] = "canary-tab".into();
        elsewhere["session"] = "".into();
        for wrong in [spoilt.into(), elsewhere].into_iter().filter(|wrong| *wrong != json!({})) {
            let reply = server.call(tool, wrong).await;
            assert_eq!(reply["isError"], true, "{tool}: {reply}");
            assert_lacks(&reply.to_string(), "canary-secret");
        }
        let reply = server.call(tool, arguments).await;
        assert_lacks(&reply.to_string(), "canary-secret");
        (reply["isError"] == true, reply["content"][0]["text"].as_str().unwrap().to_owned())
    };
    let cookie =
        |name: &str| json!({ "cookies": [{ "name": name, "value": "canary-secret-cookie", "url": site.home }] });
    for (tool, arguments, fails) in [
        ("navigate", json!({ "url": "ftp://ada:canary-secret-login@canary.localhost" }), true),
        ("navigate", json!({ "url": url }), false),
        ("type", json!({ "selector": "#canary-field", "text": "canary-secret-typed" }), false),
        ("type", json!({ "selector": "#canary-link", "text": "canary-secret-typed", "timeoutMs": 1000 }), true),
        ("press", json!({ "key": "End", "selector": "#canary-field" }), false),
        ("snapshot", json!({ "grep": "canary", "urls": true }), false),
        ("get_content", json!({ "includeHtml": true }), false),
        ("hover", json!({ "selector": "#canary-link" }), false),
        ("drag", json!({ "selector": "#canary-field", "to": "#canary-ask" }), false),
        ("select_option", json!({ "selector": "#canary-choice", "value": "canary-option" }), false),
        ("scroll", json!({ "selector": "#canary-link" }), false),
        ("wait_for_selector", json!({ "selector": "#canary-link" }), false),
        ("upload_file", json!({ "selector": "#canary-file", "path": "canary-upload" }), false),
        ("download", json!({ "selector": "#canary-link", "path": "canary-saved" }), false),
        ("click", json!({ "selector": "#canary-ask" }), false),
        ("dialog", json!({ "action": "accept", "promptText": "canary-secret-answer" }), false),
        ("dialog", json!({ "action": "accept", "promptText": "canary-secret-answer" }), true),
        ("evaluate", json!({ "expression": "void 'canary-secret-expression'" }), false),
        ("evaluate", json!({ "expression": "throw 'canary-thrown'" }), true),
        ("set_cookies", cookie("canary-cookie"), false),
        ("set_cookies", cookie("canary;cookie"), true),
        ("get_cookies", json!({ "url": site.home }), false),
        ("events", json!({}), false),
        ("screenshot", json!({ "path": "canary-picture.png" }), false),
        ("resize", json!({ "width": 500, "height": 400 }), false),
        ("read_artifact", json!({ "uri": "artifact://canary-uri" }), true),
        (
            "batch",
            json!({ "steps": [{ "tool": "browser_type", "arguments": { "selector": "#canary-field", "text": "canary-secret-step" } }] }),
            false,
        ),
        ("tabs", json!({}), false),
        ("back", json!({}), false),
        ("clear_state", json!({}), false),
    ] {
        let (failed, text) = call(tool, arguments).await;
        assert_eq!(failed, fails, "{tool}: {text}");
    }
    let tab = json!({ "targetId": value_of(&call("tab_open", json!({ "url": url })).await.1, "targetId") });
    assert!(!call("tab_activate", tab.clone()).await.0 && !call("tab_close", tab).await.0);
    assert_eq!(untried, BTreeSet::new());

    let log = std::fs::read_to_string(home.path("log")).unwrap();
    assert_has(&log, "Failed(ScriptError)");
    assert_lacks(&log, "canary");
    for arguments in [&["doctor"][..], &["doctor", "--json"]] {
        let (code, report) = run(&mut tabyard(arguments)).await;
        assert_eq!(code, 0, "{report}");
        assert_lacks(&report, "canary");
    }
}
