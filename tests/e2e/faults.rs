//! Whatever fails in the middle of a call: its code, what it says of the action, and the next navigation.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tabyard::ErrorCode::{self, SessionLost, TabDestroyed, Timeout};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use crate::stand_in::chromium::Chromium;
use crate::support::{
    Agent, Home, Page, Server, Site, assert_has, assert_lacks, eventually, is_running, processes_with, quiet,
};

const MAY_HAVE: &str = "The action may have happened.";

fn signal(profile: &str, signal: Signal, is_meant: impl Fn(&str) -> bool) {
    let meant: Vec<_> = processes_with(profile).into_iter().filter(|(_, command)| is_meant(command)).collect();
    assert!(!meant.is_empty());
    for (id, _) in meant {
        let _ = kill_process(Pid::from_raw(id as i32).unwrap(), signal);
    }
}

fn is_browser(command: &str) -> bool {
    command.contains("--user-data-dir=") && !command.contains("--type=")
}

/// The error of a call that has reached the page when `fault` comes.
async fn struck_by(agent: &Agent, code: ErrorCode, fault: impl FnOnce()) -> String {
    let fact = format!("call-{}", agent.site.requests().len());
    let script = json!({ "expression": format!("tell('{fact}'); new Promise(() => {{}})"), "timeoutMs": 60_000 });
    let striking = async {
        agent.site.told(&fact).await;
        fault();
    };
    tokio::join!(agent.fails(code, "evaluate", script), striking).0
}

#[tokio::test]
async fn a_killed_renderer_or_browser_is_reported_and_a_navigation_recovers() {
    let (agent, profile, _home) = Agent::traceable(quiet()).await;
    let is_renderer = |command: &str| command.contains("--type=renderer");
    for (code, is_meant) in [(TabDestroyed, is_renderer as fn(&str) -> bool), (SessionLost, is_browser)] {
        agent.open("").await;
        let error = struck_by(&agent, code, || signal(&profile, Signal::KILL, is_meant)).await;
        assert_has(&error, &format!("were lost. {MAY_HAVE}"));
        assert_lacks(&agent.fails(code, "snapshot", json!({})).await, MAY_HAVE);
        assert_has(&agent.open("<title>Back</title>").await, "Back");
    }
}

#[tokio::test]
async fn a_frozen_browser_is_ended_and_the_navigation_that_finds_it_so_starts_another() {
    let (agent, profile, _home) = Agent::traceable(quiet()).await;
    agent.open("").await;
    let frozen = processes_with(&profile);
    signal(&profile, Signal::STOP, is_browser);
    assert_has(&agent.gives_up(Timeout, "snapshot", json!({})).await, "nothing was done");

    let url = agent.site.serve("back", "<title>Back</title>");
    let reply = agent.ok("navigate", json!({ "url": url, "timeoutMs": 90_000 })).await;
    assert_has(&reply, "stopped answering, and its tabs and refs were lost. A new one was started.");
    assert_eq!(agent.site.hits("back"), 1);
    eventually("the frozen one to end", async || processes_with(&profile).iter().all(|each| !frozen.contains(each)))
        .await;
}

/// Carries connections to a browser's socket. What is open when `is_silent` is sent falls silent, or is cut.
async fn line_to(socket: &str, is_silent: watch::Sender<bool>) -> String {
    let (listener, place) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), socket.split('/').nth(2).unwrap());
    let (address, place) = (socket.replace(place, &listener.local_addr().unwrap().to_string()), place.to_owned());
    tokio::spawn(async move {
        let mut silent = Vec::new();
        while let Ok((mut client, _)) = listener.accept().await {
            let (mut browser, mut faults) = (TcpStream::connect(&place).await.unwrap(), is_silent.subscribe());
            tokio::select! {
                _ = tokio::io::copy_bidirectional(&mut client, &mut browser) => {}
                _ = faults.changed() => silent.extend(faults.borrow().then_some(client)),
            }
        }
    });
    address
}

