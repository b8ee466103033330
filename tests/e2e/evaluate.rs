//! Scripts and events.

use serde_json::json;
use tabyard::ErrorCode::{ScriptError, Timeout};
use tabyard::event::{Delivery, EventFilter, EventKind};

use crate::support::{Agent, assert_has, eventually, in_time};

#[tokio::test]
async fn scripts_in_every_form_give_their_value_and_run_once() {
    let agent = Agent::on("<title>T</title><script>let runs = 0</script>").await;
    let cases = [
        ("++runs", json!(1)),
        ("const next = ++runs; return next", json!(2)),
        ("const next = await Promise.resolve(++runs); return next", json!(3)),
        ("[0].map(() => { return ++runs })[0]", json!(4)),
        ("() => ++runs", json!(5)),
        ("async function () { return ++runs }", json!(6)),
        ("{ runs: ++runs, none: undefined }", json!({ "runs": 7 })),
        ("let again = 1", json!(null)),
        ("let again = 2; again", json!(2)),
        ("new Promise(resolve => setTimeout(resolve, 0, 'late'))", json!("late")),
        (
            "[new Date(0), new Map([[1, 2]]), NaN, 1n, document.body]",
            json!(["1970-01-01T00:00:00.000Z", [[1, 2]], "NaN", "1", "<body>"]),
        ),
        ("const loop = {}; loop.self = loop; loop", json!({ "self": "[circular]" })),
    ];
    for (expression, value) in cases {
        assert_eq!(agent.js(expression).await, value, "for {expression}");
    }
    assert_has(
        &agent.js("let deep = []; for (let n = 0; n < 999; n++) deep = [deep]; deep").await.to_string(),
        "[too deep]",
    );
}

#[tokio::test]
async fn a_script_that_throws_or_never_ends_leaves_the_page_usable() {
    let agent = Agent::on("").await;
    for (expression, words) in
        [("null.x", "TypeError"), ("Promise.reject(Error('no'))", "Error: no"), ("1 +", "SyntaxError")]
    {
        assert_has(&agent.fails(ScriptError, "evaluate", json!({ "expression": expression })).await, words);
    }
    for expression in ["for (;;);", "new Promise(() => {})"] {
        agent.gives_up(Timeout, "evaluate", json!({ "expression": expression })).await;
        assert_eq!(agent.ok("evaluate", json!({ "expression": "1 + 1" })).await, "2");
    }
}

#[tokio::test]
async fn a_script_that_navigates_says_where_to() {
    let agent = Agent::on("").await;
    let next = agent.site.serve("next", "<title>Next</title>");
    let reply = agent.ok("evaluate", json!({ "expression": "location = 'next'; new Promise(() => {})" })).await;
    assert_has(&reply, &format!("Next | {next}"));
}

#[tokio::test]
async fn events_are_buffered_bounded_and_streamed() {
    let agent = Agent::light().await;
    let mut errors = agent.browser.subscribe(EventFilter::new().kinds(vec![EventKind::PageError])).await.unwrap();
    agent
        .open("<script>console.warn('low', { on: 'tea' }, [1]); throw Error('broken')</script><img src=missing>")
        .await;
    let Some(Delivery::Item(error)) = in_time("the error", errors.next()).await else { panic!("no event") };
    assert_has(&error.text, "Error: broken");
    eventually("the failed request", async || agent.ok("events", json!({})).await.contains("/missing Failed to load"))
        .await;
    assert_has(
        &agent.ok("events", json!({ "clear": true })).await,
        "[console] warning: low {on: tea} [1]\n[page_error] Error: broken",
    );

    agent.js("for (let n = 1; n <= 2000; n++) console.log(n)").await;
    assert_eq!(
        agent.ok("events", json!({ "limit": 1 })).await,
        "[console] log: 2000\n1999 earlier events are left out."
    );
}
