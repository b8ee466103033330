//! The `camofox` backend against the real server. A server is slow to start, so each test has one
//! for several checks.

use std::time::Duration;

use axum::response::Redirect;
use serde_json::json;
use tabyard::ErrorCode::*;
use tabyard::camofox::CamofoxBackend;
use tabyard::{ActionKind, Browser, BrowserBackend, Config, Detail};
use tabyard_conformance::Suite;

use crate::conformance::all_that_local_declares;
use crate::support::camofox::Camofox;
use crate::support::{Agent, Page, Site, assert_has, assert_lacks, eventually, value_of};

const ACCESS_KEY: (&str, &str) = ("CAMOFOX_ACCESS_KEY", "canary-access");
const API_KEY: (&str, &str) = ("CAMOFOX_API_KEY", "canary-api");

fn with_keys(config: Config) -> Config {
    config.set("camofox.access_key", ACCESS_KEY.1).set("camofox.api_key", API_KEY.1)
}

/// In production the server hides the words of its errors, so nothing here can lean on them.
#[tokio::test]
async fn camofox_conforms_and_is_told_which_key_is_wrong() {
    let server = Camofox::start(&[ACCESS_KEY, API_KEY, ("NODE_ENV", "production")]).await;
    let mut least = all_that_local_declares().guard(tabyard::GuardDepth::GivenUrls);
    let routeless = [
        ActionKind::ReadEvents,
        ActionKind::Drag,
        ActionKind::UseMouse,
        ActionKind::AnswerPicker,
        ActionKind::AnswerDialog,
        ActionKind::GetCookies,
        ActionKind::Authenticate,
        ActionKind::ReadVitals,
        ActionKind::ListPageTools,
        ActionKind::CallPageTool,
        ActionKind::OperateMouse,
        ActionKind::ExportState,
        ActionKind::ImportState,
        ActionKind::PrintPdf,
        ActionKind::Emulate,
        ActionKind::ReadRequests,
        ActionKind::Mock,
    ];
    least.actions.retain(|kind| !routeless.contains(kind) && kind.feature() != tabyard::Feature::RawCdp);
    least.lacks.extend([
        Detail::Points,
        Detail::ClickOptions,
        Detail::ScreenshotOptions,
        Detail::DataUrls,
        Detail::HostlessUrls,
    ]);
    least.lacks.extend([Detail::HardReload, Detail::ForeignFrames, Detail::ClosedShadowRoots]);
    let backend = CamofoxBackend::from_config(&with_keys(server.config())).unwrap();
    Suite::new(backend).at_least(least).run().await.assert_passed();
    eventually("every user to be erased", async || server.saved_users() == 0).await;

    for config in [server.config(), server.config().set("camofox.access_key", "canary-wrong")] {
        let error = Browser::from_config(&config).await.unwrap_err().to_string();
        assert_has(&error, ACCESS_KEY.0);
        assert_lacks(&error, "canary");
    }
    let agent = Agent::with(with_keys(server.config()).set("camofox.api_key", "canary-wrong")).await;
    let cookies = json!({ "cookies": [{ "name": "a", "value": "1", "url": agent.site.home }] });
    assert_has(&agent.fails(Unavailable, "set_cookies", cookies).await, API_KEY.0);
    agent.browser.close().await.unwrap();
}

#[tokio::test]
async fn camofox_is_not_ready_without_an_address_and_follows_no_redirect() {
    let readiness = CamofoxBackend::from_config(&Config::new()).unwrap().probe().await;
    assert_has(&readiness.fix.unwrap(), "CAMOFOX_URL");

    let site = Site::start().await;
    let elsewhere = Redirect::temporary(&site.serve("elsewhere", ""));
    let routes = axum::Router::new().route("/moved/tabs", axum::routing::get(elsewhere)).fallback("<p>canary-api");
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(axum::serve(listener, routes).into_future());
    for (path, reason) in [("moved", "307"), ("other", "could not be read")] {
        let config = with_keys(Config::new().set("camofox.url", format!("http://{address}/{path}")));
        let readiness = CamofoxBackend::from_config(&config).unwrap().probe().await;
        assert!(!readiness.is_ready());
        assert_has(&readiness.reason, reason);
        assert_lacks(&format!("{readiness:?}"), "canary");
    }
    assert_eq!(site.requests(), [""; 0]);
}

