//! One browser for each scope, and its release on every path.

use serde_json::json;
use tabyard::ErrorCode::{NotConnected, Unavailable};
use tabyard::Registry;
use tokio::process::Command;
use tokio::task::JoinSet;

use super::browser;
use crate::stand_in::Phase::{Released, Running};
use crate::stand_in::{CANARY, Kind, Mishap, Service, json};
use crate::support::{Agent, Page, Server, assert_has, assert_lacks, eventually, let_pass, run};

fn tabyard(service: &Service, command: &str) -> Command {
    let mut tabyard = service.home.tabyard(&[command]);
    tabyard.envs(service.variables());
    tabyard
}

async fn server_with_a_browser(service: &Service) -> Server {
    let mut server = Server::start(&mut tabyard(service, "mcp")).await;
    let reply = server.call("evaluate", json!({ "expression": "1" })).await;
    assert_eq!(reply["isError"], false, "{reply}");
    server
}

#[tokio::test]
async fn fifty_concurrent_first_calls_rent_one_browser() {
    for kind in Kind::ALL {
        let service = Service::start(kind).await;
        let browser = browser(service.config()).await;
        assert_eq!(service.books().requests.len(), 0);
        let calls = (0..50).map(|_| browser.clone()).map(|browser| async move { browser.evaluate("1").await.unwrap() });
        assert_eq!(calls.collect::<JoinSet<_>>().join_all().await, [1; 50]);
        assert_eq!((service.phases(), browser.tabs().await.unwrap().len()), (vec![Running], 1));
        browser.close().await.unwrap();
        assert_eq!((service.phases(), service.ledger()), (vec![Released], vec![]));
    }
}

#[tokio::test]
async fn after_sigkill_the_next_start_releases_what_was_left() {
    for kind in Kind::ALL {
        let service = Service::start(kind).await;
        server_with_a_browser(&service).await.process.kill().await.unwrap();
        assert_eq!(service.phases(), [Running]);
        assert_lacks(&service.ledger().concat(), CANARY);
        assert_has(&run(&mut tabyard(&service, "doctor")).await.1, "1 abandoned browser(s)");

        let _next = Server::start(tabyard(&service, "mcp").env("TABYARD_PROVIDER", "local")).await;
        service.until_released().await;
        eventually("the record to go", async || service.ledger().is_empty()).await;
    }
}

#[tokio::test]
async fn a_sweep_takes_what_is_abandoned_and_never_what_is_in_use() {
    let service = Service::start(Kind::Browserbase).await;
    let mut live = server_with_a_browser(&service).await;
    server_with_a_browser(&service).await.process.kill().await.unwrap();
    let id = service.latest().id.clone();

    let (_, listed) = run(&mut tabyard(&service, "sessions")).await;
    assert_has(&listed, &format!("browserbase {id}  session \"default\"  abandoned  http://"));
    assert_has(&listed, "\"default\"  in use  http://");
    for (variable, value, words) in [
        ("BROWSERBASE_API_KEY", "", "`browserbase.api_key` has no value"),
        ("BROWSERBASE_API_KEY", "wrong-key", "refused the key"),
        ("BROWSERBASE_BASE_URL", "http://127.0.0.1:1", "It was rented at http://127.0.0.1:"),
    ] {
        let (code, text) = run(tabyard(&service, "sweep").env(variable, value)).await;
        assert_has(&text, words);
        assert_eq!((code, service.phases()), (1, vec![Running, Running]));
    }
    assert_eq!(run(&mut tabyard(&service, "sweep")).await, (0, format!("Released browserbase {id}.\n")));
    assert_eq!(run(&mut tabyard(&service, "sweep")).await, (0, "No browser is abandoned.\n".to_owned()));
    assert_eq!(service.phases(), [Running, Released]);

    drop(live.process.stdin.take());
    assert!(live.process.wait().await.unwrap().success());
    assert_eq!((service.phases(), service.ledger()), (vec![Released, Released], vec![]));
}

#[tokio::test]
async fn a_sweep_keeps_the_record_of_another_accounts_browser() {
    for (kind, status) in Kind::PAID.map(|kind| (kind, 404)).into_iter().chain([(Kind::Firecrawl, 403)]) {
        let service = Service::start(kind).await;
        let [id, address, key, _] = kind.facts();
        let (_, address) = service.variables().into_iter().find(|(name, _)| name == address).unwrap();
        let record = json!({
            "version": 1, "service": address.trim_end_matches('/'), "id": "theirs", "session": "default", "endsBy": u64::MAX,
        });
        let folder = service.home.path("tabyard/leases").join(id);
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join("lease-1.json"), record.to_string()).unwrap();
        service.books().mishaps.push_back(Mishap::Answer(json(status, json!({}))));

        let failure = Registry::linked().sweep(&service.config()).await.unwrap().remove(0).failure;
        assert_has(failure.expect("it counts as released").hint(), key);
        assert_eq!(service.ledger().len(), 1);
    }
}

