//! A coding agent checks its own work from the shell, with the default settings.

use std::fs;

use tokio::process::Command;

use super::{Running, free_port, installed};
use crate::support::{Shell, assert_has, assert_lacks, run, value_of, workspace};

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn an_application_behind_https_and_basic_auth_is_debugged_checked_and_come_back_to() {
    // Inside the installation, so that its packages are found.
    let (project, port, shell) = (tempfile::tempdir_in(installed("apps")).unwrap(), free_port(), Shell::new());
    for file in fs::read_dir(workspace().join("tests/apps/notes")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), project.path().join(file.file_name())).unwrap();
    }
    let mut vite = Command::new(installed("apps/node_modules/.bin/vite"));
    vite.args(["--host", "127.0.0.1", "--strictPort", "--port", &port.to_string()]).current_dir(&project);
    let (_server, url) = (Running::on(port, &mut vite).await, format!("https://ada:canary-password@127.0.0.1:{port}"));

    let first = shell.ok(&["open", &url]).await;
    ["certificate was accepted", "Signed out"].iter().for_each(|words| assert_has(&first, words));
    assert_has(&shell.ok(&["click", "text=Sign in as Ada"]).await, "Signed in as Ada");
    let failure = shell.ok(&["fill", "label=Title", "Plan", "--submit", "text=Save"]).await;
    ["Something went wrong", "HTTP status 422"].iter().for_each(|words| assert_has(&failure, words));
    let failed = shell.ok(&["requests", "--failed-only", "--grep", "POST"]).await;
    let request = shell.ok(&["requests", &value_of(&failed, "id")]).await;
    [r#"{"title":"Plan"}"#, "folder is required"].iter().for_each(|words| assert_has(&request, words));
    shell.ok(&["requests", "--path", "notes.har"]).await;
    let har = fs::read_to_string(shell.0.path("notes.har")).unwrap();
    ["canary", "YWRhOmNhbmFyeS"].iter().for_each(|secret| assert_lacks(&format!("{first}{request}{har}"), secret));

    shell.ok(&["mock", "/api/notes", "--status", "201", "--body", r#"{"id": 7}"#]).await;
    assert_has(&shell.ok(&["click", "text=Save"]).await, "Saved as note 7");
    shell.ok(&["mock", "--clear"]).await;

    assert_has(&shell.ok(&["emulate", "iPhone 15", "--color-scheme", "dark"]).await, "+ button \"Menu\"");
    shell.ok(&["screenshot", "phone.png"]).await;
    let picture = image::open(shell.0.path("phone.png")).unwrap().into_rgb8();
    assert!(picture.width() == 393 * 3 && picture.get_pixel(600, 1500).0.iter().all(|shade| *shade < 40));

    let edit = |name: &str, old: &str, new: &str| {
        let path = project.path().join(name);
        fs::write(&path, fs::read_to_string(&path).unwrap().replace(old, new)).unwrap();
    };
    edit("main.mjs", "{ title:", "{ folder: 'inbox', title:");
    edit("index.html", "Team notes", "Shared notes");
    assert_has(&shell.ok(&["reload"]).await, "Shared notes");
    assert_has(&shell.ok(&["fill", "label=Title", "Plan", "--submit", "text=Save"]).await, "Saved as note 1");
    let uri = value_of(&shell.ok(&["pdf", "notes.pdf"]).await, "artifact_uri");
    assert_has(&shell.ok(&["read-artifact", &uri]).await, "Shared notes");

    shell.ok(&["state", "save", "notes"]).await;
    shell.ok(&["stop"]).await;
    assert_has(&shell.ok(&["open", &url, "--session", "fresh"]).await, "Signed out");
    shell.ok(&["state", "load", "notes"]).await;
    assert_has(&shell.ok(&["open", &url]).await, "Signed in as Ada");

    // Playwright signs in with our file, and we with the one that it then writes.
    shell.ok(&["export-state", "notes", "ours.json"]).await;
    let mut playwright = shell.0.command("node");
    playwright.arg(installed("apps/with-playwright.mjs")).arg(crate::support::PersonsBrowser::program());
    let (_, printed) = run(playwright.args([&format!("https://127.0.0.1:{port}"), "ours.json", "theirs.json"])).await;
    assert_eq!(printed, "Signed in as Ada\n");
    shell.ok(&["import-state", "theirs", "theirs.json"]).await;
    shell.ok(&["state", "load", "theirs", "--session", "fresh"]).await;
    assert_has(&shell.ok(&["reload", "--session", "fresh"]).await, "Signed in as Ada");
}
