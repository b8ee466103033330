//! A canary in every secret and every sensitive argument, looked for wherever it must not be.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use tabyard::Registry;
use tabyard::event::Delivery;

use crate::support::{Agent, Home, Page, Server, Site, assert_has, assert_lacks, run, value_of};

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
            "cdp.headers" | "emulate.headers" => json!({ "X-Key": canary }).to_string(),
            key if key.ends_with("_args") => format!("{} --lang={canary}", crate::support::QUIET_SWITCH),
            _ => canary,
        };
        Some((*setting.env.first()?, value))
    };
    secrets.filter_map(variable).chain([("TABYARD_EMULATE_ORIGIN", proxy.home.clone())]).collect()
}

/// Calls each rightly and wrongly. `send` says whether a call failed, and gives all of its reply.
async fn use_every_tool(
    site: &Site,
    upload: &Path,
    mut untried: BTreeSet<String>,
    mut send: impl AsyncFnMut(&str, Value) -> (bool, String),
) {
    let url = format!("{}?canary-query", site.serve("canary-page", PAGE)).replace("//", "//ada:canary-secret-login@");
    site.serve("canary-rows", Page::attachment("canary-name.csv", "canary-bytes"));
    std::fs::write(upload, "canary-bytes").unwrap();

    let has_vault = untried.contains("browser_vault");
    // What starts `canary-secret` may be in no reply either. The rest is the caller's or the page's to see.
    let mut call = async |tool: &str, arguments: Value| {
        untried.remove(&format!("browser_{tool}"));
        let spoil = |(name, value): (&String, &Value)| (name.clone(), json!({ "canary-secret-nested": value }));
        let spoilt: serde_json::Map<_, _> = arguments.as_object().unwrap().iter().map(spoil).collect();
        let mut elsewhere = arguments.clone();
        elsewhere["targetId"] = "canary-tab".into();
        // The first is refused as it is read, and the second by the browser.
        for wrong in [spoilt.into(), elsewhere].into_iter().filter(|wrong| *wrong != json!({})) {
            let (failed, reply) = send(tool, wrong).await;
            assert!(failed, "{tool}: {reply}");
            assert_lacks(&reply, "canary-secret");
        }
        let (failed, reply) = send(tool, arguments).await;
        assert_lacks(&reply, "canary-secret");
        (failed, reply)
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
        ("extract", json!({ "selector": "#canary-choice", "path": "canary-rows.txt" }), true),
        ("hover", json!({ "selector": "#canary-link" }), false),
        ("drag", json!({ "selector": "#canary-field", "to": "#canary-ask" }), false),
        ("select_option", json!({ "selector": "#canary-choice", "value": "canary-option" }), false),
        ("scroll", json!({ "selector": "#canary-link" }), false),
        ("fill_form", json!({ "fields": [{ "selector": "#canary-field", "value": "canary-secret-form" }] }), false),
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
        ("handoff", json!({ "reason": "canary-reason" }), true),
        ("more", json!({ "tool": "browser_requests", "arguments": { "includeStatic": true } }), false),
        ("tabs", json!({}), false),
        ("back", json!({}), false),
        ("navigate", json!({ "url": url }), false),
        ("clear_state", json!({}), false),
    ] {
        let (failed, text) = call(tool, arguments).await;
        assert_eq!(failed, fails, "{tool}: {text}");
    }
    if has_vault {
        assert!(call("vault", json!({ "action": "fill", "handle": "canary-handle" })).await.0);
    }
    let uri = value_of(&call("download", json!({ "selector": "#canary-link" })).await.1, "artifact_uri");
    assert_has(&call("read_artifact", json!({ "uri": uri })).await.1, "canary-bytes");
    let tab = json!({ "targetId": value_of(&call("tab_open", json!({ "url": url })).await.1, "targetId") });
    assert!(!call("tab_activate", tab.clone()).await.0 && !call("tab_close", tab).await.0);
    assert_eq!(untried, BTreeSet::new());
}

#[tokio::test]
async fn no_canary_reaches_a_log_a_progress_event_an_error_or_the_doctor() {
    let (home, site) = (Home::new(), Site::start().await);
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
    let tools = listed["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().to_owned());
    let call = async |tool: &str, arguments| {
        let reply = server.call(tool, arguments).await;
        (reply["isError"] == true, reply.to_string().replace("\\n", " "))
    };
    use_every_tool(&site, &home.path("canary-upload"), tools.collect(), call).await;

    // Progress events are the library's alone.
    let agent = Agent::new().await;
    let mut feed = agent.browser.progress();
    let call = async |tool: &str, arguments| {
        let reply = agent.call(tool, arguments).await;
        (reply.error.is_some(), format!("{} {reply:?} {:?}", reply.text, agent.tools))
    };
    let tools = agent.tools.definitions().into_iter().map(|tool| tool.name).collect();
    use_every_tool(&site, &agent.path("canary-upload"), tools, call).await;
    drop(agent);
    let mut progress = String::new();
    while let Some(delivery) = feed.next().await {
        let Delivery::Item(event) = delivery else { panic!("progress events were missed") };
        progress += &format!("{event:?} {}\n", json!(event));
    }
    assert_has(&progress, "Failed(ScriptError)");
    ["canary", "127.0.0.1"].iter().for_each(|secret| assert_lacks(&progress, secret));

    let log = std::fs::read_to_string(home.path("log")).unwrap();
    assert_has(&log, "Failed(ScriptError)");
    assert_lacks(&log, "canary");
    for arguments in [&["doctor"][..], &["doctor", "--json"]] {
        let (code, report) = run(&mut tabyard(arguments)).await;
        assert_eq!(code, 0, "{report}");
        assert_lacks(&report, "canary");
    }
}
