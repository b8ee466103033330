//! `browser_cdp`, and the rules that every route to raw CDP shares.

use serde_json::{Value, json};
use tabyard::ErrorCode::{Blocked, CdpError, InvalidArgument, NotOwner, TargetNotFound, Timeout, Unsupported};

use crate::support::{Agent, Page, assert_has, assert_lacks, quiet};

/// Each with what its refusal says.
pub(crate) const REFUSED: [(&str, &str); 6] = [
    (
        "would end",
        "Browser.close Browser.crash Browser.crashGpuProcess Page.close Page.crash Target.closeTarget Target.disposeBrowserContext",
    ),
    ("where downloads go", "Browser.setDownloadBehavior Browser.cancelDownload Page.setDownloadBehavior"),
    (
        "the guard",
        "Fetch.disable Fetch.enable Fetch.continueRequest Fetch.fulfillRequest Network.setRequestInterception \
        Network.continueInterceptedRequest Network.loadNetworkResource Security.handleCertificateError \
        Security.setIgnoreCertificateErrors Security.setOverrideCertificateErrors Target.autoAttachRelated \
        Target.createBrowserContext Target.detachFromTarget Target.setAutoAttach",
    ),
    (
        "events that tabyard needs",
        "Inspector.disable Log.disable Page.disable Page.setLifecycleEventsEnabled Runtime.disable",
    ),
    (
        "beyond this session's tabs",
        "Browser.executeBrowserCommand Browser.grantPermissions Browser.getBrowserCommandLine Emulation.addScreen \
        Emulation.removeScreen Emulation.setPrimaryScreen Emulation.updateScreen Page.setRPHRegistrationMode \
        Target.attachToBrowserTarget Target.exposeDevToolsProtocol Target.sendMessageToTarget Target.setDiscoverTargets",
    ),
    (
        " refused",
        "Target.attachToTarget Extensions.loadUnpacked PWA.launch SystemInfo.getInfo Tethering.bind Tracing.start",
    ),
];

pub(crate) fn refused_methods() -> Vec<&'static str> {
    REFUSED.iter().flat_map(|(_, methods)| methods.split_whitespace()).collect()
}

pub(crate) async fn developer() -> Agent {
    Agent::with(quiet().set("developer_mode", true)).await
}

fn command(method: &str, params: Value) -> Value {
    json!({ "method": method, "params": params })
}

async fn send(agent: &Agent, arguments: Value) -> Value {
    let reply = agent.call("cdp", arguments).await;
    assert_eq!(reply.error, None, "{}", reply.text);
    reply.value
}

#[tokio::test]
async fn the_code_tools_are_off_until_their_own_switch_is_on() {
    for (setting, expected) in
        [("log", ""), ("developer_mode", "browser_cdp browser_execute"), ("allow_exec", "browser_exec")]
    {
        let agent = Agent::with(quiet().set(setting, "on")).await;
        let names = agent.tools.definitions().into_iter().map(|tool| tool.name);
        let names: Vec<_> =
            names.filter(|name| !["browser_more", "browser_handoff"].contains(&name.as_str())).collect();
        assert_eq!(names[names.iter().position(|name| name == "browser_batch").unwrap() + 1..].join(" "), expected);
    }
    let agent = Agent::new().await;
    assert_has(&agent.fails(Unsupported, "exec", json!({ "code": "1" })).await, "TABYARD_ALLOW_EXEC=1");
    let step = json!({ "tool": "browser_cdp", "arguments": { "method": "DOM.getDocument" } });
    assert_has(&agent.fails(Unsupported, "batch", json!({ "steps": [step] })).await, "TABYARD_DEVELOPER_MODE=1");
    agent.fails(InvalidArgument, "cdp_events", json!({})).await;
}

