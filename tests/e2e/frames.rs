//! Frames of any origin and shadow roots of either kind are part of the one page.

use serde_json::json;
use tabyard::ErrorCode::{NotActionable, StaleRef};

use crate::support::{Agent, Page, assert_has, assert_lacks};

const FORM: &str = "<input aria-label=Holder id=f><p style=height:400px></p><button onclick=\"tell(event.isTrusted + '-' + f.value)\">Pay</button>";

#[tokio::test]
async fn a_frame_takes_text_and_clicks_however_it_is_placed() {
    let agent = Agent::light().await;
    agent.site.serve("form", FORM);
    for (at, html) in [
        "<p style=height:1500px></p><iframe src=$OTHER/form style='margin-left:180px;border:14px solid;padding:22px'></iframe>",
        "<div style='transform:translate(400px,150px) rotate(30deg) scale(.7);width:300px'><iframe src=$OTHER/form></iframe></div>",
        "<div style=zoom:1.5><iframe src=$OTHER/form></iframe></div>",
        "<div style=height:99px;overflow:auto><p style=height:900px></p><iframe src=form></iframe></div>",
        "<iframe sandbox=allow-scripts src=form></iframe>",
        "<iframe style=height:2000px;margin-top:600px src=$OTHER/form></iframe><p id=bar style=position:fixed;top:0;height:99px;width:100%></p>",
    ]
    .into_iter()
    .enumerate()
    {
        agent.open(html).await;
        agent.fill("Holder", &at.to_string()).await;
        agent.click("Pay").await;
        agent.site.told(&format!("true-{at}")).await;
        assert_eq!(agent.seen().await, "", "for {html}");
    }
}

#[tokio::test]
async fn nested_frames_of_alternating_sites_appear_in_place() {
    let agent = Agent::light().await;
    let level = |name: &str, inner: &str| format!("<button onclick=tell('{name}')>{name}</button><p>{inner}");
    agent.site.serve("near", &*level("near", "<iframe title=B src=$OTHER/far width=500 height=300></iframe>"));
    agent.site.serve("far", &*level("far", "<iframe title=C src=$HOME/back></iframe>"));
    agent.site.serve("back", &*level("back", ""));
    agent.open("<iframe title=A src=near width=700 height=480></iframe>").await;
    let expected = "- iframe \"A\":\n  - button \"near\" [ref=e1]\n  - iframe \"B\":\n    - button \"far\" [ref=e2]\n    - iframe \"C\":\n      - button \"back\" [ref=e3]";
    assert_eq!(agent.outline(json!({})).await, expected);
    for name in ["back", "far", "near"] {
        agent.ok("click", json!({ "selector": format!("text={name}") })).await;
        agent.site.told(name).await;
    }
}

#[tokio::test]
async fn a_frame_without_scripts_is_driven_too() {
    let agent =
        Agent::on("<iframe sandbox srcdoc='<input aria-label=F><label><input type=checkbox>Box</label>'></iframe>")
            .await;
    agent.fill("F", "abc").await;
    assert_has(&agent.click("Box").await, "It is now checked.");
    assert_has(&agent.outline(json!({})).await, ": abc");
}

#[tokio::test]
async fn the_library_leaves_no_trace_in_a_page_or_in_its_frames_without_scripts() {
    let agent = Agent::light().await;
    agent.open("<iframe sandbox=allow-same-origin srcdoc='<p>Plain'></iframe>").await;
    assert_has(&agent.outline(json!({})).await, "Plain");
    assert_eq!(agent.js("Symbol.for('tabyard') in self").await, json!(false));
    assert_lacks(&agent.ok("events", json!({})).await, "script");
}

#[tokio::test]
async fn a_cover_over_a_frame_is_named() {
    let agent = Agent::light().await;
    agent.site.serve("form", FORM);
    agent.open("<iframe src=$OTHER/form></iframe><div id=veil style=position:fixed;inset:0></div>").await;
    assert_has(
        &agent.gives_up(NotActionable, "click", json!({ "selector": agent.find("Pay").await })).await,
        "div#veil",
    );
    assert_eq!(agent.seen().await, "");
}

