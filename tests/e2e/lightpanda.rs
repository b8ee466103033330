//! The `lightpanda` backend, against the real program.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::LazyLock;

use serde_json::json;
use tabyard::action::GetCookies;
use tabyard::lightpanda::LightpandaBackend;
use tabyard::{ActionKind, BrowserBackend, Capabilities, Config, Detail, ErrorCode};
use tabyard_conformance::Suite;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::conformance::all_that_local_declares;
use crate::support::{Agent, Home, Page, assert_has, assert_lacks, eventually, is_running, processes_with, workspace};

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let program = workspace().join("target/tools/lightpanda/lightpanda/lightpanda");
    assert!(program.exists(), "Lightpanda is missing. Run `cargo xtask test lightpanda`, which installs it.");
    program
});

fn config(home: &Home) -> Config {
    Config::new()
        .with_home(tabyard::config::Home::at(home.path("tabyard")))
        .set("provider", "lightpanda")
        .set("lightpanda.cache", true)
        .set("lightpanda.executable", PROGRAM.to_str().unwrap())
        .set("treat_as_public", "127.0.0.2")
}

/// Text in the command line of each Lightpanda that has this home, and of no other process.
fn mark(home: &Home) -> String {
    format!("--http-cache-dir {}", home.path("tabyard").display())
}

async fn on(html: &str) -> (Agent, Home) {
    let home = Home::new();
    let agent = Agent::with(config(&home)).await;
    agent.open(html).await;
    (agent, home)
}

/// All that Chromium can do, but for what takes layout, a second page, a file or the inspector.
fn least() -> Capabilities {
    let (mut least, lacks) = (
        all_that_local_declares(),
        [
            Detail::HardReload,
            Detail::Layout,
            Detail::Points,
            Detail::Popups,
            Detail::ClosedShadowRoots,
            Detail::FileUrls,
        ],
    );
    let unserved = [ActionKind::Authenticate, ActionKind::ListPageTools, ActionKind::CallPageTool];
    least.actions.retain(|kind| !unserved.contains(kind) && kind.needs().iter().all(|detail| !lacks.contains(detail)));
    least.lacks(lacks.into())
}

#[tokio::test]
async fn it_conforms() {
    let home = Home::new();
    let (backend, mark) = (LightpandaBackend::from_config(&config(&home)).unwrap(), mark(&home));
    let report = Suite::new(backend).at_least(least()).holdings(move || processes_with(&mark).len()).run().await;
    assert!(report.has_passed(), "{report}");
}

#[tokio::test]
async fn the_tool_list_leaves_out_what_it_cannot_do() {
    let agent = Agent::with(config(&Home::new())).await;
    let listed: Vec<_> = agent.tools.definitions().iter().map(|tool| tool.name.replace("browser_", "")).collect();
    let expected = "navigate back tabs tab_close snapshot get_content extract click type fill_form press hover select_option scroll \
        wait_for_selector upload_file download evaluate events dialog get_cookies set_cookies clear_state resize \
        read_artifact batch more";
    assert_eq!(listed.join(" "), expected);
}

#[tokio::test]
async fn what_is_hidden_or_secret_is_not_shown() {
    let (agent, _home) = on("").await;
    let sheet = ".gone { display: none } .unseen { visibility: hidden } .folded { height: 0; overflow: hidden }";
    agent.site.serve("sheet.css", Page::bytes(sheet).header("content-type", "text/css"));
    agent
        .open(
            "<link rel=stylesheet href=sheet.css><p class=gone>canary</p><p class=unseen><b>canary</b></p>
            <div class=folded><p>canary</p></div><dialog>canary</dialog><details><summary>More</summary>canary</details>
            <input type=hidden value=canary><div style='height: auto; width: 50%'><p style='height: 100%'>Shown</p></div>
            <input id=word type=password aria-label=Word value=canary><button onclick=\"word.type = 'text'\">Show</button>
            <button class=gone id=off>canary</button><table><tr><th>Tea<th>Price<tr><td>Sencha<td>4</table>",
        )
        .await;
    agent.ok("click", json!({ "selector": "text=Show" })).await;
    let content = agent.ok("get_content", json!({})).await;
    assert_has(&content, "| Sencha | 4 |");
    for output in [agent.outline(json!({})).await, content] {
        assert_has(&output, "Shown");
        assert_lacks(&output, "canary");
    }
    assert_has(&agent.gives_up(ErrorCode::NotActionable, "click", json!({ "selector": "#off" })).await, "not visible");
}

