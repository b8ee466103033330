//! Nothing hangs on a dialog, and the page gets the answer that was given.

use serde_json::json;
use tabyard::ErrorCode::{DialogOpen, InvalidArgument, NotFound};

use crate::support::{Agent, assert_has, quiet, value_of};

const ASKS: &str = "<button onclick=\"seen.push(confirm('Sure?'), prompt('Name', 'old'))\">Ask</button>";

#[tokio::test]
async fn a_dialog_is_described_and_waits_for_its_answer() {
    let agent = Agent::in_full_on(ASKS).await;
    let opened = agent.click("Ask").await;
    assert_eq!(
        opened,
        "Clicked @e1.\nA dialog is open and blocks the page. Answer it with browser_dialog: dialogId=1\nconfirm \"Sure?\""
    );
    assert_has(&agent.fails(DialogOpen, "snapshot", json!({})).await, "confirm \"Sure?\"");
    agent.fails(NotFound, "dialog", json!({ "action": "accept", "dialogId": 7 })).await;
    agent.fails(InvalidArgument, "dialog", json!({ "action": "accept", "promptText": "x" })).await;

    let next = agent.ok("dialog", json!({ "action": "dismiss", "dialogId": value_of(&opened, "dialogId") })).await;
    assert_has(&next, "prompt \"Name\" (default \"old\")");
    agent.ok("dialog", json!({ "action": "accept", "promptText": "new", "dialogId": 2 })).await;
    assert_eq!(agent.seen().await, "false, new");
    agent.fails(NotFound, "dialog", json!({ "action": "accept" })).await;
}

#[tokio::test]
async fn a_policy_can_answer_and_the_reply_says_so() {
    for (policy, words, answers) in [("auto_accept", "accepted", "true, old"), ("auto_dismiss", "dismissed", "false, ")]
    {
        let agent = Agent::with(quiet().set("dialog_policy", policy)).await;
        agent.open(ASKS).await;
        assert_has(
            &agent.click("Ask").await,
            &format!(
                "A dialog was {words} without you: by `dialog_policy`, a person or the browser's host.\nconfirm \"Sure?\""
            ),
        );
        assert_eq!(agent.seen().await, answers);
    }
}

#[tokio::test]
async fn a_page_that_asks_before_leaving_is_kept_or_left() {
    let agent = Agent::in_full_on(
        "<button onclick='onbeforeunload = event => event.preventDefault()'>Edit</button><a href=away>Leave</a>",
    )
    .await;
    let away = agent.site.serve("away", "<title>Away</title>");
    agent.click("Edit").await;
    assert_has(&agent.ok("navigate", json!({ "url": away })).await, "beforeunload");
    assert_eq!(agent.ok("dialog", json!({ "action": "dismiss" })).await, "Dismissed the dialog.");
    assert_has(&agent.click("Leave").await, "beforeunload");
    assert_has(&agent.ok("dialog", json!({ "action": "accept" })).await, &format!("Away | {away}"));
}

#[tokio::test]
async fn dialogs_on_load_in_frames_and_from_scripts_all_return() {
    let agent = Agent::new().await;
    agent.site.serve("inner", "<button onmousedown=\"alert('framed')\">In</button>");
    assert_has(
        &agent.open("<script>alert('early')</script><iframe src=$OTHER/inner></iframe><button id=it>It</button>").await,
        "alert \"early\"",
    );
    agent.ok("dialog", json!({ "action": "accept" })).await;
    assert_has(&agent.ok("click", json!({ "selector": "text=In" })).await, "alert \"framed\"");
    agent.ok("dialog", json!({ "action": "accept" })).await;
    assert_eq!(agent.browser.evaluate("alert(1)").await.unwrap_err().code(), DialogOpen);
    agent.browser.answer_dialog(true).await.unwrap();
    agent.click("It").await;
    assert_eq!(agent.seen().await, "it");
}

#[tokio::test]
async fn a_dialog_that_comes_before_the_action_means_that_nothing_was_done() {
    let agent = Agent::in_full_on("<input id=f onfocus=\"onfocus = null; alert('first')\">").await;
    assert_has(&agent.fails(DialogOpen, "type", json!({ "selector": "#f", "text": "x" })).await, "nothing was done");
    agent.ok("dialog", json!({ "action": "accept" })).await;
    assert_eq!(agent.js("f.value").await, "");
}