#[tokio::test]
async fn a_frames_refs_end_with_its_document_and_the_pages_do_not() {
    let agent = Agent::light().await;
    agent.site.serve("one", "<a href=$OTHER/two>Next</a>");
    agent.site.serve("two", "<a href=$HOME/one>Previous</a>");
    agent.open("<button id=stay>Stay</button><iframe src=one></iframe>").await;
    let stay = agent.find("Stay").await;
    for (link, following) in [("Next", "Previous"), ("Previous", "Next")] {
        let old = agent.find(link).await;
        agent.ok("click", json!({ "selector": old })).await;
        agent.ok("wait_for_selector", json!({ "selector": format!("text={following}") })).await;
        agent.fails(StaleRef, "click", json!({ "selector": old })).await;
    }
    agent.ok("click", json!({ "selector": stay })).await;
    assert_eq!(agent.seen().await, "stay");
}

#[tokio::test]
async fn a_frame_that_hangs_does_not_hold_up_the_page() {
    let agent = Agent::light().await;
    agent.site.serve("go", Page::bytes("").held());
    agent.site.serve("hang", "<script>fetch('go').then(() => { const r = new XMLHttpRequest; r.open('GET', 'told/hung', false); r.send(); for (;;); })</script>");
    agent.site.serve("around", "<h2>Around</h2><iframe src=$OTHER/hang></iframe>");
    agent.open("<h1>Page</h1><iframe src=around></iframe>").await;
    agent.site.release();
    agent.site.told("hung").await;
    let expected = "- heading \"Page\" [level=1]\n- iframe:\n  - heading \"Around\" [level=2]\n  - iframe
1 frame(s) could not be read in time and are shown empty.";
    assert_eq!(agent.outline(json!({})).await, expected);
}

#[tokio::test]
async fn shadow_roots_open_and_closed_are_read_and_acted_in() {
    let agent = Agent::on(
        "<div id=app></div><script>
        const nest = (host, mode, innerHTML) => Object.assign(host.attachShadow({ mode }), { innerHTML });
        const shell = nest(app, 'open', '<p class=panel><span>Apply</span></p><div></div>');
        nest(shell.firstChild, 'open', '<button id=apply><slot></slot></button>');
        const outer = nest(shell.lastChild, 'closed', '<div><b>Unlock</b></div>');
        const inner = nest(outer.firstChild, 'closed', '<input aria-label=Code><button><slot></slot></button><i>Heard</i>');
        for (const each of inner.children) each.addEventListener('click', e => seen.push(e.isTrusted && each.localName))</script>",
    )
    .await;
    let expected = "- button \"Apply\" [ref=e1]\n- textbox \"Code\" [ref=e2]\n- button \"Unlock\" [ref=e3]\n- generic \"Heard\" [ref=e4]";
    assert_eq!(agent.outline(json!({})).await, expected);
    agent.ok("click", json!({ "selector": "#app .panel > button" })).await;
    agent.click("Unlock").await;
    agent.click("Heard").await;
    agent.fill("Code", "77").await;
    assert_eq!(
        (agent.seen().await, agent.js("inner.firstChild.value").await),
        ("apply, app, button, app, i".to_owned(), json!("77"))
    );
}

/// Asking for listeners the wrong way spoiled about one load in four.
#[tokio::test]
async fn elements_with_listeners_are_in_the_snapshot_of_every_load() {
    let agent = Agent::light().await;
    for _ in 0..25 {
        agent
            .open(
                "<nav><a href=#a>Orders</a> <button>Go</button></nav><script>
                for (const node of document.querySelectorAll('a, button')) node.addEventListener('click', () => {})</script>",
            )
            .await;
        let outline = agent.outline(json!({})).await;
        assert!(outline.contains("link \"Orders\" [ref=") && outline.contains("button \"Go\" [ref="), "{outline}");
    }
}
