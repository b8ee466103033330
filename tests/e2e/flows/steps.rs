//! What a flow keeps of a session, and what it holds each step to.

use serde_json::json;
use tabyard::ErrorCode::{Blocked, InvalidArgument, NotFound};
use tabyard::flow::{Flow, Replay};

use super::{failing_at, replayed, saved};
use crate::support::{Agent, Page, assert_has, assert_lacks};
use crate::vault::provide;

#[tokio::test]
async fn a_flow_has_the_steps_that_worked_with_their_targets_in_words() {
    let page =
        "<h1>Notes</h1><form action=made><label>Title <input name=title></label><select aria-label=Folder name=folder>
        <option>Inbox<option>Work</select><button data-testid=add>Add</button></form>";
    let agent = Agent::light().await;
    agent.site.serve("made", "<table><tr><td>Milk<td><button>Pin</button><tr><td id=title><td><button onclick=seen.push(location.search)>Pin</button></table>
        <script>title.textContent = new URLSearchParams(location.search).get('title')</script>");
    agent.open("<p>Before").await;
    agent.ok("flow", json!({ "action": "start" })).await;
    agent.open(page).await;
    agent.fails(NotFound, "click", json!({ "selector": "@e999" })).await;
    let fields =
        json!([{ "selector": agent.find("Title").await, "value": "Plan" }, { "selector": "select", "value": "Work" }]);
    agent.ok("fill_form", json!({ "fields": fields, "submit": "text=Add" })).await;
    let pin = json!({ "tool": "browser_click", "arguments": { "selector": "tr + tr button" } });
    agent.ok("batch", json!({ "steps": [{ "tool": "browser_screenshot" }, pin] })).await;

    let unknown = json!({ "action": "save", "path": "flow.json", "vars": { "title": "Plans" } });
    assert_has(&agent.fails(InvalidArgument, "flow", unknown).await, "No step has typed the text of `title`");
    let flow = saved(&agent, json!({ "title": "Plan" })).await;
    let expected = r#"{
  "version": 1,
  "url": "$HOME",
  "variables": {"title": "Plan"},
  "steps": [
    {"do": "navigate", "url": "/index"},
    {"do": "fill", "target": {"role": "textbox", "name": "Title", "section": "Notes", "field": "title"}, "value": "{{title}}"},
    {"do": "fill", "target": {"role": "combobox", "name": "Folder", "section": "Notes", "field": "folder"}, "value": "Work"},
    {"do": "click", "target": {"role": "button", "name": "Add", "section": "Notes", "testId": "add"}, "then": {"page": "/made"}},
    {"do": "click", "target": {"role": "button", "name": "Pin", "row": ["{{title}}"]}}
  ]
}
"#;
    assert_eq!(flow.to_string(), expected.replace("$HOME", &agent.site.home));

    let report = replayed(&agent, Replay::new(&flow).var("title", "Tax & rent").url(&agent.site.other)).await;
    assert!(report.has_passed() && report.changed_steps() == 0, "{report}");
    assert_eq!(agent.js("location.hostname + seen").await, "localhost?title=Tax+%26+rent&folder=Work");
}

#[tokio::test]
async fn dialogs_tabs_frames_and_files_are_replayed() {
    let agent = Agent::new().await;
    agent.site.serve("popup", "<button onclick=\"opener.postMessage('approved'); close()\">Approve</button>");
    agent.site.serve("frame", "<button onclick=\"top.postMessage('framed', '*')\">Inside</button>");
    agent.site.serve("rows", Page::attachment("rows.csv", "a,b"));
    std::fs::write(agent.path("note.txt"), "Tea").unwrap();
    let page = "<button onclick=\"seen.push(prompt('Why?'))\">Ask</button><button onclick=\"window.open('popup')\">Open</button>
        <input type=file aria-label=Note onchange=seen.push(files[0].name)><a href=rows>Rows</a><iframe src=$OTHER/frame></iframe>
        <script>onmessage = ({ data }) => seen.push(data)</script>";
    agent.open(page).await;
    agent.click("Ask").await;
    agent.ok("dialog", json!({ "action": "accept", "promptText": "Because" })).await;
    agent.click("Inside").await;
    agent.click("Open").await;
    let tabs = agent.browser.tabs().await.unwrap();
    agent.ok("click", json!({ "selector": "text=Approve", "targetId": tabs[1].id })).await;
    agent.ok("upload_file", json!({ "selector": "label=Note", "path": "note.txt", "targetId": tabs[0].id })).await;
    agent.ok("download", json!({ "selector": "text=Rows", "path": "rows.csv" })).await;
    let flow = saved(&agent, json!({})).await;

    agent.browser.close().await.unwrap();
    std::fs::remove_file(agent.path("rows.csv")).unwrap();
    let report = replayed(&agent, Replay::new(&flow)).await;
    assert!(report.has_passed(), "{report}\n{flow}");
    assert_eq!(agent.js("seen.sort().join()").await, "Because,approved,framed,note.txt");
    assert_eq!(std::fs::read_to_string(agent.path("rows.csv")).unwrap(), "a,b");
}