#[tokio::test]
async fn a_socket_that_is_cut_or_falls_silent_loses_the_session_and_a_navigation_attaches_again() {
    let (home, faults) = (Home::new(), watch::Sender::default());
    let mut chromium = Chromium::spawn(&["--remote-debugging-port=0", "about:blank"]);
    let endpoint = line_to(&chromium.announced_socket().await, faults.clone()).await;
    let config = quiet().with_home(tabyard::config::Home::at(home.path("tabyard")));
    let agent = Agent::with(config.set("provider", "cdp").set("cdp.endpoint", endpoint)).await;
    agent.open("").await;
    for (is_silent, cause) in [(false, "was disconnected"), (true, "stopped answering")] {
        let error = struck_by(&agent, SessionLost, || faults.send_modify(|fault| *fault = is_silent)).await;
        assert_has(&error, &format!("{cause}, and its tabs and refs were lost. {MAY_HAVE}"));
        assert_has(&agent.open("<title>Back</title>").await, "A new one was started.");
    }
}

/// Opens a page, and lets it run `script` once it has loaded. `ask` is a request that holds the script up.
async fn hang(agent: &Agent, script: &str) {
    let site = Site::start().await;
    site.serve("go", Page::bytes("").held());
    let ask =
        "const ask = (url) => { const r = new XMLHttpRequest; r.open('GET', url, false); try { r.send() } catch {} }";
    let begin = format!(
        "fetch('{0}/go', {{ mode: 'no-cors' }}).then(() => {{ const hung = () => ask('{0}/hung'); {script} }})",
        site.home
    );
    agent.open(&*format!("<script>{ask}; {begin}</script>")).await;
    site.release();
    site.requested("hung").await;
}

#[tokio::test]
async fn a_page_in_an_endless_loop_is_left_in_its_own_tab() {
    let agent = Agent::with(quiet()).await;
    hang(&agent, "hung(); for (;;);").await;
    assert_has(&agent.gives_up(Timeout, "snapshot", json!({})).await, "nothing was done");
    assert_lacks(&agent.open("<title>Again</title>").await, "takes its place");
    assert_eq!(agent.js("document.title").await, "Again");
}

#[tokio::test]
async fn a_page_that_cannot_be_stopped_gives_way_to_a_new_tab() {
    let agent = Agent::with(quiet()).await;
    agent.site.serve("held", Page::bytes("").held());
    for script in ["setInterval(() => { hung(); for (;;); })", "hung(); ask('held')"] {
        hang(&agent, script).await;
        assert_has(&agent.open("<title>Again</title>").await, "takes its place");
        assert_eq!(agent.js("document.title").await, "Again");
        assert_eq!(agent.ok("tabs", json!({})).await.matches("targetId=").count(), 1);
    }
}

#[tokio::test]
async fn navigations_with_short_deadlines_get_past_such_a_page_too() {
    let agent = Agent::with(quiet()).await;
    hang(&agent, "setInterval(() => { hung(); for (;;); })").await;
    let brief = json!({ "url": agent.site.serve("next", ""), "timeoutMs": 4000 });
    eventually("a navigation to work", async || agent.call("navigate", brief.clone()).await.error.is_none()).await;
}

#[tokio::test]
async fn a_page_that_loops_as_it_is_left_holds_up_one_navigation_at_most() {
    let agent = Agent::with(quiet()).await;
    let url = agent.site.serve("next", "<title>Next</title>");
    for event in ["beforeunload", "pagehide"] {
        agent.open(&*format!("<script>on{event} = () => {{ for (;;); }}</script>")).await;
        let first = agent.call("navigate", json!({ "url": url, "timeoutMs": 2500 })).await;
        assert!(matches!(first.error, None | Some(Timeout)), "{}", first.text);
        assert_has(&agent.ok("navigate", json!({ "url": url })).await, "Next");
    }
}

