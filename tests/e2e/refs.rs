//! A ref means one element or is an error, and a selector means one element or lists them.

use serde_json::json;
use tabyard::ErrorCode::{Ambiguous, InvalidArgument, NotFound, StaleRef, Timeout};

use crate::support::{Agent, assert_has};

#[tokio::test]
async fn a_ref_stays_with_its_element_as_the_page_changes() {
    let agent = Agent::on("<button id=play onclick=\"textContent = 'Pause'\">Play</button>").await;
    let play = agent.find("Play").await;
    agent
        .js("play.before(Object.assign(document.createElement('button'), { id: 'other', textContent: 'Other' }))")
        .await;
    assert_eq!(agent.outline(json!({})).await, "- button \"Other\" [ref=e2]\n- button \"Play\" [ref=e1]");
    for _ in 0..2 {
        agent.ok("click", json!({ "selector": play })).await;
    }
    assert_eq!((agent.seen().await, agent.find("Pause").await), ("play, play".to_owned(), play));
}

#[tokio::test]
async fn a_ref_is_stale_once_its_element_is_redrawn_or_reused() {
    let agent = Agent::light().await;
    for change in [
        "list.innerHTML += ''",
        "list.querySelector('b').textContent = 'beta'",
        "list.querySelector('button').textContent = 'Delete all'",
    ] {
        agent.open("<ul id=list><li><b>alpha</b> <button>Delete</button></ul>").await;
        let delete = agent.find("Delete").await;
        agent.js(change).await;
        assert_has(&agent.fails(StaleRef, "click", json!({ "selector": delete })).await, "Take a new snapshot");
        assert_eq!(agent.seen().await, "");
    }
}

#[tokio::test]
async fn a_ref_is_never_reused_by_a_look_alike_page_or_a_new_browser() {
    let agent = Agent::on("<a href=index>Next</a><button id=it>Void</button>").await;
    let mut old = vec![agent.find("Void").await];
    agent.click("Next").await;
    old.push(agent.find("Void").await);
    agent.browser.close().await.unwrap();
    agent.open("<a href=index>Next</a><button id=it>Void</button>").await;
    assert_eq!(agent.find("Void").await, "@e6");
    for reference in old {
        agent.fails(StaleRef, "click", json!({ "selector": reference })).await;
    }
    assert_has(
        &agent.fails(NotFound, "click", json!({ "selector": "@e99" })).await,
        "No snapshot of this session has had the ref @e99",
    );
    assert_eq!(agent.seen().await, "");
}

#[tokio::test]
async fn a_selector_with_several_visible_matches_lists_them_with_refs() {
    let agent = Agent::on("<button id=a>Save</button><button id=b>Save  as</button><button hidden>Save</button>").await;
    let error = agent.fails(Ambiguous, "click", json!({ "selector": "button" })).await;
    assert_has(
        &error,
        "matches 2 visible elements. Use one of their refs, or a narrower selector.\n@e1 button \"Save\"\n@e2 button \"Save as\"",
    );
    for selector in ["@e2", "text=save", "text=e as", "button:not(#b)"] {
        agent.ok("click", json!({ "selector": selector })).await;
    }
    assert_eq!(agent.seen().await, "b, a, b, a");
    assert_has(
        &agent.fails(InvalidArgument, "click", json!({ "selector": "a[');alert(1)//" })).await,
        "is not valid CSS",
    );
    assert_has(&agent.gives_up(NotFound, "click", json!({ "selector": "#none" })).await, "`#none` matches nothing");
}

#[tokio::test]
async fn waiting_follows_an_element_through_its_states() {
    let agent = Agent::on("").await;
    for (state, change) in [
        ("attached", "document.body.innerHTML = '<p id=it hidden>It'"),
        ("visible", "it.hidden = false"),
        ("hidden", "it.hidden = true"),
        ("detached", "it.remove()"),
    ] {
        let wait = json!({ "selector": "#it", "state": state });
        assert_has(
            &agent.gives_up(Timeout, "wait_for_selector", wait.clone()).await,
            &format!("did not become {state}"),
        );
        let (reply, _) = tokio::join!(agent.ok("wait_for_selector", wait), agent.js(change));
        assert_eq!(reply, format!("#it is {state}."));
    }
}