#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_camofox_keeps_work_and_secrets_as_the_other_backends_do() {
    let server = Camofox::start(&[]).await;
    let mut agent = Agent::with(server.config()).await;
    crate::sleep::a_login_and_a_draft_outlast_sleep(&agent, async || server.saved_users() == 1).await;
    crate::clipboard::each_session_pastes_only_its_own(&agent).await;

    agent.site.serve("card", "<body style='background: red'><input autocomplete=cc-number value=4242>");
    agent.open("<body style='margin: 0'><iframe src=$OTHER/card style='border: 0'></iframe>").await;
    let picture = image::load_from_memory(&agent.browser.screenshot().await.unwrap().bytes).unwrap().to_rgb8();
    assert_eq!(picture.get_pixel(200, 100).0, [128; 3]);

    agent.open("<button onclick='confirm(`Sure?`)'>Delete</button><button>Other</button>").await;
    assert_has(&agent.click("Delete").await, "confirm \"Sure?\"");
    assert_lacks(&agent.click("Other").await, "dialog");

    crate::vault::scripts::a_secret_and_a_script_never_meet(&mut agent).await;
    agent.browser.close_all().await.unwrap();
    crate::vault::scripts::a_script_that_outlives_its_tab_sees_no_secret(&mut agent).await;
    agent.browser.close_all().await.unwrap();
    assert_eq!(server.saved_users(), 0);
}

#[tokio::test]
async fn camofox_reports_what_the_server_closes_and_leaves_nothing_on_it() {
    let mut server = Camofox::start(&[("MAX_TABS_GLOBAL", "2")]).await;
    a_session_that_outlives_its_runtime_is_erased(&server).await;

    let agent = Agent::with(server.config().set("camofox.max_tabs", 3)).await;
    agent.open("<button>Old</button>").await;
    let old = agent.find("Old").await;
    let collected = value_of(&agent.ok("tab_open", json!({})).await, "targetId");
    assert_has(&agent.ok("tab_open", json!({})).await, &format!("closed targetId={collected} to make room"));
    agent.fails(TabDestroyed, "snapshot", json!({ "targetId": collected })).await;

    server.stop();
    agent.fails(NotConnected, "snapshot", json!({})).await;
    server.resume().await;
    assert_has(&agent.fails(SessionLost, "snapshot", json!({})).await, "restarted");
    assert_has(&agent.open("<button>New</button>").await, "A new one was started");
    assert_ne!(agent.find("New").await, old);
    agent.fails(StaleRef, "click", json!({ "selector": old })).await;

    agent.browser.close().await.unwrap();
    assert_eq!(server.saved_users(), 0);
    server.stop();
    eventually("the server's browser to end", async || !server.has_processes()).await;
}

async fn a_session_that_outlives_its_runtime_is_erased(server: &Camofox) {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let config = server.config();
    let opening = runtime.spawn(async {
        let agent = Agent::with(config).await;
        agent.ok("set_cookies", json!({ "cookies": [{ "name": "a", "value": "1", "url": agent.site.home }] })).await;
        agent
    });
    let _never_closed = opening.await.unwrap();
    eventually("the cookie to be saved", async || server.saved_users() == 1).await;
    tokio::task::spawn_blocking(|| drop(runtime)).await.unwrap();
    assert_eq!(server.saved_users(), 0);
}

#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_camofox_works_round_the_servers_habits() {
    let server = Camofox::start(&[]).await;
    let agent = async || Agent::with(server.config().set("camofox.max_tabs", 2)).await;
    // These mostly wait for the server's own timeouts, so they do so side by side.
    tokio::join!(
        async {
            let agent = agent().await;
            a_slow_link_is_clicked_once(&agent).await;
            a_partly_covered_button_is_clicked_where_it_shows(&agent).await;
            a_picture_too_tall_to_attach_is_still_saved(&agent).await;
            an_endless_script_costs_only_its_page(&agent).await;
            let public = server.config().set("network", "public").set("treat_as_public", "127.0.0.2");
            nothing_comes_back_from_a_forbidden_redirect(&Agent::with(public).await).await;
        },
        async {
            let agent = agent().await;
            scripts_run_once_in_every_form_under_a_strict_policy(&agent).await;
            fields_take_what_the_routes_cannot_carry(&agent).await;
            a_chooser_behind_a_button_takes_a_file(&agent).await;
            a_drawn_box_is_ticked_and_a_click_that_slips_is_no_success(&agent).await;
            failed_pages_and_files_are_told_apart(&agent).await;
            crate::settling::a_reply_has_the_result_of_a_scripts_work(&agent).await;
            a_popup_that_closes_itself_takes_no_other_tab_along(&agent).await;
        },
    );
}

