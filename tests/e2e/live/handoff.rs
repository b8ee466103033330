//! A model asks for help, and a person signs in.

use std::process::Stdio;

use serde_json::{Value, json};
use tabyard::ErrorCode::{Blocked, NotFound, Timeout, Unavailable};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStderr};

use super::input::BANDS;
use super::person::Person;
use super::{Viewer, view_of};
use crate::support::{Agent, Home, ScriptedModel, Server, Shell, Site, assert_has, assert_lacks, eventually, in_time};

const REASON: &str = "Sign in to <b>the shop</b>";

fn login_page(site: &Site) -> String {
    site.serve("in", "<p id=out></p><script>out.append('Welcome ', location.search.slice(6)); tell(location.search.slice(6))</script>");
    site.serve(
        "index",
        &*format!("{BANDS}<form action=in><input name=word type=password><button>Sign in</button></form>"),
    )
}

async fn sign_in(url: &str, site: &Site) {
    let person = Person::at(url).await;
    person.sees(&format!("text=The agent asks: {REASON}")).await;
    person.take_control().await;
    person.click_at(200, 50).await;
    person.press("c a n a r y").await;
    person.until("document.querySelector('#dots .focused')?.textContent === '••••••'").await;
    person.press("Enter").await;
    site.told("canary").await;
    person.until("address.textContent.includes('/in?')").await;
    person.click("#resume").await;
}

fn assert_helped(reply: &str, url: &str) {
    assert_has(reply, "Welcome [redacted]");
    ["canary", url.split('/').nth(3).unwrap()].iter().for_each(|secret| assert_lacks(reply, secret));
}

/// The address that `--live` prints.
async fn announced(process: &mut Child) -> (String, Lines<BufReader<ChildStderr>>) {
    let mut lines = BufReader::new(process.stderr.take().unwrap()).lines();
    let line = in_time("the view's address", lines.next_line()).await.unwrap().unwrap();
    (line.strip_prefix("Watch at ").unwrap().to_owned(), lines)
}

fn handoff() -> Value {
    json!({ "name": "browser_handoff", "arguments": { "reason": REASON, "timeoutMs": 120_000 } })
}

#[tokio::test]
async fn an_mcp_client_is_given_the_address_and_its_model_is_not() {
    let (home, site) = (Home::new(), Site::start().await);
    let mut server = Server::start_with(&mut home.tabyard(&["mcp"]), json!({ "elicitation": { "url": {} } })).await;
    server.say("navigate", json!({ "url": login_page(&site) })).await;
    let mut ask = async |action: &str| {
        server.write(json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": handoff() })).await;
        let question = server.read().await;
        assert_eq!([&question["method"], &question["params"]["mode"]], ["elicitation/create", "url"]);
        assert_has(question["params"]["message"].as_str().unwrap(), REASON);
        server.write(json!({ "jsonrpc": "2.0", "id": question["id"], "result": { "action": action } })).await;
        let url = question["params"]["url"].as_str().unwrap().to_owned();
        if action == "accept" {
            sign_in(&url, &site).await;
        }
        (server.read().await.to_string(), url)
    };
    assert_has(&ask("decline").await.0, "[BLOCKED] The person has declined");
    let (reply, url) = ask("accept").await;
    assert_helped(&reply, &url);
}

#[tokio::test]
async fn a_client_without_a_handshake_is_asked_in_the_calls_result() {
    let (home, site) = (Home::new(), Site::start().await);
    let mut server = Server::spawn(&mut home.tabyard(&["mcp"]));
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": { "name": "test", "version": "1" },
        "io.modelcontextprotocol/clientCapabilities": { "elicitation": { "form": {} } },
    });
    let open = json!({ "name": "browser_navigate", "arguments": { "url": login_page(&site) }, "_meta": meta });
    server.request("tools/call", open).await;
    let mut call = handoff();
    call["_meta"] = meta;
    let asked = server.request("tools/call", call.clone()).await;
    let url = asked["inputRequests"]["help"]["params"]["message"].as_str().unwrap().rsplit(' ').next().unwrap();
    call["inputResponses"] = json!({ "help": { "action": "accept" } });
    let (reply, ()) = tokio::join!(server.request("tools/call", call), async {
        let mut viewer = Viewer::at(url).await;
        viewer.told(r#""reason":"Sign in"#).await;
        viewer.take_control().await;
        viewer.send(json!({ "type": "resume" })).await;
    });
    assert_has(&reply.to_string(), "The person has handed back");
}

