//! Gitea, checked through its API.

use serde_json::{Value, json};

use super::{CODE, Model, Running, free_port, installed};
use crate::support::{Home, Server, assert_has, assert_lacks};
use crate::vault;

pub(super) const USER: &str = "tester";
pub(super) const PASSWORD: &str = "only-for-this-test";

pub(super) async fn start(home: &Home, port: u16) -> Running {
    let settings = format!(
        "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n[security]\nINSTALL_LOCK = true\n[database]\nDB_TYPE = sqlite3\n\
        [cron.update_checker]\nENABLED = false\n[server]\nOFFLINE_MODE = true\nDISABLE_SSH = true\n\
        HTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://127.0.0.1:{port}/\n"
    );
    std::fs::write(home.path("app.ini"), settings).unwrap();
    let mut gitea = home.command(installed("gitea/bin/gitea"));
    gitea.arg("web").arg("--work-path").arg(home.path("")).arg("--config").arg(home.path("app.ini"));
    Running::on(port, &mut gitea).await
}

pub(super) async fn register(model: &Model, site: &str) {
    model.open(site).await;
    model.click("link \"Register").await;
    for (field, text) in
        [("Username", USER), ("Email", "tester@example.test"), ("Password", PASSWORD), ("Confirm", PASSWORD)]
    {
        model.write(&format!("textbox \"{field}"), text).await;
    }
    model.click("button \"Register").await;
}

pub(super) async fn get(url: &str) -> String {
    let request = reqwest::Client::builder().no_proxy().build().unwrap().get(url).basic_auth(USER, Some(PASSWORD));
    request.send().await.unwrap().error_for_status().unwrap().text().await.unwrap()
}

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn from_registering_to_an_archive() {
    let (home, port, model) = (Home::new(), free_port(), Model::new().await);
    let _gitea = start(&home, port).await;
    let (site, api) = (format!("http://127.0.0.1:{port}"), format!("http://127.0.0.1:{port}/api/v1/repos/{USER}/tea"));

    register(&model, &site).await;
    model.click("Profile and Settings").await;
    model.click("Sign Out").await;
    model.click("link \"Sign In").await;
    model.write("textbox \"Username", USER).await;
    model.act("type", "textbox \"Password", json!({ "text": PASSWORD, "submit": true })).await;

    model.click("New Repository").await;
    assert_has(&model.click("button \"Create Repository").await, "textbox \"Repository Name");
    model.write("textbox \"Repository Name", "tea").await;
    model.act("select_option", "Issue Labels", json!({ "value": "Default" })).await;
    model.click("checkbox \"Initialize").await;
    model.click("button \"Create Repository").await;

    model.click("link \"Edit File").await;
    model.sees("# tea").await;
    model.write("textbox \"Editor content", CODE).await;
    model.click("button \"Commit Changes").await;
    model.sees("link \"Raw").await;
    assert_eq!(get(&format!("{api}/raw/README.md")).await, CODE);

    model.click("link \"Code").await;
    model.click("Add File").await;
    model.click("Upload File").await;
    model.upload("Drop files", "leaves.txt", "green").await;
    model.sees("Copy link").await;
    model.click("button \"Commit Changes").await;
    model.sees("link \"leaves.txt").await;
    assert_eq!(get(&format!("{api}/raw/leaves.txt")).await, "green");

    model.open(&format!("{site}/{USER}/tea/issues")).await;
    model.click("New Issue").await;
    model.write("textbox \"Title", "Too bitter").await;
    model.write("textbox \"Leave a comment", "Steeped for:\n- ten minutes").await;
    model.click("]: Labels").await;
    model.click("\"bug").await;
    model.upload("Drop files", "log.txt", "bitter").await;
    model.sees("Copy link").await;
    model.click("button \"Create Issue").await;
    model.sees("Close Issue").await;
    let issue: Value = serde_json::from_str(&get(&format!("{api}/issues/1")).await).unwrap();
    assert_eq!([&issue["title"], &issue["labels"][0]["name"]], ["Too bitter", "bug"]);
    assert_eq!(issue["body"].as_str().unwrap().replace('\r', ""), "Steeped for:\n- ten minutes");
    assert_eq!(get(issue["assets"][0]["browser_download_url"].as_str().unwrap()).await, "bitter");

    model.click("link \"Code").await;
    model.click("button \"Code").await;
    model.act("download", "Download ZIP", json!({ "path": "tea.zip" })).await;
    let mut archive = zip::ZipArchive::new(std::fs::File::open(model.0.path("tea.zip")).unwrap()).unwrap();
    assert_eq!(std::io::read_to_string(archive.by_name("tea/README.md").unwrap()).unwrap(), CODE);
    assert_has(&model.0.ok("navigate", json!({ "url": format!("{site}/{USER}/coffee") })).await, "HTTP status 404");
}

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn an_mcp_client_signs_in_from_the_vault_with_a_one_time_code() {
    let (home, port, person) = (Home::new(), free_port(), Model::new().await);
    let _gitea = start(&home, port).await;
    let site = format!("http://127.0.0.1:{port}");
    register(&person, &site).await;
    person.open(&format!("{site}/user/settings/security/two_factor/enroll")).await;
    let key = person.0.js("/\\b[A-Z2-7]{32,}\\b/.exec(document.body.innerText)[0]").await.as_str().unwrap().to_owned();
    // Gitea takes each code once, so the current one is left for signing in.
    let [_, earlier] = vault::codes(&key);
    person.act("type", "textbox \"Passcode", json!({ "text": earlier, "submit": true })).await;
    person.sees("successfully enrolled").await;
    vault::save_login(&home, &site, [USER, PASSWORD, &key]).await;

    let mut server = Server::start(&mut vault::mcp(&home)).await;
    let mut said = server.say("navigate", json!({ "url": format!("{site}/user/login") })).await;
    for action in ["fill", "enter_code"] {
        said += &server.say("vault", json!({ "action": action, "handle": "site", "submit": true })).await;
    }
    assert_has(&said, "/user/two_factor");
    [PASSWORD, &key].iter().for_each(|secret| assert_lacks(&said, secret));
    let settings = "(await fetch('/user/settings', { redirect: 'manual' })).status";
    assert_has(&server.say("evaluate", json!({ "expression": settings })).await, "\n200\n");
}