#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_camofox_reaches_the_pages_world_and_frames_from_firefoxs_sandbox() {
    let server = Camofox::on_firefox().await;
    let agent = Agent::with(server.config()).await;
    agent.site.serve("inner", "<button onclick='outerText = `Framed ${parent.stock}`'>Inner</button>");
    agent
        .open(
            "<script>var stock = 7; Element.prototype.getAttribute = null;
            JSON.stringify = Array.prototype.toJSON = () => 'spoiled'</script><iframe src=inner></iframe>
            <button onclick='confirm(`Sure?`); setTimeout(() => (this.outerText = `Later`), 900)'>Outer</button>",
        )
        .await;
    assert_eq!(agent.js("await new Promise((resolve) => setTimeout(resolve)); [stock * 6]").await, json!([42]));
    assert_eq!(agent.js("Object.getOwnPropertySymbols(document).length").await, 0);
    assert_has(&agent.click("Inner").await, "Framed 7");
    let reply = agent.click("Outer").await;
    ["confirm \"Sure?\"", "Later"].iter().for_each(|words| assert_has(&reply, words));
    a_chooser_behind_a_button_takes_a_file(&agent).await;
    agent.browser.close().await.unwrap();
}

async fn a_slow_link_is_clicked_once(agent: &Agent) {
    agent.site.serve("slow", Page::html("<title>Slow</title>").held());
    agent.open("<a href=slow>Go</a>").await;
    let effects = agent.browser.with_timeout(Duration::from_secs(7)).click("a").await.unwrap();
    assert_eq!(effects, [tabyard::Effect::NavigationPending]);
    agent.site.release();
    agent.ok("wait_for_selector", json!({ "selector": "a", "state": "detached" })).await;
    assert_eq!(agent.site.hits("slow"), 1);
}

async fn a_partly_covered_button_is_clicked_where_it_shows(agent: &Agent) {
    let cover = "<div id=cover style='position: fixed; inset: 0 auto 0 60px; width: 200px'></div>";
    agent.open(&*format!("<button id=wide style='width: 300px'>Wide</button>{cover}")).await;
    let markup = agent.js("document.documentElement.outerHTML").await;
    agent.click("Wide").await;
    assert_eq!(agent.seen().await, "wide");
    assert_eq!(agent.js("document.documentElement.outerHTML").await, markup);
}

async fn a_picture_too_tall_to_attach_is_still_saved(agent: &Agent) {
    agent.js("document.body.style.height = '2100px'").await;
    let reply = agent.ok("screenshot", json!({ "fullPage": true, "includeImage": true, "path": "tall.png" })).await;
    assert_has(&reply, "tall.png");
    assert_has(&reply, "No image is attached: a side is over 2000 pixels, and this provider cannot scale it down");
    assert!(agent.path("tall.png").exists());
}

async fn an_endless_script_costs_only_its_page(agent: &Agent) {
    agent.js("localStorage.kept = 1").await;
    let tab = value_of(&agent.ok("tabs", json!({})).await, "targetId");
    agent.gives_up(Timeout, "evaluate", json!({ "expression": "for (;;);" })).await;
    assert_has(&agent.open("").await, "The tab was stuck");
    assert_eq!(agent.browser.tab(tab.as_str().into()).evaluate("localStorage.kept").await.unwrap(), "1");
}

async fn nothing_comes_back_from_a_forbidden_redirect(agent: &Agent) {
    agent.site.serve("private", "<p>canary<p>canary");
    agent.site.serve("file", Page::attachment("private.txt", "canary"));
    agent.site.serve("to-private", Page::redirect("$HOME/private"));
    agent.site.serve("to-file", Page::redirect("$HOME/file"));
    let public = |name| json!({ "url": format!("{}/{name}", agent.site.public) });
    for (tool, arguments) in [
        ("navigate", public("to-file")),
        ("navigate", public("to-private")),
        ("evaluate", json!({ "expression": "document.body.innerText" })),
        ("screenshot", json!({})),
        ("click", json!({ "selector": "p" })),
    ] {
        assert_lacks(&agent.fails(Blocked, tool, arguments).await, "canary");
    }
}

