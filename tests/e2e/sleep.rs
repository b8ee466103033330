//! What outlasts a session's browser: a pause, a crash, and going back.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tabyard::ErrorCode::{SessionLost, StaleRef};

use crate::support::{
    Agent, Home, Page, QUIET_SWITCH, assert_has, assert_lacks, eventually, is_running, let_pass, light, processes_with,
};

const HOUR: u64 = 3600;

/// Shows what the browser has of a login. `?in` signs in.
const ACCOUNT: &str = "<h1 id=state></h1><label>Note <input id=note></label><script>
    if (location.search === '?in') {
        document.cookie = 'id=7';
        localStorage.token = 'kept';
        history.replaceState(null, '', location.pathname);
    }
    state.textContent = `cookie ${document.cookie}, token ${localStorage.getItem('token')}`;
</script>";
const SIGNED_IN: &str = "cookie id=7, token kept";

/// One whose browser can be found by the text given.
async fn marked(config: tabyard::Config) -> (Agent, String, Home) {
    let home = Home::new();
    let mark = format!("--test-mark={}", home.path("").display());
    (Agent::with(config.set("local.chromium_args", [QUIET_SWITCH, &mark].as_slice())).await, mark, home)
}

async fn sign_in(agent: &Agent) {
    let url = agent.site.serve("account", ACCOUNT);
    agent.ok("navigate", json!({ "url": format!("{url}?in") })).await;
}

async fn account(agent: &Agent) -> String {
    agent.ok("navigate", json!({ "url": agent.site.serve("account", ACCOUNT) })).await + &agent.outline(json!({})).await
}

async fn fall_asleep(agent: &Agent, has_no_browser: impl AsyncFnMut() -> bool) {
    let_pass(HOUR + 1).await;
    eventually("the session to sleep", async || !agent.browser.is_open()).await;
    eventually("its browser to be released", has_no_browser).await;
}

/// The least that holds on every backend.
pub(crate) async fn a_login_and_a_draft_outlast_sleep(agent: &Agent, has_no_browser: impl AsyncFnMut() -> bool) {
    sign_in(agent).await;
    agent.fill("Note", "half a thought").await;
    let tab = agent.browser.tabs().await.unwrap().remove(0).id;
    fall_asleep(agent, has_no_browser).await;

    let page = agent.ok("snapshot", json!({ "targetId": tab })).await;
    assert_has(&page, &format!("has woken. targetId={tab} was loaded again, with what was entered."));
    assert_has(&page, SIGNED_IN);
    assert_has(&page, "half a thought");
}

