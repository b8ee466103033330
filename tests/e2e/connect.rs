//! `tabyard connect` and `tabyard disconnect`. Every search is given a port of the test's own.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::StatusCode;
use axum::routing::get;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::Notify;

use crate::support::{
    Home, PersonsBrowser, QUIET_SWITCH, Server, Site, assert_has, assert_lacks, eventually, in_time, is_running,
    processes_with, run, run_with_input,
};

const SETTINGS: &str = "# Mine\nprovider = 'lightpanda' # small\n";

fn home_with_settings() -> Home {
    let home = Home::new();
    std::fs::create_dir(home.path("tabyard")).unwrap();
    std::fs::write(home.path("tabyard/config.toml"), SETTINGS).unwrap();
    home
}

fn settings(home: &Home) -> String {
    std::fs::read_to_string(home.path("tabyard/config.toml")).unwrap()
}

/// A port where something other than a browser listens.
fn port_of(site: &Site) -> &str {
    site.home.rsplit(':').next().unwrap()
}

#[tokio::test]
async fn a_running_browser_is_found_saved_and_still_reached_after_its_restart() {
    let (home, site) = (home_with_settings(), Site::start().await);
    let first = PersonsBrowser::start(&home, &["--remote-debugging-port=0"]).await;
    let announced = std::fs::read_to_string(PersonsBrowser::folder(&home).join("DevToolsActivePort")).unwrap();
    let mut connect = home.tabyard(&["connect", "--port", announced.lines().next().unwrap(), "--port", port_of(&site)]);
    let (code, said) = run_with_input(connect.env("BU_CDP_URL", &site.home), "1\n").await;
    assert_eq!(code, 0, "{said}");
    for words in [" 1. Chromium (", " 2. Launch one for me", " 3. Enter an endpoint", "BU_CDP_URL is set, and wins"] {
        assert_has(&said, words);
    }
    assert_has(&settings(&home), "# Mine\nprovider = \"cdp\" # small\n");
    assert_has(&run(home.tabyard(&["doctor"]).env("BU_CDP_URL", &site.home)).await.1, "is shadowed by BU_CDP_URL");

    first.quit().await;
    let mut host = Server::start(&mut home.tabyard(&["mcp"])).await;
    assert_has(&host.call("tabs", json!({})).await.to_string(), "no browser is running on it");
    let second = PersonsBrowser::start(&home, &["--remote-debugging-port=0", &site.serve("theirs", "")]).await;
    site.requested("theirs").await;
    assert_has(
        &host.call("navigate", json!({ "url": site.serve("ours", "<title>Ours</title>") })).await.to_string(),
        "Ours |",
    );

    assert_has(&run(&mut home.tabyard(&["disconnect"])).await.1, "The provider is `lightpanda`");
    assert_eq!(settings(&home), SETTINGS);
    second.quit().await;
}

#[tokio::test]
async fn with_none_found_the_rule_is_explained_and_one_can_be_launched() {
    let (home, site) = (home_with_settings(), Site::start().await);
    let connect = || home.tabyard(&["connect", "--port", port_of(&site)]);
    for (input, code, words) in [
        ("", 2, "Since version 136, Chrome ignores --remote-debugging-port on its default profile"),
        ("0\n", 2, "Answer with a number from 1 to 2"),
        ("1\n", 1, "there is no display"),
        (&format!("2\n{}/?token=canary\n", site.home), 1, "Nothing was saved"),
    ] {
        let (exit, said) = run_with_input(&mut connect(), input).await;
        assert_has(&said, words);
        assert_lacks(&said, "canary");
        assert_eq!((exit, &*settings(&home)), (code, SETTINGS));
    }

    let switches = format!("--headless --disable-background-networking --disable-component-update {QUIET_SWITCH}");
    let launched = run_with_input(connect().env("DISPLAY", "none").env("TABYARD_CHROMIUM_ARGS", switches), "1\n").await;
    let listed = run_with_input(&mut connect(), "").await.1;
    let profile = home.path("tabyard/connect-profile").display().to_string();
    for (id, _) in processes_with(&profile).into_iter().filter(|(_, command)| !command.contains("--type=")) {
        let _ = kill_process(Pid::from_raw(id as i32).unwrap(), Signal::INT);
    }
    assert_eq!(launched.0, 0, "{}", launched.1);
    assert_has(&listed, &profile);
    assert_has(&settings(&home), &profile);
    eventually("the launched browser to end", async || !is_running(&profile)).await;
}

#[tokio::test]
async fn a_browser_that_asks_first_gets_one_connection_and_time_to_answer() {
    let (home, listener) = (home_with_settings(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let port = listener.local_addr().unwrap().port().to_string();
    let (questions, asked, denied) = (Arc::new(AtomicUsize::new(0)), Arc::new(Notify::new()), Arc::new(Notify::new()));
    let (count, ask, deny) = (questions.clone(), asked.clone(), denied.clone());
    let question = async move || {
        count.fetch_add(1, Ordering::SeqCst);
        ask.notify_one();
        deny.notified().await;
        StatusCode::FORBIDDEN
    };
    tokio::spawn(axum::serve(listener, axum::Router::new().route("/devtools/browser", get(question))).into_future());

    let connect = async |arguments: &[&str], input| {
        let mut command = home.tabyard(arguments);
        let person = async {
            in_time("the question", asked.notified()).await;
            denied.notify_one();
        };
        let ((code, said), ()) = tokio::join!(run_with_input(&mut command, input), person);
        for words in ["click Allow", "403 Forbidden"] {
            assert_has(&said, words);
        }
        assert_eq!((code, questions.swap(0, Ordering::SeqCst), &*settings(&home)), (1, 1, SETTINGS));
        said
    };
    assert_has(&connect(&["connect", "--port", &port], "1\n").await, " 1. A browser that asks before each connection");
    connect(&["connect", &format!("http://127.0.0.1:{port}")], "").await;
}

#[tokio::test]
async fn one_endpoints_headers_go_to_another_only_after_a_yes() {
    let (home, site) = (home_with_settings(), Site::start().await);
    let keyed = format!("[cdp]\nendpoint = '{}'\n[cdp.headers]\nAuthorization = 'canary'\n", site.public);
    std::fs::write(home.path("tabyard/config.toml"), keyed).unwrap();
    for (endpoint, input, requests) in [(&site.home, "", 0), (&site.home, "y\n", 1), (&site.public, "", 2)] {
        let (_, said) = run_with_input(&mut home.tabyard(&["connect", endpoint]), input).await;
        assert_eq!(site.hits("json/version"), requests, "{said}");
    }
}
