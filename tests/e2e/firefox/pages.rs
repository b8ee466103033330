//! What the BiDi adapter does in a way of its own, beyond what the conformance suite holds.

use serde_json::json;
use tabyard::ErrorCode::{NavigationFailed, NotActionable, Unsupported};
use tabyard::flow::Replay;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use crate::flows::{replayed, saved};
use crate::support::{Agent, Page, assert_has, assert_lacks, eventually, on_firefox, value_of};

async fn on(html: &str) -> Agent {
    let agent = Agent::in_firefox().await;
    agent.open(html).await;
    agent
}

#[tokio::test]
async fn a_flow_that_was_recorded_on_chromium_replays() {
    let recorder = Agent::light().await;
    recorder.site.serve("order", "<h1>Thank you</h1><script>document.write([...new URLSearchParams(location.search).values()].join(' '))</script>");
    let form = "<form action=order><label>Town <input name=town></label><label>Post <select name=post><option>Slow<option>Fast</select></label>
        <label><input type=checkbox name=gift> Wrap it</label><button>Send</button></form>";
    recorder.open(form).await;
    recorder.fill("Town", "Basel").await;
    recorder.ok("select_option", json!({ "selector": recorder.find("Post").await, "value": "Fast" })).await;
    recorder.click("Wrap it").await;
    recorder.click("Send").await;
    recorder.ok("assert", json!({ "text": "Basel Fast on" })).await;

    let report = replayed(&Agent::in_firefox().await, Replay::new(&saved(&recorder, json!({})).await)).await;
    assert!(report.has_passed(), "{report}");
    assert_eq!(recorder.site.hits("order"), 2);
}

