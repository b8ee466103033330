//! A flow once for each row.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use crate::support::{Page, Shell, Site, assert_has};

#[tokio::test]
async fn a_killed_run_goes_on_without_sending_a_row_twice() {
    let (shell, site) = (Shell::new(), Site::start().await);
    site.serve("index", "<input aria-label=Name id=who><button onclick=\"fetch('add/' + who.value)\">Add</button>");
    let steps = json!([
        { "do": "navigate", "url": "/index" },
        { "do": "type", "target": { "role": "textbox", "name": "Name" }, "text": "{{name}}" },
        { "do": "click", "target": { "role": "button", "name": "Add" } },
    ]);
    let flow = json!({ "version": 1, "url": site.home, "variables": { "name": "Nobody" }, "steps": steps });
    fs::write(shell.0.path("add.json"), flow.to_string()).unwrap();
    fs::write(shell.0.path("people.csv"), "\u{feff}Name\r\nAda\r\nBob\r\n\r\nCy\r\nDi\r\n").unwrap();
    let sent = || ["Ada", "Bob", "Cy", "Di"].map(|name| site.hits(&format!("add/{name}")));
    let statuses = || {
        let results = fs::read_to_string(shell.0.path("people.add.results.csv")).unwrap();
        Vec::from_iter(results.lines().skip(1).map(|line| line.split(',').nth(1).unwrap())).join(" ")
    };
    site.serve("add/Ada", "");
    site.serve("add/Bob", Page::html("").held());
    site.serve("add/Di", "");

    let words = ["flow", "run", "add.json", "--each", "people.csv"];
    let mut first = shell.command(&words).args(["--parallel", "1"]).stderr(Stdio::null()).spawn().unwrap();
    site.requested("add/Bob").await;
    first.kill().await.unwrap();
    site.release();

    let said = shell.exits(1, &words).await;
    ["2 of 4 passed", "line 5: failed", "HTTP status 404", "1 row(s) were interrupted"]
        .iter()
        .for_each(|words| assert_has(&said, words));
    assert_eq!((sent(), &*statuses()), ([1; 4], "passed interrupted failed passed"));

    site.serve("add/Cy", "");
    assert_has(&shell.ok(&[&words[..], &["--retry"]].concat()).await, "4 of 4 passed");
    assert_eq!((sent(), &*statuses()), ([1, 2, 2, 1], "passed passed passed passed"));

    fs::write(shell.0.path("people.csv"), "Nmae\nEve\n").unwrap();
    assert_has(&shell.exits(2, &words).await, "does not name the flow's variable(s) `name`");
}