#[tokio::test]
async fn a_step_fails_if_it_does_not_lead_where_it_did() {
    let agent = Agent::light().await;
    let page = |action: &str| format!("<button onclick=\"{action}\">Go</button><dialog id=box>Sure?</dialog>");
    agent.site.serve("next", "<p>Next");
    agent.site.serve("7", "<p>Made");
    agent.site.serve("login", "<p>Sign in");
    agent.site.serve("broken", Page::html("").status(500));
    for (before, now, words) in [
        ("location = '7'", "location = 'login'", "It has not led to the page that it did"),
        ("box.showModal()", "", "It has opened no modal"),
        ("fetch('next')", "fetch('broken')", "A request has got HTTP status 500"),
        ("", "alert('Out of stock')", "Out of stock"),
    ] {
        agent.ok("flow", json!({ "action": "start" })).await;
        agent.open(&*page(before)).await;
        agent.click("Go").await;
        let flow = saved(&agent, json!({})).await;
        agent.site.serve("index", &*page(now));
        assert_has(&failing_at(&agent, &flow, 2).await, words);
    }
}

#[tokio::test]
async fn a_login_from_the_vault_is_kept_as_its_handle() {
    let mut agent = Agent::on(
        "<form action=in><input name=user autocomplete=username><input type=password><button>In</button></form>",
    )
    .await;
    agent.site.serve("in", "<p>Welcome");
    let home = agent.site.home.clone();
    provide(&mut agent, &[home]);
    agent.ok("vault", json!({ "action": "fill", "handle": "login", "submit": true })).await;
    let flow = saved(&agent, json!({})).await;
    assert_has(
        &flow.to_string(),
        r#"{"do": "vault", "action": "fill", "handle": "login", "submit": true, "then": {"page": "/in"}}"#,
    );
    assert_lacks(&flow.to_string(), "canary");
    assert!(replayed(&agent, Replay::new(&flow)).await.has_passed());
    assert_eq!(agent.site.hits("in"), 2);
}

#[tokio::test]
async fn a_wrong_flow_does_nothing_and_none_gets_past_the_policy() {
    let agent = Agent::light().await;
    let (url, file) = (agent.site.serve("index", ""), agent.path("flow.json"));
    let run = async |code, step: serde_json::Value| {
        std::fs::write(&file, json!({ "version": 1, "steps": [{ "do": "navigate", "url": url }, step] }).to_string())
            .unwrap();
        agent.fails(code, "flow", json!({ "action": "run", "path": "flow.json" })).await
    };
    assert_has(&run(InvalidArgument, json!({ "do": "press", "kee": "a" })).await, "Step 2: ");
    assert_eq!(agent.site.hits("index"), 0);
    run(Blocked, json!({ "do": "navigate", "url": "file:///etc/hostname" })).await;

    let flow: Flow =
        r#"{"version": 1, "variables": {"pin": null}, "steps": [{"do": "type", "text": "{{pin}}"}]}"#.parse().unwrap();
    assert_has(&Replay::new(&flow).run(&agent.tools, |_| {}).await.unwrap_err().to_string(), "TABYARD_VAR_PIN");
}

#[tokio::test]
async fn a_token_in_an_address_is_in_no_flow_trace_or_event() {
    let agent = Agent::light().await;
    agent.site.serve("out", "");
    let url = agent
        .site
        .serve("index", "<a href=out?csrf_token=canary1>Leave</a><script>fetch('no?access_token=canary2')</script>");
    agent.ok("navigate", json!({ "url": format!("{}?token=canary3", url.trim_start_matches("http://")) })).await;
    agent.click("Leave").await;
    let (flow, events) = (saved(&agent, json!({})).await, agent.ok("events", json!({})).await);
    agent.ok("trace", json!({ "action": "save", "path": "trace.html" })).await;
    assert_has(&events, "access_token=[redacted]");
    assert_lacks(&format!("{flow}{events}{}", std::fs::read_to_string(agent.path("trace.html")).unwrap()), "canary");

    let elsewhere = Replay::new(&flow).var("url", url).url(&agent.site.other);
    assert_has(elsewhere.run(&agent.tools, |_| {}).await.unwrap_err().message(), "would not go to that site");
}