#[tokio::test]
async fn each_refused_command_leaves_the_tab_and_the_guard_as_they_were() {
    let agent = developer().await;
    let tab = agent.call("navigate", json!({ "url": format!("{}/none", agent.site.public) })).await.target_id;
    for (reason, methods) in REFUSED {
        for method in methods.split_whitespace() {
            let params = json!({ "targetId": tab, "behavior": "allow", "enabled": false, "autoAttach": false });
            let refusal = agent.fails(Blocked, "cdp", command(method, params)).await;
            assert!(refusal.contains(&format!("{method} is refused")) && refusal.contains(reason), "{refusal}");
        }
    }
    agent.fails(Blocked, "cdp", command("Storage.getCookies", json!({ "browserContextId": "another" }))).await;
    for method in ["", "Page", "Page.", "Page.close ", "Page.close\0", "a.b.c"] {
        agent.fails(InvalidArgument, "cdp", command(method, json!({}))).await;
    }
    let leave = format!("location = '{}'", agent.site.serve("private", ""));
    assert_has(&agent.ok("cdp", command("Runtime.evaluate", json!({ "expression": leave }))).await, "[BLOCKED]");
    assert_eq!((agent.site.hits("private"), agent.call("snapshot", json!({})).await.target_id), (0, tab));
}

#[tokio::test]
async fn raw_commands_order_from_the_demo_shop() {
    let (agent, shop) = (developer().await, crate::support::Shop::open().await.unwrap());
    send(&agent, command("Page.navigate", json!({ "url": shop.url }))).await;
    agent.ok("wait_for_selector", json!({ "selector": "form button" })).await;
    let root = send(&agent, command("DOM.getDocument", json!({}))).await["root"]["nodeId"].take();
    let node =
        async |css: &str| send(&agent, command("DOM.querySelector", json!({ "nodeId": root, "selector": css }))).await;
    let click = async |css| {
        let quad = send(&agent, command("DOM.getBoxModel", node(css).await)).await["model"]["content"].take();
        let inside = |at: usize| quad[at].as_f64().unwrap() + 3.0;
        let event = |kind| json!({ "type": kind, "x": inside(0), "y": inside(1), "button": "left", "clickCount": 1 });
        send(&agent, command("Input.dispatchMouseEvent", event("mousePressed"))).await;
        agent.ok("cdp", command("Input.dispatchMouseEvent", event("mouseReleased"))).await
    };
    click("[value=sencha]").await;
    for (name, text) in
        [("email", "buyer@example.test"), ("address", "1 Loop Road, Zürich"), ("card", "4242424242424242")]
    {
        send(&agent, command("DOM.focus", node(&format!("[name={name}]")).await)).await;
        send(&agent, command("Input.insertText", json!({ "text": text }))).await;
    }
    send(&agent, command("DOM.focus", node("select").await)).await;
    send(&agent, command("Input.dispatchKeyEvent", json!({ "type": "keyDown", "key": "e", "text": "e" }))).await;
    click("[name=terms]").await;
    click("form button").await;
    agent.ok("wait_for_selector", json!({ "selector": "text=Order received" })).await;
    crate::support::assert_ordered(&shop);

    let picture = agent.call("cdp", command("Page.captureScreenshot", json!({}))).await;
    assert!(
        picture.images.len() == 1 && picture.files[0].path.is_file() && picture.text.len() < 500,
        "{}",
        picture.text
    );
}

