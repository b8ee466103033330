//! A trace's page, in a real browser.

use serde_json::json;
use tabyard::ErrorCode::NotFound;

use crate::support::{Agent, Page, assert_has};

const MARKUP: &str = "</pre></script><img src=x onerror=tell('ran')>";

#[tokio::test]
async fn a_trace_shows_each_step_offline_on_a_phone_and_by_keyboard() {
    let agent = Agent::light().await;
    agent.ok("trace", json!({ "action": "start" })).await;
    let page = "<button style='position: fixed; left: 640px; top: 360px; width: 128px; height: 72px' onclick='fail()'></button>
        <script>const button = document.querySelector('button'); button.textContent = decodeURIComponent(location.hash.slice(1));
        function fail() { button.after('Not saved'); console.error(button.textContent); fetch('save') }</script>";
    agent.ok("navigate", json!({ "url": format!("{}#{MARKUP}", agent.site.serve("index", page)) })).await;
    agent.ok("click", json!({ "selector": "button" })).await;
    agent.fails(NotFound, "click", json!({ "selector": "@e999" })).await;
    agent.ok("press", json!({ "key": "Tab" })).await;
    agent.ok("trace", json!({ "action": "save", "path": "trace.html" })).await;

    let viewer = Agent::light().await;
    let trace = Page::bytes(std::fs::read(agent.path("trace.html")).unwrap()).header("content-type", "text/html");
    viewer.open(trace).await;
    let click = viewer.js("document.querySelector('#step-2').innerText").await.as_str().unwrap().to_owned();
    for words in
        [&format!("click button \"{MARKUP}\""), "Not saved", "GET 404", &format!("Errors (2)\nerror: {MARKUP}")]
    {
        assert_has(&click, words);
    }
    let mark = "const [mark, picture] = ['.mark', 'figure:has(.mark) img'].map((it) => document.querySelector(it).getBoundingClientRect());
        [(mark.x - picture.x) / picture.width, (mark.y - picture.y) / picture.height, mark.width / picture.width].map((it) => it.toFixed(2)).join()";
    assert_eq!(viewer.js(mark).await, "0.50,0.50,0.10");

    for (key, step) in [("f", "step-3"), ("k", "step-2"), ("j", "step-3"), ("j", "step-4")] {
        viewer.ok("press", json!({ "key": key })).await;
        let places =
            viewer.js("[document.activeElement.id, document.querySelector('[aria-current]').hash.slice(1)]").await;
        assert_eq!(places, json!([step, step]), "{key}");
    }
    viewer.ok("resize", json!({ "width": 360, "height": 640 })).await;
    viewer.ok("click", json!({ "selector": "text=1 failed: go to step 3" })).await;
    let fits = "[document.documentElement.scrollWidth <= innerWidth, document.activeElement.id, document.querySelectorAll('[onerror]').length]";
    assert_eq!(viewer.js(fits).await, json!([true, "step-3", 0]));
    assert_eq!(viewer.site.requests(), ["index"]);
}
