//! Flows that are recorded in Gitea and in Django's admin, then replayed and exported.

use std::fs;

use serde_json::{Value, json};

use super::gitea::{PASSWORD, USER};
use super::{Model, django, free_port, gitea, installed};
use crate::flows::saved;
use crate::support::{Agent, Home, PersonsBrowser, QUIET_SWITCH, Shell, run};

const RUNS: usize = 20;
/// On two backends and under Playwright, after the one that was recorded.
const RECORDS: usize = 1 + 2 * RUNS + 1;

/// Each run types another title.
async fn replay_everywhere(agent: &Agent) {
    let flow = saved(agent, json!({ "title": "First try" })).await;
    for backend in ["local", "cdp"] {
        let (shell, mut settings) = (Shell::new(), vec![("TABYARD_PROVIDER", backend.to_owned())]);
        let mut attached = None;
        if backend == "cdp" {
            attached = Some(
                PersonsBrowser::start(&shell.0, &[QUIET_SWITCH, "--remote-debugging-port=0", "about:blank"]).await,
            );
            let port = fs::read_to_string(PersonsBrowser::folder(&shell.0).join("DevToolsActivePort")).unwrap();
            settings.extend([
                ("TABYARD_CDP_ENDPOINT", port.lines().next().unwrap().to_owned()),
                ("TABYARD_CDP_ISOLATED", "1".to_owned()),
            ]);
        }
        fs::write(shell.0.path("flow.json"), flow.to_string()).unwrap();
        for number in 1..=RUNS {
            let mut replay =
                shell.command(&["flow", "run", "flow.json", "--var", &format!("title=Run {number} on {backend}")]);
            let (code, said) = run(replay.envs(settings.clone()).env("TABYARD_VAR_PASSWORD", PASSWORD)).await;
            assert!(code == 0 && !said.contains("although"), "run {number} on {backend}:\n{said}\n{flow}");
        }
        if let Some(browser) = attached {
            browser.quit().await;
        }
    }

    // Inside the installation, so that its packages are found.
    let (project, test) = (tempfile::tempdir_in(installed("apps")).unwrap(), flow.to_playwright("flow").unwrap());
    let launch = json!({ "executablePath": PersonsBrowser::program(), "args": [QUIET_SWITCH] });
    fs::write(project.path().join("flow.spec.mjs"), &test).unwrap();
    fs::write(
        project.path().join("playwright.config.mjs"),
        format!("export default {}", json!({ "use": { "launchOptions": launch } })),
    )
    .unwrap();
    let home = Home::new();
    let mut playwright = home.command(installed("apps/node_modules/.bin/playwright"));
    playwright
        .arg("test")
        .current_dir(&project)
        .env("TABYARD_VAR_PASSWORD", PASSWORD)
        .env("TABYARD_VAR_TITLE", "Exported");
    let (code, said) = run(&mut playwright).await;
    assert_eq!(code, 0, "{said}\n{test}");
}

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn an_issue_is_filed_commented_and_closed_in_gitea_again_and_again() {
    let (home, port, owner, model) = (Home::new(), free_port(), Model::new().await, Model::new().await);
    let (_gitea, site) = (gitea::start(&home, port).await, format!("http://127.0.0.1:{port}"));
    gitea::register(&owner, &site).await;
    owner.open(&format!("{site}/repo/create")).await;
    owner.write("textbox \"Repository Name", "tea").await;
    owner.act("select_option", "Issue Labels", json!({ "value": "Default" })).await;
    owner.click("button \"Create Repository").await;

    model.open(&format!("{site}/{USER}/tea/issues")).await;
    model.click("link \"Sign In").await;
    model.write("textbox \"Username", USER).await;
    model.act("type", "textbox \"Password", json!({ "text": PASSWORD, "submit": true })).await;
    model.click("New Issue").await;
    model.write("textbox \"Title", "First try").await;
    model.click("]: Labels").await;
    model.click("\"bug").await;
    model.write("textbox \"Leave a comment", "Steeped too long").await;
    model.click("button \"Create Issue").await;
    model.open(&format!("{site}/{USER}/tea/issues")).await;
    // A script rewrites the row's date some time after the page has loaded, which may make a ref stale.
    model.0.ok("click", json!({ "selector": "role=link[name=\"First try\"]" })).await;
    model.click("Close Issue").await;
    model.0.ok("assert", json!({ "text": "closed this issue", "url": "/*/tea/issues/*" })).await;

    replay_everywhere(&model.0).await;
    let issues = gitea::get(&format!("{site}/api/v1/repos/{USER}/tea/issues?state=closed&labels=bug&limit=50")).await;
    assert_eq!(serde_json::from_str::<Vec<Value>>(&issues).unwrap().len(), RECORDS);
}

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn a_book_is_added_and_changed_in_djangos_admin_again_and_again() {
    let home = Home::new();
    let (_django, mut model) = django::signed_in_at(&home, "book/").await;
    model.click("link \"Add book").await;
    let book = [
        ("textbox \"Title", "First try"),
        ("combobox \"Publisher", "Dune Press"),
        ("combobox \"Genre", "Travel"),
        ("spinbutton \"Year", "2011"),
    ];
    model.fill(&book, Some("button \"Save\"")).await;
    model.agent.ok("assert", json!({ "text": "“First try” was added successfully" })).await;
    model.click("link \"First try").await;
    model.fill(&[("checkbox \"In print", "false")], Some("button \"Save\"")).await;
    model.agent.ok("assert", json!({ "text": "was changed successfully" })).await;

    replay_everywhere(&model.agent).await;
    let query = "select count(distinct title) from library_book where year = 2011 and genre = 'Travel' and not in_print and id > 56";
    assert_eq!(django::rows_of(&home, query).await, format!("[({RECORDS},)]"));
}