async fn scripts_run_once_in_every_form_under_a_strict_policy(agent: &Agent) {
    agent.site.serve("inner", "<button>Inner</button>");
    let frames = Page::html("<iframe src=inner></iframe><iframe src=$OTHER/inner></iframe>");
    agent.open(frames.header("content-security-policy", "script-src 'none'")).await;
    let outline = agent.outline(json!({})).await;
    assert_eq!(outline.matches("Inner").count(), 1);
    assert_has(&outline, "1 frame(s) are out of this provider's reach");

    for (script, value) in [
        ("var runs = 0; ++runs", json!(1)),
        ("{ runs: ++runs }", json!({ "runs": 2 })),
        ("() => ++runs", json!(3)),
        ("const late = await new Promise((end) => setTimeout(end, 700, ++runs)); late", json!(4)),
        ("if (runs) return ++runs; 0", json!(5)),
        (&format!("'{}'.length", "\\\\\"".repeat(400_000)), json!(800_000)),
    ] {
        assert_eq!(agent.js(script).await, value);
    }
    assert_has(&agent.fails(ScriptError, "evaluate", json!({ "expression": "1 +" })).await, "SyntaxError");
    // The server takes these words in an error for its own browser's, and drops the user.
    agent.fails(ScriptError, "evaluate", json!({ "expression": "throw new Error('Browser closed')" })).await;
    assert_eq!(agent.js("runs").await, 5);
}

async fn fields_take_what_the_routes_cannot_carry(agent: &Agent) {
    agent.open("<textarea id=long></textarea><input id=day type=date><div id=rich contenteditable>Old</div>").await;
    for (selector, text, options) in [
        ("#long", "ab".repeat(60_000), json!({})),
        ("#long", "\nc".to_owned(), json!({ "clear": false })),
        ("#long", "\té".to_owned(), json!({ "clear": false, "useFill": false })),
        ("#day", "2027-03-14".to_owned(), json!({})),
        ("#rich", "New".to_owned(), json!({})),
    ] {
        let mut arguments = options;
        (arguments["selector"], arguments["text"]) = (selector.into(), text.into());
        agent.ok("type", arguments).await;
    }
    let held = agent.js("[long.value.length, long.value.slice(-5), day.value, rich.innerText]").await;
    assert_eq!(held, json!([120_004, "b\nc\té", "2027-03-14", "New"]));
}

async fn a_chooser_behind_a_button_takes_a_file(agent: &Agent) {
    let choose =
        "Object.assign(document.createElement('input'), { type: 'file', onchange() { tell(this.files[0].name) } })";
    agent.open(&*format!(r#"<button onclick="{choose}.click()">Attach</button>"#)).await;
    std::fs::write(agent.path("note.txt"), "Hello").unwrap();
    agent.ok("upload_file", json!({ "selector": "button", "path": "note.txt" })).await;
    agent.site.told("note.txt").await;
}

async fn a_drawn_box_is_ticked_and_a_click_that_slips_is_no_success(agent: &Agent) {
    let shifting = "<div id=gap></div><button id=it onmousedown=\"gap.style.height = '80px'\">It</button>";
    agent.open(&*format!("<label><input type=checkbox id=box hidden>Terms</label>{shifting}")).await;
    assert_has(&agent.click("Terms").await, "It is now checked");
    assert_has(&agent.fails(NotActionable, "click", json!({ "selector": "#it" })).await, "was not clicked");
    assert_eq!(agent.seen().await, "box");
}

async fn failed_pages_and_files_are_told_apart(agent: &Agent) {
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let nowhere = format!("http://{}/", closed.local_addr().unwrap());
    assert_has(&agent.fails(NavigationFailed, "navigate", json!({ "url": nowhere })).await, "ERR_CONNECTION_REFUSED");
    agent.open(&*format!("<a href={nowhere}>Dead</a>")).await;
    assert_has(&agent.click("Dead").await, &format!("did not load.\n{nowhere}"));
    assert_has(&agent.open(Page::html("Down").status(503)).await, "503");
    assert_has(&agent.open(Page::attachment("list.csv", "a,b")).await, "Downloaded 3 bytes");
}

async fn a_popup_that_closes_itself_takes_no_other_tab_along(agent: &Agent) {
    agent.site.serve("popup", "<title>Popup</title><button onclick=window.close()>Done</button>");
    agent.open("<title>Opener</title><a href=popup target=_blank rel=opener>Open</a>").await;
    let popup = value_of(&agent.click("Open").await, "targetId");
    assert_has(&agent.fails(QuotaExceeded, "tab_open", json!({})).await, "camofox.max_tabs");
    assert_has(&agent.ok("click", json!({ "selector": "button", "targetId": popup })).await, "closed");
    agent.fails(TabDestroyed, "snapshot", json!({ "targetId": popup })).await;
    assert_eq!(agent.js("document.title").await, "Opener");
}