#[tokio::test]
async fn a_click_finds_its_element_among_made_up_boxes() {
    let (agent, _home) = on(&format!(
        "<a id=first style=display:contents><b>First</b></a><div id=tall style='height: 3000px'>{}<b id=last>Last</b></div>
        <input id=field onblur=\"this.before(document.createElement('hr'))\"><button id=save>Save</button>",
        "<b>filler</b>".repeat(400)
    ))
    .await;
    agent.ok("click", json!({ "selector": "#last" })).await;
    agent.ok("scroll", json!({ "deltaY": 500 })).await;
    for selector in ["#first", "#tall", "#field", "#save"] {
        agent.ok("click", json!({ "selector": selector })).await;
    }
    assert_eq!(agent.seen().await, "last, first, tall, field, save");
}

#[tokio::test]
async fn fields_take_text_as_a_framework_expects() {
    let (agent, _home) =
        on("<input type=email value=ada aria-label=Email><textarea>one</textarea><input type=date id=day>
        <div contenteditable>Notes</div><script>
        day.mine = 'mine';
        Object.defineProperty(day, 'value', { ...Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value'),
          set: () => seen.push('tracked') });
        addEventListener('change', ({ target }) => target === day && seen.push(target.mine, target.value))</script>")
        .await;
    agent.ok("type", json!({ "selector": "[type=email]", "text": "@example.test", "clear": false })).await;
    agent.ok("type", json!({ "selector": "textarea", "text": " two", "clear": false })).await;
    let outline = agent.outline(json!({})).await;
    assert_has(&outline, "ada@example.test");
    assert_has(&outline, "one two");
    agent.ok("press", json!({ "key": "ControlOrMeta+a" })).await;
    agent.ok("press", json!({ "key": "Backspace" })).await;
    assert_lacks(&agent.outline(json!({})).await, "one");
    agent.ok("type", json!({ "selector": "#day", "text": "2027-03-14" })).await;
    assert_eq!(agent.seen().await, "mine, 2027-03-14");
    agent.fails(ErrorCode::NotActionable, "type", json!({ "selector": "div", "text": "More" })).await;
}

#[tokio::test]
async fn a_frame_takes_text_clicks_and_dialogs() {
    let (agent, _home) = on("").await;
    let inner = "<input aria-label=Name id=who><label><input type=checkbox> Agree</label>
        <button onclick=\"fetch(who.value + confirm('Sure?'))\">Send</button>";
    agent.site.serve("inner", inner);
    agent.site.serve("start", "<a href=inner>Next</a>");
    agent.site.serve("outer", "<iframe src=$OTHER/start></iframe>");
    let add = "document.body.append(Object.assign(document.createElement('iframe'), { src: 'outer' }))";
    agent.open(&*format!("<button onclick=\"{add}\">Add</button>")).await;
    agent.click("Add").await;
    agent.ok("click", json!({ "selector": "text=Next" })).await;
    agent.ok("wait_for_selector", json!({ "selector": "#who" })).await;
    agent.fill("Name", "Ada").await;
    assert_has(&agent.click("Agree").await, "It is now checked");
    assert_has(&agent.click("Send").await, "Sure?");
    agent.fails(ErrorCode::DialogOpen, "tabs", json!({})).await;
    agent.ok("dialog", json!({ "action": "accept" })).await;
    agent.site.requested("Adatrue").await;
}

#[tokio::test]
async fn a_dialog_that_cannot_wait_is_reported_as_dismissed() {
    // A page that keeps the bridge from reading its own address gets the engine's dialogs.
    let (agent, _home) = on("<script>URLSearchParams.prototype.toString = () => { throw 0 }</script>
        <button onclick=\"seen.push(confirm('Sure?'))\">Ask</button>")
    .await;
    let reply = agent.click("Ask").await;
    assert_has(&reply, "A dialog was dismissed");
    assert_has(&reply, "Sure?");
    assert_eq!(agent.seen().await, "false");
}

#[tokio::test]
async fn a_new_window_is_not_loaded_and_the_reply_gives_its_address() {
    let (agent, _home) =
        on("<title>Opener</title><a href=once target=_blank>Link</a><button onclick=\"window.open('once')\">Script</button>").await;
    for name in ["Link", "Script"] {
        let reply = agent.click(name).await;
        assert_has(&reply, "this browser has only one");
        assert_has(&reply, &format!("{}/once", agent.site.home));
    }
    assert_has(&agent.ok("snapshot", json!({})).await, "Opener");
    assert_eq!(agent.site.hits("once"), 0);
}

#[tokio::test]
async fn a_link_that_fails_or_is_forbidden_says_so() {
    let home = Home::new();
    let agent = Agent::with(config(&home).set("network", "public")).await;
    agent.site.serve("broken", Page::redirect("$PUBLIC/broken"));
    agent.site.serve(
        "links",
        "<a href=$HOME/denied>Denied</a><a href=$HOME/denied download id=file>File</a><a href=broken>Broken</a>",
    );
    agent.ok("navigate", json!({ "url": format!("{}/links", agent.site.public) })).await;
    let reply = agent.click("Denied").await;
    assert_has(&reply, "A navigation was stopped");
    assert_lacks(&reply, "has not answered");
    agent.fails(ErrorCode::Blocked, "download", json!({ "selector": "#file" })).await;
    assert_eq!(agent.site.hits("denied"), 0);
    assert_has(&agent.click("Broken").await, "did not load");
}

#[tokio::test]
async fn downloads_come_from_links_scripts_and_addresses() {
    let (agent, _home) = on("<a href=plain download=named.txt>Link</a><button onclick=\"
        const link = document.body.appendChild(document.createElement('a'));
        Object.assign(link, { download: 'made.txt', href: URL.createObjectURL(new Blob(['made'])) }).click();
        URL.revokeObjectURL(link.href); link.remove()\">Script</button>")
    .await;
    agent.site.serve("plain", Page::bytes("plain"));
    for (selector, text) in [("a", "plain"), ("button", "made")] {
        agent.ok("download", json!({ "selector": selector, "path": text })).await;
        assert_eq!(std::fs::read_to_string(agent.path(text)).unwrap(), text);
    }
    agent.js("FileReader.prototype.readAsDataURL = function () { this.onloadend() }; 0").await;
    let cut_short = agent.fails(ErrorCode::ProviderError, "download", json!({ "selector": "a" })).await;
    assert_has(&cut_short, "downloaded 5 bytes, but 0 arrived");
    agent.ok("clear_state", json!({})).await;
    assert_has(&agent.open(Page::attachment("sent.txt", "sent")).await, "A download began");
    assert_eq!(std::fs::read_to_string(agent.path(".tabyard/artifacts/sent.txt")).unwrap(), "sent");
}

#[tokio::test]
async fn clearing_storage_alone_keeps_the_cookies() {
    let (agent, _home) = on("").await;
    let page =
        Page::html("<script>localStorage.gone = 1</script>").header("set-cookie", "kept=1; HttpOnly; SameSite=Strict");
    agent.site.serve("store", page);
    agent.browser.navigate(&format!("{}/store", agent.site.other)).await.unwrap();
    let cookies = async || agent.browser.run(GetCookies::new().include_values(true)).await.unwrap().value;
    let before = cookies().await;
    assert_has(&agent.ok("clear_state", json!({ "clearCookies": false })).await, "new, blank tab");
    assert_eq!((before.len(), cookies().await), (1, before));
    agent.browser.navigate(&format!("{}/index", agent.site.other)).await.unwrap();
    assert_eq!(agent.js("localStorage.length").await, 0);
}

#[tokio::test]
async fn sessions_share_the_cache_as_the_docs_say() {
    let (agent, home) = on("").await;
    let lasting = || Page::bytes("").header("cache-control", "max-age=600");
    agent.site.serve("public", lasting());
    agent.site.serve("private", Page::bytes("").header("cache-control", "private, max-age=600"));
    agent.site.serve("varied", lasting().header("vary", "cookie"));
    agent.site.serve("login", lasting().header("set-cookie", "login=1"));
    let (names, url) = (["public", "private", "varied", "login"], agent.site.serve("index", ""));
    let visit = async |browser: tabyard::Browser, who: &str| {
        browser.navigate(&url).await.unwrap();
        let script =
            format!("document.cookie = 'who={who}'; for (const name of {names:?}) await (await fetch(name)).text()");
        browser.evaluate(&script).await.unwrap();
        names.map(|name| agent.site.hits(name))
    };
    assert_eq!(visit(agent.browser.clone(), "first").await, [1, 1, 1, 1]);
    // The cache does not tell cookies apart, even where `Vary` asks for that.
    assert_eq!(visit(agent.browser.session("second"), "second").await, [1, 2, 1, 2]);
    let uncached = Agent::with(config(&home).set("lightpanda.cache", false)).await;
    assert_eq!(visit(uncached.browser.clone(), "third").await, [2, 3, 2, 3]);
    let another_user = agent.browser.scoped(tabyard::Scope::default().user(Some("ada".to_owned())));
    assert_eq!(visit(another_user, "fourth").await, [3, 4, 3, 4]);
}

#[tokio::test]
async fn hybrid_stays_on_the_side_that_failed_and_refuses_a_tab_id_that_both_sides_use() {
    let home = Home::new();
    let sides = config(&home).set("hybrid.local_backend", "lightpanda").set("hybrid.public_backend", "lightpanda");
    let agent = Agent::with(sides.set("provider", "hybrid")).await;
    agent.site.serve("broken", Page::redirect("$PUBLIC/broken"));
    agent
        .fails(ErrorCode::NavigationFailed, "navigate", json!({ "url": format!("{}/broken", agent.site.public) }))
        .await;
    agent.ok("snapshot", json!({})).await;
    assert_eq!(processes_with(&mark(&home)).len(), 1);

    let private = json!({ "url": agent.site.serve("private", "") });
    assert_has(&agent.fails(ErrorCode::ProviderError, "navigate", private).await, "Use two different backends");
}

#[tokio::test]
async fn a_crash_is_reported_and_the_next_navigation_starts_afresh() {
    let (agent, home) = on("").await;
    let [(id, _)] = processes_with(&mark(&home))[..] else { panic!("there is not exactly one Lightpanda") };
    Command::new("kill").args(["-s", "KILL", &id.to_string()]).status().await.unwrap();
    agent.fails(ErrorCode::SessionLost, "snapshot", json!({})).await;
    assert_has(&agent.open("<title>Again</title>").await, "Again");
    let is_listed = async || Command::new("ps").args(["-p", &id.to_string()]).output().await.unwrap().status.success();
    eventually("the first to be reaped", async || !is_listed().await).await;
}

#[tokio::test]
async fn a_browser_that_is_stuck_or_idle_is_ended() {
    let (agent, home) = on("").await;
    agent.gives_up(ErrorCode::Timeout, "evaluate", json!({ "expression": "for (;;);" })).await;
    agent.browser.close().await.unwrap();
    assert!(!is_running(&mark(&home)));

    let agent = Agent::with(config(&home)).await;
    crate::sleep::a_login_and_a_draft_outlast_sleep(&agent, async || !is_running(&mark(&home))).await;
}

#[tokio::test]
async fn however_the_server_ends_lightpanda_does_too() {
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
    let messages = [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": { "name": "browser_snapshot" } }),
    ];
    for signal in ["TERM", "KILL"] {
        let home = Home::new();
        let mut command = home.tabyard(&["mcp"]);
        command.env("TABYARD_PROVIDER", "lightpanda").env("TABYARD_LIGHTPANDA_EXECUTABLE", &*PROGRAM);
        command.env("TABYARD_LIGHTPANDA_CACHE", "true");
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        let mut input = server.stdin.take().unwrap();
        for message in &messages {
            input.write_all(format!("{message}\n").as_bytes()).await.unwrap();
        }
        eventually("Lightpanda to start", async || is_running(&mark(&home))).await;
        Command::new("kill").args(["-s", signal, &server.id().unwrap().to_string()]).status().await.unwrap();
        eventually("Lightpanda to end", async || !is_running(&mark(&home))).await;
    }
}

#[tokio::test]
async fn a_program_that_does_not_start_is_explained_and_ended() {
    let home = Home::new();
    let failure = async |name, body: &str, seconds: u64| {
        let program = home.script(name, &format!("[ $1 = help ] && exec echo --http-timeout\n{body}")).await;
        let config = config(&home).set("lightpanda.executable", program).set("lightpanda.launch_timeout", seconds);
        Agent::with(config).await.fails(ErrorCode::Unavailable, "snapshot", json!({})).await
    };
    let said = failure("quits", r#"seq 100000; echo "telemetry off: $LIGHTPANDA_DISABLE_TELEMETRY, $*" >&2"#, 20).await;
    assert_has(&said, "it ended at once");
    assert_has(&said, "telemetry off: true, serve --unix-socket");
    assert_has(&said, "--http-timeout");
    assert_lacks(&said, "--http-cache-dir");

    let said = failure("hangs", "trap '' TERM; tail -f $0", 1).await;
    assert_has(&said, "`lightpanda.launch_timeout` (1 s)");
    assert!(!is_running(home.path("hangs").to_str().unwrap()));
}

#[tokio::test]
async fn a_probe_runs_nothing_and_says_how_to_install() {
    let home = Home::new();
    let probe = async |program: &str| {
        LightpandaBackend::from_config(&config(&home).set("lightpanda.executable", program)).unwrap().probe().await
    };
    assert!(probe(&home.script("present", "touch $0.ran").await).await.is_ready());
    assert!(!home.path("present.ran").exists());
    assert_has(&probe(home.path("absent").to_str().unwrap()).await.fix.unwrap(), "pip install lightpanda");
}

#[tokio::test]
async fn its_connections_go_through_the_gate() {
    let (home, trap) = (Home::new(), tokio::net::TcpListener::bind("127.0.0.3:0").await.unwrap());
    let place = trap.local_addr().unwrap();
    let visit = async |network: &str| {
        let agent = Agent::with(config(&home).set("network", network)).await;
        agent.site.serve(
            "index",
            &*format!("<script>new WebSocket('ws://{place}').onclose = () => fetch('told/closed')</script>"),
        );
        agent.ok("navigate", json!({ "url": format!("{}/index", agent.site.public) })).await;
        agent
    };
    let agent = visit("auto").await;
    agent.site.told("closed").await;
    assert_has(&agent.ok("events", json!({})).await, "127.0.0.3 is a private address");
    assert!(futures_util::FutureExt::now_or_never(trap.accept()).is_none());

    let agent = visit("any").await;
    crate::support::in_time("the socket", trap.accept()).await.unwrap();
    drop(trap);
    let refused = agent.fails(ErrorCode::NavigationFailed, "navigate", json!({ "url": place.to_string() })).await;
    assert_has(&refused, "ERR_CONNECTION_REFUSED");
}