/// Markup in which `#it` is named "Go" and `#v` holds the text that changes, with the old and the new text.
type Change = (&'static str, &'static str, &'static str);

/// The ref that `#it` had before the change.
async fn ref_before(agent: &Agent, (html, old, new): Change) -> String {
    agent.open(&*html.replace("GO", "<button id=it>Go</button>").replace("TEXT", old)).await;
    let reference = agent.find("Go").await;
    agent.js(&format!("v.textContent = '{new}'")).await;
    reference
}

#[tokio::test]
async fn a_ref_outlives_counts_and_statuses_that_change_beside_it() {
    let agent = Agent::light().await;
    for change in [
        ("<li><span id=v>TEXT</span> GO", "Running for 59s", "Running for 1m 0s"),
        ("<li><span id=v>TEXT</span> GO", "Milk x1", "Milk x2"),
        ("<table><tr><td>Milk<td id=v>TEXT<td>GO</table>", "1", "2"),
        ("<table><tr><td>Milk<td id=v>TEXT<td>GO</table>", "$1.50", "$3.00"),
        ("<article><p id=v>TEXT</p>GO</article>", "Draft", "Unsaved"),
        ("<article><p id=v>TEXT<h2>One</h2>GO</article><article><p>Draft<h2>Two</h2></article>", "Draft", "Unsaved"),
        ("<table><tr><td>Build<td id=v>TEXT<td>GO<tr><td>Deploy<td>Queued</table>", "Running", "Done"),
        ("<li>Milk <span id=v>TEXT</span> GO", "", "Saved"),
        ("<li>Milk <span id=v role=status>TEXT</span> GO", "Saving", "Saved"),
        ("<div><span id=v>TEXT</span> GO</div><div><p>Other</div>", "Off", "On"),
    ] {
        let reference = ref_before(&agent, change).await;
        let reply = agent.call("click", json!({ "selector": reference })).await;
        assert_eq!((reply.error, agent.find("Go").await), (None, reference), "for {change:?}");
    }
}

#[tokio::test]
async fn a_ref_is_stale_once_its_row_shows_another_record() {
    let agent = Agent::light().await;
    for change in [
        ("<table><tr><td id=v>TEXT<td>GO</table>", "1001", "1002"),
        ("<table><tr><td>Invoice<td id=v>TEXT<td>GO</table>", "Acme", "Globex"),
        ("<table><tr><td>Invoice<td id=v>TEXT<td>GO<tr><td>Invoice<td>Initech</table>", "Acme", "Globex"),
        ("<table><tr><td>Invoice<td id=v>TEXT<td>GO<tr><td>Invoice<td>8</table>", "7", "9"),
        ("<table><tr><td>1<td id=v>TEXT<td>GO<tr><td>2<td>Carol</table>", "Alice", "Bob"),
        ("<table><tr><td id=v>TEXT<td><ul><li>GO<li><button>Edit</button></ul></table>", "Alice", "Bob"),
        ("<div><b id=v>TEXT</b> GO</div><div><b>Carol</b> <button>Go</button></div>", "Alice", "Bob"),
        ("<li><button id=v>TEXT</button> GO", "Alice", "Bob"),
        ("<li><span id=v>TEXT</span> GO", "Order 17", "Order 18"),
        ("<li><span id=v>TEXT</span> GO<li>Scan (3)", "Scan (1)", "Scan (2)"),
        ("<article><h2 id=v>TEXT</h2>GO</article>", "One", "Two"),
    ] {
        let reference = ref_before(&agent, change).await;
        let reply = agent.call("click", json!({ "selector": reference })).await;
        assert_eq!((reply.error, agent.seen().await), (Some(StaleRef), String::new()), "for {change:?}");
        assert_ne!(agent.find("Go").await, reference, "for {change:?}");
    }
}

#[tokio::test]
async fn a_row_that_keeps_its_name_is_another_record_if_its_key_or_much_else_changes() {
    let agent = Agent::light().await;
    for change in ["row.dataset.id = 2", "row.cells[1].textContent = 'Bob'; row.cells[2].textContent = 'Lima'"] {
        agent
            .open("<table><tr id=row data-id=1><td>Paid<td>Alice<td>Oslo<td><button>Go</button><tr><td>Open</table>")
            .await;
        let reference = agent.find("Go").await;
        agent.js(change).await;
        agent.fails(StaleRef, "click", json!({ "selector": reference })).await;
    }
}

#[tokio::test]
async fn a_caption_may_change_its_count_but_not_its_price_or_subject() {
    let agent = Agent::light().await;
    for (old, new, error) in [
        ("Cart (0)", "Cart (1)", None),
        ("Pay $10", "Pay $500", Some(StaleRef)),
        ("Delete order 17", "Delete order 18", Some(StaleRef)),
        ("(1)", "(2)", Some(StaleRef)),
    ] {
        agent.open(&*format!("<button id=it>{old}</button>")).await;
        let reference = agent.find(old).await;
        agent.js(&format!("it.textContent = '{new}'")).await;
        assert_eq!(agent.call("click", json!({ "selector": reference })).await.error, error, "for {old}");
    }
}

#[tokio::test]
async fn text_is_matched_as_it_is_drawn() {
    let agent = Agent::light().await;
    for unseen in ["<span hidden>x</span>", "<span style=visibility:hidden>x</span>", "<span hidden>Undo</span>"] {
        agent.open(&*format!("<button id=it>Un{unseen}do</button><p hidden>Gone <b>away</b>")).await;
        agent.ok("click", json!({ "selector": "text=Undo" })).await;
        assert_eq!(agent.seen().await, "it");
    }
    agent.gives_up(Timeout, "wait_for_selector", json!({ "selector": "text=Undo", "state": "hidden" })).await;
    agent.ok("wait_for_selector", json!({ "selector": "text=Gone away", "state": "attached" })).await;
}
