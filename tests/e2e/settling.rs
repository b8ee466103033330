//! An action waits for what it has caused, and only for that.

use serde_json::json;
use tabyard::ErrorCode::{NotActionable, NotFound};

use crate::support::{Agent, Page, assert_has, assert_lacks};

const SHOW: &str = "<p id=out></p><script>const show = (text) => (out.textContent = text), kept = fetch;</script>";

async fn click(agent: &Agent, selector: &str) -> String {
    agent.ok("click", json!({ "selector": selector })).await
}

/// What every backend waits for.
pub(crate) async fn a_reply_has_the_result_of_a_scripts_work(agent: &Agent) {
    agent.site.serve("api", Page::bytes("answered").slow(300));
    for (work, result) in [
        ("fetch('api').then((r) => r.text()).then(show)", "answered"),
        ("const x = new XMLHttpRequest(); x.onload = () => show(x.status); x.open('POST', 'api'); x.send()", "200"),
        ("setTimeout(async () => { await fetch('api'); setTimeout(show, 200, 'chained') }, 400)", "chained"),
        ("const t = setInterval(() => { clearInterval(t); show('debounced') }, 300)", "debounced"),
    ] {
        agent.open(&*format!("<button onclick=\"{work}\">Go</button>{SHOW}")).await;
        assert_has(&click(agent, "button").await, &format!("+ text: {result}"));
    }
}

#[tokio::test]
async fn a_reply_has_the_result_of_each_kind_of_work() {
    let agent = Agent::light().await;
    a_reply_has_the_result_of_a_scripts_work(&agent).await;
    agent.site.serve("unstored", Page::bytes("ok").header("cache-control", "no-store").slow(200));
    agent
        .site
        .serve("part.js", Page::bytes("export default 'imported'").header("content-type", "text/javascript").slow(300));
    agent.site.serve("moved", Page::redirect("$HOME/api").slow(100));
    for (work, result) in [
        ("kept('moved').then((r) => r.text()).then(show)", "answered"),
        (
            "(async () => { for (const path of ['api', 'unstored']) { await fetch(path); await new Promise((go) => setTimeout(go, 150)) } show('slept') })()",
            "slept",
        ),
        ("let n = 0; const t = setInterval(() => ++n === 3 && (clearInterval(t), show('third')), 150)", "third"),
        ("fetch('unstored', { method: 'POST' }).then(() => show('unread'))", "unread"),
        ("import('./part.js').then((part) => show(part.default))", "imported"),
        ("requestAnimationFrame(() => requestAnimationFrame(() => show('drawn')))", "drawn"),
        (
            "const { port1, port2 } = new MessageChannel(); let n = 0; port1.onmessage = () => ++n < 50 ? port2.postMessage(0) : show('sliced'); port2.postMessage(0)",
            "sliced",
        ),
        ("this.animate({ opacity: [0, 1] }, 400).onfinish = () => show('faded')", "faded"),
        (
            "new ResizeObserver(() => show('measured')).observe(this.appendChild(document.createElement('i')).parentNode)",
            "measured",
        ),
    ] {
        agent.open(&*format!("<button onclick=\"{work}\">Go</button>{SHOW}")).await;
        let reply = click(&agent, "button").await;
        assert_has(&reply, &format!("+ text: {result}"));
        assert_lacks(&reply, "pending");
    }
}

#[tokio::test]
async fn work_in_another_sites_frame_is_waited_for_and_shown() {
    let agent = Agent::light().await;
    agent.site.serve("api", Page::bytes("paid").slow(200));
    let pay = "setTimeout(() => fetch('api').then((r) => r.text()).then(show), 200)";
    agent.site.serve("frame", &*format!("<button onclick=\"{pay}\">Pay</button>{SHOW}"));
    assert_has(&agent.open("<iframe title=Till src=$OTHER/frame></iframe>").await, "button \"Pay\" [ref=");
    assert_has(&click(&agent, "button").await, "- iframe \"Till\"\n  + text: paid");
}

#[tokio::test]
async fn a_first_look_comes_after_the_pages_own_requests_and_timers() {
    let agent = Agent::light().await;
    agent.site.serve("api", Page::bytes("fetched").slow(300));
    for (work, result) in [
        ("fetch('api').then(() => fetch('api?more')).then((r) => r.text()).then(show)", "fetched"),
        ("setTimeout(show, 300, 'timed')", "timed"),
        (
            "setTimeout(Date); fetch('api').then(() => fetch('api?more')).then(() => setTimeout(show, 200, 'both'))",
            "both",
        ),
    ] {
        let shell = format!("<h1>Shell</h1>{SHOW}<script>{work}</script>");
        assert_has(&agent.open(&*shell).await, &format!("- text: {result}"));
        agent.site.serve("next", &*shell);
        agent.open("<a href=next>Next</a>").await;
        assert_has(&click(&agent, "a").await, &format!("- text: {result}"));
    }
}