#[tokio::test]
async fn an_idle_session_sleeps_after_an_hour_and_wakes_with_its_work() {
    const FORM: &str = "<form><input id=text value=old><input id=secret type=password><input id=box type=checkbox>
        <select id=choice><option>a<option>b</select><div id=editor contenteditable></div><p id=later></form>
        <iframe src=$OTHER/frame></iframe>
        <script>
        fetch('/form').then(() => (later.innerHTML = '<textarea id=late oninput=\"this.defaultValue = this.value\"></textarea>'));
        const database = () => new Promise((done) => Object.assign(indexedDB.open('app', 3), {
            onupgradeneeded: ({ target }) => target.result.createObjectStore('rows', { keyPath: 'id' }).createIndex('by', 'at'),
            onsuccess: ({ target }) => done(target.result.transaction('rows', 'readwrite').objectStore('rows')),
        }));
        const result = (request) => new Promise((done) => (request.onsuccess = () => done(request.result)));
        </script>";
    let (agent, mark, _home) = marked(light()).await;
    let site = &agent.site;
    site.serve("frame", "<input id=framed>");
    site.serve(
        "elsewhere",
        Page::html("<script>localStorage.far = 'away'</script>").header("set-cookie", "far=1; HttpOnly"),
    );
    agent.ok("navigate", json!({ "url": format!("{}/elsewhere", site.public) })).await;
    agent
        .ok(
            "navigate",
            json!({ "url": site.serve("order", "<form method=post action=ordered><button>Order</button></form>") }),
        )
        .await;
    agent.click("Order").await;
    agent.ok("tab_open", json!({ "url": site.serve("form", FORM) + "#part" })).await;
    agent.ok("resize", json!({ "width": 700, "height": 500 })).await;
    for (field, text) in
        [("#text", "new"), ("#secret", "canary"), ("#editor", "prose"), ("#late", "drawn later"), ("#framed", "inside")]
    {
        agent.ok("type", json!({ "selector": field, "text": text })).await;
    }
    agent.ok("click", json!({ "selector": "#box" })).await;
    agent.ok("select_option", json!({ "selector": "#choice", "value": "b" })).await;
    agent.js("sessionStorage.step = 2; result((await database()).put({ id: 1, at: new Date(5), bytes: new Uint16Array([300]) }))").await;
    let tabs: Vec<_> = agent.browser.tabs().await.unwrap().into_iter().map(|tab| tab.id).collect();
    let old = crate::support::value_of(&agent.outline(json!({})).await, "ref");

    let_pass(HOUR - 60).await;
    assert_eq!(agent.js("secret.value").await, "canary");
    fall_asleep(&agent, async || !is_running(&mark)).await;

    let woken = agent.fails(StaleRef, "click", json!({ "selector": old })).await;
    assert_has(&woken, &format!("targetId={} is blank, since loading its page would have sent a form", tabs[0]));
    assert_has(
        &woken,
        &format!("targetId={} was loaded again, but 1 of 7 changed fields must be entered anew", tabs[1]),
    );
    assert_has(&woken, "Its cookies and storage are back.");
    let state = "const row = await result((await database()).index('by').get(new Date(5)));
        [text.value, secret.value, box.checked, choice.value, editor.innerText, late.value, sessionStorage.step,
            row.bytes[0], location.hash, innerWidth, history.length]";
    assert_eq!(agent.js(state).await, json!(["new", "", true, "b", "prose", "drawn later", "2", 300, "#part", 700, 1]));
    assert_has(&agent.outline(json!({})).await, "inside");
    assert_eq!(agent.browser.tabs().await.unwrap().into_iter().map(|tab| tab.id).collect::<Vec<_>>(), tabs);
    assert_eq!((site.hits("ordered"), site.hits("elsewhere"), site.hits(".tabyard")), (1, 1, 0));

    site.serve("check", "<title>$COOKIES</title>");
    assert_has(&agent.ok("navigate", json!({ "url": format!("{}/check", site.public) })).await, "far=1");
    assert_eq!(agent.js("localStorage.far").await, "away");
}

#[tokio::test]
async fn private_files_and_caches_outlast_sleep() {
    let (agent, mark, _home) = marked(light()).await;
    agent.open("<title>Notes</title>").await;
    let file =
        "const folder = await (await navigator.storage.getDirectory()).getDirectoryHandle('notes', { create: true });
        const [file, cache] = [await folder.getFileHandle('today', { create: true }), await caches.open('outbox')];";
    let write = "const writer = await file.createWritable(); await writer.write('Grüße'); await writer.close();
        await cache.put('/unsent', new Response('a letter', { status: 202, headers: { 'x-to': 'Ada' } }))";
    agent.js(&format!("{file}{write}")).await;
    fall_asleep(&agent, async || !is_running(&mark)).await;

    assert_has(&agent.ok("snapshot", json!({})).await, "Its cookies and storage are back.");
    let read = "const kept = await cache.match('/unsent');
        [await (await file.getFile()).text(), kept.status, kept.headers.get('x-to'), await kept.text()]";
    assert_eq!(agent.js(&format!("{file}{read}")).await, json!(["Grüße", 202, "Ada", "a letter"]));
}