#[tokio::test]
async fn a_failed_release_stays_on_record_and_frees_the_seat_for_the_next_session() {
    let service = Service::start(Kind::Firecrawl).await;
    let browser = browser(service.config()).await;
    service.books().seats = Some(1);
    browser.evaluate("1").await.unwrap();
    service.books().mishaps.push_back(Mishap::Answer(json(500, json!({}))));
    assert_has(
        &browser.close().await.unwrap_err().to_string(),
        "was not released. Firecrawl failed (HTTP 500). Run `tabyard sweep`",
    );
    assert!(Registry::linked().rentals(&service.config()).await.unwrap()[0].abandoned);

    browser.evaluate("1").await.unwrap();
    service.books().mishaps.push_back(Mishap::Answer(json(502, json!({ "error": "Still stopping" }))));
    browser.close().await.unwrap();
    assert_eq!((service.phases(), service.ledger()), (vec![Released, Released], vec![]));
}

#[tokio::test]
async fn an_idle_browser_is_released_after_two_minutes_and_the_next_is_signed_in() {
    let service = Service::start(Kind::BrowserUse).await;
    let agent = Agent::with(service.config()).await;
    agent.site.serve("index", Page::html("<title>Cookies: $COOKIES</title>").header("set-cookie", "id=7"));
    agent.ok("navigate", json!({ "url": format!("{}/index", agent.site.public) })).await;
    let_pass(121).await;
    service.until_released().await;
    assert_has(&agent.ok("snapshot", json!({})).await, "Cookies: id=7");
    assert_eq!(service.phases(), [Released, Running]);
}

#[tokio::test]
async fn a_rented_browser_sleeps_is_released_and_wakes_with_its_cookies_and_tabs() {
    let service = Service::start(Kind::Firecrawl).await;
    let agent = Agent::with(service.config()).await;
    let url = |name| json!({ "url": format!("{}/{name}", agent.site.public) });
    agent.site.serve("login", Page::html("<title>Login</title>").header("set-cookie", "id=7; HttpOnly"));
    agent.site.serve("account", "<title>Account</title><h1>Cookies: $COOKIES</h1><input aria-label=Note>");
    agent.ok("navigate", url("login")).await;
    agent.ok("tab_open", url("account")).await;
    agent.fill("Note", "half a thought").await;
    let tabs = async || {
        let tabs = agent.browser.tabs().await.unwrap().into_iter();
        tabs.map(|tab| (tab.id, tab.url, tab.active)).collect::<Vec<_>>()
    };
    let before = tabs().await;
    // From here on, only what was kept can supply the cookie.
    agent.site.serve("login", "<title>Login</title><h1>First tab: $COOKIES</h1>");

    let_pass(121).await;
    service.until_released().await;
    eventually("the lease to be struck off", async || service.ledger().is_empty()).await;
    assert_eq!((agent.browser.is_open(), service.phases()), (false, vec![Released]));

    let page = agent.ok("snapshot", json!({})).await;
    ["has woken", "Cookies: id=7", "half a thought"].iter().for_each(|part| assert_has(&page, part));
    assert_eq!(agent.site.hits("account"), 2);
    assert_has(&agent.ok("snapshot", json!({ "targetId": before[0].0 })).await, "First tab: id=7");
    assert_eq!((tabs().await, service.phases(), service.ledger().len()), (before, vec![Released, Running], 1));
}

#[tokio::test]
async fn a_program_that_exits_without_closing_releases_its_browser() {
    let service = Service::start(Kind::Firecrawl).await;
    let config = service.config();
    let program =
        || tokio::runtime::Runtime::new().unwrap().block_on(async { browser(config).await.evaluate("1").await });
    assert_eq!(tokio::task::spawn_blocking(program).await.unwrap().unwrap(), 1);
    assert_eq!((service.phases(), service.ledger()), (vec![Released], vec![]));
}

#[tokio::test]
async fn a_browser_that_cannot_be_reached_is_released() {
    for kind in Kind::ALL {
        let service = Service::start(kind).await;
        service.books().refuses_sockets = true;
        let error = browser(service.config()).await.snapshot().await.unwrap_err();
        assert_eq!((error.code(), service.phases(), service.ledger()), (NotConnected, vec![Released], vec![]));
        assert_lacks(&error.to_string(), CANARY);
    }
}

#[tokio::test]
async fn a_browser_without_an_endpoint_is_released() {
    let service = Service::start(Kind::Firecrawl).await;
    service.books().mishaps.push_back(Mishap::Answer(json(200, json!({ "id": "a/b", "cdpUrl": "" }))));
    assert_has(browser(service.config()).await.snapshot().await.unwrap_err().message(), "named no DevTools endpoint");
    assert_eq!(service.books().requests[1].0, "DELETE /v2/browser/a%2Fb null");
}

#[tokio::test]
async fn nothing_is_rented_that_cannot_be_put_on_record() {
    let service = Service::start(Kind::Browserbase).await;
    let browser = browser(service.config()).await;
    std::fs::write(service.home.path("tabyard"), "not a folder").unwrap();
    let error = browser.snapshot().await.unwrap_err();
    assert_has(error.message(), "The ledger of rented browsers");
    assert_eq!((error.code(), service.books().requests.len()), (Unavailable, 0));
}