#[tokio::test]
async fn navigations_files_and_targets_are_checked_as_for_the_tools() {
    let agent = Agent::with(quiet().set("developer_mode", true).set("deny_hosts", "localhost")).await;
    agent.open("<input type=file><iframe></iframe>").await;
    let targets = send(&agent, command("Target.getTargets", json!({}))).await["targetInfos"].take();
    let (ours, frame) = (&targets[0]["targetId"], &targets[1]["targetId"]);
    let denied = format!("{}/denied", agent.site.other);
    for url in [&*denied, "file:///etc/passwd", "chrome://version", "javascript:alert(1)", "view-source:about:blank"] {
        for (method, params) in [
            ("Page.navigate", json!({ "url": url })),
            ("Page.navigate", json!({ "url": url, "referrer": "" })),
            ("Page.navigate", json!({ "url": url, "frameId": frame })),
            ("Target.createTarget", json!({ "url": url })),
        ] {
            agent.fails(Blocked, "cdp", command(method, params)).await;
        }
    }
    assert_eq!(agent.site.hits("denied"), 0);

    std::fs::write(agent.path("note.txt"), "ours").unwrap();
    std::os::unix::fs::symlink("/etc/passwd", agent.path("link")).unwrap();
    let input =
        send(&agent, command("Runtime.evaluate", json!({ "expression": "document.querySelector('input')" }))).await;
    let give = |path: &str| {
        command("DOM.setFileInputFiles", json!({ "objectId": input["result"]["objectId"], "files": [path] }))
    };
    let drop = |path: &str| {
        command(
            "Input.dispatchDragEvent",
            json!({ "type": "drop", "x": 1, "y": 1, "data": { "items": [], "files": [path], "dragOperationsMask": 1 } }),
        )
    };
    for (code, path) in [
        (Blocked, "/etc/passwd"),
        (Blocked, "../x"),
        (Blocked, "link"),
        (InvalidArgument, "."),
        (InvalidArgument, "none"),
    ] {
        agent.fails(code, "cdp", give(path)).await;
        agent.fails(code, "cdp", drop(path)).await;
    }
    send(&agent, give("note.txt")).await;
    assert_eq!(agent.js("document.querySelector('input').files[0].text()").await, "ours");

    let in_other = |method: &str, params| json!({ "method": method, "params": params, "session": "other" });
    send(
        &agent,
        in_other(
            "Storage.setCookies",
            json!({ "cookies": [{ "name": "theirs", "value": "1", "url": agent.site.home }] }),
        ),
    )
    .await;
    assert_eq!(send(&agent, in_other("Storage.getCookies", json!({}))).await["cookies"][0]["name"], "theirs");
    assert_eq!(send(&agent, command("Storage.getCookies", json!({}))).await["cookies"], json!([]));
    assert_lacks(&send(&agent, in_other("Target.getTargets", json!({}))).await.to_string(), ours.as_str().unwrap());
    agent.fails(NotOwner, "cdp", json!({ "method": "DOM.getDocument", "targetId": ours, "session": "other" })).await;
    for method in ["Target.activateTarget", "Target.getTargetInfo"] {
        agent.fails(NotOwner, "cdp", in_other(method, json!({ "targetId": ours }))).await;
    }
    agent
        .fails(TargetNotFound, "cdp", json!({ "method": "DOM.getDocument", "frameId": frame, "session": "other" }))
        .await;

    let opened = send(&agent, command("Target.createTarget", json!({ "url": agent.site.serve("second", "") }))).await;
    assert_has(
        &agent.ok("tabs", json!({})).await,
        &format!("targetId={} [active]", opened["targetId"].as_str().unwrap()),
    );
}

#[tokio::test]
async fn a_command_reaches_a_frame_in_this_process_or_another() {
    let (agent, next_door) = (developer().await, crate::support::Site::start().await);
    agent.site.serve("far", "<script>var name_ = 'far'</script>");
    let near = next_door.serve("near", "<script>var name_ = 'near'</script>");
    agent.open(&*format!("<iframe src={near}></iframe><iframe src=$OTHER/far></iframe>")).await;
    agent.ok("snapshot", json!({})).await;
    let targets = send(&agent, command("Target.getTargets", json!({}))).await["targetInfos"].take();
    for name in ["near", "far"] {
        let frame = targets.as_array().unwrap().iter().find(|target| target["url"].as_str().unwrap().ends_with(name));
        let asked = json!({ "method": "Runtime.evaluate", "params": { "expression": "name_" }, "frameId": frame.unwrap()["targetId"] });
        assert_eq!(send(&agent, asked).await["result"]["value"], name);
    }
}

#[tokio::test]
async fn rejections_dialogs_and_endless_scripts_leave_the_session_usable() {
    let agent = developer().await;
    agent.open("").await;
    assert_has(&agent.fails(CdpError, "cdp", command("DOM.noSuchThing", json!({}))).await, "-32601");
    assert_has(&agent.fails(CdpError, "cdp", command("DOM.querySelector", json!({}))).await, "nodeId");
    assert_has(&agent.fails(Blocked, "cdp", command("Netwrok.enable", json!({}))).await, "Did you mean Network?");

    assert_has(
        &agent.ok("cdp", command("Runtime.evaluate", json!({ "expression": "seen.push(prompt())" }))).await,
        "A dialog is open",
    );
    send(&agent, command("Page.handleJavaScriptDialog", json!({ "accept": true, "promptText": "answered" }))).await;
    agent.gives_up(Timeout, "cdp", command("Runtime.evaluate", json!({ "expression": "for (;;);" }))).await;
    assert_eq!(agent.seen().await, "answered");

    send(&agent, command("Network.enable", json!({}))).await;
    assert_has(&agent.open(Page::html("<img src=missing>").status(404)).await, "HTTP status 404");
    assert_eq!(agent.ok("events", json!({})).await.matches("/missing").count(), 1);
}
