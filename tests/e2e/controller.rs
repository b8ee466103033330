//! The `controller` backend, with `tabyard controller join` in a second process.

use std::process::Stdio;

use serde_json::json;
use tabyard::controller::ControllerBackend;
use tabyard::{Config, Feature, Named, Registry};
use tabyard_conformance::Suite;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};

use crate::conformance::{PARTICULAR, all_that_local_declares, only};
use crate::support::{Home, Page, Server, Site, assert_has, assert_lacks, eventually, in_time, processes_with};

async fn ticket(agent: &Home, options: &[&str]) -> String {
    let mut command = agent.tabyard(&["controller", "ticket", "--controller", "laptop", "--profile", "work"]);
    String::from_utf8(command.args(options).output().await.unwrap().stdout).unwrap()
}

async fn start(join: &mut Command, ticket: &str) -> Child {
    let mut process = join.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    process.stdin.take().unwrap().write_all(ticket.as_bytes()).await.unwrap();
    process
}

async fn joined(join: &mut Command, ticket: &str) -> Child {
    let (mut process, mut line) = (start(join, ticket).await, String::new());
    in_time("the controller to join", BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line))
        .await
        .unwrap();
    assert_has(&line, "Joined with the provider `local` as controller `laptop`, profile `work`");
    process
}

fn browsers_of(home: &Home) -> impl Fn() -> usize + use<> {
    let mark = format!("--user-data-dir={}", home.path("tmp").display());
    move || processes_with(&mark).len()
}

#[tokio::test]
async fn controller_conforms_where_it_differs() {
    conforms(&[&PARTICULAR[..], &["secret", "events"]].concat()).await;
}

#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_controller_conforms() {
    conforms(&[]).await;
}

async fn conforms(parts: &[&str]) {
    let (agent, far) = (Home::new(), Home::new());
    let config = Config::new()
        .with_home(tabyard::config::Home::at(agent.path("tabyard")))
        .set("controller.listen", "127.0.0.1:0")
        .set("controller.name", "laptop")
        .set("controller.profile", "work")
        .set("controller.guard", "connections")
        .set("controller.isolated", true);
    Registry::linked().check(&config).unwrap();
    let backend = ControllerBackend::from_config(&config).unwrap();
    let address = format!("ws://{}", backend.listen().await.unwrap());
    let ticket = ticket(&agent, &["--session", "default", "--session", "other"]).await;
    let mut join = far.tabyard(&["controller", "join", &address, "--set", "treat_as_public=127.0.0.1"]);
    let mut controller = joined(join.args(["--capabilities", &Feature::names().join(",")]), &ticket).await;

    only(parts, Suite::new(backend))
        .at_least(all_that_local_declares())
        .holdings(browsers_of(&far))
        .run()
        .await
        .assert_passed();
    assert!(in_time("the controller to leave", controller.wait()).await.unwrap().success());
}

#[tokio::test]
async fn a_host_is_served_by_the_controller_that_its_settings_name_and_a_ticket_works_once() {
    let (agent, far, site) = (Home::new(), Home::new(), Site::start().await);
    // On an address of its own, no other test can take the port meanwhile.
    let address = std::net::TcpListener::bind("127.0.0.25:0").unwrap().local_addr().unwrap().to_string();
    let settings = [("LISTEN", &*address), ("NAME", "laptop"), ("PROFILE", "work"), ("RUN", "7")];
    let mut mcp = agent.tabyard(&["mcp", "--provider", "controller", "--set", "treat_as_public=127.0.0.2"]);
    let mut host =
        Server::start(mcp.envs(settings.map(|(name, value)| (format!("TABYARD_CONTROLLER_{name}"), value)))).await;
    let mut call = async |tool, arguments| host.call(tool, arguments).await["content"][0]["text"].to_string();
    let public = |name| json!({ "url": format!("{}/{name}", site.public) });
    site.serve("index", "<title>Far</title>");
    site.serve("inward", Page::redirect("$HOME/private"));
    assert_has(&call("navigate", public("index")).await, "[NOT_CONNECTED] The controller `laptop` is offline");

    let ticket = ticket(&agent, &["--run", "7", "--capabilities", "navigate,inspect"]).await;
    let mut join = far.tabyard(&["controller", "join", &format!("ws://{address}"), "--set", "network=any"]);
    let mut controller = joined(&mut join, &ticket).await;
    assert_has(&call("navigate", public("index")).await, "Far |");
    assert_has(&call("evaluate", json!({ "expression": "1" })).await, "not been granted the capability `evaluate`");
    assert_has(&call("snapshot", json!({ "session": "b" })).await, "does not match the session `b`");
    // The controller would allow this address, so it is the agent's rule that stops the redirect there.
    assert_has(&call("navigate", public("inward")).await, "[BLOCKED] 127.0.0.1 is a private address");
    assert_eq!(site.hits("private"), 0);

    controller.kill().await.unwrap();
    assert_has(&call("snapshot", json!({})).await, "[SESSION_LOST] This session's browser went offline");
    let replay = start(&mut join, &ticket).await.wait_with_output().await.unwrap();
    let said = String::from_utf8(replay.stderr).unwrap();
    assert_eq!(replay.status.code(), Some(1));
    assert_has(&said, "[BLOCKED] The ticket has already been used");
    assert_lacks(&said, ticket.trim());
    assert_has(&call("navigate", public("index")).await, "is offline");
    let browsers = browsers_of(&far);
    eventually("the killed controller's browser to end", async || browsers() == 0).await;
}
