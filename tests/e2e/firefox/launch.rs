//! Firefox's process and its profile.

use std::fs;

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tabyard::{Browser, ErrorCode};

use crate::sleep::a_login_and_a_draft_outlast_sleep;
use crate::support::{
    Agent, Home, Server, assert_has, assert_lacks, eventually, is_running, on_firefox, run, workspace,
};

#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_a_session_sleeps_and_wakes() {
    let agent = Agent::with(on_firefox()).await;
    a_login_and_a_draft_outlast_sleep(&agent, async || true).await;
    agent.browser.close().await.unwrap();
}

#[tokio::test]
async fn a_kept_profile_keeps_a_login_is_driven_by_nobody_else_and_nothing_outlives_sigkill() {
    let home = Home::new();
    let profile = home.path("profile");
    let config = on_firefox().set("firefox.profile", profile.to_str());
    // Any request of Firefox's own would be refused by its name, and logged.
    let agent = Agent::with(config.clone().set("allow_hosts", "127.0.0.1")).await;
    agent.open("<script>document.cookie = 'id=7; max-age=9999'; localStorage.token = 'kept'</script>").await;

    let server: Value = serde_json::from_slice(&fs::read(profile.join("WebDriverBiDiServer.json")).unwrap()).unwrap();
    let (mut stranger, _) =
        tokio_tungstenite::connect_async(format!("ws://127.0.0.1:{}/session", server["ws_port"])).await.unwrap();
    for (method, refusal) in
        [("session.new", "Maximum number of active sessions"), ("storage.getCookies", "invalid session id")]
    {
        let command = json!({ "id": 1, "method": method, "params": { "capabilities": {} } });
        stranger.send(command.to_string().into()).await.unwrap();
        assert_has(stranger.next().await.unwrap().unwrap().to_text().unwrap(), refusal);
    }
    let refusal = Browser::from_config(&config).await.unwrap().snapshot().await.unwrap_err();
    assert_has(refusal.message(), "is in use by another tabyard");
    assert_lacks(&agent.ok("events", json!({})).await, "request_blocked");
    agent.browser.close().await.unwrap();

    let mut command = home.tabyard(&["mcp"]);
    command.env("TABYARD_HEADED", "true").env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    let mut server =
        Server::start(command.env("TABYARD_PROVIDER", "firefox").env("TABYARD_FIREFOX_PROFILE", &profile)).await;
    let url = agent.site.serve("again", "<script>document.write(document.cookie + ' ' + localStorage.token)</script>");
    let reply = server.say("navigate", json!({ "url": url })).await;
    ["id=7 kept", "There is no display"].iter().for_each(|words| assert_has(&reply, words));
    let ours = profile.to_str().unwrap();
    assert!(is_running(ours));
    server.process.kill().await.unwrap();
    eventually("Firefox to end", async || !is_running(ours)).await;
}

#[tokio::test]
async fn a_persons_profile_is_refused_and_a_failed_start_is_explained() {
    let home = Home::new();
    fs::create_dir(home.path("theirs")).unwrap();
    fs::write(home.path("theirs/prefs.js"), "").unwrap();
    let refusal =
        Browser::from_config(&on_firefox().set("firefox.profile", home.path("theirs").to_str())).await.unwrap_err();
    assert_has(refusal.message(), "neither empty nor a profile that tabyard has made");
    assert_eq!(fs::read_dir(home.path("theirs")).unwrap().count(), 1);

    let config = on_firefox().set("firefox.executable", home.script("broken", "echo no libgtk >&2").await);
    let failure = Browser::from_config(&config).await.unwrap().snapshot().await.unwrap_err();
    assert_eq!(failure.code(), ErrorCode::Unavailable);
    assert_has(failure.message(), "it ended at once. It said: no libgtk");
}

#[tokio::test]
async fn auto_takes_chromium_and_the_doctor_points_firefox_out() {
    let report = run(&mut Home::new().tabyard(&["doctor", "--json"])).await.1;
    let report: Value = serde_json::from_str(&report).unwrap();
    let firefox = report["backends"].as_array().unwrap().iter().find(|backend| backend["id"] == "firefox").unwrap();
    assert_eq!((&report["selected"], &firefox["ready"]), (&json!("local"), &json!(true)), "{report}");
}

/// On a kept profile, since the gate of a throwaway one lets nothing of Firefox's own through anyway.
#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_no_lookup_or_stun_packet_leaves_as_they_do_without_tabyard() {
    let watch = async |command: &[&str]| {
        let home = Home::new();
        let mut unshare = home.command("unshare");
        unshare.args(["--map-root-user", "--mount", "--net", "--pid", "--fork", "--mount-proc", "python3"]);
        unshare.arg(workspace().join("tests/e2e/firefox/lookups.py")).args(command);
        let (code, seen) = run(&mut unshare).await;
        assert_eq!(code, 0, "{seen}");
        seen
    };
    let firefox = tabyard::firefox::FirefoxBackend::from_config(&on_firefox()).unwrap().executable().unwrap();
    let plain = [firefox.to_str().unwrap(), "--headless", "--no-remote", "--profile", "PROFILE"];
    let ours = [
        "env",
        "TABYARD_PROVIDER=firefox",
        "TABYARD_FIREFOX_PROFILE=PROFILE",
        Home::binary().to_str().unwrap(),
        "open",
    ];
    let (plain, ours) = tokio::join!(watch(&plain), watch(&ours));
    ["prefetch.test", "preconnect.test", "stun.test", "STUN", "mozilla"]
        .into_iter()
        .for_each(|sign| assert_has(&plain, sign));
    assert_eq!(ours.trim(), "[]");
}
