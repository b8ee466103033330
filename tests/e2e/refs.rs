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
async fn a_ref_is_stale_once_another_record_is_drawn_in_its_place() {
    let agent = Agent::on("<ul id=list><li><b>alpha</b> <button>Delete</button></ul>").await;
    let delete = agent.find("Delete").await;
    agent.js("list.innerHTML = list.innerHTML.replace('alpha', 'beta')").await;
    assert_has(&agent.fails(StaleRef, "click", json!({ "selector": delete })).await, "Take a new snapshot");
    assert_eq!(agent.seen().await, "");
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
        let (reply, _) = tokio::join!(agent.unobserved("wait_for_selector", wait), agent.js(change));
        assert_eq!(reply, format!("#it is {state}."));
    }
}

#[tokio::test]
async fn text_falls_back_on_a_controls_name() {
    let agent =
        Agent::on("<p>More actions follow<button id=menu aria-label=Actions>⋮</button><a id=icon href=# title=Save>S</a><button id=word>Save</button>").await;
    for text in ["text=Actions", "text=Save"] {
        agent.ok("click", json!({ "selector": text })).await;
    }
    assert_eq!(agent.seen().await, "menu, word");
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
