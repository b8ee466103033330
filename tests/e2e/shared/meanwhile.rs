//! What the person, or another program, does while a session works. These go on in the browsers of the
//! ownership cases.

use futures_util::future::join_all;
use serde_json::json;
use tabyard::ErrorCode::{Blocked, DialogOpen};

use super::{Person, Way};
use crate::support::{Agent, Page, assert_has, assert_lacks, eventually};

pub(super) async fn their_new_tabs_are_not_taken_for_a_blocked_popup(person: &mut Person) {
    let agent = person.agent().await;
    agent.open("<script>tell(window.open())</script>").await;
    agent.site.told("null").await;
    person.open("about:blank").await;
    person.control_click("#link").await;
    person.site.requested("more").await;
    assert_eq!(agent.browser.tabs().await.unwrap().len(), 1);
    agent.browser.close().await.unwrap();
    person.is_left_with(3).await;
}

pub(super) async fn their_tab_is_given_back_at_a_page_that_the_policy_refuses(person: &mut Person) {
    let agent = Agent::with(person.config.clone().set("treat_as_public", "127.0.0.2").set("network", "public")).await;
    person.site.serve("public", "<script>tell('public')</script>");
    person.js(&format!("location = '{}/public'", person.site.public)).await;
    person.site.told("public").await;
    // The page before it comes out of the browser's cache, with no request for the guard to stop.
    let refusal = agent.fails(Blocked, "back", json!({ "targetId": person.tab })).await;
    assert!(refusal.contains("was given back") && !refusal.contains("Theirs"), "{refusal}");
    assert!(agent.browser.tabs().await.unwrap().is_empty());
    assert_lacks(&agent.ok("get_cookies", json!({})).await, "theirs");
    agent.browser.close().await.unwrap();
}

pub(super) async fn their_own_dialog_is_not_answered_for_them(person: &mut Person) {
    let agent = Agent::with(person.config.clone().set("dialog_policy", "auto_accept")).await;
    let theirs = json!({ "targetId": person.tab });
    let asked = agent.ok("evaluate", json!({ "targetId": person.tab, "expression": "confirm('Ours?')" })).await;
    assert_has(&asked, "was accepted");

    person.site.serve("later", Page::html("").held());
    person.js("void fetch('later').then(() => tell('answer-' + confirm('Delete all?')))").await;
    person.site.release();
    eventually("their dialog", async || agent.ok("events", json!({})).await.contains("Delete all?")).await;
    agent.fails(DialogOpen, "snapshot", theirs).await;
    agent.browser.run(tabyard::action::AnswerDialog::new(false)).await.unwrap();
    person.site.told("answer-false").await;
}

pub(super) async fn another_program_downloads_too(person: &Person, agent: &Agent) {
    let other = person.agent().await;
    other.open(&*format!("<a id=here href={}/rows>Rows</a>", agent.site.home)).await;
    let download = async |agent: &Agent| {
        agent.ok("download", json!({ "selector": "#here", "path": "at-once" })).await;
        std::fs::read_to_string(agent.path("at-once")).unwrap()
    };
    assert_eq!(join_all([agent, &other].map(&download)).await, ["a,b"; 2]);
    other.browser.close().await.unwrap();
}

pub(super) async fn their_download_is_neither_taken_nor_lost(person: &mut Person, agent: &Agent) {
    agent.site.serve("slow", Page::attachment("slow.csv", "ours").held());
    person.site.serve("bill", Page::attachment("bill.txt", "due"));
    agent.open("<a href=slow>Slow</a>").await;
    agent.ok("snapshot", json!({ "targetId": person.tab })).await;
    let bill = match person.way {
        Way::Cdp => person.home.path("tabyard/downloads/bill.txt"),
        Way::Relay => person.chromium.real_path("Downloads/bill.txt"),
    };
    let (mut said, ()) = tokio::join!(agent.ok("download", json!({ "selector": "a", "path": "slow" })), async {
        agent.site.requested("slow").await;
        person.js("location = 'bill'").await;
        eventually("their download", async || std::fs::read(&bill).is_ok_and(|bytes| bytes == b"due")).await;
        agent.site.release();
    });
    assert_eq!(std::fs::read_to_string(agent.path("slow")).unwrap(), "ours");
    if person.way == Way::Cdp {
        eventually("word of where it is", async || {
            said += &agent.ok("tabs", json!({})).await;
            said.contains(bill.parent().unwrap().to_str().unwrap())
        })
        .await;
    }
}