#[tokio::test]
async fn listeners_and_closed_roots_are_found_and_no_script_gets_them() {
    let agent = on("<p id=a>Added</p><p id=b>Assigned</p><p id=c>Removed</p>
        <div><template shadowrootmode=closed><p><template shadowrootmode=closed><button>Declared</button></template></p></template></div>
        <script>a.addEventListener('click', tell); b.onmousedown = tell; c.addEventListener('click', tell); c.removeEventListener('click', tell)</script>")
    .await;
    let outline = agent.outline(json!({})).await;
    let has_ref = |name| outline.lines().any(|line| line.contains(name) && line.contains("[ref="));
    assert_eq!(["Added", "Assigned", "Removed", "Declared"].map(has_ref), [true, true, false, true], "{outline}");
    assert_eq!(agent.js("__tabyard('', 'takeUnseen', []) ?? 'nothing'").await, "nothing");
}

#[tokio::test]
async fn another_sessions_turn_takes_no_focus_away() {
    let (one, other) =
        tokio::join!(on("<input aria-label=Town onblur='this.value = `left`'>"), on("<input aria-label=Town>"));
    one.click("Town").await;
    other.fill("Town", "Bern").await;
    one.ok("press", json!({ "key": "a" })).await;
    assert_eq!(one.js("document.querySelector('input').value").await, "a");
}

#[tokio::test]
async fn another_sessions_turn_ends_no_drag() {
    let (one, other) = tokio::join!(on("<input type=range value=0><p>End</p>"), on("<button>Go</button>"));
    let slide = json!({ "selector": "input", "deltaX": 300 });
    let clicking = async {
        for _ in 0..5 {
            other.click("Go").await;
        }
    };
    tokio::join!(one.ok("drag", slide), clicking);
    assert_eq!(one.js("document.querySelector('input').value").await, "100");
}

#[tokio::test]
async fn a_scripted_drop_counts_only_if_the_page_takes_it() {
    let zone = |name: &str, test: &str| {
        format!(
            "<p id={name} ondragover=event.preventDefault() ondrop=\"if ({test}) textContent = 'Has ' + event.dataTransfer.getData('text')\">{name}</p>"
        )
    };
    let agent = on(&format!(
        "<p draggable=true ondragstart=\"event.dataTransfer.setData('text', 'tea')\">Tea</p>{}{}",
        zone("open", "true"),
        zone("wary", "event.isTrusted")
    ))
    .await;
    let onto = |zone| json!({ "selector": "[draggable]", "to": zone });
    assert_has(&agent.ok("drag", onto("#open")).await, "Has tea");
    assert_has(&agent.fails(NotActionable, "drag", onto("#wary")).await, "a script made the drop");
}

#[tokio::test]
async fn scripts_may_await_and_declare_as_in_a_console() {
    let agent = on("<title>Tea</title>").await;
    for (script, value) in [
        ("const n = 1; n", json!(1)),
        ("const n = await Promise.resolve(2)\nn +\n1;", json!(3)),
        ("await (async () => [document.title])()", json!(["Tea"])),
        ("await 1;\nif (false)\n document.title = 'Ran'", json!(null)),
        ("const sum = await 1\n + 2\nsum", json!(3)),
        ("async function one() { const n = await 1; return n }; var kept = 6", json!(null)),
        ("[kept, document.title]", json!([6, "Tea"])),
        ("'await'", json!("await")),
        ("() => ({ n: 4 })", json!({ "n": 4 })),
        ("return 5", json!(5)),
    ] {
        assert_eq!(agent.js(script).await, value, "{script}");
    }
}

#[tokio::test]
async fn a_public_sites_service_worker_reaches_no_server_that_a_private_page_uses() {
    let agent = on("Dev server").await;
    let script = "oninstall = (event) => event.waitUntil(fetch('$HOME/secret', { mode: 'no-cors', referrerPolicy: 'no-referrer' }).catch(() => {}))";
    agent.site.serve(
        "worker.js",
        Page::bytes(script.replace("$HOME", &agent.site.home)).header("content-type", "text/javascript"),
    );
    agent.site.serve("public", "<script>navigator.serviceWorker.register('worker.js'); navigator.serviceWorker.ready.then(() => tell('tried'))</script>");
    agent.ok("navigate", json!({ "url": format!("{}/public", agent.site.public) })).await;
    agent.site.told("tried").await;
    assert_eq!(agent.site.hits("secret"), 0);
    assert_has(&agent.open("Still open").await, "Still open");
}

#[tokio::test]
async fn a_public_frame_in_a_private_page_reaches_it_neither_from_a_data_url_nor_on_its_connections() {
    let agent = Agent::in_firefox().await;
    let worker = "onconnect = ({ ports }) => Promise.allSettled([1, 2, 3].map((n) => fetch(`$HOME/secret?${n}`, { mode: 'no-cors' }))).then(() => ports[0].postMessage(0))";
    agent.site.serve(
        "worker.js",
        Page::bytes(worker.replace("$HOME", &agent.site.home)).header("content-type", "text/javascript"),
    );
    let leave = "data:text/html,<meta name=referrer content=no-referrer><body onload=location=`$HOME/secret`>";
    agent.site.serve(
        "framed",
        &*format!("<script>new SharedWorker('worker.js').port.onmessage = () => (location = '{leave}')</script>"),
    );
    agent.open("<iframe src=$PUBLIC/framed></iframe>").await;
    let has_tried = async || agent.ok("requests", json!({})).await.contains("/secret");
    eventually("the frame to try", has_tried).await;
    assert_has(&agent.ok("requests", json!({})).await, "no private page");
    assert_eq!(agent.site.hits("secret"), 0);
}

#[tokio::test]
async fn a_print_has_no_secret() {
    let agent = Agent::in_firefox().await;
    agent.site.serve("card", "<input autocomplete=cc-number value=5555555555554444>");
    agent.open("Invoice <input autocomplete=cc-number value=4242424242424242><iframe src=$OTHER/card></iframe>").await;
    let uri = value_of(&agent.ok("pdf", json!({})).await, "artifact_uri");
    let text = agent.ok("read_artifact", json!({ "uri": uri })).await;
    assert_has(&text, "Invoice");
    ["42424", "55555"].into_iter().for_each(|secret| assert_lacks(&text, secret));
}

#[tokio::test]
async fn clearing_empties_a_database_that_is_open() {
    let agent = Agent::in_firefox().await;
    agent.open("<script>const request = (it) => new Promise((done) => (it.onsuccess = () => done(it.result)));
        const database = request(Object.assign(indexedDB.open('app'), { onupgradeneeded: ({ target }) => target.result.createObjectStore('rows').put(1, 'token') }));
        const count = async () => request((await database).transaction('rows').objectStore('rows').count())</script>").await;
    assert_eq!(agent.js("count()").await, 1);
    agent.ok("clear_state", json!({ "clearStorage": true })).await;
    assert_eq!(agent.js("count()").await, 0);
}

#[tokio::test]
async fn what_firefox_lacks_is_refused() {
    let agent = Agent::in_firefox().await;
    let refusal = agent
        .fails(Unsupported, "navigate", json!({ "url": format!("file://{}", agent.path("a.html").display()) }))
        .await;
    assert_has(&refusal, "Serve the file over http");
    assert_lacks(&refusal, "hostless");
}

#[tokio::test]
async fn a_pages_print_holds_nothing_up() {
    let agent = on("<button onclick='print(); outerText = `Printed`'>Print</button>").await;
    assert_has(&agent.click("Print").await, "Printed");
}

/// In a browser of its own, since a list closes when another session's window takes the focus.
#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_an_open_list_refuses_keys() {
    let agent = Agent::with(on_firefox()).await;
    agent.open("<select><option>S<option>L</select>").await;
    agent.ok("click", json!({ "selector": "select" })).await;
    eventually("the list to open", async || {
        agent.js("document.querySelector('select').matches(':open')").await == true
    })
    .await;
    assert_has(&agent.fails(Unsupported, "press", json!({ "key": "ArrowDown" })).await, "browser_select_option");
    agent.ok("select_option", json!({ "selector": "select", "value": "L" })).await;
}

#[tokio::test]
async fn a_download_that_ends_short_of_its_length_has_failed() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let agent = Agent::in_firefox().await;
    agent.open(&*format!("<a href=http://{}/>File</a>", listener.local_addr().unwrap())).await;
    let serve = async {
        let mut stream = listener.accept().await.unwrap().0;
        assert!(stream.read(&mut [0; 4096]).await.unwrap() > 0);
        let head = "HTTP/1.0 200 OK\r\ncontent-disposition: attachment; filename=a.bin\r\ncontent-length: 9999\r\n\r\n";
        stream.write_all(format!("{head}{}", "a".repeat(5000)).as_bytes()).await.unwrap();
    };
    let (failure, ()) = tokio::join!(agent.fails(NavigationFailed, "download", json!({ "selector": "a" })), serve);
    assert_has(&failure, "broke off");
}