#[tokio::test]
async fn what_a_page_does_by_itself_is_neither_waited_for_nor_blamed() {
    let agent = Agent::light().await;
    agent.site.serve("never", Page::bytes("").held());
    agent.site.serve("poll", Page::bytes("").slow(50));
    agent
        .open(
            "<p id=clock></p><button onclick=\"this.textContent += '!'; navigator.sendBeacon('never')\">Go</button><script>
            new EventSource('never');
            (function tick() { clock.textContent = performance.now(); setTimeout(tick, 20) })();
            (function frame() { requestAnimationFrame(frame) })();
            (async () => { for (;;) await fetch('poll?at=' + Date.now()) })();
            </script>",
        )
        .await;
    for marks in ["!", "!!", "!!!"] {
        let reply = click(&agent, "button").await;
        assert_has(&reply, &format!("+ button \"Go{marks}\""));
        assert_lacks(&reply, "pending");
    }
}

#[tokio::test]
async fn an_outcome_is_told_with_its_own_action_or_names_it() {
    let agent = Agent::light().await;
    agent.site.serve("refused", Page::bytes("").status(409).slow(200));
    agent.site.serve("report", Page::bytes("").status(500).held());
    let buttons = "<button id=save onclick=\"fetch('refused')\">Save</button><button id=idle>Idle</button>
        <button id=slow onclick=\"fetch('report').then(() => { show('It failed'); tell('over') })\">Report</button>";
    agent.open(&*format!("{buttons}{SHOW}")).await;
    assert_has(&click(&agent, "#save").await, "HTTP status 409");
    assert_eq!(click(&agent, "#idle").await, "Clicked #idle.\nNo text or control changed.");

    let reply = click(&agent, "#slow").await;
    assert_has(&reply, "still pending");
    assert_has(&reply, &format!("GET {}/report", agent.site.home));
    agent.site.release();
    agent.site.told("over").await;
    let reply = click(&agent, "#idle").await;
    assert_has(&reply, "A request made after the earlier `click #slow` has ended with HTTP status 500");
    assert_has(&reply, "Changed since the earlier `click #slow`, and before this action:\n+ text: It failed");
}

#[tokio::test]
async fn an_action_that_has_waited_through_a_redirect_is_still_checked() {
    let agent = Agent::light().await;
    agent.site.serve("form", "<select><option>Tea</select>");
    agent.open("<script>setTimeout(() => (location = 'form'), 1000)</script>").await;
    assert_has(
        &agent.fails(NotFound, "select_option", json!({ "selector": "select", "value": "Coffee" })).await,
        "Tea",
    );
}

#[tokio::test]
async fn a_page_finds_its_own_functions_between_actions() {
    const READ: &str = "[setTimeout, setInterval, clearTimeout, clearInterval, requestAnimationFrame, fetch,
        XMLHttpRequest.prototype.open, MessagePort.prototype.postMessage, Reflect.ownKeys(window).length]";
    let agent =
        Agent::on(&format!("<button onclick=alert()>Ask</button><input><script>const atLoad = {READ}</script>")).await;
    let check = format!("{READ}.every((now, at) => now === atLoad[at]) && String(setTimeout).includes('setTimeout')");
    agent.ok("type", json!({ "selector": "input", "text": "a" })).await;
    assert_eq!(agent.js(&check).await, true);
    click(&agent, "button").await;
    agent.ok("dialog", json!({ "action": "accept" })).await;
    assert_eq!(agent.js(&check).await, true);
    agent.gives_up(NotFound, "click", json!({ "selector": "#missing" })).await;
    assert_eq!(agent.js(&check).await, true);
}

#[tokio::test]
async fn an_action_gives_up_early_only_on_a_page_at_rest_and_without_a_timeout() {
    const LATE: &str = "<button id=late disabled>Late</button>";
    let (hopeless, patient, busy) = tokio::join!(Agent::light(), Agent::light(), Agent::light());
    let enabled_by_timer =
        format!("{LATE}<button>Save draft</button><script>setTimeout(() => (late.disabled = false), 9000)</script>");
    tokio::join!(
        async {
            hopeless.open(&*enabled_by_timer).await;
            assert_has(&hopeless.fails(NotActionable, "click", json!({ "selector": "#late" })).await, "is disabled");
            assert_has(
                &hopeless.fails(NotFound, "click", json!({ "selector": "text=Save drafts" })).await,
                "button \"Save draft\"",
            );
        },
        async {
            patient.open(&*enabled_by_timer).await;
            patient.ok("click", json!({ "selector": "#late", "timeoutMs": 30_000 })).await;
        },
        async {
            busy.site.serve("api", Page::bytes("").slow(7000));
            busy.open(LATE).await;
            busy.ok("navigate", json!({ "url": busy.site.serve("busy", &*format!("{LATE}<script>fetch('api').then(() => (late.disabled = false))</script>")), "waitUntil": "load" })).await;
            click(&busy, "#late").await;
        },
    );
}