#[tokio::test]
async fn a_call_that_is_dropped_midway_leaves_no_key_or_button_down() {
    let agent = Agent::in_full_on(
        "<button onmousedown=\"const r = new XMLHttpRequest; r.open('GET', 'held', false); r.send()\">Slow</button>
        <script>onmouseup = onkeyup = event => tell(event.type)</script><b id=it>It</b>",
    )
    .await;
    agent.site.serve("held", Page::bytes("").held());
    tokio::select! {
        reply = agent.call("click", json!({ "selector": "button", "modifiers": ["Shift"] })) => panic!("{}", reply.text),
        () = agent.site.requested("held") => agent.site.release(),
    }
    agent.site.told("mouseup").await;
    agent.site.told("keyup").await;
    agent.ok("click", json!({ "selector": "#it" })).await;
    assert_eq!(agent.seen().await, "it");
}

/// The project folder is a tiny file system, in a mount namespace of the server's own.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_fails_a_save_and_leaves_the_old_file_and_no_part_of_the_new() {
    let (home, site) = (Home::new(), Site::start().await);
    let mount = r#"mkdir p && mount -t tmpfs -o size=16k none p && cd p && echo old > kept && exec "$0" mcp"#;
    let mut command = home.command("unshare");
    command.args(["--user", "--map-root-user", "--mount", "sh", "-c", mount]).arg(Home::binary());
    let mut server = Server::start(command.env("TABYARD_PROVIDER", "local")).await;
    site.serve("large", Page::attachment("large.txt", &"x".repeat(100_000)));
    let url = site
        .serve("index", "<title>Shop</title><body style='background: conic-gradient(red, blue)'><a href=large>Get</a>");
    server.say("navigate", json!({ "url": url })).await;

    let download = server.say("download", json!({ "selector": "a", "path": "kept", "overwrite": true })).await;
    assert_has(&download, "[QUOTA_EXCEEDED] The download arrived, but is not kept. Could not save the file: No space");
    let screenshot = server.say("screenshot", json!({ "path": "picture.png" })).await;
    assert!(screenshot.starts_with("[QUOTA_EXCEEDED]") && screenshot.contains("Make room"), "{screenshot}");
    let project = std::path::PathBuf::from(format!("/proc/{}/cwd", server.process.id().unwrap()));
    assert_eq!(std::fs::read_dir(&project).unwrap().count(), 1);
    assert_eq!(std::fs::read_to_string(project.join("kept")).unwrap(), "old\n");
    assert_has(&server.say("navigate", json!({ "url": url })).await, "Shop");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_next_start_ends_a_browser_that_outlived_a_killed_server_and_spares_a_live_ones() {
    let (home, site) = (Home::new(), Site::start().await);
    let browser = tabyard::local::LocalBackend::from_config(&quiet()).unwrap().executable().unwrap();
    // It holds the other end of the browser's pipe open too, so the browser never learns of its owner's end.
    let deaf = home.script("deaf", r#"exec 9>>/proc/$$/fd/3; exec "$BROWSER" "$@""#).await;
    let start = async |executable: &str| {
        let mut command = home.tabyard(&["mcp"]);
        command.env("TABYARD_PROVIDER", "local").env("TABYARD_EXECUTABLE", executable).env("BROWSER", &browser);
        let mut server = Server::start(command.stderr(Stdio::null())).await;
        assert_has(&server.say("navigate", json!({ "url": site.serve("index", "<title>Up</title>") })).await, "Up");
        server
    };
    let mark = format!("--tabyard-owner={}", home.path("tmp").display());
    let mut live = start(browser.to_str().unwrap()).await;
    let (its_browser, its_files) = (processes_with(&mark), home.temporary_files());

    let mut doomed = start(&deaf).await;
    let orphan = processes_with(&mark).into_iter().find(|process| !its_browser.contains(process)).unwrap().1;
    let profile = orphan.split(' ').find(|switch| switch.starts_with("--user-data-dir=")).unwrap();
    doomed.process.kill().await.unwrap();
    assert!(is_running(profile));

    let _next = Server::start(home.tabyard(&["mcp"]).env("TABYARD_PROVIDER", "local")).await;
    eventually("the sweep", async || !is_running(profile) && home.temporary_files().len() == its_files.len()).await;
    assert!(its_files.iter().all(|file| file.exists()));
    assert_has(&live.say("evaluate", json!({ "expression": "document.title" })).await, "Up");
}