#[tokio::test]
async fn a_draft_follows_a_page_that_rewrites_its_query_but_not_to_another_record() {
    let page = |script: &str| format!("<p id=who>Ada</p><label>Note <input></label><script>{script}</script>");
    let (agent, mark, _home) = marked(light()).await;
    let stamped = agent.site.serve("stamped", &*page("history.replaceState(null, '', '?at=' + Math.random())"));
    agent.ok("navigate", json!({ "url": stamped })).await;
    agent.fill("Note", "for Ada").await;
    agent.ok("tab_open", json!({ "url": agent.site.serve("queue", &*page("")) + "?id=1" })).await;
    agent.fill("Note", "only for Ada").await;
    agent.site.serve("queue", &*page("history.replaceState(null, '', '?id=2'); who.textContent = 'Bob'"));
    let tabs = agent.browser.tabs().await.unwrap();
    fall_asleep(&agent, async || !is_running(&mark)).await;

    let woken = agent.ok("snapshot", json!({ "targetId": tabs[0].id })).await;
    assert_has(&woken, ": for Ada");
    assert_has(&woken, &format!("targetId={} was loaded again, but 1 of 1 changed fields", tabs[1].id));
}

#[tokio::test]
async fn a_draft_is_not_put_into_another_record() {
    let (agent, mark, _home) = marked(light()).await;
    agent.open("<input id=who value=Ada>").await;
    agent.ok("type", json!({ "selector": "#who", "text": "Ada Byron" })).await;
    agent.site.serve("index", "<input id=who value=Bob>");
    fall_asleep(&agent, async || !is_running(&mark)).await;
    let page = agent.ok("snapshot", json!({})).await;
    assert_has(&page, "1 of 1 changed fields must be entered anew");
    assert_has(&page, ": Bob");
}

#[tokio::test]
async fn waking_follows_each_record_sends_nothing_again_and_keeps_the_focus_and_downloads() {
    let inbox = |names: &[&str]| {
        let row = |name| {
            format!("<tr><td>{name}<td><input type=checkbox class={name}><td><textarea class={name}></textarea>")
        };
        format!(
            "<table>{}</table><a href=file download>File</a><label>Word <input type=password></label>
            <input id=extra type=checkbox onchange=\"fetch('order', {{ method: 'POST' }}).then((r) => r.text()).then(() => tell('sent'))\">",
            names.iter().map(row).collect::<String>()
        )
    };
    let (agent, mark, _home) = marked(light()).await;
    let site = &agent.site;
    site.serve("file", Page::bytes("kept"));
    agent.ok("navigate", json!({ "url": site.serve("index", &*inbox(&["Ada", "Bob"])) + "?role=admin" })).await;
    agent.ok("click", json!({ "selector": "#extra" })).await;
    site.told("sent").await;
    agent.click("File").await;
    site.requested("file").await;
    agent.fill("Word", "admin").await;
    agent.ok("click", json!({ "selector": "input.Bob" })).await;
    agent.ok("type", json!({ "selector": "textarea.Bob", "text": "Dear Bob" })).await;
    site.serve("index", &*inbox(&["Cy", "Ada", "Bob"]));
    fall_asleep(&agent, async || !is_running(&mark)).await;

    assert_has(&agent.ok("snapshot", json!({})).await, "2 of 4 changed fields must be entered anew");
    let state = "const { className, value } = document.activeElement;
        [[...document.querySelectorAll(':checked')].map((box) => box.className), className, value]";
    assert_eq!(agent.js(state).await, json!([["Bob"], "Bob", "Dear Bob"]));
    assert_eq!(site.hits("order"), 1);
    assert_eq!(std::fs::read(&agent.call("download", json!({})).await.files[0].path).unwrap(), b"kept");
}

#[tokio::test]
async fn a_page_that_answered_a_post_comes_back_with_its_drafts_and_without_a_request() {
    let (agent, mark, _home) = marked(light()).await;
    agent.site.serve("address", "<h1>Step 2 of 3</h1><label>Street <input></label>");
    agent.open("<form method=post action=address><input name=item value=7><button>Next</button></form>").await;
    agent.click("Next").await;
    agent.fill("Street", "Harbour Lane").await;
    fall_asleep(&agent, async || !is_running(&mark)).await;

    let page = agent.ok("snapshot", json!({})).await;
    for part in ["with what was entered", "Step 2 of 3", "Harbour Lane"] {
        assert_has(&page, part);
    }
    assert_eq!(agent.site.hits("address"), 1);
}