#[tokio::test]
async fn a_shell_has_the_view_opened_and_a_call_that_runs_out_of_time_is_made_again() {
    let (shell, site) = (Shell::new(), Site::start().await);
    let opener = format!("live.opener={}", shell.0.script("opener", r#"echo "$1" >> "$(dirname "$0")/address""#).await);
    shell.ok(&["open", &login_page(&site), "--set", &opener]).await;
    let (words, file) = (["handoff", REASON, "--timeout-ms", "1500"], shell.0.path("address"));
    let late = shell.exits(1, &words).await;
    assert_has(&late, "Nobody has taken control yet, and the request stays open. Call again");
    assert_has(&shell.ok(&["status"]).await, "waits for a person's help");
    eventually("the opener", async || std::fs::read_to_string(&file).is_ok_and(|text| text.ends_with('\n'))).await;
    shell.exits(1, &words).await;
    let url = std::fs::read_to_string(file).unwrap();
    assert_eq!(url.lines().count(), 1);
    sign_in(&url, &site).await;
    assert_helped(&(late + &shell.ok(&["handoff", REASON]).await), &url);
}

#[tokio::test]
async fn nobody_is_waited_for_who_cannot_be_reached_or_declines() {
    let (agent, request) = (Agent::light().await, json!({ "reason": REASON }));
    agent.fails(NotFound, "handoff", request.clone()).await;
    agent.open("<p>Login").await;
    agent.fails(Unavailable, "handoff", request.clone()).await;
    let (_view, url) = view_of(&agent.tools).await;
    let person = Person::at(&url).await;
    person.sees("canvas[data-drawn]").await;
    tokio::join!(agent.fails(Blocked, "handoff", request), person.click("#decline"));

    agent.fails(Timeout, "handoff", json!({ "reason": REASON, "timeoutMs": 1 })).await;
    person.click("#decline").await;
    person.until("help.hidden").await;
    agent.fails(Timeout, "handoff", json!({ "reason": "Another matter", "timeoutMs": 1 })).await;
    person.sees("#help").await;
    agent.open("<p>Elsewhere").await;
    person.until("help.hidden").await;
}

#[tokio::test]
async fn the_agent_of_run_live_asks_before_it_stops_and_goes_on() {
    let (home, site, mut model) = (Home::new(), Site::start().await, ScriptedModel::start().await);
    let mut command = home.tabyard(&["run", "Shop", "--live", "--url", &login_page(&site)]);
    let mut process = command.envs(model.variables()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (url, _narration) = announced(&mut process).await;
    let (asked, mut watcher) = (model.asked().await, Viewer::at(&url).await);
    watcher.told(r#""presence":"open""#).await;
    assert_lacks(&asked.body["tools"].to_string(), "handoff");
    asked.finish("needs_human", REASON);
    sign_in(&url, &site).await;

    let asked = model.asked().await;
    assert_has(&asked.words(), "A person has helped");
    assert_helped(&asked.words(), &url);
    asked.finish("completed", "Bought.");
    let mut result = BufReader::new(process.stdout.take().unwrap()).lines();
    assert_eq!(in_time("the result", result.next_line()).await.unwrap().unwrap(), "Bought.");
}

#[tokio::test]
async fn mcp_live_and_serve_live_let_a_person_sign_in() {
    let (home, site) = (Home::new(), Site::start().await);
    let mut server = Server::start(home.tabyard(&["mcp", "--live"]).stderr(Stdio::piped())).await;
    let (url, _log) = announced(&mut server.process).await;
    server.say("navigate", json!({ "url": login_page(&site) })).await;
    let mut watcher = Viewer::at(&url).await;
    watcher.told(r#""presence":"open""#).await;
    let (reply, ()) = tokio::join!(server.request("tools/call", handoff()), sign_in(&url, &site));
    assert_helped(&reply.to_string(), &url);

    let (shell, site) = (Shell::new(), Site::start().await);
    let mut server = shell
        .command(&["serve", "--live", "--port", "0"])
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (url, _log) = announced(&mut server).await;
    shell.ok(&["open", &login_page(&site)]).await;
    let mut watcher = Viewer::at(&url).await;
    watcher.told(r#""presence":"open""#).await;
    let (reply, ()) = tokio::join!(shell.ok(&["handoff", REASON]), sign_in(&url, &site));
    assert_helped(&reply, &url);
}
