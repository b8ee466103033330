//! `browser_assert`.

use serde_json::json;
use tabyard::ErrorCode::{CheckFailed, InvalidArgument};

use super::{failing_at, saved};
use crate::support::{Agent, Page, assert_has, assert_lacks};

const PAGE: &str =
    "<p id=total>Total: <b>4.90</b></p><input aria-label=Town value=Basel><input type=checkbox aria-label=Gift checked>
    <button disabled>Pay</button><ul><li>Tea<li>Figs<li hidden>Salt</ul><input type=password value=canary-word>";

#[tokio::test]
async fn a_check_holds_or_says_what_it_found() {
    let agent = Agent::on(PAGE).await;
    for holding in [
        json!({ "text": "total: 4.90", "url": "/index" }),
        json!({ "selector": "#total", "text": "Total: 4.90", "exact": true }),
        json!({ "selector": "label=Town", "value": "Basel", "state": "enabled" }),
        json!({ "selector": agent.find("Gift").await, "state": "checked" }),
        json!({ "selector": "text=Pay", "state": "disabled" }),
        json!({ "selector": "li", "count": 2 }),
        json!({ "text": "Salt", "state": "hidden" }),
    ] {
        assert_eq!(agent.ok("assert", holding).await, "It holds.");
    }
    let fails = async |(check, words)| assert_has(&agent.gives_up(CheckFailed, "assert", check).await, words);
    let failing = [
        (json!({ "text": "Salt" }), "Nothing that is visible matches"),
        (json!({ "selector": "#total", "text": "4.90", "exact": true }), "Total: 4.90"),
        (json!({ "selector": "label=Town", "value": "Base" }), "\nBasel"),
        (json!({ "selector": "label=Gift", "state": "unchecked" }), "states: checked"),
        (json!({ "selector": "li", "count": 3 }), "matches 2 visible element(s), not 3"),
        (json!({ "selector": "li", "text": "Tea" }), "where the check is about one"),
        (json!({ "url": "/orders/*" }), "/index"),
    ];
    futures_util::future::join_all(failing.map(fails)).await;
    let guess = json!({ "selector": "[type=password]", "value": "other" });
    assert_lacks(&agent.fails(InvalidArgument, "assert", guess).await, "canary");
    agent.fails(InvalidArgument, "assert", json!({})).await;
}

#[tokio::test]
async fn a_check_waits_and_is_made_again_by_its_flow() {
    let agent = Agent::light().await;
    let page = "<p role=status id=sum></p><script>new EventSource('news').onmessage = ({ data }) => (sum.textContent = data)</script>";
    let news = |text: &str| Page::bytes(format!("data: {text}\n\n")).header("content-type", "text/event-stream");
    agent.site.serve("news", news("Total 7").held());
    agent.open(page).await;
    let check = agent.ok("assert", json!({ "selector": "#sum", "text": "Total 7" }));
    tokio::join!(check, async {
        agent.outline(json!({})).await;
        agent.site.release();
    });

    let flow = saved(&agent, json!({})).await;
    agent.site.serve("news", news("Total 8"));
    assert_has(&failing_at(&agent, &flow, 2).await, "shows another text");
}
