//! Browsers with windows, on a display of the test's own.

use std::process::Stdio;

use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use crate::support::{Home, Server, Site, assert_has, assert_lacks, in_time, value_of};

/// No headless browser has a screen of this size.
const SCREEN: &str = "1444x999";
const FORM: &str = "<form onsubmit='tell(`${who.value}-${size.value}`); window.open(`popup`); return false'>
    <input id=who><select id=size><option>S<option>L</select><button>Send</button></form>";

#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_two_sessions_each_work_in_a_window() {
    let mut xvfb = Command::new("Xvfb");
    xvfb.args(["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", &format!("{SCREEN}x24")]);
    let mut xvfb = xvfb.stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true).spawn().unwrap();
    let mut lines = BufReader::new(xvfb.stdout.take().unwrap()).lines();
    let display = format!(":{}", in_time("the display", lines.next_line()).await.unwrap().unwrap());

    for provider in ["local", "firefox"] {
        let (home, site) = (Home::new(), Site::start().await);
        site.serve("popup", "<h1>Thanks</h1>");
        let mut command = home.tabyard(&["mcp"]);
        command.envs([("DISPLAY", &*display), ("TABYARD_HEADED", "true"), ("TABYARD_PROVIDER", provider)]);
        let mut server = Server::start(&mut command).await;
        let sessions = ["ada", "bo"];
        for session in sessions {
            let opened = server.say("navigate", json!({ "session": session, "url": site.serve("form", FORM) })).await;
            assert_lacks(&opened, "no display");
            let screen = json!({ "session": session, "expression": "`${screen.width}x${screen.height}`" });
            assert_has(&server.say("evaluate", screen).await, SCREEN);
        }
        for session in sessions {
            server.say("type", json!({ "session": session, "selector": "#who", "text": session })).await;
            server.say("select_option", json!({ "session": session, "selector": "#size", "values": ["L"] })).await;
            let sent = server.say("click", json!({ "session": session, "selector": "text=Send" })).await;
            site.told(&format!("{session}-L")).await;
            let popup = json!({ "session": session, "targetId": value_of(&sent, "targetId") });
            assert_has(&server.say("snapshot", popup.clone()).await, "Thanks");
            assert_has(&server.say("screenshot", popup).await, "Image");
        }
    }
}