#[tokio::test]
async fn waking_repeats_no_autosave_and_keeps_a_text_that_was_only_looked_up() {
    let (agent, mark, _home) = marked(light()).await;
    agent
        .open(
            "<label>Note <input oninput=\"fetch('save', { method: 'POST', body: this.value })\"></label>
            <label>City <input oninput=\"fetch('suggest?q=' + this.value)\"></label>",
        )
        .await;
    agent.fill("City", "Bergen").await;
    agent.fill("Note", "call back").await;
    agent.site.requested("save").await;
    fall_asleep(&agent, async || !is_running(&mark)).await;

    let page = agent.ok("snapshot", json!({})).await;
    assert_has(&page, "1 of 2 changed fields must be entered anew");
    assert_has(&page, "Bergen");
    assert_lacks(&page, "call back");
    assert_eq!(agent.site.hits("save"), 1);
}

#[tokio::test]
async fn a_crash_signs_nobody_out_and_only_clearing_or_closing_forgets() {
    let (agent, mark, _home) = marked(light()).await;
    let crash = async || {
        for (id, _) in processes_with(&mark).into_iter().filter(|(_, command)| !command.contains("--type=")) {
            let _ = kill_process(Pid::from_raw(id as i32).unwrap(), Signal::KILL);
        }
        eventually("the loss to be noticed", async || !agent.browser.is_open()).await;
    };
    let sign_in_and_leave = async || {
        sign_in(&agent).await;
        agent.fill("Note", "x").await;
        // Leaving a site that has had input is one of the moments at which a copy is made.
        agent.ok("navigate", json!({ "url": "about:blank" })).await;
    };
    sign_in_and_leave().await;
    crash().await;
    agent.fails(SessionLost, "snapshot", json!({})).await;
    let page = account(&agent).await;
    assert_has(&page, "A new one was started.\nIts cookies and storage are back.");
    assert_has(&page, SIGNED_IN);

    agent.open("<button onclick=\"localStorage.late = 1; location = '$OTHER/away'\">Leave</button>").await;
    agent.click("Leave").await;
    crash().await;
    let is_admitted = account(&agent).await.contains("back but for some");
    assert!(is_admitted || agent.js("localStorage.late").await == "1");

    crash().await;
    agent.ok("clear_state", json!({})).await;
    crash().await;
    assert_has(&account(&agent).await, "cookie , token null");

    sign_in_and_leave().await;
    fall_asleep(&agent, async || !is_running(&mark)).await;
    agent.browser.close().await.unwrap();
    let page = account(&agent).await;
    assert_has(&page, "cookie , token null");
    assert_lacks(&page, "woken");
}

#[tokio::test]
async fn a_kept_profile_gets_back_the_cookies_that_end_with_its_browser() {
    let (agent, profile, _home) = Agent::traceable(crate::support::quiet()).await;
    a_login_and_a_draft_outlast_sleep(&agent, async || !is_running(&profile)).await;
}

#[tokio::test]
async fn going_back_finds_the_page_as_it_was_left() {
    for agent in [Agent::light().await, Agent::new().await] {
        agent.site.serve("frame", "<input aria-label=Framed>");
        agent.site.serve("next", "<title>Next</title>");
        agent.open("<button onclick=this.append('!')>Count</button><iframe src=$OTHER/frame></iframe>").await;
        agent.click("Count").await;
        agent.fill("Framed", "kept").await;
        for away in [&agent.site.home, &agent.site.public] {
            agent.ok("navigate", json!({ "url": format!("{away}/next") })).await;
            agent.ok("back", json!({})).await;
            assert_has(&agent.outline(json!({})).await, ": kept");
        }
        agent.click("Count!").await;
        agent.fill("Framed", "still works").await;
        assert_eq!(agent.site.hits("index"), 1);
    }
}
